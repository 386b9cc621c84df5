/*
 * An inherited event can be mapped only if it is bound to a CPU, so there is one descriptor for
 * each event, task and CPU. The kernel accepts a task's events on offline CPUs too, which is how a
 * task is followed onto a CPU that comes online later.
 */
#include "common/record/kernel/sampler.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/log.h"
#include "common/event/abi.h"
#include "common/record/engines/timer.h"
#include "common/record/kernel/attr.h"
#include "common/record/kernel/refusal.h"
#include "common/record/target/procfs.h"

#define SIDEBAND_NAME "dummy:u"

enum {
	ALL_TASKS = -1,
	ATTACH_ATTEMPTS = 4,
};

struct descriptor {
	int fd;
	int32_t cpu;
	struct event *event;
};

struct sampler {
	const struct plan *plan;
	const struct record_options *options;
	struct evlist *evlist;
	struct event *sideband;
	struct cpu_rings *rings;
	struct aux *aux;
	struct idset cpus;   /* that have a ring */
	struct idset online; /* as last seen */
	struct idset processes;
	VEC(struct descriptor) descriptors;
	size_t nr_hung_up; /* the descriptors before this one are known to have no task left */
	enum pace pace;
	bool started;
	bool bounded_stopped;
};

static struct idset read_cpus(const char *state)
{
	struct idset cpus = { 0 };
	AUTO_FREE char *list = file__read_text("/sys/devices/system/cpu/%s", state);
	error__free(idset__parse(&cpus, list ?: "", ENV_MAX_CPUS - 1));
	return cpus;
}

static const struct planned_event *plan_of(const struct sampler *sampler, const struct event *event)
{
	static const struct planned_event unplanned;
	return event->index < sampler->plan->events.len ? &sampler->plan->events.items[event->index]
							: &unplanned;
}

/* Those that say what the target is doing run from the start, even while sampling is delayed. */
static bool is_tracking(const struct event *event)
{
	return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == PERF_COUNT_SW_DUMMY;
}

static bool suits_pace(const struct sampler *sampler, const struct event *event)
{
	enum pace pace = plan_of(sampler, event)->pace;
	return pace == PACE_ANY || pace == sampler->pace;
}

static bool kernel_counts_lost(void)
{
	struct perf_event_attr attr = attr__dummy();
	attr.read_format = READ_FORMAT_LOST;
	AUTO_CLOSE int fd = attr__open(&attr, 0, -1, -1);
	return fd >= 0;
}

static void declare_events(struct sampler *sampler)
{
	const struct event *leader = NULL;
	vec__for_each(planned, &sampler->plan->events) {
		struct event *event = evlist__add(sampler->evlist, &planned->attr, planned->name);
		if (planned->joins_group)
			event->leader = leader;
		else
			leader = event;
	}
	struct perf_event_attr sideband = attr__dummy();
	sideband.mmap = sideband.mmap2 = sideband.mmap_data = 1;
	sideband.comm = sideband.comm_exec = sideband.task = 1;
	sampler->sideband = evlist__add(sampler->evlist, &sideband, SIDEBAND_NAME);

	const struct target *target = &sampler->options->target;
	bool counts_lost = kernel_counts_lost();
	vec__for_each(slot, &sampler->evlist->events) {
		struct event *event = *slot;
		struct perf_event_attr *attr = &event->attr;
		attr__add_identity(attr);
		if (counts_lost && !attr->read_format && !(attr->sample_type & PERF_SAMPLE_READ))
			attr->read_format = READ_FORMAT_LOST;
		attr->inherit = target__is_command(target) || target->pids.len;
		attr->disabled = !event->leader;
		attr->enable_on_exec = attr->disabled && target__is_command(target) &&
				       suits_pace(sampler, event) &&
				       (is_tracking(event) || !sampler->options->delay_ns);
	}
}

