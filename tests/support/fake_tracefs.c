#include "tests/support/fake_tracefs.h"

#include "common/event/tracing_data.h"
#include "tests/support/unit.h"

enum {
	FIRST_ID = 100
};

struct event *fake_tracefs__add(struct fake_host *host, struct evlist *evlist, const char *name,
				const char *fields)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_TRACEPOINT,
		.size = sizeof(attr),
		.config = FIRST_ID + evlist->events.len,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW,
		.sample_id_all = 1,
	};
	const char *colon = strchr(name, ':');
	require(colon);
	AUTO_FREE char *path =
		xasprintf("t/events/%.*s/%s/format", (int)(colon - name), name, colon + 1);
	AUTO_FREE char *format = xasprintf(
		"name: %s\nID: %d\nformat:\n%s\n%s\nprint fmt: \"\"", colon + 1, (int)attr.config,
		TRACE_FIELD("unsigned short common_type", 0, 2, 0), fields);
	fake_host__write(host, path, format);
	struct event *event = evlist__add(evlist, &attr, name);
	evlist__add_id(evlist, event, attr.config);
	return event;
}

void fake_tracefs__load(struct fake_host *host, struct evlist *evlist)
{
	fake_host__write(host, "proc/self/mounts", "nodev /t tracefs rw 0 0");
	fake_host__write(host, "t/events/header_page", TRACE_FIELD("u64 timestamp", 0, 8, 0));
	fake_host__write(host, "t/events/header_event", "");
	AUTO_BUFFER blob = { 0 };
	assert_ok(tracing_data__build(evlist, host->root, &blob));
	assert_ok(tracepoints__parse(evlist, blob.bytes, blob.len));
}
