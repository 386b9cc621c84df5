#include "common/event/evlist.h"

#include <fnmatch.h>

#include "common/base/text.h"
#include "common/event/name.h"
#include "common/event/payload.h"
#include "common/event/tracepoint.h"

struct evlist *evlist__new(void)
{
	return xcalloc(1, sizeof(struct evlist));
}

void evlist__free(struct evlist *evlist)
{
	if (!evlist)
		return;
	vec__for_each(event, &evlist->events) {
		vec__exit(&(*event)->ids);
		free(*event);
	}
	vec__exit(&evlist->events);
	hashmap__exit(&evlist->by_id);
	tracepoints__free(evlist->tracepoints);
	env__exit(&evlist->env);
	free(evlist);
}

struct event *evlist__add(struct evlist *evlist, const struct perf_event_attr *attr,
			  const char *name)
{
	struct event *event = xcalloc(1, sizeof(*event));
	event->evlist = evlist;
	event->index = evlist->events.len;
	event->attr = *attr;
	AUTO_FREE char *rebuilt = name ? NULL : event_name__from_attr(attr);
	event__set_name(event, name ? name : rebuilt);
	vec__push(&evlist->events, event);
	return event;
}

void evlist__add_id(struct evlist *evlist, struct event *event, uint64_t id)
{
	union hash_value *owner = hashmap__findnew(&evlist->by_id, id, 0);
	if (owner->pointer)
		return;
	owner->pointer = event;
	vec__push(&event->ids, id);
}

struct event *evlist__find_by_id(const struct evlist *evlist, uint64_t id)
{
	const union hash_value *owner = hashmap__find(&evlist->by_id, id, 0);
	return owner ? owner->pointer : NULL;
}

struct event *evlist__find_by_name(const struct evlist *evlist, const char *name)
{
	vec__for_each(event, &evlist->events)
		if (text__equals((*event)->name, name))
			return *event;
	return NULL;
}

void event__set_name(struct event *event, const char *name)
{
	event->name = strpool__intern_name(&event->evlist->env.strings, name);
	event->is_recorder_note = fnmatch(EVENT_RECORDER_PATTERN, event->name, 0) == 0;
}

bool event__samples_memory(const struct event *event)
{
	const uint64_t needed = PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC;
	return (event->attr.sample_type & needed) == needed && !event->lacks_accesses &&
	       !event->is_recorder_note;
}
