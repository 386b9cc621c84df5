#include "common/event/relay.h"

#include <pthread.h>

enum {
	MAX_BACKLOG_BYTES = 64 << 20
};

struct relay {
	const struct evlist *evlist;
	pthread_mutex_t lock; /* of the next two */
	struct buffer incoming;
	uint64_t nr_lost;
	struct buffer outgoing;
	struct codec *codec;
};

struct relay *relay__new(const struct evlist *evlist)
{
	struct relay *relay = xmalloc(sizeof(*relay));
	*relay = (struct relay){ .evlist = evlist,
				 .lock = PTHREAD_MUTEX_INITIALIZER,
				 .codec = codec__new(evlist, false) };
	return relay;
}

void relay__free(struct relay *relay)
{
	if (!relay)
		return;
	buffer__exit(&relay->incoming);
	buffer__exit(&relay->outgoing);
	codec__free(relay->codec);
	free(relay);
}

static struct error *take(void *ctx, const struct record *record)
{
	struct relay *relay = ctx;
	if (record->kind == RECORD_OTHER)
		return NULL;
	struct record copy = *record;
	copy.event = record->event ?: relay->evlist->events.items[0];
	pthread_mutex_lock(&relay->lock);
	if (record->kind == RECORD_SAMPLE && relay->incoming.len > MAX_BACKLOG_BYTES)
		relay->nr_lost++;
	else if (record->bytes)
		buffer__put(&relay->incoming, record->bytes, record->size);
	else
		codec__encode(&copy, &relay->incoming);
	pthread_mutex_unlock(&relay->lock);
	return NULL;
}

struct record_sink relay__sink(struct relay *relay)
{
	return (struct record_sink){ take, relay };
}

struct error *relay__forward(struct relay *relay, const struct record_sink *sink)
{
	struct buffer spare = relay->outgoing;
	spare.len = 0;
	pthread_mutex_lock(&relay->lock);
	relay->outgoing = relay->incoming;
	relay->incoming = spare;
	struct record lost = { .kind = RECORD_LOST, .nr_lost = relay->nr_lost };
	relay->nr_lost = 0;
	pthread_mutex_unlock(&relay->lock);

	struct error *err = NULL;
	for (size_t at = 0; !err && at < relay->outgoing.len;) {
		struct perf_event_header header;
		struct record record;
		memcpy(&header, relay->outgoing.bytes + at, sizeof(header));
		err = codec__decode(relay->codec, relay->outgoing.bytes + at, header.size, &record)
			      ?: record_sink__deliver(sink, &record);
		at += header.size;
	}
	return err || !lost.nr_lost ? err : record_sink__deliver(sink, &lost);
}
