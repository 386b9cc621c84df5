#include "common/record/channel/signal_maps.h"

#include "common/record/cpu_time.h"
#include "common/record/target/procfs.h"

enum {
	/* Reading takes the process's mmap lock, so it gets at most this part of the time. */
	READING_DUTY = 20,
};

struct known_maps {
	struct hashmap mappings; /* by start address and a hash of the rest */
	uint64_t fresh_until_ns;
};

struct reading {
	const struct hashmap *old;
	struct hashmap current;
	int32_t pid;
	const struct record_sink *sink;
};

static void free_known(struct known_maps *known)
{
	hashmap__exit(&known->mappings);
	free(known);
}

void signal_maps__exit(struct signal_maps *maps)
{
	hashmap__for_each(entry, &maps->by_image)
		free_known(entry->value.pointer);
	hashmap__exit(&maps->by_image);
}

void signal_maps__forget(struct signal_maps *maps, uint64_t image_id)
{
	union hash_value *entry = hashmap__find(&maps->by_image, image_id, 0);
	if (entry)
		free_known(entry->pointer);
	hashmap__remove(&maps->by_image, image_id, 0);
}

static struct error *pass_if_new(void *ctx, const struct record *record)
{
	struct reading *reading = ctx;
	const struct mmap_record *map = &record->mmap;
	uint64_t traits[] = { map->size, map->file_offset, map->inode, map->prot, map->flags };
	uint64_t hash = hash__bytes(traits, sizeof(traits));
	hashmap__findnew(&reading->current, map->start, hash);
	if (hashmap__find(reading->old, map->start, hash))
		return NULL;
	struct record of_process = *record;
	of_process.mmap.pid = reading->pid;
	return record_sink__deliver(reading->sink, &of_process);
}

struct error *signal_maps__refresh(struct signal_maps *maps, const struct image_facts *image,
				   int32_t tid, uint64_t time_ns, const struct record_sink *sink)
{
	union hash_value *entry = hashmap__findnew(&maps->by_image, image__id(image), 0);
	if (!entry->pointer)
		entry->pointer = xcalloc(1, sizeof(struct known_maps));
	struct known_maps *known = entry->pointer;
	if (time_ns < known->fresh_until_ns)
		return NULL;

	uint64_t started_ns = cpu_time__of_thread_ns();
	struct reading reading = { .old = &known->mappings, .pid = image->pid, .sink = sink };
	struct record_sink filter = { pass_if_new, &reading };
	struct error *err = procfs__send_maps(image->pid, time_ns, &filter);
	/* A leader that has exited before its threads shows no maps. */
	if (!err && !reading.current.len)
		err = procfs__send_maps(tid, time_ns, &filter);
	if (reading.current.len) {
		hashmap__exit(&known->mappings);
		known->mappings = reading.current;
	}
	known->fresh_until_ns =
		clock__now_ns() + (cpu_time__of_thread_ns() - started_ns) * READING_DUTY;
	return err;
}
