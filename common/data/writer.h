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

/*
 * Writes the record's own bytes if it has any, else encodes it; without an event, under the first.
 * Once a write has failed, this and every later call fail in the same way.
 */
MUST_CHECK struct error *writer__add(struct writer *writer, const struct record *record);

/* Bytes from the AUX area of `cpu`, where they lay at `offset` (aux_tail). */
MUST_CHECK struct error *writer__add_aux(struct writer *writer, int32_t cpu, uint64_t offset,
					 const void *bytes, size_t size);

/* Ends a round, and makes everything so far readable. */
MUST_CHECK struct error *writer__flush(struct writer *writer);

/* Adds the feature sections. After a failed write the file keeps its last whole flush. */
MUST_CHECK struct error *writer__finish(struct writer *writer);

/* For a recording that never began: removes the file and puts the previous one back. */
void writer__discard(struct writer *writer);

/* See destination__keep(). writer__path() then says where the file is. */
MUST_CHECK struct error *writer__keep(struct writer *writer);
const char *writer__path(const struct writer *writer);

/* A new descriptor that reads the file, or -1 for a stream. */
int writer__reopen(const struct writer *writer);

uint64_t writer__size(const struct writer *writer);
