/*
 * The input is a list of steps. Most are bouts, in which some threads take turns at some bytes, so
 * a few bytes of input give enough samples for a verdict. The others change the process under them.
 * Beyond its end the input reads as zeroes, and zeroes always choose the most ordinary case.
 */
#include "tests/support/fuzzed_recording.h"

#include <sys/mman.h>

#include "common/base/clock.h"
#include "common/event/runtime_payload.h"
#include "common/resolve/binary/elf_file.h"

enum {
	MAX_STEPS = 24,
	MAX_SAMPLES = 400,
	MAX_PLAYERS = 4,
	MIN_ROUNDS = 12,
	LINE = 64,
	PAGE = 4096,
	CHILD_PID = 6000,
};

struct script {
	const struct specimen *specimen;
	struct cursor *input;
	struct recording *recording;
	struct buffer payload;
	unsigned int engines;
	size_t nr_samples;
};

static unsigned int pick(struct script *script, unsigned int choices)
{
	return script->input->remaining ? cursor__u8(script->input) % choices : 0;
}

static bool seldom(struct script *script)
{
	return pick(script, 8) == 7;
}

/* Mostly at most `usual`, but now and then at an edge of its type. */
static uint64_t pick_number(struct script *script, uint64_t usual)
{
	static const uint64_t edges[] = { 0,	      1,	 UINT16_MAX,	    INT32_MAX,
					  UINT32_MAX, INT64_MAX, UINT64_MAX - LINE, UINT64_MAX };
	if (seldom(script))
		return edges[pick(script, ARRAY_SIZE(edges))];
	return usual - usual * pick(script, 256) / 256;
}

/* In an object, or else in any of the maps, at one of their ends, or nowhere. */
static uint64_t pick_address(struct script *script)
{
	const struct specimen *specimen = script->specimen;
	if (!seldom(script))
		return specimen->layout.objects[pick(script, NR_LAYOUT_OBJECTS)];
	const struct mmap_record *map = &specimen->maps.items[pick(script, specimen->maps.len)];
	return map->start + map->size - pick_number(script, map->size);
}

static uint64_t pick_code(struct script *script)
{
	const struct layout *layout = &script->specimen->layout;
	if (seldom(script))
		return pick_address(script);
	return layout->after_malloc + (int8_t)pick(script, 256);
}

static struct sample pick_thread(struct script *script)
{
	int32_t thread = pick(script, SPECIMEN_THREADS);
	if (seldom(script))
		return (struct sample){ .pid = CHILD_PID, .tid = CHILD_PID, .cpu = thread };
	return (struct sample){ .pid = SPECIMEN_PID, .tid = SPECIMEN_PID + thread, .cpu = thread };
}

static void add_note(struct script *script, const char *event, uint64_t vaddr)
{
	struct sample sample = pick_thread(script);
	sample.vaddr = vaddr;
	specimen__add_note(script->recording, event, sample, &script->payload);
}

static void distort(struct script *script, struct specimen_access *access)
{
	struct sample thread = pick_thread(script);
	access->sample.pid = thread.pid;
	access->sample.tid = thread.tid;
	access->sample.cpu = thread.cpu;
	access->sample.ip = access->payload.ip = pick_code(script);
	access->sample.period = pick_number(script, NS_PER_MS);
	access->sample.latency = pick_number(script, 400);
	access->payload.flags = pick(script, 64);
	access->payload.size = pick_number(script, LINE);
	access->payload.base_register = pick(script, 256);
	access->payload.displacement = pick_number(script, LINE);
	access->payload.weight = pick_number(script, 1);
	access->payload.table = pick_address(script);
	access->payload.callers[0] = pick_code(script);
}

static struct specimen_access pick_player(struct script *script, unsigned int number,
					  enum layout_object object, uint64_t shift)
{
	static const uint8_t kinds[] = { ACCESS_WRITE, ACCESS_READ, ACCESS_READ | ACCESS_WRITE,
					 ACCESS_READ | ACCESS_WRITE | ACCESS_LOCKED,
					 ACCESS_WRITE | ACCESS_INDEXED };
	enum layout_function function = (number + pick(script, 256)) % NR_LAYOUT_FUNCTIONS;
	uint32_t size = 8 >> pick(script, 4);
	uint32_t offset = (number * 8 + pick(script, LINE) * size) % LINE;
	struct specimen_access access =
		specimen__access(script->specimen, number, function, object, offset);
	access.sample.vaddr += shift;
	access.payload.size = size;
	access.payload.flags = ACCESS_CHARGED | kinds[pick(script, ARRAY_SIZE(kinds))];
	if (seldom(script))
		distort(script, &access);
	return access;
}

struct bout {
	struct specimen_access players[MAX_PLAYERS];
	size_t nr_players;
	struct probe_payload probe; /* what is the same for every player */
	uint64_t gap_ns;
	uint64_t stride; /* from one line of the bout to the next */
	unsigned int nr_lines;
	bool probed;
	bool watched;
};

