#include "common/data/chunks.h"

#include <pthread.h>

enum {
	/* Small enough to stay in a cache between the kernel's copy and our reading. */
	CHUNK_SIZE = 128 * 1024,
	/* In front of each chunk, for the start of a record that the previous one ended in. */
	HEADROOM = RECORD_MAX_SIZE + 1,
	NR_SLOTS = 12,
	MIN_SIZE_FOR_THREAD = 2 * NR_SLOTS * CHUNK_SIZE,
};

struct slot {
	struct buffer bytes;
	struct error *err;
};

struct chunks {
	const struct input_file *file;
	struct section section;
	struct slot slots[NR_SLOTS];
	uint64_t nr_taken;

	bool has_thread;
	pthread_t thread;
	pthread_mutex_t lock; /* of the fields below */
	pthread_cond_t changed;
	uint64_t nr_filled;
	uint64_t nr_released;
	bool stopping;
};

static struct slot *slot_of(struct chunks *chunks, uint64_t number)
{
	return &chunks->slots[number % (chunks->has_thread ? NR_SLOTS : 2)];
}

static void fill(struct chunks *chunks, uint64_t number)
{
	struct slot *slot = slot_of(chunks, number);
	uint64_t done = number * CHUNK_SIZE;
	struct section part = { chunks->section.offset + done,
				MIN(chunks->section.size - done, CHUNK_SIZE) };
	slot->bytes.len = 0;
	buffer__extend(&slot->bytes, HEADROOM);
	slot->err = input_file__read(chunks->file, part, &slot->bytes);
}

/* Returns false when the chunks are no longer wanted. */
static bool announce_and_wait(struct chunks *chunks, uint64_t nr_filled)
{
	pthread_mutex_lock(&chunks->lock);
	chunks->nr_filled = nr_filled;
	pthread_cond_signal(&chunks->changed);
	while (nr_filled - chunks->nr_released == NR_SLOTS && !chunks->stopping)
		pthread_cond_wait(&chunks->changed, &chunks->lock);
	bool wanted = !chunks->stopping;
	pthread_mutex_unlock(&chunks->lock);
	return wanted;
}

static void *read_chunks(void *ctx)
{
	struct chunks *chunks = ctx;
	uint64_t number = 0;
	while (announce_and_wait(chunks, number) && number * CHUNK_SIZE < chunks->section.size)
		fill(chunks, number++);
	return NULL;
}

struct chunks *chunks__new(const struct input_file *file, struct section section, bool read_ahead)
{
	struct chunks *chunks = xmalloc(sizeof(*chunks));
	*chunks = (struct chunks){
		.file = file,
		.section = section,
		.has_thread = read_ahead && section.size >= MIN_SIZE_FOR_THREAD,
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	if (chunks->has_thread && pthread_create(&chunks->thread, NULL, read_chunks, chunks) != 0)
		chunks->has_thread = false;
	return chunks;
}

void chunks__free(struct chunks *chunks)
{
	if (!chunks)
		return;
	if (chunks->has_thread) {
		pthread_mutex_lock(&chunks->lock);
		chunks->stopping = true;
		pthread_cond_signal(&chunks->changed);
		pthread_mutex_unlock(&chunks->lock);
		pthread_join(chunks->thread, NULL);
	}
	for (size_t i = 0; i < NR_SLOTS; i++) {
		buffer__exit(&chunks->slots[i].bytes);
		error__free(chunks->slots[i].err);
	}
	free(chunks);
}

/* The previous chunk is still in use, and those before it are free to be filled again. */
static void wait_for(struct chunks *chunks, uint64_t number)
{
	pthread_mutex_lock(&chunks->lock);
	chunks->nr_released = number ? number - 1 : 0;
	/* Waking the thread for several chunks at once saves system calls. */
	if (chunks->nr_filled - chunks->nr_released <= NR_SLOTS / 2)
		pthread_cond_signal(&chunks->changed);
	while (chunks->nr_filled <= number)
		pthread_cond_wait(&chunks->changed, &chunks->lock);
	pthread_mutex_unlock(&chunks->lock);
}

struct error *chunks__next(struct chunks *chunks, struct window *window)
{
	uint64_t number = chunks->nr_taken++;
	if (chunks->has_thread)
		wait_for(chunks, number);
	else
		fill(chunks, number);
	struct slot *slot = slot_of(chunks, number);
	if (slot->err)
		return TAKE(slot->err);

	size_t left = window->end - window->start;
	window->start = memcpy(slot->bytes.bytes + HEADROOM - left, window->start, left);
	window->end = slot->bytes.bytes + slot->bytes.len;
	return NULL;
}
