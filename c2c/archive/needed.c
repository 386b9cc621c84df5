/*
 * A report looks into more binaries than its samples hit: for callers, for the layout of
 * thread-local storage, and for variables of the same name. So an archive takes all the code that
 * a sampled process has mapped, and of other files only those that a sample hit.
 */
#include "c2c/archive/needed.h"

#include <sys/mman.h>

#include "common/resolve/packing.h"

struct mapped_code {
	const struct process *process;
	struct dso *dso;
};

struct search {
	struct machine *machine;
	VEC(struct mapped_code) code;
	struct hashmap sampled; /* processes, with those whose maps they inherited */
	struct hashmap seen;	/* the members of `binaries` */
	VEC(struct dso *) binaries;
	bool has_kernel_samples;
};

static void search__exit(struct search *search)
{
	vec__exit(&search->code);
	hashmap__exit(&search->sampled);
	hashmap__exit(&search->seen);
	vec__exit(&search->binaries);
}

static bool is_new(struct hashmap *set, const void *member)
{
	return !hashmap__findnew(set, (uintptr_t)member, 0)->number++;
}

static void need(struct search *search, struct dso *dso)
{
	if (dso && is_new(&search->seen, dso))
		vec__push(&search->binaries, dso);
}

static void note_place(struct search *search, const struct place *place)
{
	if (place->map && place->map->kind == MAP_KIND_KERNEL)
		search->has_kernel_samples = true;
	else
		need(search, place->dso);
}

static void note_sample(struct search *search, const struct sample *sample)
{
	struct location loc;
	machine__resolve(search->machine, sample, &loc);
	note_place(search, &loc.code);
	note_place(search, &loc.data);
	search->has_kernel_samples |= sample->cpu_mode == PERF_RECORD_MISC_KERNEL;
	const struct process *process = loc.thread->process;
	while (process && is_new(&search->sampled, process))
		process = process->parent;
}

static void note_mmap(struct search *search, const struct mmap_record *mmap)
{
	if (mmap->pid == -1 || !(mmap->prot & PROT_EXEC))
		return;
	const struct thread *thread =
		machine__findnew_thread(search->machine, mmap->pid, mmap->tid);
	const struct map *map = process__find_map(thread->process, mmap->start);
	if (map && map->dso)
		vec__push(&search->code, (struct mapped_code){ thread->process, map->dso });
}

static struct error *note_record(void *ctx, const struct record *record)
{
	struct search *search = ctx;
	machine__update(search->machine, record);
	if (record->kind == RECORD_SAMPLE)
		note_sample(search, &record->sample);
	else if (record->kind == RECORD_MMAP)
		note_mmap(search, &record->mmap);
	return NULL;
}

/* Unpacked with tar, it is a recording again, be it a file or a directory. */
static char *recording_member(const struct input *input, size_t position)
{
	if (input->files.len == 1)
		return xstrdup("perf.data");
	return position ? xasprintf("perf.data/data.%zu", position - 1) : xstrdup("perf.data/data");
}

static void list_recording(const struct input *input, struct archive_index *index)
{
	vec__for_each(file, &input->files) {
		AUTO_FREE char *name = recording_member(input, file - input->files.items);
		archive_index__add(index, (struct archive_entry){ .kind = ENTRY_RECORDING,
								  .name = name,
								  .subject = file->name,
								  .file = file,
								  .size = file->size });
	}
}

struct error *needed__list(struct reader *reader, struct machine *machine,
			   struct archive_index *index)
{
	CLEANUP(search__exit) struct search search = { .machine = machine };
	struct error *err = reader__read(reader, &(struct read_options){ .order = ORDER_TIME },
					 &(struct record_sink){ note_record, &search });
	if (err)
		return err;
	list_recording(reader__input(reader), index);
	vec__for_each(dso, &search.binaries)
		dso__pack(*dso, true, index);
	vec__for_each(code, &search.code)
		if (hashmap__find(&search.sampled, (uintptr_t)code->process, 0) &&
		    is_new(&search.seen, code->dso))
			dso__pack(code->dso, false, index);
	if (search.has_kernel_samples)
		machine__pack_kernel(machine, index);
	return NULL;
}