static struct error *connect_event(struct sampler *sampler, const struct descriptor *descriptor)
{
	const struct planned_event *planned = plan_of(sampler, descriptor->event);
	uint64_t id;
	if (ioctl(descriptor->fd, PERF_EVENT_IOC_ID, &id) != 0)
		return error__system(errno, "cannot read its ID");
	if (planned->filter && ioctl(descriptor->fd, PERF_EVENT_IOC_SET_FILTER, planned->filter))
		return error__system(errno, "cannot set the filter '%s'", planned->filter);
	struct error *err = planned->aux_bytes ? aux__attach(sampler->aux, descriptor->fd,
							     descriptor->cpu, planned->aux_bytes)
					       : cpu_rings__connect(sampler->rings, descriptor->cpu,
								    descriptor->fd);
	if (!err)
		evlist__add_id(sampler->evlist, descriptor->event, id);
	return err;
}

static struct error *open_event(struct sampler *sampler, struct event *event, int32_t tid,
				int32_t cpu, int group_fd)
{
	struct perf_event_attr attr = event->attr;
	if (timer__is_clock(&attr))
		attr.sample_period = timer__period_on_cpu(attr.sample_period, cpu);
	struct descriptor descriptor = { attr__open(&attr, tid, cpu, group_fd), cpu, event };
	if (descriptor.fd < 0)
		return refusal__of_open(errno, &attr, tid);
	struct error *err = connect_event(sampler, &descriptor);
	if (err)
		close(descriptor.fd);
	else
		vec__push(&sampler->descriptors, descriptor);
	return err;
}

static struct error *open_place(struct sampler *sampler, int32_t tid, int32_t cpu)
{
	int leader_fd = -1;
	for (size_t i = 0; i <= sampler->sideband->index; i++) {
		struct event *event = sampler->evlist->events.items[i];
		const struct planned_event *planned = plan_of(sampler, event);
		const struct idset *wanted = &sampler->options->target.cpus;
		if (!event->leader)
			leader_fd = -1;
		if ((planned->cpus.len && !idset__contains(&planned->cpus, cpu)) ||
		    (wanted->len && !idset__contains(wanted, cpu) && event != sampler->sideband) ||
		    (event->leader && leader_fd < 0))
			continue;

		struct error *err = open_event(sampler, event, tid, cpu, leader_fd);
		if (err && !planned->optional && idset__contains(&sampler->online, cpu))
			return error__wrap(err, "cannot open %s", event->name);
		if (err)
			log__debug("leaving out %s on CPU %d: %s", event->name, cpu, err->message);
		else if (!event->leader)
			leader_fd = vec__last(&sampler->descriptors)->fd;
		error__free(err);
	}
	return NULL;
}

static struct error *open_task(struct sampler *sampler, int32_t tid)
{
	vec__for_each(cpu, &sampler->cpus) {
		struct error *err = open_place(sampler, tid, *cpu);
		if (err)
			return err;
	}
	return NULL;
}

static void close_descriptors(struct sampler *sampler)
{
	aux__free(TAKE(sampler->aux));
	vec__for_each(descriptor, &sampler->descriptors)
		close(descriptor->fd);
	vec__exit(&sampler->descriptors);
}

static struct error *find_processes(struct sampler *sampler, const struct idset *ids,
				    const char *what)
{
	vec__for_each(id, ids) {
		int32_t pid = procfs__process_of(*id);
		if (pid < 0)
			return error__new("there is no %s %d; `ps -eLf` lists them", what, *id);
		idset__add(&sampler->processes, pid);
	}
	return NULL;
}

static struct idset list_target_threads(const struct sampler *sampler)
{
	struct idset tids = { 0 };
	vec__for_each(tid, &sampler->options->target.tids)
		idset__add(&tids, *tid);
	vec__for_each(pid, &sampler->options->target.pids)
		procfs__list_threads(*pid, &tids);
	return tids;
}

static bool has_new_threads(const struct sampler *sampler, const struct idset *known)
{
	AUTO_IDSET now = list_target_threads(sampler);
	vec__for_each(tid, &now)
		if (!idset__contains(known, *tid))
			return true;
	return false;
}

