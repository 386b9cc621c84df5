#include "c2c/analysis/collect/kernel_events.h"

#include <errno.h>

#include "common/event/futex.h"
#include "tests/support/fake_tracefs.h"
#include "tests/support/unit.h"

enum {
	ENTER,
	EXIT,
	MIGRATE,
	KMALLOC,
	KFREE,
};

struct record_context {
	struct evlist *evlist;
	struct machine *machine;
	struct object_index *objects;
	struct kernel_events *events;
};

static void record_context__exit(struct record_context *context)
{
	kernel_events__free(context->events);
	object_index__free(context->objects);
	machine__free(context->machine);
	evlist__free(context->evlist);
}

#define AUTO_CONTEXT CLEANUP(record_context__exit) struct record_context

/* CPUs 0 and 1 are on node 0, and CPU 2 is on node 1. */
static struct record_context new_context(bool with_formats)
{
	static const struct machine_options options;
	AUTO(fake_host) *host = fake_host__new("x86_64", "");
	struct evlist *evlist = evlist__new();
	fake_tracefs__add(host, evlist, EVENT_FUTEX_ENTER,
			  TRACE_FIELD("u32 * uaddr", 8, 8, 0) TRACE_FIELD("int op", 16, 8, 0));
	fake_tracefs__add(host, evlist, EVENT_FUTEX_EXIT, TRACE_FIELD("long ret", 8, 8, 1));
	fake_tracefs__add(host, evlist, EVENT_MIGRATION,
			  TRACE_FIELD("long pid", 8, 8, 1) TRACE_FIELD("long orig_cpu", 16, 8, 1)
				  TRACE_FIELD("long dest_cpu", 24, 8, 1));
	fake_tracefs__add(host, evlist, "kmem:kmalloc", KMALLOC_FIELDS);
	fake_tracefs__add(host, evlist, "kmem:kfree", KFREE_FIELDS);
	if (with_formats)
		fake_tracefs__load(host, evlist);
	for (int cpu = 0; cpu < 3; cpu++)
		vec__push(&evlist->env.cpu_nodes, cpu / 2);

	struct record_context context = { .evlist = evlist,
					  .machine = machine__new(&evlist->env, &options) };
	context.objects = object_index__new(context.machine);
	context.events = kernel_events__new(evlist, context.machine, context.objects);
	vec__for_each(event, &evlist->events)
		kernel_events__bind(context.events, *event);
	return context;
}

/* Threads 10 to 19 belong to process 10, and so on. */
static void fire(struct record_context *context, int which, int32_t tid, uint64_t time_ns,
		 uint64_t first, uint64_t second, uint64_t third)
{
	struct trace_words raw = { .words = { first, second, third } };
	struct sample sample = { .present = SAMPLE_RAW | SAMPLE_TIME, .time_ns = time_ns };
	sample.raw = &raw;
	sample.raw_size = sizeof(raw);
	struct location loc = { .thread = machine__findnew_thread(context->machine, tid / 10 * 10,
								  tid) };
	const struct event *event = context->evlist->events.items[which];
	if (which == ENTER)
		kernel_events__futex_enter(context->events, event, &sample, &loc);
	else if (which == EXIT)
		kernel_events__futex_exit(context->events, event, &sample, &loc);
	else if (which == MIGRATE)
		kernel_events__migration(context->events, event, &sample);
	else if (which == KMALLOC)
		kernel_events__allocation(context->events, event, &sample);
	else
		kernel_events__release(context->events, event, &sample);
}

static void call_futex(struct record_context *context, int32_t tid, uint64_t vaddr, int operation,
		       uint64_t took_ns, int64_t result)
{
	fire(context, ENTER, tid, 1000, vaddr, operation, 0);
	fire(context, EXIT, tid, 1000 + took_ns, result, 0, 0);
}

TEST(sleeps_add_up_by_process_and_address)
{
	AUTO_CONTEXT context = new_context(true);
	fire(&context, ENTER, 11, 100, 0x40, FUTEX_WAIT_PRIVATE, 0);
	fire(&context, ENTER, 12, 110, 0x40, FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, 0);
	fire(&context, EXIT, 11, 130, 0, 0, 0);
	fire(&context, EXIT, 12, 160, -ETIMEDOUT, 0, 0);
	call_futex(&context, 21, 0x40, FUTEX_LOCK_PI, 500, 0);

	const struct kernel_summary *summary = kernel_events__summary(context.events);
	assert_true(summary->waits_recorded);
	require(summary->waits.len == 2);
	assert_int_equal(summary->waits.items[0].process->pid, 20);
	const struct futex_wait *wait = &summary->waits.items[1];
	assert_int_equal(wait->vaddr, 0x40);
	assert_int_equal(wait->calls, 2);
	assert_int_equal(wait->slept_ns, 80);
	assert_int_equal(wait->time_ns, 110);
}

TEST(wakes_and_waits_that_never_slept_do_not_count)
{
	AUTO_CONTEXT context = new_context(true);
	call_futex(&context, 11, 0x40, FUTEX_WAKE_PRIVATE, 10, 0);
	call_futex(&context, 11, 0x40, FUTEX_WAIT_PRIVATE, 10, -EAGAIN);
	/* The exit of a wake whose entry was filtered out. */
	fire(&context, EXIT, 11, 9000, 0, 0, 0);
	assert_int_equal(kernel_events__summary(context.events)->waits.len, 0);
}

TEST(only_the_migrations_of_recorded_threads_count)
{
	AUTO_CONTEXT context = new_context(true);
	fire(&context, MIGRATE, 11, 1, 11, 0, 1);
	fire(&context, MIGRATE, 12, 2, 11, 1, 2);
	fire(&context, MIGRATE, 12, 3, 11, 2, 77);
	fire(&context, MIGRATE, 12, 4, 999, 1, 2);
	const struct kernel_summary *summary = kernel_events__summary(context.events);
	assert_true(summary->migrations_recorded);
	assert_int_equal(summary->migrations.total, 3);
	assert_int_equal(summary->migrations.across_nodes, 1);
}

TEST(a_kernel_block_lives_from_its_allocation_to_its_free)
{
	const uint64_t block = 0xffff888000001000;
	AUTO_CONTEXT context = new_context(true);
	fire(&context, KMALLOC, 11, 100, 0xffffffff81000010, block, 192);
	fire(&context, KFREE, 11, 200, 0xffffffff81000020, block, 0);
	const struct process *process = machine__find_thread(context.machine, 11)->process;
	struct data_object object = object_index__find(context.objects, process, block + 70, 150);
	assert_int_equal(object.vaddr, block);
	assert_int_equal(object.size, 192);
	assert_int_equal(object_index__find(context.objects, process, block + 70, 250).size, 0);
}

TEST(without_formats_nothing_counts_as_recorded)
{
	AUTO_CONTEXT context = new_context(false);
	call_futex(&context, 11, 0x40, FUTEX_WAIT, 10, 0);
	const struct kernel_summary *summary = kernel_events__summary(context.events);
	assert_false(summary->waits_recorded || summary->migrations_recorded || summary->waits.len);
}

RUN_TESTS(cmocka_unit_test(sleeps_add_up_by_process_and_address),
	  cmocka_unit_test(wakes_and_waits_that_never_slept_do_not_count),
	  cmocka_unit_test(only_the_migrations_of_recorded_threads_count),
	  cmocka_unit_test(a_kernel_block_lives_from_its_allocation_to_its_free),
	  cmocka_unit_test(without_formats_nothing_counts_as_recorded))
