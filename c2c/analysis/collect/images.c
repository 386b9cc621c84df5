#include "c2c/analysis/collect/images.h"

#include <sys/mman.h>

#include "common/base/text.h"

void images__exit(struct images *images)
{
	vec__exit(&images->all);
	hashmap__exit(&images->latest);
	strpool__exit(&images->names);
}

bool record__read_info(const struct record *record, struct info_payload *info)
{
	return record->kind == RECORD_SAMPLE && record->event->is_recorder_note &&
	       text__equals(record->event->name, EVENT_INFO) &&
	       info_payload__decode(&record->sample, info);
}

static size_t latest_of(const struct images *images, int32_t pid)
{
	const union hash_value *latest = hashmap__find(&images->latest, pid, 0);
	return latest ? latest->number : 0;
}

static struct image *find_latest(const struct images *images, int32_t pid)
{
	size_t latest = latest_of(images, pid);
	return latest ? &images->all.items[latest - 1] : NULL;
}

static void add_image(struct images *images, int32_t pid, struct image image)
{
	struct image *previous = find_latest(images, pid);
	if (previous)
		previous->end_ns = MIN(previous->end_ns, image.start_ns);
	image.previous = latest_of(images, pid);
	image.end_ns = UINT64_MAX;
	vec__push(&images->all, image);
	hashmap__findnew(&images->latest, pid, 0)->number = images->all.len;
}

/* A process that was there before the recording has only a name. */
static void note_name(struct images *images, const struct comm_record *comm, uint64_t time_ns)
{
	size_t latest = latest_of(images, comm->pid);
	if (comm->exec || !latest)
		add_image(images, comm->pid,
			  (struct image){ .name = strpool__intern_name(&images->names, comm->name),
					  .start_ns = time_ns,
					  .parent = latest });
}

static void note_fork(struct images *images, const struct task_record *task, uint64_t time_ns)
{
	const struct image *parent = find_latest(images, task->parent_pid);
	if (!parent || task->pid != task->tid)
		return;
	add_image(images, task->pid,
		  (struct image){ .name = parent->name,
				  .start_ns = time_ns,
				  .built = parent->built,
				  .home = parent->home,
				  .parent = latest_of(images, task->parent_pid) });
}

/* Other threads may outlive the leader. */
static void note_exit(struct images *images, const struct task_record *task, uint64_t time_ns)
{
	struct image *image = find_latest(images, task->pid);
	if (image && (task->tid == task->pid || image->end_ns != UINT64_MAX))
		image->end_ns = time_ns;
}

static bool is_installed(const char *path)
{
	static const char *const folders[] = { "/bin/", "/lib/", "/lib64/", "/libexec/" };
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		if (strstr(path, folders[i]))
			return true;
	return false;
}

/* The first code that a process maps is its program's. */
static void note_home(struct images *images, const struct mmap_record *map)
{
	struct image *image = find_latest(images, map->pid);
	if (image && image->home == HOME_UNKNOWN && (map->prot & PROT_EXEC))
		image->home = is_installed(map->path) ? HOME_INSTALLED : HOME_ELSEWHERE;
}

static void note_if_built(struct images *images, const struct record *record)
{
	struct info_payload info;
	if (!record__read_info(record, &info) || !text__equals(info.key, INFO_BUILT))
		return;
	struct image *image = find_latest(images, record->sample.pid);
	if (image)
		image->built = text__to_u64(info.value, INT64_MAX, &image->written_ns);
}

void images__update(struct images *images, const struct record *record)
{
	switch (record->kind) {
	case RECORD_COMM:
		note_name(images, &record->comm, record->time_ns);
		break;
	case RECORD_FORK:
		note_fork(images, &record->task, record->time_ns);
		break;
	case RECORD_MMAP:
		note_home(images, &record->mmap);
		break;
	case RECORD_EXIT:
		note_exit(images, &record->task, record->time_ns);
		break;
	default:
		note_if_built(images, record);
	}
}

bool images__find(const struct images *images, int32_t pid, uint64_t time_ns, size_t *index)
{
	size_t number = latest_of(images, pid);
	while (number && images->all.items[number - 1].start_ns > time_ns)
		number = images->all.items[number - 1].previous;
	*index = number - 1;
	return number;
}
