/* A shard does a session's work on another thread, for the samples that no row needs in order. */
#include "common/session/state.h"

struct shard {
	const struct session *session;
	struct machine_view *machine;
	void *parts[]; /* by event index; NULL until the event has a sample */
};

static void *open_shard(void *ctx)
{
	const struct session *session = ctx;
	struct shard *shard = xcalloc(1, sizeof(*shard) + session->bindings.len * sizeof(void *));
	shard->session = session;
	shard->machine = machine_view__new(session->machine);
	return shard;
}

static bool take_sample(void *ctx, const struct record *record)
{
	struct shard *shard = ctx;
	const struct session *session = shard->session;
	const struct sample *sample = &record->sample;
	const struct binding *binding = &session->bindings.items[record->event->index];
	const struct handler *row = binding->parted_row;
	if (!row || session__needs_order(session, binding, sample))
		return false;
	if (!session__meets(session, row->needs, sample))
		return true;
	struct location loc;
	if (!machine_view__resolve_maps(shard->machine, sample, &loc))
		return false;
	void **part = &shard->parts[record->event->index];
	if (!*part)
		*part = row->parts->start(session->ctx);
	struct sample corrected;
	row->parts->add(*part, binding__correct(binding, sample, &corrected), &loc);
	return true;
}

static void close_shard(void *ctx)
{
	struct shard *shard = ctx;
	const struct session *session = shard->session;
	for (size_t i = 0; i < session->bindings.len; i++)
		if (shard->parts[i])
			session->bindings.items[i].parted_row->parts->merge(session->ctx,
									    shard->parts[i]);
	machine_view__free(shard->machine);
	free(shard);
}

const struct shard_ops session_shards = { open_shard, take_sample, close_shard };
