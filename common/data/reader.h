/*
 * Reads any perf.data: a file, a pipe or a directory, compressed or not, in either byte order, and
 * by itself or in an archive.
 */
#pragma once

#include "common/event/evlist.h"
#include "common/event/record.h"

#define UNFINISHED_MESSAGE "the recorder was stopped before it finished the file"

struct archive;
struct input;
struct process_note;
struct reader;
struct shared_lines;

enum read_order {
	ORDER_TIME, /* equal times keep file order */
	ORDER_FILE,
};

/*
 * Takes samples on other threads. Shards are opened and closed on the reading thread. In between,
 * the sink may get earlier samples, but no record that changes what a sample means.
 */
struct shard_ops {
	void *(*open)(void *ctx);
	/* Returns false to leave the sample to the sink. Its call chain may be incomplete. */
	bool (*take)(void *shard, const struct record *sample);
	void (*close)(void *shard);
};

struct read_options {
	enum read_order order;
	/*
	 * If set, chooses the samples that need not wait for their turn, which is far cheaper. They
	 * still come between the right mmap, comm and fork records, tracepoints and recorder's
	 * notes.
	 */
	bool (*may_overtake)(void *ctx, const struct record *sample);
	/* If set as well, long runs of samples that could overtake are first offered to shards. */
	const struct shard_ops *shards;
	void *overtake_ctx;
	/* If set, called now and then with the fraction that has been read. */
	void (*progress)(void *ctx, double fraction);
	void *progress_ctx;
};

/*
 * Opens `path`, or standard input for "-", and fills the event list and environment. Unless `force`
 * is set, a file that belongs to neither this user nor root is refused.
 */
MUST_CHECK struct error *reader__open(const char *path, bool force, struct reader **reader);
/* The same for a file that is open. It borrows `fd`, and `name` is for messages. */
MUST_CHECK struct error *reader__open_fd(const char *name, int fd, struct reader **reader);
void reader__free(struct reader *reader);
DEFINE_AUTO(reader)

struct evlist *reader__evlist(const struct reader *reader);
const struct input *reader__input(const struct reader *reader);

/* The archive that the recording came in, or NULL. */
const struct archive *reader__archive(const struct reader *reader);

/* Whether the user has vouched for other people's files. */
bool reader__is_forced(const struct reader *reader);

/* Never NULL. */
const struct process_note *reader__process(const struct reader *reader, int32_t pid);

const struct shared_lines *reader__shared_lines(const struct reader *reader);

/* The time of the last record, or 0. */
uint64_t reader__end_ns(const struct reader *reader);

/*
 * Sends every record to `sink`, build IDs first, with SPE packets turned into samples. It can be
 * called again for another pass. A cut or damaged file gives its whole records and one warning.
 */
MUST_CHECK struct error *reader__read(struct reader *reader, const struct read_options *options,
				      const struct record_sink *sink);

/* During a read in ORDER_FILE: where the record, or the compressed one around it, starts. */
uint64_t reader__offset(const struct reader *reader);

/* What was wrong with a file that could be read only in part, or NULL. */
const char *reader__damage(const struct reader *reader);