/*
 * A thread born while the events are being opened may have inherited all, some or none of them,
 * and opening more for it would count it twice. So start over; a program that never stops making
 * threads loses only those born during the last attempt.
 */
static struct error *attach(struct sampler *sampler)
{
	const struct target *target = &sampler->options->target;
	struct error *err = find_processes(sampler, &target->pids, "process")
				    ?: find_processes(sampler, &target->tids, "thread");
	for (int attempt = 1; !err; attempt++) {
		AUTO_IDSET tids = list_target_threads(sampler);
		vec__for_each(tid, &tids) {
			err = open_task(sampler, *tid);
			if (err && err->code != ESRCH)
				return err;
			error__free(TAKE(err));
		}
		if (!sampler->descriptors.len)
			return error__new("the target has already exited");
		if (attempt == ATTACH_ATTEMPTS || !has_new_threads(sampler, &tids))
			break;
		close_descriptors(sampler);
		sampler->aux = aux__new(&sampler->evlist->env);
	}
	return err;
}

static bool should_run(const struct sampler *sampler, const struct event *event)
{
	if (sampler->bounded_stopped && plan_of(sampler, event)->max_rate_hz)
		return false;
	return (sampler->started && suits_pace(sampler, event)) || is_tracking(event);
}

static void enable_events(struct sampler *sampler)
{
	vec__for_each(descriptor, &sampler->descriptors) {
		const struct event *event = descriptor->event;
		if (!event->leader && !event->attr.enable_on_exec && should_run(sampler, event))
			ioctl(descriptor->fd, PERF_EVENT_IOC_ENABLE, 0);
	}
}

static struct error *open_target(struct sampler *sampler, int32_t command_pid)
{
	const struct target *target = &sampler->options->target;
	if (target__is_command(target))
		return open_task(sampler, command_pid);
	if (target__is_attached(target))
		return attach(sampler);
	vec__for_each(cpu, &target->cpus)
		if (!idset__contains(&sampler->online, *cpu))
			return error__new("CPU %d is not online; `lscpu` lists those that are",
					  *cpu);
	return open_task(sampler, ALL_TASKS);
}

/* Only ticks come at a known rate, and nearly all of a tick is its copy of the stack. */
static uint64_t bytes_per_second(const struct plan *plan)
{
	const struct perf_event_attr *attr = &plan->events.items[0].attr;
	if (!timer__is_clock(attr))
		return 0;
	return NS_PER_SECOND / attr->sample_period * attr->sample_stack_user;
}

struct error *sampler__open(const struct plan *plan, const struct record_options *options,
			    int32_t command_pid, struct evlist *evlist, struct sampler **result)
{
	AUTO(sampler) *sampler = xmalloc(sizeof(*sampler));
	*sampler = (struct sampler){
		.plan = plan,
		.options = options,
		.evlist = evlist,
		.pace = PACE_USUAL,
		.aux = aux__new(&evlist->env),
		.cpus = read_cpus("present"),
		.online = read_cpus("online"),
	};
	if (!sampler->cpus.len)
		return error__new("cannot list the CPUs; mount sysfs on /sys");
	declare_events(sampler);
	struct error *err = cpu_rings__new(&sampler->cpus, options->ring_pages,
					   bytes_per_second(plan), &sampler->rings);
	if (!err)
		err = open_target(sampler, command_pid);
	if (err)
		return err;
	log__debug("opened %zu descriptors on %zu CPUs, with %zu pages for each CPU",
		   sampler->descriptors.len, sampler->cpus.len, cpu_rings__pages(sampler->rings));
	enable_events(sampler);
	*result = TAKE(sampler);
	return NULL;
}

void sampler__free(struct sampler *sampler)
{
	if (!sampler)
		return;
	close_descriptors(sampler);
	cpu_rings__free(sampler->rings);
	idset__exit(&sampler->cpus);
	idset__exit(&sampler->online);
	idset__exit(&sampler->processes);
	free(sampler);
}

