/* All that is known of a recording before its first pass. Only the parts of the reader use this. */
#pragma once

#include "common/base/cursor.h"
#include "common/data/deferred.h"
#include "common/data/inflated.h"
#include "common/data/process_notes.h"
#include "common/data/reader.h"
#include "common/data/shared_lines.h"
#include "common/data/spe/trace.h"
#include "common/data/timeline.h"
#include "common/event/codec.h"

#define CHANGED_FORMAT "%s changed while it was being read"

/* Where a block of the timeline lies: in the source's copy if that holds it, or else in its file.
 */
struct block_place {
	uint64_t offset;
	bool is_plain; /* it has only samples that are no sideband, and the marks of rounds */
};

/* A series of records: a section of a file, or else the samples in one SPE buffer. */
struct source {
	const struct input_file *file;
	struct section section;
	size_t spe_queue;
	struct timeline timeline;
	VEC(struct block_place) places;
	bool is_compressed;
	struct inflated_copy copy;
	bool tried_copy;
};

struct extent {
	const struct input_file *file;
	struct section section;
};

static inline bool source__is_copied(const struct source *source, size_t block)
{
	return source->copy.first_block && block >= source->copy.first_block;
}

/* Where the blocks from `first` up to `end` lie. A compressed source can say so only of its copy.
 */
struct extent source__extent(const struct source *source, size_t first, size_t end);

struct contents {
	struct input input;
	bool swap;
	struct evlist *evlist;
	struct codec *codec; /* of the survey */
	VEC(struct source) sources;
	uint64_t features_read; /* a bit for each, since a file may have one twice */
	bool lacks_features;	/* though it is a file that has room for them */
	VEC(struct build_id_record) build_ids;
	struct hashmap known_build_ids;
	struct strpool paths;
	struct process_notes processes;
	struct deferred_chains deferred;
	struct shared_lines shared_lines;
	bool has_access[EVLIST_MAX_EVENTS]; /* by event: a load or store with an address */
	struct spe_trace *spe;
	char *damage; /* the first that was found, or NULL */
};

void contents__exit(struct contents *contents);

/* Takes `err` as damage to read past. Gives it back only if it is about a limit. */
MUST_CHECK struct error *contents__tolerate(struct contents *contents, struct error *err);

MUST_CHECK struct error *contents__add_event(struct contents *contents,
					     const struct perf_event_attr *attr, struct cursor ids);

/* `offset` is for messages. */
MUST_CHECK struct error *contents__add_feature(struct contents *contents, uint64_t feature,
					       struct cursor body, uint64_t offset);
void contents__add_build_id(struct contents *contents, const struct build_id_record *build_id);

/* Reads the header, the events and the features, and lists the sections that hold records. */
MUST_CHECK struct error *contents__read_header(struct contents *contents);

/* Goes through the records once, for their times and for what they add to the header. */
MUST_CHECK struct error *contents__survey(struct contents *contents);

/* Sends every record to `sink`. In ORDER_FILE, `offset` follows the one that is being delivered. */
MUST_CHECK struct error *contents__pass(struct contents *contents,
					const struct read_options *options,
					const struct record_sink *sink, uint64_t *offset);
