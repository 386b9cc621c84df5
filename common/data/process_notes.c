#include "common/data/process_notes.h"

#include "common/data/timeline.h"

void process_notes__exit(struct process_notes *notes)
{
	hashmap__for_each(entry, &notes->by_pid) {
		struct process_note *note = entry->value.pointer;
		buffer__exit(&note->map_lines);
	}
	hashmap__exit(&notes->by_pid);
	arena__exit(&notes->arena);
}

static struct process_note *findnew(struct process_notes *notes, int32_t pid)
{
	union hash_value *slot = hashmap__findnew(&notes->by_pid, pid, 0);
	if (!slot->pointer)
		slot->pointer = arena__new(&notes->arena, struct process_note, 1);
	return slot->pointer;
}

void process_notes__add_record(struct process_notes *notes, const struct record *record)
{
	uint64_t time_ns = record->time_ns;
	int32_t pid;
	if (!is_timed(time_ns))
		return;
	if (record__starts_process(record, &pid)) {
		struct process_note *note = findnew(notes, pid);
		note->first_birth_ns = MIN(note->first_birth_ns ?: time_ns, time_ns);
		note->last_birth_ns = MAX(note->last_birth_ns, time_ns);
	} else if (record->kind == RECORD_EXIT && record->task.pid == record->task.tid) {
		struct process_note *note = findnew(notes, record->task.pid);
		note->last_exit_ns = MAX(note->last_exit_ns, time_ns);
	}
}

void process_notes__add_map_line(struct process_notes *notes, const char *value)
{
	char *line;
	long pid = strtol(value, &line, 10);
	if (pid <= 0 || pid > INT32_MAX)
		return;
	struct process_note *note = findnew(notes, pid);
	note->map_kept = true;
	if (*line == ' ')
		buffer__printf(&note->map_lines, "%s\n", line + 1);
}

const struct process_note *process_notes__find(const struct process_notes *notes, int32_t pid)
{
	static const struct process_note nothing;
	const union hash_value *slot = hashmap__find(&notes->by_pid, pid, 0);
	return slot ? slot->pointer : &nothing;
}
