#include <errno.h>

#include "common/data/features.h"
#include "common/event/tracepoint.h"

enum {
	SUPPORTED_VERSION = 1, /* of CACHE and MEM_TOPOLOGY */
	NODE_ENTRY_MIN_SIZE = 24,
};

/* Gives "" for a string that is cut short, and sets `overrun`. */
static const char *take_string(struct cursor *cur)
{
	uint32_t size = cursor__u32(cur);
	const char *text = cursor__take(cur, size);
	if (text && memchr(text, '\0', size))
		return text;
	cur->overrun |= size > 0;
	return "";
}

static const char *take_name(struct cursor *cur, struct env *env)
{
	const char *name = take_string(cur);
	return cur->overrun ? NULL : strpool__intern_name(&env->strings, name);
}

static struct error *past_limit(const char *what, uint32_t count, uint32_t limit)
{
	struct error *err = error__new("%u %s are above the limit of %u", count, what, limit);
	err->code = E2BIG;
	return err;
}

static struct error *read_tracing_data(struct cursor *cur, struct evlist *evlist)
{
	return tracepoints__parse(evlist, cur->next, cur->remaining);
}

static struct error *read_hostname(struct cursor *cur, struct evlist *evlist)
{
	evlist->env.hostname = take_name(cur, &evlist->env);
	return NULL;
}

static struct error *read_os_release(struct cursor *cur, struct evlist *evlist)
{
	evlist->env.os_release = take_name(cur, &evlist->env);
	return NULL;
}

static struct error *read_arch(struct cursor *cur, struct evlist *evlist)
{
	const char *name = take_name(cur, &evlist->env);
	if (name)
		env__set_arch(&evlist->env, name);
	return NULL;
}

static struct error *read_nr_cpus(struct cursor *cur, struct evlist *evlist)
{
	uint32_t available = cursor__u32(cur);
	uint32_t online = cursor__u32(cur);
	if (MAX(available, online) > ENV_MAX_CPUS)
		return past_limit("CPUs", MAX(available, online), ENV_MAX_CPUS);
	evlist->env.nr_cpus_available = available;
	evlist->env.nr_cpus_online = online;
	return NULL;
}

static struct error *read_cpu_description(struct cursor *cur, struct evlist *evlist)
{
	evlist->env.cpu_description = take_name(cur, &evlist->env);
	return NULL;
}

static struct error *read_cpuid(struct cursor *cur, struct evlist *evlist)
{
	evlist->env.cpuid = take_name(cur, &evlist->env);
	return NULL;
}

static struct error *read_total_memory(struct cursor *cur, struct evlist *evlist)
{
	evlist->env.total_memory_kb = cursor__u64(cur);
	return NULL;
}

static struct error *read_command_line(struct cursor *cur, struct evlist *evlist)
{
	const char *word;
	for (uint32_t left = cursor__u32(cur); left && (word = take_name(cur, &evlist->env));
	     left--)
		vec__push(&evlist->env.command_line, word);
	return NULL;
}

static struct error *read_event_names(struct cursor *cur, struct evlist *evlist)
{
	uint32_t count = cursor__u32(cur);
	uint32_t attr_size = cursor__u32(cur);
	for (uint32_t i = 0; i < count && !cur->overrun; i++) {
		cursor__take(cur, attr_size);
		uint32_t nr_ids = cursor__u32(cur);
		const char *name = take_string(cur);
		struct cursor ids = *cur;
		cursor__take_array(cur, nr_ids, sizeof(uint64_t));

		struct event *event = nr_ids ? evlist__find_by_id(evlist, cursor__u64(&ids)) : NULL;
		if (!event && count == evlist->events.len)
			event = evlist->events.items[i];
		if (event && *name && !cur->overrun)
			event__set_name(event, name);
	}
	return NULL;
}

static struct error *read_cpu_topology(struct cursor *cur, struct evlist *evlist)
{
	struct env *env = &evlist->env;
	const char *list;
	for (uint32_t left = cursor__u32(cur); left && (list = take_name(cur, env)); left--)
		vec__push(&env->package_cpus, list);
	for (uint32_t left = cursor__u32(cur); left && (list = take_name(cur, env)); left--)
		vec__push(&env->core_cpus, list);

	/* Files from before Linux 4.4 end here. */
	if (cur->remaining < env->nr_cpus_available * sizeof(struct cpu_place))
		return NULL;
	while (env->cpu_places.len < env->nr_cpus_available) {
		struct cpu_place *place = vec__append(&env->cpu_places);
		place->core = cursor__u32(cur);
		place->package = cursor__u32(cur);
	}
	return NULL;
}

static struct error *read_node(struct cursor *cur, struct env *env)
{
	struct numa_node node = { .id = cursor__u32(cur) };
	node.total_kb = cursor__u64(cur);
	node.free_kb = cursor__u64(cur);
	struct error *err = idset__parse(&node.cpus, take_string(cur), ENV_MAX_CPUS - 1);
	if (!err && !cur->overrun)
		return env__add_node(env, &node);
	idset__exit(&node.cpus);
	return err;
}

static struct error *read_numa_topology(struct cursor *cur, struct evlist *evlist)
{
	uint32_t count = cursor__u32(cur);
	if (count > ENV_MAX_NODES && count <= cur->remaining / NODE_ENTRY_MIN_SIZE)
		return past_limit("nodes", count, ENV_MAX_NODES);
	struct error *err = NULL;
	for (uint32_t i = 0; i < count && !err && !cur->overrun; i++)
		err = read_node(cur, &evlist->env);
	return err;
}

