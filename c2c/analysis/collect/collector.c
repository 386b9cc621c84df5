#include "c2c/analysis/collect/collector.h"

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/event/ibs.h"
#include "common/resolve/runtime_names.h"

enum {
	MAX_LINE_SIZE = 256,
	MAX_ACCESS_SIZE = 128,
	MAX_GUESSED_SIZE = 8,
};

static bool is_among(const struct idset *set, int32_t id)
{
	return !set->len || idset__contains(set, id);
}

static bool passes_filter(const struct collector *collector, const struct sample *sample)
{
	if (!collector->filtering)
		return true;
	const struct sample_filter *filter = &collector->options->filter;
	return is_among(&filter->pids, sample->pid) && is_among(&filter->tids, sample->tid) &&
	       is_among(&filter->cpus, sample->cpu) && sample->time_ns >= filter->start_ns &&
	       (!filter->end_ns || sample->time_ns <= filter->end_ns);
}

static int16_t cpu_of(const struct sample *sample)
{
	bool known = sample__has(sample, SAMPLE_CPU) && (uint32_t)sample->cpu < ENV_MAX_CPUS;
	return known ? sample->cpu : -1;
}

static uint64_t line_of(const struct collector *collector, uint64_t address)
{
	return address & ~(uint64_t)(collector->line_size - 1);
}

static int32_t memory_node_of(const struct collector *collector, const struct sample *sample,
			      const struct location *loc)
{
	return page_nodes__find(&collector->page_nodes, &collector->evlist->env, sample, loc);
}

static void count_access(struct collector *collector, const struct sample *sample,
			 const struct location *loc)
{
	int32_t cpu_node = env__node_of_cpu(&collector->evlist->env, cpu_of(sample));
	int32_t memory_node = sample->vaddr ? memory_node_of(collector, sample, loc) : NODE_UNKNOWN;
	tally__add_access(&collector->tally, sample, loc, cpu_node, memory_node);
}

/* Completes `access` from the sample. One that crosses into the next line is cut there. */
static void keep_access(struct collector *collector, const struct sample *sample,
			const struct location *loc, uint32_t size, struct access *access)
{
	uint32_t room = collector->line_size - (sample->vaddr - line_of(collector, sample->vaddr));
	access->time_ns = sample->time_ns;
	access->vaddr = sample->vaddr;
	access->thread = loc->thread;
	access->cpu = cpu_of(sample);
	access->memory_node = memory_node_of(collector, sample, loc);
	access->size = MIN(MAX(size, 1), MIN(room, MAX_ACCESS_SIZE));

	struct memory_key key = location__memory_key(loc, sample->vaddr);
	key.offset = line_of(collector, key.offset);
	line_store__add(&collector->store, key, &loc->data, access);
}

static uint32_t period_of(const struct sample *tick)
{
	return MIN(MAX(tick->period, 10 * NS_PER_US), NS_PER_SECOND);
}

/* Beside a hardware engine, the totals are those of its own samples. */
static void count_tick(struct collector *collector, const struct sample *sample,
		       const struct location *loc, uint16_t weight, bool has_address)
{
	collector->tally.totals.ticks++;
	if (collector->hardware)
		tally__add_thread(&collector->tally, sample, loc->thread);
	else
		tally__add_sample(&collector->tally, sample, loc->thread);
	*vec__append(&collector->ticks) = (struct tick){
		.time_ns = sample->time_ns,
		.thread_id = loc->thread->id,
		.period_ns = period_of(sample),
		.clock_ns = MAX(period_of(sample) / MAX(weight, 1), 1),
		.cpu = cpu_of(sample),
		.has_address = has_address,
		.writes = collector->last_write_ns == sample->time_ns,
	};
}

/* A tick's other accesses come both before and after the sample that counts it. */
static void note_write(struct collector *collector, const struct sample *sample)
{
	collector->last_write_ns = sample->time_ns;
	if (collector->ticks.len && vec__last(&collector->ticks)->time_ns == sample->time_ns)
		vec__last(&collector->ticks)->writes = true;
}

