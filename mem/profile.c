#include "mem/profile.h"

#include "common/base/log.h"
#include "common/event/payload.h"
#include "common/event/tracepoint.h"
#include "common/resolve/runtime_names.h"
#include "common/ui/progress.h"

static struct mem_access describe(const struct profile *profile, const struct sample *sample,
				  const struct location *loc)
{
	bool has_cpu = sample__has(sample, SAMPLE_CPU) && (uint32_t)sample->cpu < ENV_MAX_CPUS;
	return (struct mem_access){
		.thread = loc->thread,
		.code = loc->code,
		.data = loc->data,
		.ip = sample->ip,
		.vaddr = sample->vaddr,
		.paddr = sample->paddr,
		.page_size = sample->data_page_size,
		.time_ns = sample->time_ns,
		.cpu = has_cpu ? sample->cpu : -1,
		.memory_node = page_nodes__find(&profile->page_nodes, profile->env, sample, loc),
	};
}

static void offer(const struct profile *profile, const struct mem_access *access)
{
	const struct profile_filter *filter = profile->filter;
	if ((access->op == MEMORY_OP_LOAD ? filter->loads : filter->stores) &&
	    (access->code.symbol || !filter->resolved_only))
		profile->consume(profile->ctx, access);
}

static struct error *take_hardware_sample(void *ctx, const struct event *event UNUSED,
					  const struct sample *sample, const struct location *loc)
{
	struct profile *profile = ctx;
	struct data_class class = data_src__classify(sample->data_src);
	if (class.op == MEMORY_OP_NONE) {
		profile->other_samples++;
		return NULL;
	}
	struct mem_access access = describe(profile, sample, loc);
	access.op = class.op;
	access.locked = class.locked;
	access.data_src = sample->data_src;
	access.weight = MAX(sample->latency, 1);
	access.latency = sample->latency;
	access.instruction_latency = sample->instruction_latency;
	access.pipeline_cycles = sample->pipeline_cycles;
	offer(profile, &access);
	return NULL;
}

static void take_tick(struct profile *profile, enum memory_op op, const struct sample *sample,
		      const struct location *loc)
{
	if (!profile->timer)
		return;
	profile->cpu_time_ns += sample->period;
	struct access_payload payload;
	if (op == MEMORY_OP_NONE || !access_payload__decode(sample, &payload)) {
		profile->other_samples++;
		return;
	}
	struct mem_access access = describe(profile, sample, loc);
	access.op = op;
	access.locked = payload.flags & ACCESS_LOCKED;
	access.weight = sample->period;
	access.ip = payload.ip;
	access.code = machine__find_place(profile->machine, loc->thread->process, payload.ip,
					  sample->time_ns);
	offer(profile, &access);
}

#define DEFINE_HANDLER(name, call)                                                         \
	static struct error *name(void *ctx, const struct event *event UNUSED,             \
				  const struct sample *sample, const struct location *loc) \
	{                                                                                  \
		struct profile *profile = ctx;                                             \
		call;                                                                      \
		return NULL;                                                               \
	}

DEFINE_HANDLER(on_load, take_tick(profile, MEMORY_OP_LOAD, sample, loc))
DEFINE_HANDLER(on_store, take_tick(profile, MEMORY_OP_STORE, sample, loc))
DEFINE_HANDLER(on_other, take_tick(profile, MEMORY_OP_NONE, sample, loc))
DEFINE_HANDLER(on_page_node, page_nodes__add(&profile->page_nodes, profile->env, sample, loc))
DEFINE_HANDLER(on_block, object_index__add_block(profile->objects, sample, loc))
DEFINE_HANDLER(on_free, object_index__add_free(profile->objects, sample, loc))
DEFINE_HANDLER(on_area, object_index__add_thread_area(profile->objects, sample, loc))

static struct error *on_runtime_name(void *ctx, const struct event *event,
				     const struct sample *sample, const struct location *loc)
{
	const struct profile *profile = ctx;
	runtime_names__add(machine__runtime_names(profile->machine), event, sample, loc->thread);
	return NULL;
}