static struct error *read_pmus(struct cursor *cur, struct evlist *evlist)
{
	for (uint32_t left = cursor__u32(cur); left && !cur->overrun; left--) {
		struct pmu_mapping pmu = { .type = cursor__u32(cur) };
		pmu.name = take_name(cur, &evlist->env);
		if (pmu.name)
			vec__push(&evlist->env.pmus, pmu);
	}
	return NULL;
}

static struct error *read_groups(struct cursor *cur, struct evlist *evlist)
{
	uint64_t end = 0;
	for (uint32_t left = cursor__u32(cur); left && !cur->overrun; left--) {
		take_string(cur);
		uint64_t first = cursor__u32(cur);
		uint32_t size = cursor__u32(cur);
		if (first < end || first + size > evlist->events.len)
			return error__new("a group does not fit the list of events");
		end = first + size;
		for (uint64_t i = first + 1; i < end; i++)
			evlist->events.items[i]->leader = evlist->events.items[first];
	}
	return NULL;
}

/* The line size of the first data cache that has a credible one. */
static struct error *read_caches(struct cursor *cur, struct evlist *evlist)
{
	if (cursor__u32(cur) != SUPPORTED_VERSION)
		return NULL;
	for (uint32_t left = cursor__u32(cur); left && !cur->overrun; left--) {
		cursor__u32(cur); /* level */
		uint32_t line_size = cursor__u32(cur);
		cursor__take_array(cur, 2, sizeof(uint32_t)); /* sets and ways */
		bool holds_data = strcmp(take_string(cur), "Instruction") != 0;
		take_string(cur); /* size */
		take_string(cur); /* CPUs */
		if (holds_data && !evlist->env.line_size && feature__is_line_size(line_size))
			evlist->env.line_size = line_size;
	}
	return NULL;
}

static void read_node_blocks(struct cursor *cur, struct env *env)
{
	uint64_t node = cursor__u64(cur);
	cursor__u64(cur); /* its size in blocks */
	uint64_t nr_blocks = cursor__u64(cur);
	uint64_t size = env->memory_block_size;
	for (uint64_t first = 0; first < nr_blocks && !cur->overrun; first += 64) {
		for (uint64_t word = cursor__u64(cur); word; word &= word - 1) {
			uint64_t block = first + __builtin_ctzll(word);
			struct memory_range range = { block * size, size, node };
			if (node < ENV_MAX_NODES && block < MIN(nr_blocks, UINT64_MAX / size))
				env__add_memory(env, &range);
		}
	}
}

static struct error *read_mem_topology(struct cursor *cur, struct evlist *evlist)
{
	if (cursor__u64(cur) != SUPPORTED_VERSION)
		return NULL;
	evlist->env.memory_block_size = cursor__u64(cur);
	if (!evlist->env.memory_block_size)
		return NULL;
	for (uint64_t left = cursor__u64(cur); left && !cur->overrun; left--)
		read_node_blocks(cur, &evlist->env);
	return NULL;
}

static struct error *read_line_size(struct cursor *cur, struct evlist *evlist)
{
	uint32_t line_size = cursor__u32(cur);
	if (feature__is_line_size(line_size))
		evlist->env.line_size = line_size;
	return NULL;
}

static const struct {
	const char *subject;
	struct error *(*read)(struct cursor *cur, struct evlist *evlist);
} readers[NR_FEATURES] = {
	[FEATURE_TRACING_DATA] = { "tracepoint formats", read_tracing_data },
	[FEATURE_HOSTNAME] = { "host name", read_hostname },
	[FEATURE_OS_RELEASE] = { "kernel version", read_os_release },
	[FEATURE_ARCH] = { "architecture", read_arch },
	[FEATURE_NR_CPUS] = { "CPU count", read_nr_cpus },
	[FEATURE_CPU_DESCRIPTION] = { "CPU description", read_cpu_description },
	[FEATURE_CPUID] = { "CPU model", read_cpuid },
	[FEATURE_TOTAL_MEMORY] = { "memory size", read_total_memory },
	[FEATURE_COMMAND_LINE] = { "command line", read_command_line },
	[FEATURE_EVENT_DESC] = { "event names", read_event_names },
	[FEATURE_CPU_TOPOLOGY] = { "CPU topology", read_cpu_topology },
	[FEATURE_NUMA_TOPOLOGY] = { "NUMA topology", read_numa_topology },
	[FEATURE_PMU_MAPPINGS] = { "PMU names", read_pmus },
	[FEATURE_GROUP_DESC] = { "event groups", read_groups },
	[FEATURE_CACHE] = { "cache description", read_caches },
	[FEATURE_MEM_TOPOLOGY] = { "memory topology", read_mem_topology },
	[FEATURE_LINE_SIZE] = { "line size", read_line_size },
};

bool feature__is_line_size(uint64_t size)
{
	return size >= LINE_SIZE_MIN && size <= LINE_SIZE_MAX && powerof2(size);
}

bool feature__is_read(uint64_t feature)
{
	return feature < NR_FEATURES && readers[feature].read;
}

struct error *feature__read(enum feature feature, struct cursor body, struct evlist *evlist)
{
	struct error *err = readers[feature].read(&body, evlist);
	if (!err && body.overrun)
		err = error__new("the section is too short");
	return error__wrap(err, "%s", readers[feature].subject);
}
