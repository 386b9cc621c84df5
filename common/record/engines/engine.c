#include "common/record/engines/engine.h"

#include <fnmatch.h>

#include "common/base/text.h"
#include "common/record/engines/buffers.h"
#include "common/record/engines/trial.h"

const struct engine *const engines[] = {
	&engine__pebs, &engine__ibs, &engine__spe, &engine__power, NULL,
};

const struct engine *engine__find(const char *name)
{
	for (size_t i = 0; engines[i]; i++)
		if (text__equals(engines[i]->name, name))
			return engines[i];
	return NULL;
}

bool engine__drives(const struct engine *engine, const struct env *env, const char *pmu_name)
{
	/* AMD's counters are also called "cpu", but sample no addresses. */
	if (engine == &engine__pebs && env->cpuid && !text__starts_with(env->cpuid, "GenuineIntel"))
		return false;
	return engine->arch == env->arch && fnmatch(engine->pmu_pattern, pmu_name, 0) == 0;
}

bool engine__is_present(const struct engine *engine, const struct env *env)
{
	vec__for_each(mapping, &env->pmus)
		if (engine__drives(engine, env, mapping->name))
			return true;
	return false;
}

struct error *engine__add_defaults(const struct engine *engine, struct planner *planner)
{
	if (engine->arch != planner->env->arch)
		return error__new("%s does not exist on %s", engine->hardware,
				  planner->env->arch_name);
	size_t before = planner->plan->events.len;
	vec__for_each(mapping, &planner->env->pmus) {
		if (!engine__drives(engine, planner->env, mapping->name))
			continue;
		AUTO_PMU pmu = { 0 };
		if (!pmu__init(&pmu, mapping, planner->env, planner->host->root))
			continue;
		struct error *err = engine->add_defaults(planner, &pmu);
		if (err)
			return err;
	}
	return planner->plan->events.len > before ? NULL : error__new("%s", engine->absence);
}

/* The trial ignores the user's options, so that a bad one is not taken for missing hardware. */
static struct error *run_trial(const struct engine *engine, const struct planner *planner,
			       enum evidence wanted, struct trial_result *result)
{
	CLEANUP(plan__exit) struct plan plan = { 0 };
	struct planner trial = *planner;
	trial.plan = &plan;
	trial.options = (struct sampling_options){
		.load_latency = -1,
		.cpu_wide = planner->options.cpu_wide,
	};
	struct error *err = engine__add_defaults(engine, &trial);
	return err ? err : trial__run(&trial, wanted, result);
}

static const char *find_blind_spot(const struct engine *engine, const struct planner *planner)
{
	vec__for_each(mapping, &planner->env->pmus) {
		AUTO_PMU pmu = { 0 };
		if (engine->blind_spot && engine__drives(engine, planner->env, mapping->name) &&
		    pmu__init(&pmu, mapping, planner->env, planner->host->root))
			return engine->blind_spot(planner->env, &pmu);
	}
	return NULL;
}

/* For a trial that lacks the evidence wanted. */
static const char *find_shortfall(const struct engine *engine, const struct planner *planner,
				  const struct trial_result *result)
{
	if (result->best < EVIDENCE_LEVEL)
		return "its samples do not say where the data came from";
	const char *blind_spot = find_blind_spot(engine, planner);
	/* On one core there is no transfer to see, so what is known of the CPU has to decide. */
	if (blind_spot || !result->contended)
		return blind_spot;
	return "it reported no transfer while cores fought over lines in a trial";
}

struct error *engine__check(const struct engine *engine, const struct planner *planner,
			    struct engine_fitness *fitness)
{
	*fitness = (struct engine_fitness){ .buffers = planner->options.buffers };
	enum evidence wanted = planner->options.levels_suffice ? EVIDENCE_LEVEL : EVIDENCE_TRANSFER;
	struct trial_result result = { 0 };
	struct error *err = run_trial(engine, planner, wanted, &result);
	if (err)
		return err;
	if (result.best < wanted)
		fitness->shortfall = find_shortfall(engine, planner, &result);
	return engine->uses_aux ? buffers__fit(planner, &fitness->buffers) : NULL;
}
