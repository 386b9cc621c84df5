#include "common/record/engines/planner.h"

#include <errno.h>

#include "common/env/sysfs.h"
#include "common/record/engines/call_chains.h"

enum {
	DEFAULT_HZ = 4000,
	HIGHEST_PRECISE_LEVEL = 3,
};

void planned_event__exit(struct planned_event *event)
{
	free(event->name);
	free(event->filter);
	idset__exit(&event->cpus);
}

static void set_rate(const struct planner *planner, struct perf_event_attr *attr)
{
	const struct sampling_options *options = &planner->options;
	if (options->period) {
		attr->sample_period = options->period;
		return;
	}
	/* The kernel lowers its limit by itself when interrupts take long. */
	uint64_t limit = sysfs__number(INT64_MAX, "%s/proc/sys/kernel/perf_event_max_sample_rate",
				       planner->host->root);
	uint64_t wanted = options->frequency_hz ? options->frequency_hz : DEFAULT_HZ;
	attr->freq = 1;
	attr->sample_freq = MIN(wanted, limit);
}

static void set_fields(const struct planner *planner, struct perf_event_attr *attr)
{
	attr->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			    PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR | PERF_SAMPLE_CPU |
			    PERF_SAMPLE_PERIOD | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT_STRUCT;
	if (privileges__allow(&planner->privileges, PARANOID_KERNEL))
		attr->sample_type |= PERF_SAMPLE_PHYS_ADDR;
	call_chains__request(&planner->options, planner->env->arch, attr);
}

/* Returns the modifier that the name needs to say what was left out, or "". */
static const char *set_modes(const struct planner *planner, const char *modifiers,
			     struct perf_event_attr *attr)
{
	bool user = strchr(modifiers, 'u');
	bool kernel = strchr(modifiers, 'k');
	const char *implied = "";
	if (!user && !kernel) {
		const struct sampling_options *options = &planner->options;
		bool allowed = privileges__allow(&planner->privileges, PARANOID_KERNEL);
		user = !options->kernel_only;
		kernel = options->kernel_only || (allowed && !options->user_only);
		implied = user && kernel ? "" : user ? "u" : "k";
	}
	attr->exclude_user = !user;
	attr->exclude_kernel = !kernel;
	attr->exclude_hv = !user || !kernel;
	return implied;
}

static struct error *set_precision(const struct event_spec *spec, struct draft *draft)
{
	int level = 0;
	for (const char *letter = spec->modifiers; *letter; letter++) {
		if (!strchr("ukpP", *letter))
			return error__new("'%c' is not a modifier; use u, k, p or P", *letter);
		level += *letter == 'p';
	}
	draft->steps_down = strchr(spec->modifiers, 'P');
	if (draft->steps_down)
		level = pmu__capability(spec->pmu, "max_precise", HIGHEST_PRECISE_LEVEL);
	draft->event.attr.precise_ip = MIN(level, HIGHEST_PRECISE_LEVEL);
	return NULL;
}

struct error *planner__draft(const struct planner *planner, const struct event_spec *spec,
			     struct draft *draft)
{
	struct planned_event *event = &draft->event;
	event->attr.type = spec->pmu->type;
	event->attr.size = sizeof(event->attr);
	const char *implied = set_modes(planner, spec->modifiers, &event->attr);
	set_rate(planner, &event->attr);
	set_fields(planner, &event->attr);
	event->name =
		xasprintf("%s/%s/%s%s", spec->pmu->name, spec->terms, spec->modifiers, implied);
	vec__for_each(cpu, &spec->pmu->cpus)
		idset__add(&event->cpus, *cpu);

	struct error *err = set_precision(spec, draft);
	if (!err)
		err = pmu__apply(spec->pmu, spec->terms, &event->attr);
	return error__wrap(err, "%s", event->name);
}

static int target_pid(const struct planner *planner)
{
	return planner->options.cpu_wide ? -1 : 0;
}

int planner__open(const struct planner *planner, const struct perf_event_attr *attr, int cpu,
		  int group_fd)
{
	struct perf_event_attr idle = *attr;
	idle.disabled = group_fd < 0;
	return planner->host->open(planner->host->ctx, &idle, target_pid(planner), cpu, group_fd);
}

struct error *planner__refusal(const struct planner *planner, int code,
			       const struct perf_event_attr *attr)
{
	return refusal__explain(&planner->privileges, code, attr, target_pid(planner));
}

/* Returns 0 or an errno value. A member is opened in a group with the plan's last event. */
static int try_open(const struct planner *planner, const struct planned_event *event)
{
	const struct idset *cpus = event->cpus.len ? &event->cpus : &planner->env->online_cpus;
	AUTO_CLOSE int leader = -1;
	if (event->joins_group) {
		leader = planner__open(planner, &vec__last(&planner->plan->events)->attr,
				       cpus->items[0], -1);
		if (leader < 0)
			return -leader;
	}
	AUTO_CLOSE int fd = planner__open(planner, &event->attr, cpus->items[0], leader);
	return fd < 0 ? -fd : 0;
}

static bool another_form_may_open(int code)
{
	return code == EINVAL || code == EOPNOTSUPP;
}

/*
 * A level may suit one event of a PMU and not the next: Golden Cove has level 3 on one counter,
 * which loads cannot use. Level 0 would open, but without data addresses.
 */
static int try_precise_levels(const struct planner *planner, struct draft *draft)
{
	struct perf_event_attr *attr = &draft->event.attr;
	unsigned int highest = attr->precise_ip;
	int code = try_open(planner, &draft->event);
	while (another_form_may_open(code) && draft->steps_down && attr->precise_ip > 1) {
		attr->precise_ip--;
		code = try_open(planner, &draft->event);
	}
	if (code)
		attr->precise_ip = highest;
	return code;
}

/* Gives up the newest field: WEIGHT_STRUCT came with Linux 5.12, and PHYS_ADDR with 4.14. */
static bool drop_newest_field(struct perf_event_attr *attr)
{
	if (attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT)
		attr->sample_type ^= PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_WEIGHT;
	else if (attr->sample_type & PERF_SAMPLE_PHYS_ADDR)
		attr->sample_type ^= PERF_SAMPLE_PHYS_ADDR;
	else
		return false;
	return true;
}

struct error *planner__admit(struct planner *planner, struct draft *draft)
{
	struct planned_event *event = &draft->event;
	struct perf_event_attr wanted = event->attr;
	int code = try_precise_levels(planner, draft);
	while (another_form_may_open(code) && drop_newest_field(&event->attr))
		code = try_precise_levels(planner, draft);
	if (code) {
		event->attr = wanted;
		return error__wrap(planner__refusal(planner, code, &wanted), "%s", event->name);
	}
	vec__push(&planner->plan->events, *event);
	*event = (struct planned_event){ 0 };
	return NULL;
}

struct error *planner__add(struct planner *planner, const struct event_spec *spec)
{
	AUTO_DRAFT draft = { 0 };
	struct error *err = planner__draft(planner, spec, &draft);
	return err ? err : planner__admit(planner, &draft);
}
