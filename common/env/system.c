#include "common/env/system.h"

#include <errno.h>
#include <numa.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/env/sysfs.h"

#define CPU_FOLDER "%s/sys/devices/system/cpu"
#define NODE_FOLDER "%s/sys/devices/system/node"
#define PMU_FOLDER "%s/sys/bus/event_source/devices"

enum {
	BYTES_PER_KB = 1024
};

static const char *keep(struct env *env, char *text)
{
	const char *kept = strpool__intern_name(&env->strings, text);
	free(text);
	return kept;
}

static struct error *read_cpu_list(const char *root, const char *file, struct idset *cpus)
{
	AUTO_FREE char *list = file__read_text(CPU_FOLDER "/%s", root, file);
	return list ? error__wrap(idset__parse(cpus, list, ENV_MAX_CPUS - 1), "%s CPUs", file)
		    : NULL;
}

static struct error *read_cpu_numbers(struct env *env, const char *root)
{
	struct error *err = read_cpu_list(root, "online", &env->online_cpus);
	if (err)
		return err;
	/* Some sandboxes have no /sys. */
	if (!env->online_cpus.len)
		for (int cpu = 0; cpu < get_nprocs(); cpu++)
			idset__add(&env->online_cpus, cpu);
	env->nr_cpus_online = env->online_cpus.len;

	AUTO_IDSET present = { 0 };
	vec__for_each(cpu, &env->online_cpus)
		idset__add(&present, *cpu);
	err = read_cpu_list(root, "present", &present);
	env->nr_cpus_available = present.len ? *vec__last(&present) + 1 : 0;
	return err;
}

/* A CPU's list of siblings if the CPU comes first in it, so that each list is seen once. */
static const char *read_led_siblings(struct env *env, const char *folder, const char *file, int cpu)
{
	const char *list = keep(env, file__read_text("%s/%s", folder, file));
	return list && *list && strtol(list, NULL, 10) == cpu ? list : NULL;
}

static void read_cpu_places(struct env *env, const char *root)
{
	for (int cpu = 0; cpu < (int)env->nr_cpus_available; cpu++) {
		AUTO_FREE char *folder = xasprintf(CPU_FOLDER "/cpu%d/topology", root, cpu);
		struct cpu_place *place = vec__append(&env->cpu_places);
		place->core = sysfs__number(-1, "%s/core_id", folder);
		place->package = sysfs__number(-1, "%s/physical_package_id", folder);

		const char *package = read_led_siblings(env, folder, "core_siblings_list", cpu);
		if (package)
			vec__push(&env->package_cpus, package);
		const char *core = read_led_siblings(env, folder, "thread_siblings_list", cpu);
		if (core)
			vec__push(&env->core_cpus, core);
	}
}

static char *x86_cpuid(const char *cpuinfo)
{
	AUTO_FREE char *vendor = sysfs__find_value(cpuinfo, "vendor_id");
	AUTO_FREE char *family = sysfs__find_value(cpuinfo, "cpu family");
	AUTO_FREE char *model = sysfs__find_value(cpuinfo, "model");
	AUTO_FREE char *stepping = sysfs__find_value(cpuinfo, "stepping");
	if (!vendor || !family || !model || !stepping)
		return NULL;
	return xasprintf("%s,%s,%s,%s", vendor, family, model, stepping);
}

/* From a line such as "2.2 (pvr 004e 1202)". */
static char *power_cpuid(const char *cpuinfo)
{
	AUTO_FREE char *line = sysfs__find_value(cpuinfo, "revision");
	char *next = line ? strstr(line, "pvr") : NULL;
	if (!next)
		return NULL;
	unsigned long version = strtoul(next + strlen("pvr"), &next, 16);
	return xasprintf("%lu,%lu", version, strtoul(next, NULL, 16));
}

static void read_cpu_model(struct env *env, const char *root)
{
	AUTO_FREE char *cpuinfo = file__read_text("%s/proc/cpuinfo", root);
	const char *model_key = env->arch == ARCH_POWER ? "cpu" : "model name";
	env->cpu_description = keep(env, sysfs__find_value(cpuinfo, model_key));

	AUTO_FREE char *first = xasprintf(CPU_FOLDER "/cpu%d", root, env->online_cpus.items[0]);
	env->line_size = sysfs__number(0, "%s/cache/index0/coherency_line_size", first);
	if (env->arch == ARCH_X86_64)
		env->cpuid = keep(env, x86_cpuid(cpuinfo));
	else if (env->arch == ARCH_POWER)
		env->cpuid = keep(env, power_cpuid(cpuinfo));
	else if (env->arch == ARCH_ARM64)
		env->cpuid = keep(env, file__read_text("%s/regs/identification/midr_el1", first));
}

