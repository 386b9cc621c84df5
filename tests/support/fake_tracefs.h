/* Tracepoints of a made-up machine. */
#pragma once

#include "common/event/tracepoint.h"
#include "tests/support/fake_host.h"

/* One line of a format. */
#define TRACE_FIELD(declaration, offset, size, is_signed) \
	"\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:" #is_signed ";\n"

/* Three words after the common fields, which is all that most tests need. */
struct trace_words {
	uint64_t common;
	uint64_t words[3];
};

#define KMALLOC_FIELDS                                  \
	TRACE_FIELD("unsigned long call_site", 8, 8, 0) \
	TRACE_FIELD("const void * ptr", 16, 8, 0)       \
	TRACE_FIELD("size_t bytes_alloc", 24, 8, 0)
#define KFREE_FIELDS \
	TRACE_FIELD("unsigned long call_site", 8, 8, 0) TRACE_FIELD("const void * ptr", 16, 8, 0)

/* Writes the format of "system:event" to the host's tracefs, and adds the event to the list. */
struct event *fake_tracefs__add(struct fake_host *host, struct evlist *evlist, const char *name,
				const char *fields);

/* Gives the list the formats of its tracepoints. */
void fake_tracefs__load(struct fake_host *host, struct evlist *evlist);