static byte_mask bytes_of(const struct specimen_access *access)
{
	return byte_mask__range(access->sample.vaddr % LINE, access->payload.size);
}

static void play(struct script *script, const struct bout *bout, size_t player, unsigned int round)
{
	struct specimen_access access = bout->players[player];
	access.sample.vaddr += round % bout->nr_lines * bout->stride;
	access.sample.time_ns = script->recording->latest_ns + bout->gap_ns;
	struct probe_payload probe = bout->probe;
	probe.needed |= bytes_of(&access);
	for (size_t i = 0; i < bout->nr_players; i++)
		if (i != player && bout->players[i].payload.flags & ACCESS_WRITE)
			probe.changed |= bytes_of(&bout->players[i]);
	if (probe.changed & probe.needed)
		probe.nr_own_changes = probe.nr_changes;

	if (script->engines & SPECIMEN_HARDWARE)
		specimen__add_hardware(script->recording, access, (round + player) % 2);
	if (bout->watched && !player) {
		access_payload__encode(&access.payload, &script->payload);
		specimen__add_note(script->recording, EVENT_WATCH_HIT, access.sample,
				   &script->payload);
	} else if (script->engines & SPECIMEN_TIMER) {
		specimen__add_tick(script->recording, access, bout->probed ? &probe : NULL);
	}
	script->nr_samples++;
}

static void add_bout(struct script *script)
{
	const struct layout *layout = &script->specimen->layout;
	enum layout_object object = pick(script, NR_LAYOUT_OBJECTS);
	uint64_t shift = (uint64_t)LINE * pick(script, layout->object_size / LINE);
	if (seldom(script))
		shift = pick_address(script) - layout->objects[object];
	struct bout bout = { .nr_players = 2 + pick(script, MAX_PLAYERS - 1), .nr_lines = 1 };
	for (size_t i = 0; i < bout.nr_players; i++)
		bout.players[i] = pick_player(script, i, object, shift);
	bout.gap_ns = NS_PER_MS / bout.nr_players >> pick(script, 4);
	bout.probed = !seldom(script);
	bout.watched = seldom(script);
	bout.probe = (struct probe_payload){
		.window_ns = 6400, .paused_ns = 30000, .nr_reads = 8, .nr_changes = 8, .nr_slow = 8
	};
	if (seldom(script)) {
		bout.probe.changed = pick_number(script, UINT8_MAX);
		bout.probe.window_ns = pick_number(script, 6400);
		bout.probe.paused_ns = pick_number(script, 30000);
		bout.probe.nr_reads = pick_number(script, 8);
		bout.probe.nr_changes = pick_number(script, 8);
		bout.probe.nr_rereads = pick_number(script, 8);
		bout.probe.nr_slow = pick_number(script, 8);
	}
	if (pick(script, 4) == 3) {
		bout.nr_lines += pick(script, 32);
		bout.stride = -pick_number(script, layout->object_size);
	}
	unsigned int nr_rounds = MIN_ROUNDS + pick(script, 48);
	for (unsigned int round = 0; round < nr_rounds && script->nr_samples < MAX_SAMPLES; round++)
		for (size_t i = 0; i < bout.nr_players; i++)
			play(script, &bout, i, round);
}

/* What a JVM would say of a class, and of the code that uses it. Returns the layout's ID. */
static uint32_t add_class(struct script *script)
{
	static const char *const names[] = { "", "app.Ring$Slot", "long[]", "[]", "<\033\xff>" };
	AUTO_FREE struct layout_payload *layout = xcalloc(1, sizeof(*layout));
	layout->id = pick(script, 3);
	layout->flags = pick(script, 4);
	layout->name = layout->file = names[pick(script, ARRAY_SIZE(names))];
	layout->nr_fields = pick(script, 6);
	for (struct layout_field *field = layout->fields;
	     field < layout->fields + layout->nr_fields; field++) {
		field->name = names[pick(script, ARRAY_SIZE(names))];
		field->type = names[pick(script, ARRAY_SIZE(names))];
		field->offset = pick_number(script, LINE);
		field->size = pick_number(script, 8);
		field->flags = pick(script, 16);
	}
	layout_payload__encode(layout, &script->payload);
	add_note(script, EVENT_LAYOUT, 0);

	struct jit_payload code = { .size = pick_number(script, LINE),
				    .frames = {
					    { .function = layout->name, .file = layout->file } } };
	code.nr_frames = pick(script, 2);
	jit_payload__encode(&code, &script->payload);
	add_note(script, EVENT_JIT_CODE, pick_code(script));
	return layout->id;
}

static void add_block(struct script *script)
{
	struct block_payload block = { .allocated_ns = script->recording->latest_ns };
	block.size = pick_number(script, 4 * script->specimen->layout.object_size);
	block.alignment = pick_number(script, LINE);
	block.call = pick(script, ALLOCATOR_GO + 2);
	block.layout = block.call == ALLOCATOR_JVM ? add_class(script) : 0;
	block.nr_frames = pick(script, 4);
	for (size_t i = 0; i < block.nr_frames; i++)
		block.frames[i] = pick_code(script);
	uint64_t vaddr = pick_address(script);
	vaddr -= pick(script, 256);
	block_payload__encode(&block, &script->payload);
	add_note(script, EVENT_HEAP_BLOCK, vaddr);
}

