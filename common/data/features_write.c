#include "common/data/attr.h"
#include "common/data/features.h"
#include "common/event/tracepoint.h"

enum {
	MEM_TOPOLOGY_VERSION = 1
};

static void put_string(struct buffer *out, const char *text)
{
	if (!text)
		return;
	size_t length = strlen(text);
	size_t padded = ROUND_UP(length + 1, sizeof(uint64_t));
	buffer__put_u32(out, padded);
	buffer__put(out, text, length);
	buffer__put_zeroes(out, padded - length);
}

static void put_strings(struct buffer *out, const char *const *texts, size_t count)
{
	buffer__put_u32(out, count);
	for (size_t i = 0; i < count; i++)
		put_string(out, texts[i]);
}

static void put_events(struct buffer *out, const struct evlist *evlist)
{
	uint32_t attr_size = attr__smallest_size(evlist);
	buffer__put_u32(out, evlist->events.len);
	buffer__put_u32(out, attr_size);
	vec__for_each(item, &evlist->events) {
		const struct event *event = *item;
		attr__put(out, &event->attr, attr_size);
		buffer__put_u32(out, event->ids.len);
		put_string(out, event->name);
		buffer__put(out, event->ids.items, event->ids.len * sizeof(uint64_t));
	}
}

/* The format knows only groups whose members follow their leader. */
static void put_groups(struct buffer *out, const struct evlist *evlist)
{
	AUTO_BUFFER groups = { 0 };
	uint32_t nr_groups = 0;
	struct event *const *events = evlist->events.items;
	for (size_t first = 0, end = 1; first < evlist->events.len; first = end++) {
		while (end < evlist->events.len && events[end]->leader == events[first])
			end++;
		if (end - first == 1)
			continue;
		put_string(&groups, "{anon_group}");
		buffer__put_u32(&groups, first);
		buffer__put_u32(&groups, end - first);
		nr_groups++;
	}
	if (!nr_groups)
		return;
	buffer__put_u32(out, nr_groups);
	buffer__put(out, groups.bytes, groups.len);
}

static void put_cpu_topology(struct buffer *out, const struct env *env)
{
	if (!env->package_cpus.len || env->cpu_places.len != env->nr_cpus_available)
		return;
	put_strings(out, env->package_cpus.items, env->package_cpus.len);
	put_strings(out, env->core_cpus.items, env->core_cpus.len);
	vec__for_each(place, &env->cpu_places) {
		buffer__put_u32(out, place->core);
		buffer__put_u32(out, place->package);
	}
}

static void put_numa_topology(struct buffer *out, const struct env *env)
{
	if (!env->nodes.len)
		return;
	buffer__put_u32(out, env->nodes.len);
	vec__for_each(node, &env->nodes) {
		buffer__put_u32(out, node->id);
		buffer__put_u64(out, node->total_kb);
		buffer__put_u64(out, node->free_kb);
		AUTO_FREE char *cpus = idset__format(node->cpus.items, node->cpus.len);
		put_string(out, cpus);
	}
}

static void put_node_blocks(struct buffer *out, const struct env *env, int32_t node)
{
	uint64_t block_size = env->memory_block_size;
	const struct memory_range *last = vec__last(&env->memory);
	uint64_t nr_words = ROUND_UP((last->paddr + last->size) / block_size + 1, 64) / 64;
	AUTO_FREE uint64_t *bitmap = xcalloc(nr_words, sizeof(*bitmap));
	vec__for_each(range, &env->memory) {
		uint64_t end = range->node == node ? (range->paddr + range->size) / block_size : 0;
		for (uint64_t block = range->paddr / block_size; block < end; block++)
			bitmap[block / 64] |= UINT64_C(1) << block % 64;
	}
	buffer__put_u64(out, node);
	buffer__put_u64(out, nr_words * 64); /* the node's size in blocks */
	buffer__put_u64(out, nr_words * 64); /* and again, as its bitmap's */
	buffer__put(out, bitmap, nr_words * sizeof(*bitmap));
}

static void put_mem_topology(struct buffer *out, const struct env *env)
{
	if (!env->memory_block_size || !env->memory.len)
		return;
	buffer__put_u64(out, MEM_TOPOLOGY_VERSION);
	buffer__put_u64(out, env->memory_block_size);
	buffer__put_u64(out, env->nodes.len);
	vec__for_each(node, &env->nodes)
		put_node_blocks(out, env, node->id);
}

static void put_pmus(struct buffer *out, const struct env *env)
{
	if (!env->pmus.len)
		return;
	buffer__put_u32(out, env->pmus.len);
	vec__for_each(pmu, &env->pmus) {
		buffer__put_u32(out, pmu->type);
		put_string(out, pmu->name);
	}
}

void feature__write(enum feature feature, const struct evlist *evlist, struct buffer *out)
{
	const struct env *env = &evlist->env;
	switch (feature) {
	case FEATURE_TRACING_DATA:
		if (evlist->tracepoints) {
			const struct buffer *blob = tracepoints__blob(evlist->tracepoints);
			buffer__put(out, blob->bytes, blob->len);
		}
		break;
	case FEATURE_HOSTNAME:
		put_string(out, env->hostname);
		break;
	case FEATURE_OS_RELEASE:
		put_string(out, env->os_release);
		break;
	case FEATURE_ARCH:
		put_string(out, env->arch_name);
		break;
	case FEATURE_NR_CPUS:
		if (env->nr_cpus_available) {
			buffer__put_u32(out, env->nr_cpus_available);
			buffer__put_u32(out, env->nr_cpus_online);
		}
		break;
	case FEATURE_CPU_DESCRIPTION:
		put_string(out, env->cpu_description);
		break;
	case FEATURE_CPUID:
		put_string(out, env->cpuid);
		break;
	case FEATURE_TOTAL_MEMORY:
		if (env->total_memory_kb)
			buffer__put_u64(out, env->total_memory_kb);
		break;
	case FEATURE_COMMAND_LINE:
		if (env->command_line.len)
			put_strings(out, env->command_line.items, env->command_line.len);
		break;
	case FEATURE_EVENT_DESC:
		put_events(out, evlist);
		break;
	case FEATURE_CPU_TOPOLOGY:
		put_cpu_topology(out, env);
		break;
	case FEATURE_NUMA_TOPOLOGY:
		put_numa_topology(out, env);
		break;
	case FEATURE_PMU_MAPPINGS:
		put_pmus(out, env);
		break;
	case FEATURE_GROUP_DESC:
		put_groups(out, evlist);
		break;
	case FEATURE_MEM_TOPOLOGY:
		put_mem_topology(out, env);
		break;
	default:
		break;
	}
}