static void keep_inferred(struct collector *collector, const struct sample *sample,
			  const struct location *loc, const struct access_payload *payload,
			  uint8_t extra_flags)
{
	const uint8_t kept_flags = ACCESS_READ | ACCESS_WRITE | ACCESS_LOCKED | ACCESS_CHARGED;
	struct access access = {
		.site = site_table__findnew_inferred(&collector->sites, collector->machine, sample,
						     loc, payload),
		.flags = (payload->flags & kept_flags) | extra_flags,
		.period_ns = payload->flags & ACCESS_CHARGED ? period_of(sample) : 0,
		.goroutine = payload->goroutine <= INT32_MAX ? payload->goroutine : 0,
	};
	keep_access(collector, sample, loc, payload->size, &access);
}

static struct error *on_timer_access(void *ctx, const struct event *event UNUSED,
				     const struct sample *sample, const struct location *loc)
{
	struct collector *collector = ctx;
	struct access_payload payload;
	if (!passes_filter(collector, sample) || !access_payload__decode(sample, &payload))
		return NULL;
	if (payload.flags & ACCESS_CHARGED) {
		count_tick(collector, sample, loc, payload.weight, true);
		collector->last_charged = collector->store.accesses.len;
	}
	if (payload.flags & ACCESS_CHARGED && !collector->hardware) {
		struct totals *totals = &collector->tally.totals;
		++*(payload.flags & ACCESS_WRITE ? &totals->stores : &totals->loads);
		count_access(collector, sample, loc);
	}
	if (payload.flags & ACCESS_WRITE)
		note_write(collector, sample);
	keep_inferred(collector, sample, loc, &payload, 0);
	return NULL;
}

static struct error *on_probe(void *ctx, const struct event *event UNUSED,
			      const struct sample *sample, const struct location *loc)
{
	struct collector *collector = ctx;
	struct probe_payload probe;
	if (collector->last_charged >= collector->store.accesses.len || !collector->ticks.len ||
	    !probe_payload__decode(sample, &probe))
		return NULL;
	const struct access *access = &collector->store.accesses.items[collector->last_charged];
	if (access->time_ns != sample->time_ns || access->thread != loc->thread ||
	    !access->period_ns || access->probe)
		return NULL;
	line_store__add_probe(&collector->store, collector->last_charged, &probe);
	vec__last(&collector->ticks)->paused_ns = MAX(probe.paused_ns, 1);
	collector->tally.totals.probes++;
	collector->tally.totals.probes_changed += probe.nr_changes != 0;
	return NULL;
}

static struct error *on_timer_other(void *ctx, const struct event *event UNUSED,
				    const struct sample *sample, const struct location *loc)
{
	struct collector *collector = ctx;
	struct access_payload payload;
	if (!passes_filter(collector, sample))
		return NULL;
	if (!access_payload__decode(sample, &payload))
		payload = (struct access_payload){ 0 };
	count_tick(collector, sample, loc, payload.weight, false);
	if (!(payload.flags & ACCESS_ADDRESS_LOST))
		return NULL;
	collector->tally.totals.addresses_lost++;
	collector->in_32_bit_ns += payload.ip ? 0 : period_of(sample);
	*vec__append(&collector->lost_ticks) = (struct lost_tick){ .time_ns = sample->time_ns,
								   .ip = sample->ip,
								   .table = payload.table,
								   .thread_id = loc->thread->id,
								   .period_ns = period_of(sample) };
	return NULL;
}

static struct error *on_watch_hit(void *ctx, const struct event *event UNUSED,
				  const struct sample *sample, const struct location *loc)
{
	struct collector *collector = ctx;
	struct access_payload payload;
	if (!(collector->pass & PASS_KEEP) || !passes_filter(collector, sample) ||
	    !access_payload__decode(sample, &payload))
		return NULL;
	payload.flags &= ~ACCESS_CHARGED;
	keep_inferred(collector, sample, loc, &payload,
		      ACCESS_WATCHED | ACCESS_WRITE | (payload.flags & ACCESS_ADDRESS_LOST));
	return NULL;
}

static uint8_t hardware_flags(struct data_class class, const struct decoded_site *decoded)
{
	if (class.op == MEMORY_OP_NONE)
		return 0;
	uint8_t flags = class.op == MEMORY_OP_STORE ? ACCESS_WRITE : ACCESS_READ;
	/* A read-modify-write is sampled as a load or as a store, and is both. */
	if ((decoded->flags & ACCESS_READ) && (decoded->flags & ACCESS_WRITE))
		flags |= decoded->flags;
	if (class.locked)
		flags |= ACCESS_READ | ACCESS_WRITE | ACCESS_LOCKED;
	return flags | (class.transfer != TRANSFER_NONE ? ACCESS_CHARGED : 0);
}