static void add_span(struct script *script)
{
	struct time_payload span = { .start_ns =
					     pick_number(script, script->recording->latest_ns) };
	span.end_ns = span.start_ns + pick_number(script, 50 * NS_PER_MS);
	time_payload__encode(&span, &script->payload);
	const char *event = pick(script, 2) ? EVENT_HEAP_FREE : EVENT_SERIAL_WINDOW;
	add_note(script, event, pick_address(script));
}

static void add_thread_area(struct script *script)
{
	struct area_payload area = { .thread_pointer = pick_address(script) };
	area.thread_pointer += pick_number(script, script->specimen->layout.object_size);
	area.stack_start = pick_address(script);
	area.stack_end = area.stack_start + pick_number(script, PAGE);
	area_payload__encode(&area, &script->payload);
	add_note(script, EVENT_THREAD_AREA, 0);
}

static void add_frames(struct script *script)
{
	struct frames_payload frames = { .nr_frames = 1 + pick(script, 3) };
	uint64_t top = pick_address(script);
	for (struct stack_frame *frame = frames.frames; frame < frames.frames + frames.nr_frames;
	     frame++) {
		frame->ip = pick_code(script);
		frame->sp = top;
		frame->cfa = top += pick_number(script, 512);
		frame->frame_pointer = top - pick_number(script, 16);
	}
	frames_payload__encode(&frames, &script->payload);
	add_note(script, EVENT_STACK_FRAMES, 0);
}

static void add_page_node(struct script *script)
{
	node_payload__encode(&(struct node_payload){ pick_number(script, 2) }, &script->payload);
	add_note(script, EVENT_PAGE_NODE, ROUND_DOWN(pick_address(script), PAGE));
}

/* One of the process's own maps again, changed in one way. */
static void add_map(struct script *script)
{
	const struct specimen *specimen = script->specimen;
	struct mmap_record map = specimen->maps.items[pick(script, specimen->maps.len)];
	switch (pick(script, 6)) {
	case 0:
		map.start = ROUND_DOWN(pick_address(script), PAGE);
		break;
	case 1:
		map.size = pick_number(script, 2 * map.size);
		break;
	case 2:
		map.file_offset = pick_number(script, map.size);
		break;
	case 3:
		map.prot ^= 1 + pick(script, PROT_READ | PROT_WRITE | PROT_EXEC);
		break;
	case 4:
		map.flags ^= MAP_SHARED | MAP_PRIVATE;
		break;
	default:
		map.pid = -1;
		map.cpu_mode = PERF_RECORD_MISC_KERNEL;
	}
	recording__add_mmap(script->recording, map);
}

static void change_task(struct script *script)
{
	struct sample who = pick_thread(script);
	struct record record = { .task = { who.pid, who.tid, SPECIMEN_PID, SPECIMEN_PID } };
	static const enum record_kind kinds[] = { RECORD_FORK, RECORD_EXIT, RECORD_COMM,
						  RECORD_LOST };
	record.kind = kinds[pick(script, ARRAY_SIZE(kinds))];
	if (record.kind == RECORD_COMM)
		record.comm =
			(struct comm_record){ who.pid, who.tid, seldom(script), "<\033\xff>" };
	if (record.kind == RECORD_LOST)
		record.nr_lost = pick_number(script, 100);
	recording__add(script->recording, record);
}

/* Gives the process a build that is not to be found, from now on. */
static void lose_binary(struct script *script)
{
	const struct specimen *specimen = script->specimen;
	const char *path = specimen->maps.items[pick(script, specimen->maps.len)].path;
	vec__for_each(each, &specimen->maps) {
		struct mmap_record map = *each;
		map.build_id = build_id__from_bytes("missing", strlen("missing"));
		if (map.path == path)
			recording__add_mmap(script->recording, map);
	}
}

struct recording *fuzzed_recording__new(const struct specimen *specimen, struct cursor *input)
{
	static void (*const changes[])(struct script *) = {
		add_block,     add_span, add_thread_area, add_frames,
		add_page_node, add_map,	 change_task,	  lose_binary,
	};
	struct script script = { .specimen = specimen, .input = input };
	script.engines = 1 + pick(&script, SPECIMEN_TIMER | SPECIMEN_HARDWARE);
	script.recording = specimen__record(specimen, script.engines);
	for (int step = 0; step < MAX_STEPS && (input->remaining || !script.nr_samples); step++) {
		if (pick(&script, 2))
			changes[pick(&script, ARRAY_SIZE(changes))](&script);
		else
			add_bout(&script);
	}
	buffer__exit(&script.payload);
	return script.recording;
}
