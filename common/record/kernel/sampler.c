/*
 * An inherited event can be mapped only if it is bound to a CPU, so there is one descriptor for
 * each event, task and CPU. The kernel accepts a task's events on offline CPUs too, which is how a
 * task is followed onto a CPU that comes online later.
 */
#include "common/record/kernel/sampler.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/log.h"
#include "common/event/abi.h"
#include "common/record/engines/timer.h"
#include "common/record/kernel/attr.h"
#include "common/record/kernel/descriptors.h"
#include "common/record/kernel/refusal.h"

#define SIDEBAND_NAME "dummy:u"

enum {
	ALL_TASKS = -1,
	/* Events that can be enabled in far less time than it takes a ring to fill. */
	ENABLE_BATCH = 4096,
};

/* Where one descriptor of each event is opened. */
struct scope {
	int32_t pid;
	int32_t tid;
	int32_t cpu;
};

struct sampler {
	const struct plan *plan;
	const struct record_options *options;
	struct evlist *evlist;
	size_t nr_events;	/* the first ones of that list */
	struct event *sideband; /* the one that carries the mmap, comm, fork and exit records */
	struct cpu_rings *rings;
	struct aux *aux;
	struct idset cpus;   /* that have a ring */
	struct idset online; /* as last seen */
	struct attachment attachment;
	struct descriptors *descriptors;
	size_t nr_enabled;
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
	return event->attr.task || (event->attr.type == PERF_TYPE_SOFTWARE &&
				    event->attr.config == PERF_COUNT_SW_DUMMY);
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

/* The one clock of a lean plan can carry those records, which saves an event for each thread. */
static struct event *declare_sideband(struct sampler *sampler)
{
	struct event *carrier = NULL;
	vec__for_each(event, &sampler->evlist->events)
		if (sampler->plan->lean && timer__is_clock(&(*event)->attr))
			carrier = *event;
	struct perf_event_attr dummy = attr__dummy();
	carrier = carrier ?: evlist__add(sampler->evlist, &dummy, SIDEBAND_NAME);
	struct perf_event_attr *attr = &carrier->attr;
	attr->mmap = attr->mmap2 = attr->mmap_data = 1;
	attr->comm = attr->comm_exec = attr->task = 1;
	return carrier;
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
	sampler->sideband = declare_sideband(sampler);
	sampler->nr_events = sampler->evlist->events.len;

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

static struct error *connect_output(struct sampler *sampler, const struct planned_event *planned,
				    const struct descriptor *descriptor)
{
	if (!planned->uses_aux)
		return cpu_rings__connect(sampler->rings, descriptor->cpu, descriptor->fd);
	return aux__attach(sampler->aux, descriptor->fd, descriptor->cpu,
			   sampler->plan->buffers.aux_pages * getpagesize());
}

static struct error *connect_event(struct sampler *sampler, struct event *event,
				   const struct descriptor *descriptor)
{
	const struct planned_event *planned = plan_of(sampler, event);
	uint64_t id;
	if (ioctl(descriptor->fd, PERF_EVENT_IOC_ID, &id) != 0)
		return error__system(errno, "cannot read its ID");
	if (planned->filter && ioctl(descriptor->fd, PERF_EVENT_IOC_SET_FILTER, planned->filter))
		return error__system(errno, "cannot set the filter '%s'", planned->filter);
	struct error *err = connect_output(sampler, planned, descriptor);
	if (!err)
		evlist__add_id(sampler->evlist, event, id);
	return err;
}

static struct error *open_event(struct sampler *sampler, struct event *event, struct scope scope,
				int group_fd, int *fd)
{
	struct perf_event_attr attr = event->attr;
	if (timer__is_clock(&attr))
		attr.sample_period = timer__period_on_cpu(attr.sample_period, scope.cpu);
	struct descriptor descriptor = {
		.fd = attr__open(&attr, scope.tid, scope.cpu, group_fd),
		.pid = scope.pid,
		.cpu = scope.cpu,
		.pinned = plan_of(sampler, event)->uses_aux, /* since the AUX area borrows it */
		.event = event,
	};
	if (descriptor.fd < 0)
		return refusal__of_open(errno, &attr, scope.tid);
	struct error *err = connect_event(sampler, event, &descriptor);
	if (err) {
		close(descriptor.fd);
		return err;
	}
	descriptors__add(sampler->descriptors, descriptor);
	*fd = descriptor.fd;
	return NULL;
}

static struct error *open_events(struct sampler *sampler, struct scope scope)
{
	int leader_fd = -1;
	int32_t cpu = scope.cpu;
	for (size_t i = 0; i < sampler->nr_events; i++) {
		struct event *event = sampler->evlist->events.items[i];
		const struct planned_event *planned = plan_of(sampler, event);
		const struct idset *wanted = &sampler->options->target.cpus;
		if (!event->leader)
			leader_fd = -1;
		if ((planned->cpus.len && !idset__contains(&planned->cpus, cpu)) ||
		    (wanted->len && !idset__contains(wanted, cpu) && event != sampler->sideband) ||
		    (event->leader && leader_fd < 0))
			continue;

		int fd = -1;
		struct error *err = open_event(sampler, event, scope, leader_fd, &fd);
		if (err && !planned->optional && idset__contains(&sampler->online, cpu))
			return error__wrap(err, "cannot open %s", event->name);
		if (err)
			log__debug("leaving out %s on CPU %d: %s", event->name, cpu, err->message);
		else if (!event->leader)
			leader_fd = fd;
		error__free(err);
	}
	return NULL;
}

static struct error *open_task(void *ctx, int32_t pid, int32_t tid)
{
	struct sampler *sampler = ctx;
	vec__for_each(cpu, &sampler->cpus) {
		struct error *err =
			descriptors__make_room(sampler->descriptors, sampler->nr_events)
				?: open_events(sampler, (struct scope){ pid, tid, *cpu });
		if (err)
			return err;
	}
	return NULL;
}

static bool is_of_processes(const void *pids, const struct descriptor *descriptor)
{
	return idset__contains(pids, descriptor->pid);
}

static void close_processes(void *ctx, const struct idset *pids)
{
	const struct sampler *sampler = ctx;
	descriptors__close_if(sampler->descriptors, is_of_processes, pids);
}

static struct error *attach(struct sampler *sampler)
{
	/* The mapping of an AUX area keeps its event alive. */
	struct attach_ops ops = { open_task, sampler->plan->undecoded ? NULL : close_processes,
				  sampler };
	return attach__open(&sampler->options->target, &ops, &sampler->attachment);
}

static bool should_run(const struct sampler *sampler, const struct event *event)
{
	if (sampler->bounded_stopped && plan_of(sampler, event)->max_rate_hz)
		return false;
	return (sampler->started && suits_pace(sampler, event)) || is_tracking(event);
}

static void enable_if_due(void *ctx, const struct descriptor *descriptor)
{
	const struct event *event = descriptor->event;
	if (!event->leader && !event->attr.enable_on_exec && should_run(ctx, event))
		ioctl(descriptor->fd, PERF_EVENT_IOC_ENABLE, 0);
}

/* Nothing reads the rings yet, and /proc will tell what their records would have. */
static void enable_and_discard(void *ctx, const struct descriptor *descriptor)
{
	struct sampler *sampler = ctx;
	enable_if_due(sampler, descriptor);
	if (sampler->plan->lean && ++sampler->nr_enabled % ENABLE_BATCH == 0)
		cpu_rings__discard(sampler->rings);
}

static struct error *open_target(struct sampler *sampler, int32_t command_pid)
{
	const struct target *target = &sampler->options->target;
	if (target__is_command(target))
		return open_task(sampler, command_pid, command_pid);
	if (target__is_attached(target))
		return attach(sampler);
	vec__for_each(cpu, &target->cpus)
		if (!idset__contains(&sampler->online, *cpu))
			return error__new("CPU %d is not online; `lscpu` lists those that are",
					  *cpu);
	return open_task(sampler, ALL_TASKS, ALL_TASKS);
}

/* Samples are large only where they hold a copy of the stack. */
static uint64_t bytes_per_second(const struct plan *plan)
{
	const struct perf_event_attr *attr = &plan->events.items[0].attr;
	if (timer__is_clock(attr))
		return NS_PER_SECOND / attr->sample_period * attr->sample_stack_user;
	return attr->freq ? attr->sample_freq * attr->sample_stack_user : 0;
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
		/*
		 * It takes seconds to enable so many events, which must not be a part of the run.
		 */
		.started = plan->lean && !options->delay_ns,
		.aux = aux__new(&evlist->env),
		.descriptors = descriptors__new(),
		.cpus = read_cpus("present"),
		.online = read_cpus("online"),
	};
	if (!sampler->cpus.len)
		return error__new("cannot list the CPUs; mount sysfs on /sys");
	declare_events(sampler);
	struct error *err = cpu_rings__new(&sampler->cpus, plan->buffers.ring_pages,
					   bytes_per_second(plan), &sampler->rings);
	if (!err)
		err = open_target(sampler, command_pid)
			      ?: descriptors__leave_room(sampler->descriptors);
	if (err)
		return err;
	log__debug("opened %zu descriptors on %zu CPUs, with %zu pages for each CPU",
		   descriptors__count(sampler->descriptors), sampler->cpus.len,
		   cpu_rings__pages(sampler->rings));
	descriptors__visit(sampler->descriptors, enable_and_discard, sampler);
	attach__add_newborn(&options->target, &sampler->attachment);
	*result = TAKE(sampler);
	return NULL;
}

void sampler__free(struct sampler *sampler)
{
	if (!sampler)
		return;
	aux__free(sampler->aux);
	descriptors__free(sampler->descriptors);
	cpu_rings__free(sampler->rings);
	idset__exit(&sampler->cpus);
	idset__exit(&sampler->online);
	attachment__exit(&sampler->attachment);
	free(sampler);
}

void sampler__start(struct sampler *sampler)
{
	if (sampler->started)
		return;
	sampler->started = true;
	descriptors__visit(sampler->descriptors, enable_if_due, sampler);
}

static void disable(void *ctx UNUSED, const struct descriptor *descriptor)
{
	ioctl(descriptor->fd, PERF_EVENT_IOC_DISABLE, 0);
}

void sampler__stop(struct sampler *sampler)
{
	sampler->started = false;
	/* Or else the rings would overflow before the last event was reached. */
	if (sampler->plan->lean)
		cpu_rings__pause(sampler->rings);
	descriptors__visit(sampler->descriptors, disable, NULL);
}

struct pace_change {
	const struct sampler *sampler;
	enum pace from;
	enum pace to;
};

static void change_pace(void *ctx, const struct descriptor *descriptor)
{
	const struct pace_change *change = ctx;
	enum pace own = plan_of(change->sampler, descriptor->event)->pace;
	if (own == change->from)
		ioctl(descriptor->fd, PERF_EVENT_IOC_DISABLE, 0);
	else if (own == change->to)
		ioctl(descriptor->fd, PERF_EVENT_IOC_ENABLE, 0);
}

bool sampler__set_pace(struct sampler *sampler, enum pace pace)
{
	if (pace == sampler->pace || !sampler->started)
		return false;
	descriptors__visit(sampler->descriptors, change_pace,
			   &(struct pace_change){ sampler, sampler->pace, pace });
	sampler->pace = pace;
	return true;
}

bool sampler__has_pace(const struct sampler *sampler, enum pace pace)
{
	vec__for_each(event, &sampler->plan->events)
		if (event->pace == pace)
			return true;
	return false;
}

static void disable_if_bounded(void *ctx, const struct descriptor *descriptor)
{
	if (plan_of(ctx, descriptor->event)->max_rate_hz)
		ioctl(descriptor->fd, PERF_EVENT_IOC_DISABLE, 0);
}

void sampler__stop_bounded(struct sampler *sampler)
{
	sampler->bounded_stopped = true;
	descriptors__visit(sampler->descriptors, disable_if_bounded, sampler);
}

static bool is_unpinned_on_cpu(const void *cpu, const struct descriptor *descriptor)
{
	return descriptor->cpu == *(const int32_t *)cpu && !descriptor->pinned;
}

/* The kernel detaches a CPU's events for good when the CPU goes offline. */
static void reopen_cpu(struct sampler *sampler, int32_t cpu)
{
	descriptors__close_if(sampler->descriptors, is_unpinned_on_cpu, &cpu);
	AUTO(error) *err = open_events(sampler, (struct scope){ ALL_TASKS, ALL_TASKS, cpu });
	if (err)
		log__warn("CPU %d came online but is not sampled: %s", cpu, err->message);
	descriptors__visit(sampler->descriptors, enable_if_due, sampler);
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
	return target__is_attached(&sampler->options->target) &&
	       descriptors__have_hung_up(sampler->descriptors);
}

const struct attachment *sampler__attachment(const struct sampler *sampler)
{
	return &sampler->attachment;
}

struct cpu_rings *sampler__rings(const struct sampler *sampler)
{
	return sampler->rings;
}

struct aux *sampler__aux(const struct sampler *sampler)
{
	return sampler->aux;
}

static void add_lost(void *total, const struct descriptor *descriptor)
{
	struct {
		uint64_t value;
		uint64_t lost;
	} counts;
	if (descriptor->event->attr.read_format == READ_FORMAT_LOST &&
	    read(descriptor->fd, &counts, sizeof(counts)) == sizeof(counts))
		*(uint64_t *)total += counts.lost;
}

uint64_t sampler__count_lost(const struct sampler *sampler)
{
	uint64_t total = 0;
	if (cpu_rings__may_hide_losses(sampler->rings))
		descriptors__visit(sampler->descriptors, add_lost, &total);
	return total;
}
