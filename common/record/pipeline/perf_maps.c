#include "common/record/pipeline/perf_maps.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/search.h"
#include "common/data/process_notes.h"
#include "common/resolve/binary/jit_map.h"
#include "common/resolve/binary/live_map.h"

/* A map that is open can still be read after somebody has removed it. */
#define LOOK_EVERY_NS (100 * NS_PER_MS)

enum {
	/* Past this, a map is read when its process ends, so that descriptors do not run out. */
	MAX_ENDED = 128,
	MAX_MENTIONS = 3,
	MAX_LINE = INFO_MAX_VALUE - 64,
};

/* What is known of the processes that have had one PID. */
struct jit_process {
	struct live_map map; /* of the latest that had samples */
	uint64_t looked_ns;
	double ended;  /* by the wall clock, or 0 */
	bool replaced; /* by a process that has had no samples yet */
	/* That were sampled. The value is true for those of an earlier process. */
	struct hashmap addresses;
};

/* A sampled address, and the last line of the map that covers it. */
struct wanted {
	uint64_t vaddr;
	bool of_earlier_process;
	size_t line; /* from 1, or 0 */
};

struct selection {
	VEC(struct wanted) wanted; /* by address */
	VEC(const char *) lines;   /* that covered any */
	struct arena arena;
};

static void selection__exit(struct selection *selection)
{
	vec__exit(&selection->wanted);
	vec__exit(&selection->lines);
	arena__exit(&selection->arena);
}

static int compare_addresses(const void *left, const void *right)
{
	const struct wanted *a = left, *b = right;
	return COMPARE(a->vaddr, b->vaddr);
}

static size_t count_below(const struct selection *selection, uint64_t vaddr)
{
	return PARTITION_POINT(i, selection->wanted.len, selection->wanted.items[i].vaddr < vaddr);
}

static void consider_line(struct selection *selection, const char *line)
{
	struct symtab_entry entry;
	if (!selection->wanted.len || !jit_map__parse_line(line, &entry))
		return;
	size_t first = count_below(selection, entry.start);
	size_t end = count_below(selection, entry.start + entry.size);
	/* A report knows a map only by its PID, and would give these names to both processes. */
	for (size_t i = first; i < end; i++)
		if (selection->wanted.items[i].of_earlier_process)
			return;
	if (first < end)
		vec__push(&selection->lines, arena__strdup(&selection->arena, line));
	for (size_t i = first; i < end; i++)
		selection->wanted.items[i].line = selection->lines.len;
}

/* Cuts long lines. A last one without its newline counts only if the process has ended. */
static void consider_file(struct selection *selection, FILE *file, bool ended)
{
	char line[MAX_LINE];
	for (bool at_start = true; fgets(line, sizeof(line), file);) {
		char *end = strchrnul(line, '\n');
		bool has_newline = *end;
		*end = '\0';
		if (at_start && (ended || !feof(file)))
			consider_line(selection, line);
		at_start = has_newline;
	}
}

/* In the map's order, since the later of two lines wins. */
static void send_lines(const struct selection *selection, int32_t pid, struct output *output)
{
	AUTO_FREE bool *needed = xcalloc(selection->lines.len + 1, sizeof(*needed));
	vec__for_each(wanted, &selection->wanted)
		needed[wanted->line] = true;
	for (size_t i = 0; i < selection->lines.len; i++) {
		if (!needed[i + 1])
			continue;
		AUTO_FREE char *value = xasprintf("%d %s", pid, selection->lines.items[i]);
		output__send_info(output, INFO_PERF_MAP, value);
	}
}

static const char *why_not_read(const struct jit_process *process)
{
	struct stat status;
	if (fstat(process->map.fd, &status) != 0)
		return "cannot be read";
	if (process->ended && timespec__to_seconds(status.st_mtim) > process->ended)
		return PERF_MAP_TOO_NEW;
	return status.st_size > JIT_MAP_MAX_SIZE ? JIT_MAP_TOO_LARGE : NULL;
}

/* Sends what is needed of the map, and closes it. */
static void keep_map(struct jit_process *process, struct output *output)
{
	struct live_map *map = &process->map;
	map->refusal = why_not_read(process);
	AUTO_FCLOSE FILE *file = map->refusal ? NULL : fdopen(map->fd, "r");
	if (!file) {
		live_map__exit(map);
		return;
	}
	map->fd = -1;
	CLEANUP(selection__exit) struct selection selection = { 0 };
	hashmap__for_each(entry, &process->addresses)
		vec__push(&selection.wanted,
			  (struct wanted){ .vaddr = entry->key[0],
					   .of_earlier_process = entry->value.number });
	vec__sort(&selection.wanted, compare_addresses);
	consider_file(&selection, file, process->ended);
	send_lines(&selection, map->pid, output);
}