static void read_pmus(struct env *env, const char *root)
{
	AUTO_NAMES names = sysfs__list(PMU_FOLDER, root);
	vec__for_each(name, &names) {
		int64_t type = sysfs__number(-1, PMU_FOLDER "/%s/type", root, *name);
		if (type < 0)
			continue;
		struct pmu_mapping *pmu = vec__append(&env->pmus);
		pmu->type = type;
		pmu->name = strpool__intern_name(&env->strings, *name);
	}
}

static bool is_numbered(const char *name, const char *prefix, uint64_t max, uint64_t *number)
{
	return text__starts_with(name, prefix) && text__to_u64(name + strlen(prefix), max, number);
}

static void read_node_memory(struct env *env, const char *root, int32_t node)
{
	uint64_t size = env->memory_block_size;
	AUTO_NAMES names = sysfs__list(NODE_FOLDER "/node%d", root, node);
	vec__for_each(name, &names) {
		uint64_t block;
		if (is_numbered(*name, "memory", UINT64_MAX / size, &block))
			env__add_memory(env, &(struct memory_range){ block * size, size, node });
	}
}

/* Only a kernel with memory hot-plugging tells which node a physical address belongs to. */
static void read_memory_blocks(struct env *env, const char *root)
{
	AUTO_FREE char *hex =
		file__read_text("%s/sys/devices/system/memory/block_size_bytes", root);
	env->memory_block_size = hex ? strtoull(hex, NULL, 16) : 0;
	if (!env->memory_block_size)
		return;
	AUTO_NAMES names = sysfs__list(NODE_FOLDER, root);
	vec__for_each(name, &names) {
		uint64_t node;
		if (is_numbered(*name, "node", ENV_MAX_NODES - 1, &node))
			read_node_memory(env, root, node);
	}
}

struct error *env__read_tree(struct env *env, const char *root)
{
	struct error *err = read_cpu_numbers(env, root);
	if (err)
		return err;
	read_cpu_places(env, root);
	read_cpu_model(env, root);
	read_pmus(env, root);
	read_memory_blocks(env, root);
	return NULL;
}

/* A node's mask may lack its offline CPUs, which can come online during a recording. */
static void add_offline_cpus(const struct env *env, struct numa_node *node)
{
	for (int cpu = 0; cpu < (int)env->nr_cpus_available; cpu++) {
		if (idset__contains(&env->online_cpus, cpu))
			continue;
		AUTO_FREE char *link = xasprintf(NODE_FOLDER "/node%d/cpu%d", "", node->id, cpu);
		if (access(link, F_OK) == 0)
			idset__add(&node->cpus, cpu);
	}
}

static struct error *add_numa_node(struct env *env, int32_t id)
{
	struct numa_node node = { .id = id };
	long long free_bytes = 0;
	long long total_bytes = numa_node_size64(id, &free_bytes);
	if (total_bytes > 0) {
		node.total_kb = total_bytes / BYTES_PER_KB;
		node.free_kb = free_bytes / BYTES_PER_KB;
	}
	struct bitmask *cpus = numa_allocate_cpumask();
	if (numa_node_to_cpus(id, cpus) == 0)
		vec__for_each(cpu, &env->online_cpus)
			if (numa_bitmask_isbitset(cpus, *cpu))
				idset__add(&node.cpus, *cpu);
	numa_bitmask_free(cpus);
	add_offline_cpus(env, &node);
	return env__add_node(env, &node);
}

static struct error *add_only_node(struct env *env)
{
	struct numa_node node = {
		.total_kb = env->total_memory_kb,
		.free_kb = (uint64_t)get_avphys_pages() * env->page_size / BYTES_PER_KB,
	};
	vec__for_each(cpu, &env->online_cpus)
		idset__add(&node.cpus, *cpu);
	return env__add_node(env, &node);
}

/*
 * Unlike numa_all_nodes_ptr, numa_nodes_ptr has the nodes outside our cpuset and those without
 * memory. It comes from sysfs, so it holds where a container makes numa_available() fail.
 */
static struct error *read_nodes(struct env *env)
{
	if (!numa_nodes_ptr || !numa_bitmask_weight(numa_nodes_ptr))
		return add_only_node(env);
	struct error *err = NULL;
	for (int id = 0; !err && id <= numa_max_node(); id++)
		if (numa_bitmask_isbitset(numa_nodes_ptr, id))
			err = add_numa_node(env, id);
	return err;
}

struct error *env__read_system(struct env *env)
{
	struct utsname system;
	if (uname(&system) != 0)
		return error__system(errno, "cannot describe this system");
	env->hostname = strpool__intern_name(&env->strings, system.nodename);
	env->os_release = strpool__intern_name(&env->strings, system.release);
	env__set_arch(env, system.machine);
	env->page_size = sysconf(_SC_PAGESIZE);
	env->total_memory_kb = (uint64_t)get_phys_pages() * env->page_size / BYTES_PER_KB;

	struct error *err = env__read_tree(env, "");
	return error__wrap(err ? err : read_nodes(env), "cannot describe this system");
}
