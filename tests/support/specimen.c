#include "tests/support/specimen.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/event/runtime_payload.h"
#include "common/record/target/procfs.h"
#include "common/resolve/binary/elf_file.h"

#define EVENT_LOADS "cpu/mem-loads,ldlat=30/P"
#define EVENT_STORES "cpu/mem-stores/P"

enum {
	FIRST_ARGUMENT = 5, /* rdi, by its DWARF number */
	STACK_REACH = 16 * 1024,
	L1_LOAD = 0x68100142,
	HITM_LOAD = 0x68800842,
	L1_STORE = 0x5080144,
};

static struct error *keep_map(void *ctx, const struct record *record)
{
	struct specimen *specimen = ctx;
	struct mmap_record map = record->mmap;
	map.pid = map.tid = SPECIMEN_PID;
	map.path = strpool__intern(&specimen->paths, map.path);
	vec__push(&specimen->maps, map);

	CLEANUP(elf_file__exit) struct elf_file file = { 0 };
	if (!(map.prot & PROT_EXEC) || !elf_file__open(&file, map.path))
		return NULL;
	AUTO_FREE char *name = xasprintf("%s%s", map.path, file.build_id.size ? "" : DIGEST_SUFFIX);
	vec__push(&specimen->build_ids,
		  (struct build_id_record){ elf_file__identify(&file), PERF_RECORD_MISC_USER,
					    strpool__intern(&specimen->paths, name) });
	return NULL;
}

static struct error *spawn(const char *program, int input, int output, pid_t *pid)
{
	posix_spawn_file_actions_t actions;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	int code = posix_spawn(pid, program, &actions, NULL, (char *[]){ (char *)program, NULL },
			       environ);
	posix_spawn_file_actions_destroy(&actions);
	close(input);
	close(output);
	return code ? error__system(code, "cannot run %s", program) : NULL;
}

struct error *specimen__init(struct specimen *specimen, const char *program)
{
	*specimen = (struct specimen){ 0 };
	elf_version(EV_CURRENT);
	int input[2];
	int output[2];
	if (pipe2(input, O_CLOEXEC) != 0 || pipe2(output, O_CLOEXEC) != 0)
		return error__system(errno, "cannot make a pipe");
	pid_t pid = 0;
	struct error *err = spawn(program, input[0], output[1], &pid);
	if (!err &&
	    read(output[0], &specimen->layout, sizeof(struct layout)) != sizeof(struct layout))
		err = error__new("%s did not give its layout", program);
	if (!err)
		err = procfs__send_maps(pid, 0, &(struct record_sink){ keep_map, specimen });
	close(input[1]);
	close(output[0]);
	if (pid)
		waitpid(pid, NULL, 0);
	return err;
}

void specimen__exit(struct specimen *specimen)
{
	vec__exit(&specimen->maps);
	vec__exit(&specimen->build_ids);
	strpool__exit(&specimen->paths);
}

void specimen__add_note(struct recording *recording, const char *event, struct sample sample,
			struct buffer *payload)
{
	sample.pid = sample.pid ?: SPECIMEN_PID;
	sample.tid = sample.tid ?: SPECIMEN_PID;
	sample.raw = payload->bytes;
	sample.raw_size = payload->len;
	recording__add_sample(recording, evlist__find_by_name(recording->evlist, event), sample);
	payload->len = 0;
}

static void add_events(struct recording *recording, unsigned int engines)
{
	static const char *const ticks[] = { EVENT_TIMER_LOADS, EVENT_TIMER_STORES,
					     EVENT_TIMER_OTHER };
	static const char *const notes[] = {
		EVENT_INFO,	     EVENT_PROBE,     EVENT_WATCH_HIT,	 EVENT_HEAP_BLOCK,
		EVENT_HEAP_FREE,     EVENT_PAGE_NODE, EVENT_THREAD_AREA, EVENT_STACK_FRAMES,
		EVENT_SERIAL_WINDOW, EVENT_LAYOUT,    EVENT_JIT_CODE,
	};
	if (engines & SPECIMEN_HARDWARE) {
		recording__add_event(recording, EVENT_LOADS, MEMORY_SAMPLE | PERF_SAMPLE_CALLCHAIN);
		recording__add_event(recording, EVENT_STORES,
				     MEMORY_SAMPLE | PERF_SAMPLE_CALLCHAIN);
	}
	for (size_t i = 0; engines & SPECIMEN_TIMER && i < ARRAY_SIZE(ticks); i++)
		recording__add_event(recording, ticks[i], PAYLOAD_SAMPLE);
	for (size_t i = 0; i < ARRAY_SIZE(notes); i++)
		recording__add_event(recording, notes[i], PAYLOAD_SAMPLE);
}

