#include "common/session/session.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "common/base/text.h"
#include "common/event/abi.h"
#include "common/event/name.h"
#include "common/session/state.h"

enum {
	MAX_LISTED_EVENTS = 4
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

static const struct handler *find_parted_row(const struct binding *binding)
{
	const struct handler *found = NULL;
	vec__for_each(row, &binding->rows) {
		if (!row->handle || !row->any_order)
			continue;
		if (found || !row->parts)
			return NULL;
		found = row;
	}
	return found;
}

static void bind_event(struct session *session, const struct event *event)
{
	struct binding *binding = vec__append(&session->bindings);
	const struct handler *first = handler__bind(session->table, event);
	binding->rows.items = first;
	binding->quirks = event__quirks(event);
	binding->ordered_need = NEED_SHARED;
	for (const struct handler *row = first;
	     row && row->name && text__equals(row->name, first->name); row++) {
		binding->rows.len++;
		if (row->bind)
			row->bind(session->ctx, event);
		if (row->handle && !row->any_order) {
			binding->has_ordered_row = true;
			binding->ordered_need = MIN(binding->ordered_need, row->needs);
		}
	}
	binding->parted_row = find_parted_row(binding);
}

static void bind_new_events(struct session *session)
{
	while (session->bindings.len < session->evlist->events.len)
		bind_event(session, session->evlist->events.items[session->bindings.len]);
}

struct session *session__new(const struct evlist *evlist, struct machine *machine,
			     const struct handler *table, void *ctx)
{
	struct session *session = xcalloc(1, sizeof(*session));
	session->evlist = evlist;
	session->machine = machine;
	session->table = table;
	session->ctx = ctx;
	bind_new_events(session);
	return session;
}

void session__free(struct session *session)
{
	if (!session)
		return;
	vec__exit(&session->bindings);
	free(session);
}

void session__set_filter(struct session *session, const struct sample_filter *filter)
{
	session->filter = sample_filter__is_set(filter) ? filter : NULL;
}

void session__set_shared_lines(struct session *session, const struct shared_lines *lines)
{
	session->shared_lines = lines;
}

static bool may_overtake(void *ctx, const struct record *record)
{
	struct session *session = ctx;
	const struct binding *binding = &session->bindings.items[record->event->index];
	return !session__needs_order(session, binding, &record->sample);
}

struct read_options session__read_options(struct session *session)
{
	struct read_options options = { .order = ORDER_TIME,
					.may_overtake = may_overtake,
					.overtake_ctx = session };
	vec__for_each(binding, &session->bindings)
		if (binding->parted_row)
			options.shards = &session_shards;
	return options;
}

static inline struct error *call_rows(struct session *session, const struct binding *binding,
				      const struct event *event, const struct sample *sample)
{
	vec__for_each(row, &binding->rows) {
		if (!row->handle || !session__meets(session, row->needs, sample))
			continue;
		struct location loc;
		if (row->no_symbols)
			machine__resolve_maps(session->machine, sample, &loc);
		else
			machine__resolve(session->machine, sample, &loc);
		struct error *err = row->handle(session->ctx, event, sample, &loc);
		if (err)
			return err;
	}
	return NULL;
}

static struct error *dispatch(struct session *session, const struct event *event,
			      const struct sample *sample)
{
	if (event->index >= session->bindings.len)
		bind_new_events(session);
	struct binding *binding = &session->bindings.items[event->index];
	if (!binding->rows.len && session__meets(session, NEED_CHOSEN, sample)) {
		binding->nr_unmatched++;
		session->counts.unmatched++;
	}
	struct sample corrected;
	return call_rows(session, binding, event, binding__correct(binding, sample, &corrected));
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

char *session__list_unmatched(const struct session *session)
{
	AUTO_BUFFER text = { 0 };
	size_t nr_listed = 0;
	uint64_t left = session->counts.unmatched;
	for (size_t i = 0; left && nr_listed < MAX_LISTED_EVENTS; i++) {
		uint64_t count = session->bindings.items[i].nr_unmatched;
		if (!count)
			continue;
		left -= count;
		const char *separator = left ? ", " : " and ";
		buffer__printf(&text, "%s%" PRIu64 " of %s", nr_listed++ ? separator : "", count,
			       session->evlist->events.items[i]->name);
	}
	if (left)
		buffer__printf(&text, " and %" PRIu64 " of others", left);
	return text.len ? xstrdup(buffer__text(&text)) : NULL;
}
