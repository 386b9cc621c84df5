/*
 * The engines are tried from the best down: the CPU's own memory sampling, the timer on the
 * kernel's cpu-clock, and the timer on signals, which needs no permission at all.
 */
#include "common/record/engines/plan.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/record/engines/request.h"
#include "common/record/engines/timer.h"
#include "common/record/engines/tracepoints.h"

#define SIGNAL_LOSSES "a lower rate, no attaching, no static programs and no watchpoints"

/*
 * An attached thread has each event on each CPU. A change of pace visits them all, and at each tick
 * the kernel visits all that share the CPU's ring.
 */
enum {
	LEAN_ABOVE_THREADS = 256,
	LEAN_ABOVE_THREADS_TIMES_CPUS = 16384,
	/* Those visits take some 60 ns each, so this many a second cost a busy CPU 3%. */
	MAX_VISITS_HZ = 500000,
};

void plan__exit(struct plan *plan)
{
	vec__for_each(event, &plan->events)
		planned_event__exit(event);
	vec__exit(&plan->events);
	free(plan->reason);
	*plan = (struct plan){ 0 };
}

/* `refusal` is why the kernel's clock cannot be used, or NULL if signals were asked for. */
static struct error *plan_signals(struct planner *planner, const struct error *refusal)
{
	if (planner->options.cpu_wide || planner->options.attached) {
		if (refusal)
			return error__new("cannot sample: %s", refusal->message);
		return error__new("--engine signal samples only a command that c2c starts");
	}
	struct plan *plan = planner->plan;
	plan->by_signal = true;
	plan->reason = xasprintf("timer engine, by signal (" SIGNAL_LOSSES "): %s",
				 refusal ? refusal->message : "as asked");
	return NULL;
}

/* `why` says why no hardware engine is used, or is NULL if the timer was asked for. */
static struct error *plan_timer(struct planner *planner, const char *why, bool by_signal)
{
	planner->plan->engine = "timer";
	AUTO_DRAFT draft = { 0 };
	struct error *err = timer__plan(&planner->options, planner->env, &draft.event);
	if (err)
		return why ? error__wrap(err, "%s", why) : err;
	if (planner->options.load_latency > 0)
		log__warn("-l has no effect on the timer engine, which measures no latencies");
	if (by_signal)
		return plan_signals(planner, NULL);

	const struct perf_event_attr *attr = &draft.event.attr;
	AUTO_CLOSE int fd = planner__open(planner, attr, planner->env->online_cpus.items[0], -1);
	if (fd < 0) {
		AUTO(error) *refusal = planner__refusal(planner, -fd, attr);
		if (why)
			return plan_signals(planner, refusal);
		return error__new("the timer engine is unavailable: %s; `--engine signal` needs no "
				  "permission",
				  refusal->message);
	}
	vec__push(&planner->plan->events, draft.event);
	draft = (struct draft){ 0 };
	planner->plan->reason = xasprintf("timer engine: %s", why ? why : "as asked");
	return NULL;
}

/* For an engine that has passed check_engine(). */
static struct error *plan_hardware(struct planner *planner, const struct engine *engine,
				   const struct request *request,
				   const struct engine_fitness *fitness)
{
	struct error *err = request->engine ? request__add_pmu_events(request, planner)
					    : engine__add_defaults(engine, planner);
	if (err)
		return err;
	bool limited = !privileges__allow(&planner->privileges, PARANOID_KERNEL);
	const char *shortfall = fitness->shortfall;
	planner->plan->buffers = fitness->buffers;
	planner->plan->engine = engine->name;
	planner->plan->undecoded = engine->uses_aux;
	planner->plan->reason = xasprintf(
		"%s engine: %s yields data addresses%s%s%s", engine->name, engine->hardware,
		limited ? "; kernel code and physical addresses are left out, as they need sudo"
			: "",
		shortfall ? "; but " : "", shortfall ? shortfall : "");
	return NULL;
}

static struct error *check_engine(const struct planner *planner, const struct engine *engine,
				  struct engine_fitness *fitness)
{
	if (engine->uses_aux && planner->options.needs_samples)
		return error__new("its samples can be read only from a file");
	return engine__check(engine, planner, fitness);
}

static struct error *plan_named(struct planner *planner, const struct engine *engine,
				const struct request *request)
{
	struct engine_fitness fitness = { 0 };
	struct error *err = check_engine(planner, engine, &fitness);
	if (err)
		return error__wrap(err, "the %s engine is unavailable", engine->name);
	return plan_hardware(planner, engine, request, &fitness);
}

/* Why `auto` passes over an engine that is present, or NULL. */
static struct error *find_objection(const struct planner *planner, const struct engine *engine,
				    struct engine_fitness *fitness)
{
	struct error *err = check_engine(planner, engine, fitness);
	if (err || !fitness->shortfall)
		return err;
	/* Where the timer cannot stand in, addresses alone are better than no recording. */
	AUTO(error) *no_timer = timer__check(&planner->options, planner->env);
	return no_timer ? NULL : error__new("%s", fitness->shortfall);
}

