#include "common/record/target/procfs.h"

#include <dirent.h>
#include <inttypes.h>
#include <sys/mman.h>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/env/sysfs.h"

static void list_numbers(const char *folder, struct idset *ids)
{
	DIR *dir = opendir(folder);
	if (!dir)
		return;
	for (const struct dirent *entry; (entry = readdir(dir));) {
		uint64_t id;
		if (text__to_u64(entry->d_name, INT32_MAX, &id))
			idset__add(ids, (int32_t)id);
	}
	closedir(dir);
}

void procfs__list_processes(struct idset *pids)
{
	list_numbers("/proc", pids);
}

void procfs__list_threads(int32_t pid, struct idset *tids)
{
	AUTO_FREE char *folder = xasprintf("/proc/%d/task", pid);
	list_numbers(folder, tids);
}

static int32_t read_status(int32_t tid, const char *key)
{
	AUTO_FREE char *status = file__read_text("/proc/%d/status", tid);
	AUTO_FREE char *value = status ? sysfs__find_value(status, key) : NULL;
	return value ? (int32_t)strtol(value, NULL, 10) : -1;
}

int32_t procfs__process_of(int32_t tid)
{
	return read_status(tid, "Tgid");
}

int32_t procfs__parent_of(int32_t tid)
{
	return read_status(tid, "PPid");
}

void procfs__list_children(int32_t tid, struct idset *pids)
{
	AUTO_FREE char *text = file__read_text("/proc/%d/task/%d/children", tid, tid);
	char *rest = text;
	uint64_t pid;
	for (const char *word; (word = strsep(&rest, " "));)
		if (text__to_u64(word, INT32_MAX, &pid))
			idset__add(pids, (int32_t)pid);
}

const char *procfs__stat_field(const char *stat, enum stat_field field)
{
	/* The name, which comes before the state, is in brackets and may hold anything. */
	const char *space = stat ? strrchr(stat, ')') : NULL;
	for (enum stat_field next = STAT_STATE; space && next <= field; next++)
		space = strchr(space + 1, ' ');
	return space ? space + 1 : NULL;
}

int32_t procfs__cpu_of(int32_t tid)
{
	AUTO_FREE char *text = file__read_text("/proc/%d/task/%d/stat", tid, tid);
	const char *field = procfs__stat_field(text, STAT_CPU);
	return field ? (int32_t)strtol(field, NULL, 10) : -1;
}

double procfs__own_waiting_share(void)
{
	AUTO_FREE char *text = file__read_text("/proc/self/schedstat");
	if (!text)
		return 0;
	char *rest;
	double running_ns = strtod(text, &rest);
	double waiting_ns = strtod(rest, NULL);
	return waiting_ns / (running_ns + waiting_ns + 1);
}

/* The file says "running", or ends in the two addresses. */
bool procfs__find_sleeper(int32_t tid, uint64_t *stack_pointer, uint64_t *ip)
{
	AUTO_FREE char *text = file__read_text("/proc/%d/task/%d/syscall", tid, tid);
	const char *last = text ? strrchr(text, ' ') : NULL;
	const char *before = last ? memrchr(text, ' ', last - text) : NULL;
	if (!before)
		return false;
	*stack_pointer = strtoull(before, NULL, 16);
	*ip = strtoull(last, NULL, 16);
	return *stack_pointer != 0;
}

static struct error *send_name(int32_t pid, int32_t tid, uint64_t time_ns,
			       const struct record_sink *sink)
{
	AUTO_FREE char *name = file__read_text("/proc/%d/task/%d/comm", pid, tid);
	if (!name)
		return NULL;
	struct record record = {
		.kind = RECORD_COMM,
		.time_ns = time_ns,
		.comm = { .pid = pid, .tid = tid, .name = name },
	};
	return record_sink__deliver(sink, &record);
}

struct error *procfs__send_threads(int32_t pid, uint64_t time_ns, const struct record_sink *sink)
{
	AUTO_IDSET tids = { 0 };
	procfs__list_threads(pid, &tids);
	struct error *err = send_name(pid, pid, time_ns, sink);
	vec__for_each(tid, &tids)
		if (!err && *tid != pid)
			err = send_name(pid, *tid, time_ns, sink);
	return err;
}

bool procfs__parse_map(const char *line, struct mmap_record *map)
{
	uint64_t end;
	char mode[5] = "";
	int path_at = 0;
	*map = (struct mmap_record){ .cpu_mode = PERF_RECORD_MISC_USER };
	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &map->start, &end, mode, &map->file_offset, &map->major, &map->minor,
		   &map->inode, &path_at) != 7)
		return false;
	map->size = end - map->start;
	map->prot = (mode[0] == 'r' ? PROT_READ : 0) | (mode[1] == 'w' ? PROT_WRITE : 0) |
		    (mode[2] == 'x' ? PROT_EXEC : 0);
	map->flags = mode[3] == 's' ? MAP_SHARED : MAP_PRIVATE;
	map->path = line[path_at] ? line + path_at : "//anon";
	return true;
}

/* Once the leader has exited, only the other threads still show the maps. */
static char *read_maps(int32_t pid)
{
	char *text = file__read_text("/proc/%d/maps", pid);
	if (!text || *text)
		return text;
	free(text);
	AUTO_IDSET tids = { 0 };
	procfs__list_threads(pid, &tids);
	vec__for_each(tid, &tids)
		if (*tid != pid)
			return file__read_text("/proc/%d/task/%d/maps", pid, *tid);
	return NULL;
}

struct error *procfs__send_maps(int32_t pid, uint64_t time_ns, const struct record_sink *sink)
{
	AUTO_FREE char *text = read_maps(pid);
	char *rest = text;
	for (const char *line; (line = strsep(&rest, "\n"));) {
		struct record record = { .kind = RECORD_MMAP, .time_ns = time_ns };
		if (!procfs__parse_map(line, &record.mmap))
			continue;
		record.mmap.pid = record.mmap.tid = pid;
		struct error *err = record_sink__deliver(sink, &record);
		if (err)
			return err;
	}
	return NULL;
}

static uint64_t find_kernel_text(void)
{
	AUTO_FCLOSE FILE *symbols = fopen("/proc/kallsyms", "re");
	AUTO_FREE char *line = NULL;
	size_t capacity = 0;
	while (symbols && getline(&line, &capacity, symbols) > 0)
		if (strstr(line, " _text\n"))
			return strtoull(line, NULL, 16);
	return 0;
}

struct error *procfs__send_kernel_map(const struct record_sink *sink)
{
	uint64_t text = find_kernel_text();
	/* Readers undo KASLR by comparing the offset with the symbol that ends the name. */
	struct record record = {
		.kind = RECORD_MMAP,
		.mmap = {
			.pid = -1,
			.start = text,
			.size = UINT64_MAX - text,
			.file_offset = text,
			.prot = PROT_READ | PROT_EXEC,
			.cpu_mode = PERF_RECORD_MISC_KERNEL,
			.path = "[kernel.kallsyms]_text",
		},
	};
	return text ? record_sink__deliver(sink, &record) : NULL;
}
