#include "common/record/pipeline/binaries.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/resource.h>

#include "common/base/file.h"
#include "common/base/log.h"
#include "common/resolve/binary/build_id_cache.h"
#include "common/resolve/binary/cache_ledger.h"
#include "common/resolve/binary/cached_builds.h"
#include "common/resolve/binary/elf_file.h"

#define GIGABYTE 1e9
#define LARGE_CACHE_BYTES GIGABYTE

/* Standard output is most often redirected to a file in the current folder. */
static char *folder_of_recording(const char *recording)
{
	AUTO_FREE char *path = realpath(recording, NULL);
	return path ? xstrdup(dirname(path)) : realpath(".", NULL);
}

/* Keeps `c2c cache prune` out for now, and tells it where to look for the recording later. */
static struct error *register_recording(const char *cache, const char *recording, int *lock)
{
	AUTO_FREE char *folder = folder_of_recording(recording);
	struct error *err = cache_ledger__lock(cache, LOCK_SH, lock);
	if (folder && !err)
		err = cache_ledger__add_folder(cache, folder);
	return err;
}

static void mention_large_cache(const char *cache)
{
	CLEANUP(cached_builds__exit) struct cached_builds builds;
	cached_builds__init(&builds, cache);
	if (builds.size > LARGE_CACHE_BYTES)
		log__note(
			"the binaries in %s have grown to %.1f GB; `c2c cache` shows which can go",
			cache, builds.size / GIGABYTE);
}

static void keep_digest(struct binaries *binaries, const struct dso *dso, struct build_id digest)
{
	vec__push(
		&binaries->digests,
		(struct build_id_record){ .id = digest,
					  .cpu_mode = PERF_RECORD_MISC_USER,
					  .path = xasprintf("%s" DIGEST_SUFFIX, dso__path(dso)) });
}

static void *read_binaries(void *ctx)
{
	struct binaries *binaries = ctx;
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, NULL);

	setpriority(PRIO_PROCESS, 0, MAX(getpriority(PRIO_PROCESS, 0), 0));

	AUTO_FREE char *cache = binaries->caching ? build_id_cache__folder() : NULL;
	/* Copies are of use without the ledger, and a cache that takes none says so below. */
	if (cache)
		error__free(register_recording(cache, binaries->recording, &binaries->cache_lock));

	bool grew = false;
	bool warned = false;
	void *dso;
	while (read(binaries->queue[0], &dso, sizeof(dso)) == sizeof(dso)) {
		struct build_id id = dso__identify(dso);
		if (id.size && !dso__build_id(dso)->size)
			keep_digest(binaries, dso, id);
		AUTO(error) *err = binaries->caching ? build_id_cache__add(dso, &id, &grew) : NULL;
		if (err && !warned)
			log__warn("%s; report before rebuilding, and add -N to skip the cache",
				  err->message);
		warned |= err != NULL;
	}
	if (grew)
		mention_large_cache(cache);
	return NULL;
}

struct error *binaries__start(struct binaries *binaries, const char *recording, bool caching)
{
	binaries->recording = recording;
	binaries->caching = caching;
	binaries->cache_lock = -1;
	if (pipe2(binaries->queue, O_CLOEXEC) != 0)
		return error__system(errno, "cannot start reading binaries");
	int code = pthread_create(&binaries->reader, NULL, read_binaries, binaries);
	binaries->reading = !code;
	if (!code)
		return NULL;
	close(binaries->queue[0]);
	close(binaries->queue[1]);
	return error__system(code, "cannot start reading binaries");
}

static void stop_reading(struct binaries *binaries)
{
	if (!binaries->reading)
		return;
	binaries->reading = false;
	close(binaries->queue[1]);
	pthread_join(binaries->reader, NULL);
	close(binaries->queue[0]);
}

static void send_id(struct output *output, struct build_id_record id)
{
	output__forward(output, &(struct record){ .kind = RECORD_BUILD_ID, .build_id = id });
}

void binaries__finish(struct binaries *binaries, struct output *output)
{
	perf_maps__finish(&binaries->perf_maps, output);
	stop_reading(binaries);
	vec__for_each(digest, &binaries->digests)
		send_id(output, *digest);
}

void binaries__exit(struct binaries *binaries)
{
	stop_reading(binaries);
	if (binaries->caching && binaries->cache_lock >= 0)
		close(binaries->cache_lock);
	vec__for_each(digest, &binaries->digests)
		free((char *)digest->path);
	vec__exit(&binaries->digests);
	hashmap__exit(&binaries->seen);
	perf_maps__exit(&binaries->perf_maps);
}

void binaries__note_task(struct binaries *binaries, struct output *output,
			 const struct record *record)
{
	if (binaries->reading)
		perf_maps__note_task(&binaries->perf_maps, output, record);
}

void binaries__note(struct binaries *binaries, struct output *output, const struct place *place)
{
	if (!place->dso || !place->map || place->map->kind == MAP_KIND_KERNEL)
		return;
	if (dso__is_jit(place->dso)) {
		if (binaries->reading)
			perf_maps__note_sample(&binaries->perf_maps, place->dso, output->now_ns);
		return;
	}
	/* What is only data so far is not opened, since it may be a linker's unfinished output. */
	if (!dso__has_code(place->dso) && place->map->shared)
		return;
	union hash_value *slot = hashmap__findnew(&binaries->seen, (uintptr_t)place->dso, 0);
	if (slot->pointer)
		return;
	slot->pointer = place->dso;

	const struct build_id *id = dso__build_id(place->dso);
	if (id->size)
		send_id(output, (struct build_id_record){ *id, PERF_RECORD_MISC_USER,
							  dso__path(place->dso) });
	if (binaries->reading)
		error__free(
			file__write_all(binaries->queue[1], &slot->pointer, sizeof(slot->pointer)));
}

void binaries__note_code(struct binaries *binaries, struct output *output,
			 const struct place *place, uint64_t vaddr)
{
	binaries__note(binaries, output, place);
	if (binaries->reading && place->dso && dso__is_jit(place->dso))
		perf_maps__note_code(&binaries->perf_maps, place->dso, vaddr);
}