void sampler__start(struct sampler *sampler)
{
	sampler->started = true;
	enable_events(sampler);
}

void sampler__stop(struct sampler *sampler)
{
	sampler->started = false;
	vec__for_each(descriptor, &sampler->descriptors)
		ioctl(descriptor->fd, PERF_EVENT_IOC_DISABLE, 0);
}

bool sampler__set_pace(struct sampler *sampler, enum pace pace)
{
	enum pace before = sampler->pace;
	if (pace == before || !sampler->started)
		return false;
	sampler->pace = pace;
	vec__for_each(descriptor, &sampler->descriptors) {
		enum pace own = plan_of(sampler, descriptor->event)->pace;
		if (own == before || own == pace)
			ioctl(descriptor->fd,
			      own == pace ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	}
	return true;
}

bool sampler__has_pace(const struct sampler *sampler, enum pace pace)
{
	vec__for_each(event, &sampler->plan->events)
		if (event->pace == pace)
			return true;
	return false;
}

void sampler__stop_bounded(struct sampler *sampler)
{
	sampler->bounded_stopped = true;
	vec__for_each(descriptor, &sampler->descriptors)
		if (plan_of(sampler, descriptor->event)->max_rate_hz)
			ioctl(descriptor->fd, PERF_EVENT_IOC_DISABLE, 0);
}

/* The kernel detaches a CPU's events for good when the CPU goes offline. */
static void reopen_cpu(struct sampler *sampler, int32_t cpu)
{
	size_t kept = 0;
	vec__for_each(descriptor, &sampler->descriptors) {
		if (descriptor->cpu == cpu && !plan_of(sampler, descriptor->event)->aux_bytes)
			close(descriptor->fd);
		else
			sampler->descriptors.items[kept++] = *descriptor;
	}
	sampler->descriptors.len = kept;
	AUTO(error) *err = open_place(sampler, ALL_TASKS, cpu);
	if (err)
		log__warn("CPU %d came online but is not sampled: %s", cpu, err->message);
	enable_events(sampler);
}

bool sampler__sees_hotplug(const struct sampler *sampler)
{
	if (!target__is_cpus(&sampler->options->target))
		return false;
	AUTO_IDSET online = read_cpus("online");
	return online.len != sampler->online.len ||
	       memcmp(online.items, sampler->online.items, online.len * sizeof(*online.items)) != 0;
}

void sampler__follow_hotplug(struct sampler *sampler)
{
	AUTO_IDSET before = sampler->online;
	sampler->online = read_cpus("online");
	vec__for_each(cpu, &sampler->online)
		if (!idset__contains(&before, *cpu))
			reopen_cpu(sampler, *cpu);
}

bool sampler__target_is_gone(struct sampler *sampler)
{
	if (!target__is_attached(&sampler->options->target))
		return false;
	for (; sampler->nr_hung_up < sampler->descriptors.len; sampler->nr_hung_up++) {
		struct pollfd state = { .fd = sampler->descriptors.items[sampler->nr_hung_up].fd };
		if (poll(&state, 1, 0) <= 0)
			return false;
	}
	return true;
}

const struct idset *sampler__processes(const struct sampler *sampler)
{
	return &sampler->processes;
}

struct cpu_rings *sampler__rings(const struct sampler *sampler)
{
	return sampler->rings;
}

struct aux *sampler__aux(const struct sampler *sampler)
{
	return sampler->aux;
}

uint64_t sampler__count_lost(const struct sampler *sampler)
{
	if (!cpu_rings__may_hide_losses(sampler->rings))
		return 0;
	uint64_t total = 0;
	vec__for_each(descriptor, &sampler->descriptors) {
		struct {
			uint64_t value;
			uint64_t lost;
		} counts;
		if (descriptor->event->attr.read_format == READ_FORMAT_LOST &&
		    read(descriptor->fd, &counts, sizeof(counts)) == sizeof(counts))
			total += counts.lost;
	}
	return total;
}
