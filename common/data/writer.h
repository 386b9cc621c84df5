/* Writes a perf.data that is readable after every flush, even if the writer is then killed. */
#pragma once

#include "common/event/evlist.h"
#include "common/event/record.h"

struct writer;

struct writer_options {
	const char *path;      /* "-" writes the pipe format to standard output */
	int compression_level; /* of zstd; 0 for none */
};

/*
 * Starts a file that only its owner can read, keeping an existing one as PATH.old. The event list,
 * its IDs and its environment must be complete, and outlive the writer.
 */
MUST_CHECK struct error *writer__open(const struct writer_options *options,
				      const struct evlist *evlist, struct writer **writer);
void writer__free(struct writer *writer);
DEFINE_AUTO(writer)

/* Writes the record's own bytes if it has any, else encodes it. */
MUST_CHECK struct error *writer__add(struct writer *writer, const struct record *record);

/* Ends a round, and makes everything so far readable. */
MUST_CHECK struct error *writer__flush(struct writer *writer);

/* Adds the feature sections. After a failed write the file keeps its last whole flush. */
MUST_CHECK struct error *writer__finish(struct writer *writer);

uint64_t writer__size(const struct writer *writer);
