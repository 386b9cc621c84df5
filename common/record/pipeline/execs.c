#include "common/record/pipeline/execs.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/base/clock.h"

void execs__start(struct execs *execs)
{
	execs->since_ns = clock__now_ns();
}

void execs__exit(struct execs *execs)
{
	hashmap__exit(&execs->names);
	hashmap__exit(&execs->loading);
}

static void note_exec(struct execs *execs, struct pacer *pacer, const struct record *record)
{
	const char *name = record->comm.name;
	hashmap__findnew(&execs->loading, record->comm.pid, 0);
	if (!hashmap__findnew(&execs->names, hash__bytes(name, strlen(name)), 0)->number++)
		pacer__restart(pacer, record->time_ns);
}

/* By the recording's clock. 0 if that was before the clock began, or seems yet to come. */
static uint64_t time_of_writing_ns(const struct stat *file)
{
	struct timespec today;
	clock_gettime(CLOCK_REALTIME, &today);
	double age_ns = difftime(today.tv_sec, file->st_mtim.tv_sec) * NS_PER_SECOND +
			(double)(today.tv_nsec - file->st_mtim.tv_nsec);
	uint64_t now_ns = clock__now_ns();
	return age_ns >= 0 && age_ns < (double)now_ns ? now_ns - (uint64_t)age_ns : 0;
}

static void send_built(struct output *output, int32_t pid, uint64_t written_ns)
{
	AUTO_FREE char *value = xasprintf("%" PRIu64, written_ns);
	info_payload__encode(&(struct info_payload){ INFO_BUILT, value },
			     output__begin_payload(output));
	output__note(output, OWN_INFO, pid, pid, 0);
}

/* A program that is gone already was a temporary one, such as `go run` makes. */
static void note_program(const struct execs *execs, struct output *output,
			 const struct mmap_record *map)
{
	AUTO_FREE char *in_its_root = xasprintf("/proc/%d/root%s", map->pid, map->path);
	struct stat file;
	if (stat(in_its_root, &file) != 0 && stat(map->path, &file) != 0) {
		if (errno == ENOENT)
			send_built(output, map->pid, 0);
		return;
	}
	uint64_t written_ns = time_of_writing_ns(&file);
	if (written_ns > execs->since_ns)
		send_built(output, map->pid, written_ns);
}

void execs__follow(struct execs *execs, struct stages *stages, const struct record *record)
{
	if (!execs->since_ns)
		return;
	if (record->kind == RECORD_COMM && record->comm.exec)
		note_exec(execs, &stages->pacer, record);
	if (record->kind == RECORD_EXIT)
		hashmap__remove(&execs->loading, record->task.tid, 0);
	/* An exec maps the program before its loader, and in /proc it has the lowest address. */
	if (record->kind == RECORD_MMAP && record->mmap.prot & PROT_EXEC && record->mmap.inode &&
	    hashmap__remove(&execs->loading, record->mmap.pid, 0))
		note_program(execs, stages->context.output, &record->mmap);
}
