/* The events of a recording, and through them its environment. */
#pragma once

#include <linux/perf_event.h>

#include "common/base/hashmap.h"
#include "common/base/vec.h"
#include "common/env/env.h"

enum {
	EVLIST_MAX_EVENTS = 4096
};

struct event {
	struct evlist *evlist;
	size_t index; /* its position in the list */
	struct perf_event_attr attr;
	/* With its modifiers, exactly as recorded, or else rebuilt from the attr. Safe to show. */
	const char *name;
	bool is_recorder_note; /* one of the "c2c/" events of payload.h */
	bool lacks_accesses;   /* in perf's file, none of its samples is a load or store with an
				  address */
	bool lacks_sources;    /* it is SPE on a CPU whose data sources are not known */
	VEC(uint64_t) ids;
	const struct event *leader; /* of its group; NULL for a leader and for a lone event */
};

struct evlist {
	struct env env;
	VEC(struct event *) events;
	struct hashmap by_id;
	/* The formats of its tracepoints, or NULL; see tracepoint.h. */
	struct tracepoints *tracepoints;
};

struct evlist *evlist__new(void);
void evlist__free(struct evlist *evlist);
DEFINE_AUTO(evlist)

/* A NULL `name` is rebuilt from the attr. The list owns the event. */
struct event *evlist__add(struct evlist *evlist, const struct perf_event_attr *attr,
			  const char *name);
void evlist__add_id(struct evlist *evlist, struct event *event, uint64_t id);
struct event *evlist__find_by_id(const struct evlist *evlist, uint64_t id);
struct event *evlist__find_by_name(const struct evlist *evlist, const char *name);

void event__set_name(struct event *event, const char *name);

/* Whether its samples have both a data address and a data source, and not only room for them. */
bool event__samples_memory(const struct event *event);
