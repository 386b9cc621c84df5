#include "common/env/env.h"

#include "common/base/text.h"

enum {
	USUAL_LINE_SIZE = 64,
	POWER_LINE_SIZE = 128,
	USUAL_PAGE_SIZE = 4096,
	POWER_PAGE_SIZE = 65536,
};

void env__exit(struct env *env)
{
	vec__for_each(node, &env->nodes)
		idset__exit(&node->cpus);
	vec__exit(&env->nodes);
	vec__exit(&env->command_line);
	idset__exit(&env->online_cpus);
	vec__exit(&env->cpu_places);
	vec__exit(&env->package_cpus);
	vec__exit(&env->core_cpus);
	vec__exit(&env->cpu_nodes);
	vec__exit(&env->memory);
	vec__exit(&env->pmus);
	strpool__exit(&env->strings);
	*env = (struct env){ 0 };
}

static enum arch arch_of(const char *name)
{
	if (text__equals(name, "x86_64"))
		return ARCH_X86_64;
	if (text__starts_with(name, "aarch64") || text__equals(name, "arm64"))
		return ARCH_ARM64;
	if (text__starts_with(name, "ppc64"))
		return ARCH_POWER;
	return ARCH_OTHER;
}

void env__set_arch(struct env *env, const char *arch_name)
{
	env->arch_name = strpool__intern_name(&env->strings, arch_name);
	env->arch = arch_name ? arch_of(arch_name) : ARCH_OTHER;
}

static struct error *check_node(const struct env *env, const struct numa_node *node)
{
	if (node->id < 0 || node->id >= ENV_MAX_NODES)
		return error__new("node %d is outside the limit of %d nodes", node->id,
				  ENV_MAX_NODES);
	vec__for_each(known, &env->nodes)
		if (known->id == node->id)
			return error__new("node %d is described twice", node->id);
	vec__for_each(cpu, &node->cpus)
		if (*cpu < 0 || *cpu >= ENV_MAX_CPUS)
			return error__new("CPU %d is outside the limit of %d CPUs", *cpu,
					  ENV_MAX_CPUS);
	return NULL;
}

struct error *env__add_node(struct env *env, struct numa_node *node)
{
	struct error *err = check_node(env, node);
	if (err) {
		idset__exit(&node->cpus);
		return err;
	}
	vec__for_each(cpu, &node->cpus) {
		while (env->cpu_nodes.len <= (size_t)*cpu)
			vec__push(&env->cpu_nodes, NODE_UNKNOWN);
		env->cpu_nodes.items[*cpu] = node->id;
	}
	vec__push(&env->nodes, *node);
	node->cpus = (struct idset){ 0 };
	return NULL;
}

void env__add_memory(struct env *env, const struct memory_range *range)
{
	size_t at = env__ranges_up_to(env, range->paddr);
	struct memory_range *before = at ? &env->memory.items[at - 1] : NULL;
	if (before && before->node == range->node && range->paddr - before->paddr == before->size) {
		before->size += range->size;
		return;
	}
	if (!range->size || env->memory.len == ENV_MAX_MEMORY_RANGES)
		return;
	vec__reserve(&env->memory, 1);
	struct memory_range *slot = &env->memory.items[at];
	memmove(slot + 1, slot, (env->memory.len - at) * sizeof(*slot));
	*slot = *range;
	env->memory.len++;
}

uint32_t env__line_size(const struct env *env)
{
	if (env->line_size)
		return env->line_size;
	return env->arch == ARCH_POWER ? POWER_LINE_SIZE : USUAL_LINE_SIZE;
}

uint32_t env__page_size(const struct env *env)
{
	if (env->page_size)
		return env->page_size;
	return env->arch == ARCH_POWER ? POWER_PAGE_SIZE : USUAL_PAGE_SIZE;
}

const char *env__find_pmu_name(const struct env *env, uint32_t type)
{
	vec__for_each(pmu, &env->pmus)
		if (pmu->type == type)
			return pmu->name;
	return NULL;
}