static struct error *plan_best(struct planner *planner, const struct request *request)
{
	AUTO_FREE char *why = xstrdup("this machine offers no memory sampling in hardware");
	for (size_t i = 0; engines[i]; i++) {
		if (!engine__is_present(engines[i], planner->env))
			continue;
		struct engine_fitness fitness = { 0 };
		AUTO(error) *objection = find_objection(planner, engines[i], &fitness);
		if (!objection)
			return plan_hardware(planner, engines[i], request, &fitness);
		free(why);
		why = xasprintf("cannot use %s: %s", engines[i]->hardware, objection->message);
	}
	return plan_timer(planner, why, false);
}

static struct error *plan_engine(struct planner *planner, const struct request *request)
{
	const char *name = planner->options.engine ? planner->options.engine : "auto";
	const struct engine *engine = engine__find(name);
	bool automatic = text__equals(name, "auto");
	bool by_signal = text__equals(name, "signal");
	if (!engine && !automatic && !by_signal && !text__equals(name, "timer"))
		return error__new("'%s' is not an engine; choose auto, pebs, ibs, spe, power, "
				  "timer or signal",
				  name);
	if (request->engine && !automatic && engine != request->engine)
		return error__new("%s is not an event of the %s engine; leave out --engine",
				  request->pmu_events.items[0], name);
	if (engine || request->engine)
		return plan_named(planner, engine ? engine : request->engine, request);
	return automatic ? plan_best(planner, request) : plan_timer(planner, NULL, by_signal);
}

static struct error *plan_tracepoints(struct planner *planner, const struct request *request)
{
	if (planner->plan->by_signal && request->tracepoints.len)
		return error__new("tracepoints need perf_event_open, and this would be the %s",
				  planner->plan->reason);
	vec__for_each(pattern, &request->tracepoints) {
		struct error *err = planner__add_tracepoints(planner, *pattern);
		if (err)
			return err;
	}
	if (planner->options.tracepoints && !planner->plan->by_signal && !planner->plan->lean)
		planner__add_default_tracepoints(planner);
	return NULL;
}

struct error *plan__choose_on(struct plan *plan, const struct sampling_options *options,
			      const struct env *env, const struct host *host)
{
	if (options->unwound_bytes && env->arch != ARCH_X86_64 && env->arch != ARCH_ARM64)
		return error__new("--call-graph dwarf unwinds only x86-64 and arm64 code; use -g");
	CLEANUP(request__exit) struct request request = { 0 };
	vec__for_each(list, &options->events) {
		struct error *err = request__parse(&request, *list, env);
		if (err)
			return err;
	}
	struct planner planner = { plan, *options, env, host, privileges__read(host->root) };
	if (request.loads || request.stores) {
		planner.options.loads = request.loads;
		planner.options.stores = request.stores;
	}
	plan->buffers = options->buffers;
	plan->lean = options->nr_threads > LEAN_ABOVE_THREADS ||
		     options->nr_threads * env->nr_cpus_online > LEAN_ABOVE_THREADS_TIMES_CPUS;
	struct error *err = plan_engine(&planner, &request);
	return err ? err : plan_tracepoints(&planner, &request);
}

struct error *plan__choose(struct plan *plan, const struct sampling_options *options,
			   const struct env *env)
{
	return plan__choose_on(plan, options, env, &host__system);
}

static void add_clock(struct plan *plan, const struct sampling_options *options,
		      const struct env *env, enum pace pace, uint32_t frequency_hz)
{
	struct sampling_options clock = { .frequency_hz = frequency_hz,
					  .kernel_only = options->kernel_only,
					  .call_chains = options->call_chains,
					  .unwound_bytes = options->unwound_bytes };
	struct planned_event event = { .pace = pace };
	AUTO(error) *unsupported = timer__plan(&clock, env, &event);
	if (!unsupported)
		vec__push(&plan->events, event);
}

static uint32_t steady_rate_hz(const struct sampling_options *options)
{
	size_t affordable_hz = MAX_VISITS_HZ / MAX(options->nr_threads, 1);
	return MIN(MAX(affordable_hz, TIMER_SLOW_HZ), TIMER_DEFAULT_HZ);
}

void plan__add_clocks(struct plan *plan, const struct sampling_options *options,
		      const struct env *env)
{
	if (plan->by_signal)
		return;
	bool steady_rate = options->steady_rate || plan->lean;
	/* With a hardware engine, -F and -c are about its own samples. */
	if (timer__is_clock(&plan->events.items[0].attr)) {
		if (options->frequency_hz || options->period)
			return;
		if (steady_rate) {
			plan->events.items[0].attr.sample_period =
				NS_PER_SECOND / steady_rate_hz(options);
			return;
		}
		plan->events.items[0].pace = PACE_USUAL;
	} else if (!options->probes) {
		return;
	} else if (steady_rate) {
		add_clock(plan, options, env, PACE_ANY, steady_rate_hz(options));
		return;
	} else {
		add_clock(plan, options, env, PACE_USUAL, TIMER_DEFAULT_HZ);
	}
	add_clock(plan, options, env, PACE_SLOW, TIMER_SLOW_HZ);
	/* A CPU's own clock does not start afresh for each thread. */
	if (!options->cpu_wide)
		add_clock(plan, options, env, PACE_BRIEF, TIMER_BRIEF_HZ);
}

void plan__list_events(FILE *out, const struct env *env)
{
	request__print_choices(out, env, host__system.root);
}
