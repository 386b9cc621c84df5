#include "mem/profile.h"

#include "common/event/payload.h"
#include "common/resolve/runtime_names.h"
#include "common/ui/progress.h"

static bool is_on_wanted_cpu(const struct profile *profile, const struct sample *sample)
{
	const struct idset *cpus = &profile->filter->cpus;
	return !cpus->len ||
	       (sample__has(sample, SAMPLE_CPU) && idset__contains(cpus, sample->cpu));
}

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
	if (!is_on_wanted_cpu(profile, sample))
		return NULL;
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
	if (!profile->timer || !is_on_wanted_cpu(profile, sample))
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

static const struct handler handlers[] = {
	{ EVENT_TIMER_LOADS, on_load },	     { EVENT_TIMER_STORES, on_store },
	{ EVENT_TIMER_OTHER, on_other },     { EVENT_PAGE_NODE, on_page_node },
	{ EVENT_HEAP_BLOCK, on_block },	     { EVENT_HEAP_FREE, on_free },
	{ EVENT_THREAD_AREA, on_area },	     { EVENT_LAYOUT, on_runtime_name },
	{ EVENT_JIT_CODE, on_runtime_name }, { EVENT_THREAD_NAME, on_runtime_name },
	{ "*", take_hardware_sample },	     { 0 },
};

struct error *profile__init(struct profile *profile, const struct input_options *input)
{
	*profile = (struct profile){ 0 };
	struct error *err = reader__open(input->path, input->force, &profile->reader);
	if (err)
		return err;
	const struct evlist *evlist = reader__evlist(profile->reader);
	bool hardware = false;
	vec__for_each(event, &evlist->events) {
		const struct handler *row = handler__bind(handlers, *event);
		profile->has_notes |= (*event)->is_recorder_note;
		profile->timer |= row && (row->handle == on_load || row->handle == on_store);
		hardware |=
			row && row->handle == take_hardware_sample && !(*event)->is_recorder_note;
	}
	/* Ticks beside hardware samples are there for their probes, and weigh by another unit. */
	profile->timer &= !hardware;
	if (!hardware && !profile->timer)
		return error__new(
			"%s has no samples of loads or stores; record with `c2c mem record`",
			input->path);
	profile->env = &evlist->env;
	struct machine_options lookup = input->machine;
	lookup.reader = profile->reader;
	profile->machine = machine__new(profile->env, &lookup);
	profile->objects = object_index__new(profile->machine);
	return NULL;
}

void profile__exit(struct profile *profile)
{
	page_nodes__exit(&profile->page_nodes);
	object_index__free(profile->objects);
	machine__free(profile->machine);
	reader__free(profile->reader);
}

struct error *profile__read(struct profile *profile, const struct profile_filter *filter,
			    enum read_order order,
			    void (*consume)(void *ctx, const struct mem_access *access), void *ctx)
{
	profile->filter = filter;
	profile->consume = consume;
	profile->ctx = ctx;
	AUTO(session) *session =
		session__new(reader__evlist(profile->reader), profile->machine, handlers, profile);
	struct record_sink sink = session__sink(session);
	struct progress progress = progress__start("Reading samples");
	/* Samples that are wanted in time order are printed as they come. */
	struct read_options options = { .order = order,
					.progress = order == ORDER_TIME ? NULL : progress__update,
					.progress_ctx = &progress };
	struct error *err = reader__read(profile->reader, &options, &sink);
	progress__finish(&progress);
	profile->counts = *session__counts(session);
	return err;
}