static void bind_timer(void *ctx, const struct event *event UNUSED)
{
	struct profile *profile = ctx;
	profile->timer = !profile->has_hardware_samples;
}

/* Ticks beside hardware samples are there for their probes, and weigh by another unit. */
static void bind_hardware(void *ctx, const struct event *event UNUSED)
{
	struct profile *profile = ctx;
	profile->has_hardware_samples = true;
	profile->timer = false;
}

static void bind_note(void *ctx, const struct event *event UNUSED)
{
	struct profile *profile = ctx;
	profile->has_notes = true;
}

static const struct handler handlers[] = {
	{ EVENT_TIMER_LOADS, on_load, bind_timer, .needs = NEED_CHOSEN, .any_order = true },
	{ EVENT_TIMER_STORES, on_store, bind_timer, .needs = NEED_CHOSEN, .any_order = true },
	{ EVENT_TIMER_OTHER, on_other, .needs = NEED_CHOSEN, .any_order = true },
	{ EVENT_PAGE_NODE, .handle = on_page_node },
	{ EVENT_HEAP_BLOCK, on_block, .bind = bind_note },
	{ EVENT_HEAP_FREE, .handle = on_free },
	{ EVENT_THREAD_AREA, on_area, .bind = bind_note },
	{ EVENT_LAYOUT, .handle = on_runtime_name },
	{ EVENT_JIT_CODE, .handle = on_runtime_name },
	{ EVENT_THREAD_NAME, .handle = on_runtime_name },
	{ EVENT_RECORDER_PATTERN, .bind = bind_note },
	{ EVENT_FUTEX_ENTER, .handle = NULL },
	{ EVENT_FUTEX_EXIT, .handle = NULL },
	{ EVENT_MIGRATION, .handle = NULL },
	{ "*", take_hardware_sample, bind_hardware, .needs = NEED_CHOSEN, .any_order = true },
	{ 0 },
};

struct error *profile__init(struct profile *profile, const struct input_options *input)
{
	*profile = (struct profile){ 0 };
	struct error *err = reader__open(input->path, input->force, &profile->reader);
	if (err)
		return err;
	const struct evlist *evlist = reader__evlist(profile->reader);
	profile->env = &evlist->env;
	struct machine_options lookup = input->machine;
	lookup.reader = profile->reader;
	profile->machine = machine__new(profile->env, &lookup);
	profile->objects = object_index__new(profile->machine);
	profile->session = session__new(evlist, profile->machine, handlers, profile);
	if (!profile->has_hardware_samples && !profile->timer)
		return error__new(
			"%s has no samples of loads or stores; record with `c2c mem record`",
			input->path);
	return NULL;
}

void profile__exit(struct profile *profile)
{
	session__free(profile->session);
	page_nodes__exit(&profile->page_nodes);
	object_index__free(profile->objects);
	machine__free(profile->machine);
	reader__free(profile->reader);
}

struct error *profile__read(struct profile *profile, const struct profile_filter *filter,
			    bool in_time_order,
			    void (*consume)(void *ctx, const struct mem_access *access), void *ctx)
{
	profile->filter = filter;
	profile->consume = consume;
	profile->ctx = ctx;
	session__set_filter(profile->session, &filter->samples);
	struct record_sink sink = session__sink(profile->session);
	struct progress progress = progress__start("Reading samples");
	struct read_options options = session__read_options(profile->session);
	options.progress = progress__update;
	options.progress_ctx = &progress;
	/* Samples that are wanted in time order are printed as they come. */
	if (in_time_order)
		options = (struct read_options){ .order = ORDER_TIME };
	struct error *err = reader__read(profile->reader, &options, &sink);
	progress__finish(&progress);
	profile->counts = *session__counts(profile->session);
	AUTO_FREE char *unmatched = session__list_unmatched(profile->session);
	if (unmatched)
		log__note("samples that show no load or store are left out: %s", unmatched);
	return err;
}
