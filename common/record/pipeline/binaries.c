#include "common/record/pipeline/binaries.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>

#include "common/base/file.h"
#include "common/base/log.h"
#include "common/resolve/binary/build_id_cache.h"

static void *copy_binaries(void *ctx)
{
	const struct binaries *binaries = ctx;
	sigset_t all;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, NULL);

	setpriority(PRIO_PROCESS, 0, MAX(getpriority(PRIO_PROCESS, 0), 0));

	bool warned = false;
	void *dso;
	while (read(binaries->queue[0], &dso, sizeof(dso)) == sizeof(dso)) {
		AUTO(error) *err = build_id_cache__add(dso);
		if (err && !warned)
			log__warn("%s; report before rebuilding, and add -N to skip the cache",
				  err->message);
		warned |= err != NULL;
	}
	return NULL;
}

struct error *binaries__start_caching(struct binaries *binaries)
{
	if (pipe2(binaries->queue, O_CLOEXEC) != 0)
		return error__system(errno, "cannot start caching binaries");
	int code = pthread_create(&binaries->copier, NULL, copy_binaries, binaries);
	binaries->caching = !code;
	if (!code)
		return NULL;
	close(binaries->queue[0]);
	close(binaries->queue[1]);
	return error__system(code, "cannot start caching binaries");
}

void binaries__exit(struct binaries *binaries)
{
	if (binaries->caching) {
		close(binaries->queue[1]);
		pthread_join(binaries->copier, NULL);
		close(binaries->queue[0]);
	}
	hashmap__exit(&binaries->seen);
}

void binaries__note(struct binaries *binaries, struct output *output, const struct place *place)
{
	if (!place->dso || !place->map || place->map->kind == MAP_KIND_KERNEL)
		return;
	union hash_value *slot = hashmap__findnew(&binaries->seen, (uintptr_t)place->dso, 0);
	if (slot->pointer)
		return;
	slot->pointer = place->dso;

	struct record record = {
		.kind = RECORD_BUILD_ID,
		.build_id = {
			.id = *dso__build_id(place->dso),
			.cpu_mode = PERF_RECORD_MISC_USER,
			.path = dso__path(place->dso),
		},
	};
	if (!record.build_id.id.size)
		return;
	output__forward(output, &record);
	if (binaries->caching)
		error__free(
			file__write_all(binaries->queue[1], &slot->pointer, sizeof(slot->pointer)));
}
