#include "common/record/target/tasks.h"

void tasks__exit(struct tasks *tasks)
{
	hashmap__for_each(entry, &tasks->by_tid)
		free(entry->value.pointer);
	hashmap__exit(&tasks->by_tid);
}

struct task *tasks__find(const struct tasks *tasks, int32_t tid)
{
	const union hash_value *slot = hashmap__find(&tasks->by_tid, tid, 0);
	return slot ? slot->pointer : NULL;
}

struct task *tasks__findnew(struct tasks *tasks, int32_t pid, int32_t tid)
{
	union hash_value *slot = hashmap__findnew(&tasks->by_tid, tid, 0);
	if (!slot->pointer) {
		struct task *task = xmalloc(sizeof(*task));
		*task = (struct task){ .pid = pid, .tid = tid };
		slot->pointer = task;
	}
	return slot->pointer;
}

static void forget(struct tasks *tasks, int32_t tid)
{
	free(tasks__find(tasks, tid));
	hashmap__remove(&tasks->by_tid, tid, 0);
}

void tasks__update(struct tasks *tasks, const struct record *record)
{
	switch (record->kind) {
	case RECORD_COMM:
		if (record->comm.exec)
			forget(tasks, record->comm.tid);
		tasks__findnew(tasks, record->comm.pid, record->comm.tid);
		break;
	case RECORD_FORK:
		forget(tasks, record->task.tid);
		tasks__findnew(tasks, record->task.pid, record->task.tid)->born_ns =
			record->time_ns;
		break;
	case RECORD_EXIT:
		forget(tasks, record->task.tid);
		break;
	default:
		break;
	}
}
