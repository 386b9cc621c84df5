#include "common/record/experiments/serial.h"

#include "common/base/clock.h"

#define WINDOW_NS (20 * NS_PER_MS)
/* It also comes first, so that a program which counts its CPUs as it starts sees them all. */
#define GAP_NS (80 * NS_PER_MS)
/* A fork copies the CPUs some time before its record is stamped. */
#define FORK_SLACK_NS (2 * NS_PER_MS)

static void open_window(struct serial *serial, const struct record_context *context)
{
	AUTO_IDSET pids = { 0 };
	hashmap__for_each(entry, &context->tasks.by_tid)
		idset__add(&pids, ((const struct task *)entry->value.pointer)->pid);
	serial->extent.start_ns = clock__now_ns();
	serial->holding = pids.len && affinity__hold(serial->affinity, &pids);
	serial->all_held_ns = clock__now_ns();
	if (serial->holding)
		serial->pid = pids.items[0];
}

void serial__stop(struct serial *serial, struct output *output)
{
	if (!serial->holding)
		return;
	struct time_payload window = { serial->all_held_ns, clock__now_ns() };
	affinity__release(serial->affinity);
	serial->holding = false;
	serial->extent.end_ns = clock__now_ns();
	time_payload__encode(&window, output__begin_payload(output));
	output__note(output, OWN_SERIAL_WINDOW, serial->pid, serial->pid, 0);
}

uint64_t serial__advance(struct serial *serial, struct record_context *context, uint64_t now_ns)
{
	if (!serial->affinity)
		return UINT64_MAX;
	if (now_ns < serial->deadline_ns)
		return serial->deadline_ns;
	if (serial->holding)
		serial__stop(serial, context->output);
	else if (serial->deadline_ns)
		open_window(serial, context);
	serial->deadline_ns = clock__now_ns() + (serial->holding ? WINDOW_NS : GAP_NS);
	return serial->deadline_ns;
}

/* The release finds nearly all by itself. This catches an orphan, and a fork that it raced with. */
void serial__note_fork(struct serial *serial, const struct record *record)
{
	if (serial->affinity && record->time_ns >= serial->extent.start_ns &&
	    (serial->holding || record->time_ns <= serial->extent.end_ns + FORK_SLACK_NS))
		affinity__add_newborn(serial->affinity, record->task.pid, record->task.tid,
				      record->task.parent_tid);
}