static void start_following(struct perf_maps *maps, struct jit_process *process,
			    const struct dso *jit)
{
	struct live_map *map = &process->map;
	live_map__init(map, jit->pid);
	/* /proc has the time of the fork, but a map from before an exec is stale too. */
	const union hash_value *birth_ns = hashmap__find(&maps->births, jit->pid, 0);
	if (birth_ns)
		map->started =
			wall_clock__at(CLOCK_MONOTONIC, (double)birth_ns->number / NS_PER_SECOND);
	else if (!map->started)
		map->started = timespec__to_seconds(jit->first_seen);
}

/* The new process overwrites the map of the old one, whose names are lost. */
static void forget_earlier(struct perf_maps *maps, struct jit_process *process)
{
	maps->nr_ended -= process->ended && process->map.fd >= 0;
	live_map__exit(&process->map);
	hashmap__for_each(entry, &process->addresses)
		entry->value.number = true;
	*process = (struct jit_process){ .addresses = process->addresses };
}

static struct jit_process *findnew_process(struct perf_maps *maps, const struct dso *jit)
{
	union hash_value *slot = hashmap__findnew(&maps->by_pid, jit->pid, 0);
	struct jit_process *process = slot->pointer;
	if (process && !process->replaced)
		return process;
	if (process)
		forget_earlier(maps, process);
	else
		process = slot->pointer = xcalloc(1, sizeof(*process));
	start_following(maps, process, jit);
	return process;
}

void perf_maps__note_code(struct perf_maps *maps, const struct dso *jit, uint64_t vaddr)
{
	struct jit_process *process = findnew_process(maps, jit);
	hashmap__findnew(&process->addresses, vaddr, 0);
	/* A return address is looked up less one, since the call may end its function. */
	hashmap__findnew(&process->addresses, vaddr - 1, 0);
}

void perf_maps__note_sample(struct perf_maps *maps, const struct dso *jit, uint64_t now_ns)
{
	struct jit_process *process = findnew_process(maps, jit);
	if (process->map.fd >= 0 || process->ended || now_ns - process->looked_ns < LOOK_EVERY_NS)
		return;
	process->looked_ns = now_ns;
	live_map__look(&process->map);
}

static void end_process(struct perf_maps *maps, struct jit_process *process, struct output *output)
{
	if (process->ended)
		return;
	live_map__look(&process->map);
	live_map__close_folder(&process->map);
	process->ended = wall_clock__now();
	if (process->map.fd < 0)
		return;
	if (maps->nr_ended < MAX_ENDED)
		maps->nr_ended++;
	else
		keep_map(process, output);
}

void perf_maps__note_task(struct perf_maps *maps, struct output *output,
			  const struct record *record)
{
	int32_t pid;
	bool starts = record->time_ns && record__starts_process(record, &pid);
	if (starts)
		hashmap__findnew(&maps->births, pid, 0)->number = record->time_ns;
	else if (record->kind == RECORD_EXIT && record->task.pid == record->task.tid)
		pid = record->task.pid;
	else
		return;
	const union hash_value *slot = hashmap__find(&maps->by_pid, pid, 0);
	if (!slot)
		return;
	struct jit_process *process = slot->pointer;
	end_process(maps, process, output);
	process->replaced |= starts;
}

static void mention_refusal(struct perf_maps *maps, const struct live_map *map)
{
	log__print(maps->nr_refused++ < MAX_MENTIONS ? LOG_LEVEL_NOTE : LOG_LEVEL_DEBUG,
		   "/tmp/perf-%d.map %s, so it gives no names; remove it before recording",
		   map->inner_pid, map->refusal);
}

/* A report then looks for the file, so none from another process may be there already. */
static bool may_write_later(const struct jit_process *process)
{
	const struct live_map *map = &process->map;
	AUTO_FREE char *path = xasprintf("/tmp/perf-%d.map", map->pid);
	return !process->ended && map->fd < 0 && !map->refusal && access(path, F_OK) != 0;
}

static void finish_process(struct perf_maps *maps, struct jit_process *process,
			   struct output *output)
{
	struct live_map *map = &process->map;
	live_map__look(map);
	if (may_write_later(process))
		return;
	output__send_number(output, INFO_PERF_MAP, map->pid);
	if (map->fd >= 0)
		keep_map(process, output);
	if (map->refusal)
		mention_refusal(maps, map);
}

void perf_maps__finish(struct perf_maps *maps, struct output *output)
{
	hashmap__for_each(entry, &maps->by_pid)
		finish_process(maps, entry->value.pointer, output);
}

void perf_maps__exit(struct perf_maps *maps)
{
	hashmap__for_each(entry, &maps->by_pid) {
		struct jit_process *process = entry->value.pointer;
		live_map__exit(&process->map);
		hashmap__exit(&process->addresses);
		free(process);
	}
	hashmap__exit(&maps->by_pid);
	hashmap__exit(&maps->births);
}
