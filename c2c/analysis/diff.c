#include "c2c/analysis/diff.h"

#include "c2c/analysis/compare/changes.h"
#include "common/base/text.h"

const char *change_kind__key(enum change_kind kind)
{
	static const char *const keys[] = {
		[CHANGE_NEW] = "new",	      [CHANGE_WORSE] = "worse",
		[CHANGE_UNKNOWN] = "unknown", [CHANGE_GONE] = "gone",
		[CHANGE_BETTER] = "better",   [CHANGE_UNCHANGED] = "unchanged",
	};
	return keys[kind];
}

static int compare_changes(const void *a, const void *b)
{
	const struct finding_change *x = a;
	const struct finding_change *y = b;
	if (x->kind != y->kind)
		return COMPARE(x->kind, y->kind);
	if (finding_change__latest(x)->share != finding_change__latest(y)->share)
		return COMPARE(finding_change__latest(y)->share, finding_change__latest(x)->share);
	return strcmp(finding_change__latest(x)->identity, finding_change__latest(y)->identity);
}

static void compare_texts(struct diff *diff, const char *what, const char *before,
			  const char *after)
{
	if (before && after && !text__equals(before, after))
		vec__push(&diff->warnings,
			  xasprintf("the %s differ (%s and %s)", what, before, after));
}

static void compare_counts(struct diff *diff, const char *what, size_t before, size_t after)
{
	if (before != after)
		vec__push(&diff->warnings,
			  xasprintf("the %s differ (%zu and %zu)", what, before, after));
}

/* A thread that got the odd sample does not make one run different from another. */
static size_t count_busy_threads(const struct report *report)
{
	uint64_t most = 0;
	vec__for_each(thread, &report->threads)
		most = MAX(most, thread->samples);
	size_t busy = 0;
	vec__for_each(thread, &report->threads)
		busy += thread->samples * 20 >= most;
	return busy;
}

static void find_warnings(struct diff *diff)
{
	const struct report *before = diff->before;
	const struct report *after = diff->after;
	compare_texts(diff, "commands", before->target, after->target);
	compare_texts(diff, "engines", before->engine->name, after->engine->name);
	compare_texts(diff, "samplers", before->sampler, after->sampler);
	compare_texts(diff, "CPU models", before->env->cpu_description,
		      after->env->cpu_description);
	compare_counts(diff, "line sizes", before->line_size, after->line_size);
	compare_counts(diff, "numbers of CPUs used", before->nr_cpus, after->nr_cpus);
	compare_counts(diff, "numbers of busy threads", count_busy_threads(before),
		       count_busy_threads(after));
	if (before->thin)
		vec__push(&diff->warnings, xstrdup("the earlier recording is too thin to judge"));
	if (after->thin)
		vec__push(&diff->warnings, xstrdup("the later recording is too thin to judge"));
}

void diff__init(struct diff *diff, const struct report *before, const struct report *after)
{
	*diff = (struct diff){ .before = before, .after = after };
	diff__find_changes(diff);
	vec__sort(&diff->changes, compare_changes);
	find_warnings(diff);
}

void diff__exit(struct diff *diff)
{
	vec__exit(&diff->changes);
	vec__for_each(warning, &diff->warnings)
		free(*warning);
	vec__exit(&diff->warnings);
}
