/*
 * What an archive holds and lacks. Its first member is this list as text: a line with the version,
 * and then a line for each entry with its kind, name and subject, separated by tabs.
 */
#pragma once

#include "common/base/strpool.h"
#include "common/data/input.h"

#define ARCHIVE_INDEX_NAME "c2c-archive.txt"

enum {
	ARCHIVE_MAX_ENTRIES = 65536,
	ARCHIVE_MAX_INDEX_SIZE = 16 * 1024 * 1024,
};

enum entry_kind {
	ENTRY_RECORDING, /* one for each file of a directory, the header's first */
	ENTRY_BINARY,
	ENTRY_DEBUG,
	ENTRY_KALLSYMS,
	ENTRY_PERF_MAP,
	ENTRY_MISSING, /* no member, but a sentence on what could not be packed */
	NR_ENTRY_KINDS,
};

struct archive_entry {
	enum entry_kind kind;
	const char *name;    /* of the member, or "" */
	const char *subject; /* what it is a copy of; safe to show */
	uint64_t size;
	/* The contents are these bytes or, without them, lie in that file at `offset`. */
	const void *bytes;
	const struct input_file *file;
	uint64_t offset;
};

/* All zeroes is an empty index. */
struct archive_index {
	VEC(struct archive_entry) entries;
	struct hashmap known;
	struct strpool strings;
	struct arena copies; /* for contents that nothing else keeps */
};

void archive_index__exit(struct archive_index *index);

/* Copies the strings, and borrows the contents. An entry that is there already is left alone. */
void archive_index__add(struct archive_index *index, struct archive_entry entry);
void archive_index__add_missing(struct archive_index *index, const char *format, ...)
	PRINTF_LIKE(2, 3);

/* The entry of that member, or NULL. Valid until the next is added. */
struct archive_entry *archive_index__find(const struct archive_index *index, const char *name);

void archive_index__encode(const struct archive_index *index, struct buffer *text);

/* Adds the entries without their contents, and overwrites `text`. E2BIG is for a passed limit. */
MUST_CHECK struct error *archive_index__decode(struct archive_index *index, char *text);

/* The word for it, in the index and for people. */
const char *entry_kind__name(enum entry_kind kind);

/* Fails, with the code E2BIG, if an archive of `packed_size` must not hold `size` bytes. */
MUST_CHECK struct error *archive__check_size(uint64_t size, uint64_t packed_size);
