#include "common/record/engines/tracepoints.h"

#include <errno.h>
#include <fnmatch.h>

#include "common/base/text.h"
#include "common/env/sysfs.h"
#include "common/event/futex.h"
#include "common/event/tracepoint.h"
#include "common/event/tracing_data.h"

enum {
	/* A sample costs about a microsecond, so this is some 2% of one CPU. */
	DEFAULT_MAX_RATE_HZ = 20000,
	MAX_TRACEPOINTS = 256,
};

static struct error *find_tracefs(const struct planner *planner, char **tracefs)
{
	*tracefs = tracefs__find(planner->host->root);
	if (!*tracefs)
		return error__new("tracefs is not mounted; "
				  "run `sudo mount -t tracefs nodev /sys/kernel/tracing`");
	AUTO_FREE char *events = xasprintf("%s/events", *tracefs);
	if (access(events, R_OK | X_OK) != 0)
		return error__advise(error__system(errno, "cannot read %s", events), "use sudo");
	return NULL;
}

/* A task's own system calls need no privilege. Other tracepoints expose the kernel's data. */
static bool is_own_system_call(const struct planner *planner, const char *name)
{
	return text__starts_with(name, "syscalls:") && !planner->options.cpu_wide;
}

static struct error *find_id(const struct planner *planner, const char *name, int64_t *id)
{
	AUTO_FREE char *tracefs = NULL;
	struct error *err = find_tracefs(planner, &tracefs);
	if (err)
		return err;
	AUTO_FREE char *path = xstrdup(name);
	*strchrnul(path, ':') = '\0';
	*id = sysfs__number(-1, "%s/events/%s/%s/id", tracefs, path, strchr(name, ':') + 1);
	if (*id < 0)
		return error__new("this kernel has no tracepoint %s, or only root may read it",
				  name);

	enum paranoid_level level =
		is_own_system_call(planner, name) ? PARANOID_USER : PARANOID_TRACEPOINTS;
	if (!privileges__allow(&planner->privileges, level))
		return error__new(
			"kernel.perf_event_paranoid is %d, which forbids %s; use sudo, or "
			"run `sudo sysctl kernel.perf_event_paranoid=%d`",
			planner->privileges.paranoid, name, level);
	return NULL;
}

struct error *planner__check_tracepoint(const struct planner *planner, const char *name)
{
	int64_t id;
	return find_id(planner, name, &id);
}

static bool is_planned(const struct planner *planner, const char *name)
{
	vec__for_each(event, &planner->plan->events)
		if (text__equals(event->name, name))
			return true;
	return false;
}

static struct error *add_tracepoint(struct planner *planner, const char *name)
{
	if (is_planned(planner, name))
		return NULL;
	int64_t id = 0;
	struct error *err = find_id(planner, name, &id);
	if (err)
		return err;
	struct planned_event *event = vec__append(&planner->plan->events);
	event->name = xstrdup(name);
	event->attr = (struct perf_event_attr){
		.type = PERF_TYPE_TRACEPOINT,
		.size = sizeof(event->attr),
		.config = id,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW,
		/* A system call's tracepoints count as user code. */
		.exclude_kernel = !privileges__allow(&planner->privileges, PARANOID_KERNEL),
	};
	return NULL;
}

static void find_matches(const char *tracefs, const char *pattern, struct names *matches)
{
	AUTO_FREE char *system_pattern = xstrndup(pattern, strcspn(pattern, ":"));
	AUTO_NAMES systems = sysfs__list("%s/events", tracefs);
	vec__for_each(system, &systems) {
		if (fnmatch(system_pattern, *system, 0) != 0)
			continue;
		AUTO_NAMES events = sysfs__list("%s/events/%s", tracefs, *system);
		vec__for_each(event, &events) {
			AUTO_FREE char *name = xasprintf("%s:%s", *system, *event);
			if (fnmatch(pattern, name, 0) == 0 &&
			    sysfs__number(-1, "%s/events/%s/%s/id", tracefs, *system, *event) >= 0)
				vec__push(matches, TAKE(name));
		}
	}
}

struct error *planner__add_tracepoints(struct planner *planner, const char *pattern)
{
	AUTO_FREE char *tracefs = NULL;
	struct error *err = find_tracefs(planner, &tracefs);
	if (err)
		return error__wrap(err, "%s", pattern);
	AUTO_NAMES matches = { 0 };
	find_matches(tracefs, pattern, &matches);
	if (!matches.len)
		return error__new("no tracepoint matches %s; %s/available_events lists them",
				  pattern, tracefs);
	if (matches.len > MAX_TRACEPOINTS)
		return error__new("%s matches %zu tracepoints, above the limit of %d", pattern,
				  matches.len, MAX_TRACEPOINTS);
	for (size_t i = 0; !err && i < matches.len; i++)
		err = add_tracepoint(planner, matches.items[i]);
	return err;
}

/* A filter cannot compare masked values, so every combination of flags is spelled out. */
static char *wait_filter(void)
{
	AUTO_BUFFER filter = { 0 };
	for (int operation = 0; operation < FUTEX_OPERATIONS_END; operation++)
		if (futex__is_wait(operation))
			buffer__printf(&filter, "%sop == %d", filter.len ? " || " : "", operation);
	return xstrdup(buffer__text(&filter));
}

static void add_default(struct planner *planner, const char *name, const char *filter)
{
	if (is_planned(planner, name))
		return;
	AUTO(error) *err = add_tracepoint(planner, name);
	if (err)
		return;
	struct planned_event *event = vec__last(&planner->plan->events);
	event->filter = filter ? xstrdup(filter) : NULL;
	event->optional = true;
	event->max_rate_hz = DEFAULT_MAX_RATE_HZ;
}

void planner__add_default_tracepoints(struct planner *planner)
{
	AUTO_FREE char *waits = wait_filter();
	add_default(planner, EVENT_FUTEX_ENTER, waits);
	/* An exit does not show its operation, but only a wake returns more than 0. */
	add_default(planner, EVENT_FUTEX_EXIT, "ret <= 0");
	add_default(planner, EVENT_MIGRATION, NULL);
}
