#include "c2c/analysis/collect/handlers.h"

#include "c2c/analysis/collect/hardware_samples.h"
#include "c2c/analysis/collect/timer_samples.h"
#include "common/base/text.h"
#include "common/resolve/runtime_names.h"

/* They stay in order and apart, and those outside --time are left out. */
static void keep_stretch(struct collector *collector, const char *text)
{
	const struct sample_filter *filter = &collector->options->filter;
	struct stretch stretch;
	if (!stretch__parse(text, &stretch) || stretch.until_ns < filter->start_ns ||
	    (filter->end_ns && stretch.from_ns > filter->end_ns))
		return;
	if (!collector->stretches.len ||
	    stretch.from_ns >= vec__last(&collector->stretches)->until_ns)
		vec__push(&collector->stretches, stretch);
}

static struct error *on_info(void *ctx, const struct event *event UNUSED,
			     const struct sample *sample, const struct location *loc UNUSED)
{
	struct collector *collector = ctx;
	struct info_payload info;
	if (!info_payload__decode(sample, &info))
		return NULL;
	if (text__equals(info.key, INFO_STRETCH)) {
		keep_stretch(collector, info.value);
		return NULL;
	}
	/* Threads too brief for a tick still make a run last. */
	uint64_t time_ns;
	if ((text__equals(info.key, INFO_START) || text__equals(info.key, INFO_END)) &&
	    !collector->filtering && text__to_u64(info.value, INT64_MAX, &time_ns))
		tally__add_time(&collector->of_ticks, time_ns);
	collector__set_info(collector, info.key, info.value);
	if (text__equals(info.key, INFO_UNSAMPLED))
		vec__push(&collector->unsampled_names, collector__info(collector, info.key));
	return NULL;
}

static struct error *on_serial_window(void *ctx, const struct event *event UNUSED,
				      const struct sample *sample,
				      const struct location *loc UNUSED)
{
	struct collector *collector = ctx;
	struct time_payload window;
	if (time_payload__decode(sample, &window))
		vec__push(&collector->serial_windows, window);
	return NULL;
}

static void bind_tracepoint(void *ctx, const struct event *event)
{
	const struct collector *collector = ctx;
	kernel_events__bind(collector->kernel_events, event);
}

/* Defines a handler that passes a sample on to another module. */
#define FORWARD(handler, call)                                                    \
	static struct error *handler(void *ctx, const struct event *event UNUSED, \
				     const struct sample *sample,                 \
				     const struct location *loc UNUSED)           \
	{                                                                         \
		struct collector *collector = ctx;                                \
		call;                                                             \
		return NULL;                                                      \
	}

FORWARD(on_page_node, page_nodes__add(&collector->page_nodes, &collector->evlist->env, sample, loc))
FORWARD(on_runtime_name,
	runtime_names__add(machine__runtime_names(collector->machine), event, sample, loc->thread))
FORWARD(on_heap_block, object_index__add_block(collector->objects, sample, loc))
FORWARD(on_heap_free, object_index__add_free(collector->objects, sample, loc))
FORWARD(on_thread_area, object_index__add_thread_area(collector->objects, sample, loc))
FORWARD(on_stack_frames, object_index__add_stack_frames(collector->objects, sample, loc))
FORWARD(on_futex_enter, kernel_events__futex_enter(collector->kernel_events, event, sample, loc))
FORWARD(on_futex_exit, kernel_events__futex_exit(collector->kernel_events, event, sample, loc))
FORWARD(on_migration, kernel_events__migration(collector->kernel_events, event, sample))
FORWARD(on_kmalloc, kernel_events__allocation(collector->kernel_events, event, sample))
FORWARD(on_kfree, kernel_events__release(collector->kernel_events, event, sample))

const struct handler collector__handlers[] = {
	{ EVENT_TIMER_LOADS, timer_samples__add_access, timer_samples__bind, .needs = NEED_CHOSEN },
	{ EVENT_TIMER_STORES, timer_samples__add_access, timer_samples__bind,
	  .needs = NEED_CHOSEN },
	{ EVENT_TIMER_OTHER, timer_samples__add_other, .needs = NEED_CHOSEN, .no_symbols = true },
	{ EVENT_PROBE, timer_samples__add_probe, .needs = NEED_CHOSEN, .no_symbols = true },
	{ EVENT_WATCH_HIT, timer_samples__add_watch_hit, .needs = NEED_CHOSEN },
	{ EVENT_INFO, .handle = on_info },
	{ EVENT_PAGE_NODE, .handle = on_page_node },
	{ EVENT_SERIAL_WINDOW, .handle = on_serial_window },
	{ EVENT_LAYOUT, .handle = on_runtime_name },
	{ EVENT_JIT_CODE, .handle = on_runtime_name },
	{ EVENT_THREAD_NAME, .handle = on_runtime_name },
	{ EVENT_ARRAY_SHAPE, .handle = on_runtime_name },
	{ EVENT_HEAP_BLOCK, .handle = on_heap_block },
	{ EVENT_HEAP_FREE, .handle = on_heap_free },
	{ EVENT_THREAD_AREA, .handle = on_thread_area },
	{ EVENT_STACK_FRAMES, .handle = on_stack_frames },
	{ EVENT_RECORDER_PATTERN, .handle = NULL },
	{ EVENT_FUTEX_ENTER, on_futex_enter, .bind = bind_tracepoint },
	{ EVENT_FUTEX_EXIT, on_futex_exit, .bind = bind_tracepoint },
	{ EVENT_MIGRATION, on_migration, .bind = bind_tracepoint },
	{ EVENT_KFREE_PATTERN, on_kfree, .bind = bind_tracepoint },
	{ EVENT_CACHE_FREE_PATTERN, on_kfree, .bind = bind_tracepoint },
	{ EVENT_KMEM_PATTERN, on_kmalloc, .bind = bind_tracepoint },
	{ "*", hardware_samples__count, hardware_samples__bind, .needs = NEED_CHOSEN,
	  .any_order = true, .no_symbols = true, .parts = &hardware_samples__parts },
	{ "*", hardware_samples__keep, .needs = NEED_SHARED },
	{ 0 },
};

struct error *collector__start_session(struct collector *collector, struct session **session)
{
	const struct evlist *evlist = collector->evlist;
	*session = session__new(evlist, collector->machine, collector__handlers, collector);
	session__set_filter(*session, &collector->options->filter);
	if (collector->engine)
		return NULL;
	return error__new("it has no memory events with a sample of a load or store, only events "
			  "such as %s; record with `c2c record`, "
			  "or list its samples with `c2c script`",
			  evlist->events.len ? evlist->events.items[0]->name : "none");
}