static void keep_hardware(struct collector *collector, const struct event *event,
			  const struct sample *sample, const struct location *loc)
{
	struct data_class class = data_src__classify(sample->data_src);
	if (!sample->vaddr)
		return;
	if (class.transfer && loc->data.map && loc->data.map->shared)
		collector->moved_in_shared_map = true;
	const struct decoded_site *decoded = site_table__findnew_sampled(
		&collector->sites, collector->evlist->env.arch, sample, loc);
	struct access access = {
		.paddr = sample->paddr,
		.data_src = sample->data_src,
		.site = &decoded->site,
		.latency = sample->latency,
		.flags = hardware_flags(class, decoded),
		.transfer = class.transfer,
	};
	uint32_t size = collector->has_ibs_registers[event->index] ? ibs__access_size(sample) : 0;
	if (!size)
		size = decoded->size;
	if (!size) {
		size = 1U << __builtin_ctzll(sample->vaddr | MAX_GUESSED_SIZE);
		access.flags |= ACCESS_SIZE_UNKNOWN;
	}
	keep_access(collector, sample, loc, size, &access);
}

static struct error *on_hardware_access(void *ctx, const struct event *event,
					const struct sample *sample, const struct location *loc)
{
	struct collector *collector = ctx;
	if (!collector->hardware || event->is_recorder_note || !passes_filter(collector, sample))
		return NULL;
	if (collector->pass & PASS_COUNT) {
		tally__add_sample(&collector->tally, sample, loc->thread);
		count_access(collector, sample, loc);
	}
	if (collector->pass & PASS_KEEP)
		keep_hardware(collector, event, sample, loc);
	return NULL;
}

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
		tally__add_time(&collector->tally, time_ns);
	const char *key = strpool__intern(&collector->info_strings, info.key);
	const char *value = strpool__intern_name(&collector->info_strings, info.value);
	hashmap__findnew(&collector->info, (uintptr_t)key, 0)->pointer = (void *)value;
	return NULL;
}

static struct error *on_page_node(void *ctx, const struct event *event UNUSED,
				  const struct sample *sample, const struct location *loc)
{
	struct collector *collector = ctx;
	page_nodes__add(&collector->page_nodes, &collector->evlist->env, sample, loc);
	return NULL;
}

static struct error *on_serial_window(void *ctx, const struct event *event UNUSED,
				      const struct sample *sample,
				      const struct location *loc UNUSED)
{
	struct collector *collector = ctx;
	struct time_payload window;
	if ((collector->pass & PASS_KEEP) && time_payload__decode(sample, &window))
		vec__push(&collector->serial_windows, window);
	return NULL;
}

/* Defines a handler that passes a sample on to another module, in the pass that keeps detail. */
#define FORWARD(handler, call)                                                    \
	static struct error *handler(void *ctx, const struct event *event UNUSED, \
				     const struct sample *sample,                 \
				     const struct location *loc UNUSED)           \
	{                                                                         \
		struct collector *collector = ctx;                                \
		if (collector->pass & PASS_KEEP)                                  \
			call;                                                     \
		return NULL;                                                      \
	}

static struct error *on_runtime_name(void *ctx, const struct event *event,
				     const struct sample *sample, const struct location *loc)
{
	const struct collector *collector = ctx;
	runtime_names__add(machine__runtime_names(collector->machine), event, sample, loc->thread);
	return NULL;
}

FORWARD(on_heap_block, object_index__add_block(collector->objects, sample, loc))
FORWARD(on_heap_free, object_index__add_free(collector->objects, sample, loc))
FORWARD(on_thread_area, object_index__add_thread_area(collector->objects, sample, loc))
FORWARD(on_stack_frames, object_index__add_stack_frames(collector->objects, sample, loc))
FORWARD(on_futex_enter, kernel_events__futex_enter(collector->kernel_events, event, sample, loc))
FORWARD(on_futex_exit, kernel_events__futex_exit(collector->kernel_events, event, sample, loc))
FORWARD(on_migration, kernel_events__migration(collector->kernel_events, event, sample))
FORWARD(on_kmem, kernel_events__kmem(collector->kernel_events, event, sample))