static void add_block(struct recording *recording, uint64_t vaddr, uint64_t size,
		      enum allocator_call call, uint64_t caller)
{
	AUTO_BUFFER payload = { 0 };
	struct block_payload block = {
		.size = size, .allocated_ns = recording->latest_ns, .call = call, .nr_frames = 1
	};
	block.frames[0] = caller;
	block_payload__encode(&block, &payload);
	specimen__add_note(recording, EVENT_HEAP_BLOCK, (struct sample){ .vaddr = vaddr },
			   &payload);
}

static void add_main_thread(struct recording *recording, const struct layout *layout)
{
	AUTO_BUFFER payload = { 0 };
	struct area_payload area = { layout->thread_pointer, layout->stack_pointer - STACK_REACH,
				     layout->frame_address };
	area_payload__encode(&area, &payload);
	specimen__add_note(recording, EVENT_THREAD_AREA, (struct sample){ 0 }, &payload);

	struct frames_payload frames = { .nr_frames = 1 };
	/* To align its variable, main() keeps a frame pointer below the return address. */
	frames.frames[0] =
		(struct stack_frame){ layout->after_mmap, layout->stack_pointer,
				      layout->frame_address, layout->frame_address - 16 };
	frames_payload__encode(&frames, &payload);
	specimen__add_note(recording, EVENT_STACK_FRAMES, (struct sample){ 0 }, &payload);
}

struct recording *specimen__record(const struct specimen *specimen, unsigned int engines)
{
	struct recording *recording = recording__new();
	add_events(recording, engines);
	recording__add_process(recording, SPECIMEN_PID, "specimen");
	vec__for_each(map, &specimen->maps)
		recording__add_mmap(recording, *map);
	vec__for_each(id, &specimen->build_ids)
		recording__add(recording,
			       (struct record){ .kind = RECORD_BUILD_ID, .build_id = *id });
	for (int thread = 1; thread < SPECIMEN_THREADS; thread++)
		recording__add_thread(recording, SPECIMEN_PID, SPECIMEN_PID + thread);

	const struct layout *layout = &specimen->layout;
	add_block(recording, layout->objects[ON_HEAP], layout->object_size, ALLOCATOR_ALIGNED,
		  layout->after_malloc);
	add_block(recording, layout->objects[IN_ANONYMOUS_MAP], layout->object_size, ALLOCATOR_MMAP,
		  layout->after_mmap);
	add_main_thread(recording, layout);
	return recording;
}

struct specimen_access specimen__access(const struct specimen *specimen, unsigned int thread,
					enum layout_function function, enum layout_object object,
					uint32_t offset)
{
	const struct layout *layout = &specimen->layout;
	return (struct specimen_access){
		.sample = { .pid = SPECIMEN_PID,
			    .tid = SPECIMEN_PID + thread,
			    .cpu = thread,
			    .ip = layout->functions[object][function],
			    .vaddr = layout->objects[object] + offset,
			    .period = NS_PER_MS,
			    .latency = 200 },
		.payload = { .ip = layout->functions[object][function],
			     .size = sizeof(uint64_t),
			     .flags = ACCESS_WRITE | ACCESS_CHARGED,
			     .base_register = FIRST_ARGUMENT,
			     .displacement = offset,
			     .nr_callers = 1,
			     .callers = { layout->after_mmap } },
	};
}

void specimen__add_tick(struct recording *recording, struct specimen_access access,
			const struct probe_payload *probe)
{
	AUTO_BUFFER payload = { 0 };
	uint8_t flags = access.payload.flags;
	const char *event = flags & ACCESS_WRITE  ? EVENT_TIMER_STORES
			    : flags & ACCESS_READ ? EVENT_TIMER_LOADS
						  : EVENT_TIMER_OTHER;
	access_payload__encode(&access.payload, &payload);
	specimen__add_note(recording, event, access.sample, &payload);
	if (!probe)
		return;
	access.sample.vaddr = ROUND_DOWN(access.sample.vaddr, 64);
	probe_payload__encode(probe, &payload);
	specimen__add_note(recording, EVENT_PROBE, access.sample, &payload);
}

void specimen__add_hardware(struct recording *recording, struct specimen_access access, bool moved)
{
	bool store = !moved && access.payload.flags & ACCESS_WRITE;
	uint64_t chain[] = { PERF_CONTEXT_USER, access.sample.ip, access.payload.callers[0] };
	access.sample.chain = chain;
	access.sample.chain_len = ARRAY_SIZE(chain);
	access.sample.exact_ip = true;
	access.sample.data_src = store ? L1_STORE : moved ? HITM_LOAD : L1_LOAD;
	recording__add_sample(
		recording,
		evlist__find_by_name(recording->evlist, store ? EVENT_STORES : EVENT_LOADS),
		access.sample);
}
