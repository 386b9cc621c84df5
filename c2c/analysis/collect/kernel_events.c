#include "c2c/analysis/collect/kernel_events.h"

#include <errno.h>

#include "common/event/futex.h"

enum field_id {
	FUTEX_WORD,
	FUTEX_OPERATION,
	FUTEX_RESULT,
	MOVED_TID,
	OLD_CPU,
	NEW_CPU,
	BLOCK_START,
	BLOCK_SIZE,
	CALL_SITE,
	NR_FIELDS,
};

static const char *const field_names[NR_FIELDS] = {
	[FUTEX_WORD] = "uaddr", [FUTEX_OPERATION] = "op",     [FUTEX_RESULT] = "ret",
	[MOVED_TID] = "pid",	[OLD_CPU] = "orig_cpu",	      [NEW_CPU] = "dest_cpu",
	[BLOCK_START] = "ptr",	[BLOCK_SIZE] = "bytes_alloc", [CALL_SITE] = "call_site",
};

/* Looked up once for each event. */
struct event_fields {
	const struct tracepoint_field *by_id[NR_FIELDS];
};

/* The wait that a thread is in. */
struct open_wait {
	const struct process *process; /* NULL if there is none */
	uint64_t vaddr;
	uint64_t start_ns;
};

struct wait_total {
	struct futex_wait wait;
	uint64_t longest_ns;
};

struct kernel_events {
	const struct evlist *evlist;
	struct machine *machine;
	struct object_index *objects;
	VEC(struct event_fields) fields;  /* by the event's index */
	VEC(struct open_wait) open_waits; /* by the thread's ID */
	VEC(struct wait_total) totals;
	struct hashmap total_numbers; /* from process and address, to 1 + the index in `totals` */
	VEC(struct futex_wait) ranked;
	bool has_field[NR_FIELDS]; /* in any event */
	struct kernel_summary summary;
};

struct kernel_events *kernel_events__new(const struct evlist *evlist, struct machine *machine,
					 struct object_index *objects)
{
	struct kernel_events *events = xcalloc(1, sizeof(*events));
	events->evlist = evlist;
	events->machine = machine;
	events->objects = objects;
	return events;
}

void kernel_events__free(struct kernel_events *events)
{
	if (!events)
		return;
	vec__exit(&events->fields);
	vec__exit(&events->open_waits);
	vec__exit(&events->totals);
	hashmap__exit(&events->total_numbers);
	vec__exit(&events->ranked);
	free(events);
}

void kernel_events__bind(struct kernel_events *events, const struct event *event)
{
	while (events->fields.len <= event->index)
		vec__append(&events->fields);
	struct event_fields *fields = &events->fields.items[event->index];
	for (int id = 0; id < NR_FIELDS; id++) {
		fields->by_id[id] = tracepoint__find_field(event, field_names[id]);
		events->has_field[id] |= fields->by_id[id] != NULL;
	}
}

static const struct event_fields *fields_of(const struct kernel_events *events,
					    const struct event *event)
{
	return vec__at(&events->fields, event->index);
}

static bool read_field(const struct event_fields *fields, enum field_id id,
		       const struct sample *sample, uint64_t *value)
{
	return tracepoint_field__read(fields->by_id[id], sample, value);
}

static struct open_wait *open_wait_of(struct kernel_events *events, const struct thread *thread)
{
	while (events->open_waits.len <= thread->id)
		vec__push(&events->open_waits, (struct open_wait){ 0 });
	return &events->open_waits.items[thread->id];
}

void kernel_events__futex_enter(struct kernel_events *events, const struct event *event,
				const struct sample *sample, const struct location *loc)
{
	if (!loc->thread)
		return;
	/* Any entry ends a wait whose exit was lost. */
	struct open_wait *open = open_wait_of(events, loc->thread);
	open->process = NULL;
	const struct event_fields *fields = fields_of(events, event);
	uint64_t operation;
	if (read_field(fields, FUTEX_OPERATION, sample, &operation) && futex__is_wait(operation) &&
	    read_field(fields, FUTEX_WORD, sample, &open->vaddr)) {
		open->process = loc->thread->process;
		open->start_ns = sample->time_ns;
	}
}