const struct handler collector__handlers[] = {
	{ EVENT_TIMER_LOADS, on_timer_access },
	{ EVENT_TIMER_STORES, on_timer_access },
	{ EVENT_TIMER_OTHER, on_timer_other },
	{ EVENT_PROBE, on_probe },
	{ EVENT_WATCH_HIT, on_watch_hit },
	{ EVENT_INFO, on_info },
	{ EVENT_PAGE_NODE, on_page_node },
	{ EVENT_SERIAL_WINDOW, on_serial_window },
	{ EVENT_LAYOUT, on_runtime_name },
	{ EVENT_JIT_CODE, on_runtime_name },
	{ EVENT_THREAD_NAME, on_runtime_name },
	{ EVENT_ARRAY_SHAPE, on_runtime_name },
	{ EVENT_HEAP_BLOCK, on_heap_block },
	{ EVENT_HEAP_FREE, on_heap_free },
	{ EVENT_THREAD_AREA, on_thread_area },
	{ EVENT_STACK_FRAMES, on_stack_frames },
	{ EVENT_FUTEX_ENTER, on_futex_enter },
	{ EVENT_FUTEX_EXIT, on_futex_exit },
	{ EVENT_MIGRATION, on_migration },
	{ EVENT_KMEM_PATTERN, on_kmem },
	{ "*", on_hardware_access },
	{ 0 },
};

/* Tells the engine's kind from the rows that the events bind to. */
static struct error *classify_events(struct collector *collector)
{
	const struct evlist *evlist = collector->evlist;
	collector->has_ibs_registers = xcalloc(evlist->events.len, sizeof(bool));
	for (size_t i = 0; i < evlist->events.len; i++) {
		const struct event *event = evlist->events.items[i];
		const struct handler *row = handler__bind(collector__handlers, event);
		collector->has_ibs_registers[i] = ibs__has_registers(event);
		collector->timer |= row && row->handle == on_timer_access;
		collector->hardware |=
			row && row->handle == on_hardware_access && !event->is_recorder_note;
	}
	if (collector->timer || collector->hardware)
		return NULL;
	return error__new("it has no memory events with a sample of a load or store, only events "
			  "such as %s; record with `c2c record`, "
			  "or list its samples with `c2c script`",
			  evlist->events.len ? evlist->events.items[0]->name : "none");
}

struct error *collector__init(struct collector *collector, const struct evlist *evlist,
			      struct machine *machine, const struct analysis_options *options)
{
	const struct sample_filter *filter = &options->filter;
	*collector = (struct collector){
		.evlist = evlist,
		.machine = machine,
		.options = options,
		.pass = PASS_ONLY,
		.line_size = env__line_size(&evlist->env) << options->double_lines,
		.filtering = filter->pids.len || filter->tids.len || filter->cpus.len ||
			     filter->start_ns || filter->end_ns,
		.objects = object_index__new(machine),
	};
	collector->kernel_events = kernel_events__new(evlist, machine, collector->objects);
	if (collector->line_size > MAX_LINE_SIZE || !powerof2(collector->line_size))
		return error__new("a line size of %u bytes is not a power of two up to %d",
				  collector->line_size, MAX_LINE_SIZE);
	return classify_events(collector);
}

void collector__exit(struct collector *collector)
{
	free(collector->has_ibs_registers);
	tally__exit(&collector->tally);
	site_table__exit(&collector->sites);
	line_store__exit(&collector->store);
	vec__exit(&collector->ticks);
	vec__exit(&collector->lost_ticks);
	vec__exit(&collector->stretches);
	vec__exit(&collector->serial_windows);
	page_nodes__exit(&collector->page_nodes);
	kernel_events__free(collector->kernel_events);
	object_index__free(collector->objects);
	strpool__exit(&collector->info_strings);
	hashmap__exit(&collector->info);
}

const char *collector__info(struct collector *collector, const char *key)
{
	const char *interned = strpool__intern(&collector->info_strings, key);
	const union hash_value *value = hashmap__find(&collector->info, (uintptr_t)interned, 0);
	return value ? value->pointer : NULL;
}

bool collector__number(struct collector *collector, const char *key, uint64_t *number)
{
	const char *text = collector__info(collector, key);
	return text && text__to_u64(text, INT64_MAX, number);
}
