#include "mem/header.h"

#include <inttypes.h>

static void print_text(FILE *out, const char *label, const char *text)
{
	if (text)
		fprintf(out, "# %s : %s\n", label, text);
}

static void print_number(FILE *out, const char *label, uint64_t number, const char *unit)
{
	if (number)
		fprintf(out, "# %s : %" PRIu64 "%s\n", label, number, unit);
}

static void print_command_line(FILE *out, const struct env *env)
{
	if (!env->command_line.len)
		return;
	fputs("# cmdline :", out);
	vec__for_each(word, &env->command_line)
		fprintf(out, " %s", *word);
	fputc('\n', out);
}

void header__print(const struct evlist *evlist, FILE *out)
{
	const struct env *env = &evlist->env;
	print_text(out, "hostname", env->hostname);
	print_text(out, "os release", env->os_release);
	print_text(out, "arch", env->arch_name);
	print_number(out, "nrcpus online", env->nr_cpus_online, "");
	print_number(out, "nrcpus avail", env->nr_cpus_available, "");
	print_text(out, "cpudesc", env->cpu_description);
	print_text(out, "cpuid", env->cpuid);
	print_number(out, "total memory", env->total_memory_kb, " kB");
	print_command_line(out, env);
	vec__for_each(event, &evlist->events)
		if (!(*event)->is_recorder_note)
			fprintf(out, "# event : name = %s\n", (*event)->name);
	vec__for_each(node, &env->nodes) {
		AUTO_FREE char *cpus = idset__format(node->cpus.items, node->cpus.len);
		fprintf(out, "# node%d cpu list : %s\n", node->id, cpus);
	}
}
