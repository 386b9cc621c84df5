#include "common/session/session.h"

#include <fnmatch.h>

#include "common/base/text.h"
#include "common/event/abi.h"
#include "common/event/name.h"

struct session {
	const struct evlist *evlist;
	struct machine *machine;
	const struct handler *table;
	void *ctx;
	VEC(const struct handler *) bound; /* by event index */
	struct session_counts counts;
	/* The same losses, as the rings reported them and as perf totalled them at the end. */
	uint64_t lost_in_rings;
	uint64_t lost_in_totals;
	uint64_t lost_by_hardware;
};

static bool has_exact_name(const struct event *event, const char *name)
{
	return text__equals(event->name, name);
}

static bool has_base_name(const struct event *event, const char *name)
{
	size_t length = event_name__base_length(event);
	return strlen(name) == length && strncmp(event->name, name, length) == 0;
}

static bool fits_pattern(const struct event *event, const char *pattern)
{
	if (text__equals(pattern, "*"))
		return event__samples_memory(event);
	return fnmatch(pattern, event->name, 0) == 0;
}

const struct handler *handler__bind(const struct handler *table, const struct event *event)
{
	static bool (*const rules[])(const struct event *, const char *) = {
		has_exact_name,
		has_base_name,
		fits_pattern,
	};
	for (size_t rule = 0; rule < ARRAY_SIZE(rules); rule++)
		for (const struct handler *row = table; row->name; row++)
			if (rules[rule](event, row->name))
				return row;
	return NULL;
}

struct session *session__new(const struct evlist *evlist, struct machine *machine,
			     const struct handler *table, void *ctx)
{
	struct session *session = xcalloc(1, sizeof(*session));
	session->evlist = evlist;
	session->machine = machine;
	session->table = table;
	session->ctx = ctx;
	return session;
}

void session__free(struct session *session)
{
	if (!session)
		return;
	vec__exit(&session->bound);
	free(session);
}

static void bind_new_events(struct session *session)
{
	for (size_t i = session->bound.len; i < session->evlist->events.len; i++)
		vec__push(&session->bound,
			  handler__bind(session->table, session->evlist->events.items[i]));
}

static struct error *dispatch(struct session *session, const struct event *event,
			      const struct sample *sample)
{
	if (event->index >= session->bound.len)
		bind_new_events(session);
	const struct handler *row = session->bound.items[event->index];
	session->counts.samples++;
	if (!row) {
		session->counts.unmatched++;
		return NULL;
	}
	struct location loc;
	machine__resolve(session->machine, sample, &loc);
	return row->handle(session->ctx, event, sample, &loc);
}

/*
 * The kernel writes LOST when a ring was full, and LOST_SAMPLES for what the hardware dropped.
 * Since 6.1 perf also ends a file with LOST_SAMPLES records, without a time, that repeat the first
 * kind.
 */
static void count_lost(struct session *session, const struct record *record)
{
	if (record->type != PERF_RECORD_LOST_SAMPLES)
		session->lost_in_rings += record->nr_lost;
	else if (!record->time_ns && record->event &&
		 record->event->attr.read_format & READ_FORMAT_LOST)
		session->lost_in_totals += record->nr_lost;
	else
		session->lost_by_hardware += record->nr_lost;
	session->counts.lost =
		MAX(session->lost_in_rings, session->lost_in_totals) + session->lost_by_hardware;
}

static struct error *deliver(void *ctx, const struct record *record)
{
	struct session *session = ctx;
	if (record->kind == RECORD_SAMPLE)
		return dispatch(session, record->event, &record->sample);
	if (record->kind == RECORD_LOST)
		count_lost(session, record);
	else if (record->kind == RECORD_THROTTLE)
		session->counts.throttled++;
	else
		machine__update(session->machine, record);
	return NULL;
}

struct record_sink session__sink(struct session *session)
{
	return (struct record_sink){ .deliver = deliver, .ctx = session };
}

const struct session_counts *session__counts(const struct session *session)
{
	return &session->counts;
}