static void add_sleep(struct kernel_events *events, const struct open_wait *open, uint64_t end_ns)
{
	union hash_value *number =
		hashmap__findnew(&events->total_numbers, open->process->id, open->vaddr);
	if (!number->number) {
		struct futex_wait wait = { .process = open->process, .vaddr = open->vaddr };
		vec__push(&events->totals, (struct wait_total){ .wait = wait });
		number->number = events->totals.len;
	}
	struct wait_total *total = &events->totals.items[number->number - 1];
	uint64_t slept_ns = end_ns - open->start_ns;
	total->wait.calls++;
	total->wait.slept_ns += slept_ns;
	if (slept_ns >= total->longest_ns) {
		total->longest_ns = slept_ns;
		total->wait.time_ns = open->start_ns;
	}
}

void kernel_events__futex_exit(struct kernel_events *events, const struct event *event,
			       const struct sample *sample, const struct location *loc)
{
	if (!loc->thread)
		return;
	struct open_wait *open = open_wait_of(events, loc->thread);
	uint64_t result;
	/* EAGAIN says that the word had already changed, so the thread never slept. */
	if (open->process && sample->time_ns >= open->start_ns &&
	    read_field(fields_of(events, event), FUTEX_RESULT, sample, &result) &&
	    (int64_t)result != -EAGAIN)
		add_sleep(events, open, sample->time_ns);
	open->process = NULL;
}

void kernel_events__migration(struct kernel_events *events, const struct event *event,
			      const struct sample *sample)
{
	const struct event_fields *fields = fields_of(events, event);
	uint64_t tid;
	uint64_t from;
	uint64_t to;
	if (!read_field(fields, MOVED_TID, sample, &tid) ||
	    !read_field(fields, OLD_CPU, sample, &from) ||
	    !read_field(fields, NEW_CPU, sample, &to))
		return;
	/* It fires in whichever task does the moving, and may be about an unrecorded one. */
	if (from == to || !machine__find_thread(events->machine, tid))
		return;
	int32_t old_node = env__node_of_cpu(&events->evlist->env, from);
	int32_t new_node = env__node_of_cpu(&events->evlist->env, to);
	events->summary.migrations.total++;
	if (old_node != new_node && old_node != NODE_UNKNOWN && new_node != NODE_UNKNOWN)
		events->summary.migrations.across_nodes++;
}

void kernel_events__allocation(struct kernel_events *events, const struct event *event,
			       const struct sample *sample)
{
	const struct event_fields *fields = fields_of(events, event);
	uint64_t vaddr;
	uint64_t size;
	uint64_t call_site;
	if (read_field(fields, BLOCK_START, sample, &vaddr) && vaddr &&
	    read_field(fields, BLOCK_SIZE, sample, &size) && size &&
	    read_field(fields, CALL_SITE, sample, &call_site))
		object_index__add_kernel_block(events->objects, vaddr, size, call_site,
					       sample->time_ns);
}

void kernel_events__release(struct kernel_events *events, const struct event *event,
			    const struct sample *sample)
{
	uint64_t vaddr;
	if (read_field(fields_of(events, event), BLOCK_START, sample, &vaddr) && vaddr)
		object_index__add_kernel_free(events->objects, vaddr, sample->time_ns);
}

static int longest_first(const void *left, const void *right)
{
	const struct futex_wait *a = left;
	const struct futex_wait *b = right;
	if (a->slept_ns != b->slept_ns)
		return COMPARE(b->slept_ns, a->slept_ns);
	return a->process != b->process ? COMPARE(a->process->id, b->process->id)
					: COMPARE(a->vaddr, b->vaddr);
}

const struct kernel_summary *kernel_events__summary(struct kernel_events *events)
{
	events->ranked.len = 0;
	vec__for_each(total, &events->totals)
		vec__push(&events->ranked, total->wait);
	vec__sort(&events->ranked, longest_first);

	struct kernel_summary *summary = &events->summary;
	summary->waits.items = events->ranked.items;
	summary->waits.len = events->ranked.len;
	summary->waits_recorded = events->has_field[FUTEX_WORD] && events->has_field[FUTEX_RESULT];
	summary->migrations_recorded = events->has_field[NEW_CPU];
	return summary;
}
