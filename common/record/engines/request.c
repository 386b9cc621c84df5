#include "common/record/engines/request.h"

#include "common/base/text.h"

#define KMEM_TAG "kmem"

static const struct tag {
	const char *name;
	bool loads;
	bool stores;
} tags[] = {
	{ "ldlat-loads", .loads = true },
	{ "mem-loads", .loads = true },
	{ "spe-load", .loads = true },
	{ "ldlat-stores", .stores = true },
	{ "mem-stores", .stores = true },
	{ "spe-store", .stores = true },
	{ "mem-ldst", .loads = true, .stores = true },
	{ "spe-ldst", .loads = true, .stores = true },
};

/* Before Linux 6.1, each kind of allocation had a second tracepoint ending in _node. */
static const char *const kmem_patterns[] = { "kmem:kmalloc*", "kmem:kmem_cache_alloc*",
					     "kmem:kfree", "kmem:kmem_cache_free" };

void request__exit(struct request *request)
{
	names__exit(&request->pmu_events);
	names__exit(&request->tracepoints);
}

static const struct pmu_mapping *find_pmu(const struct env *env, const char *event)
{
	AUTO_FREE char *name = xstrndup(event, strcspn(event, "/"));
	vec__for_each(mapping, &env->pmus)
		if (text__equals(mapping->name, name))
			return mapping;
	return NULL;
}

static const struct engine *find_engine(const struct env *env, const struct pmu_mapping *mapping)
{
	for (size_t i = 0; mapping && engines[i]; i++)
		if (engine__drives(engines[i], env, mapping->name))
			return engines[i];
	return NULL;
}

static struct error *parse_pmu_event(struct request *request, const char *event,
				     const struct env *env)
{
	const char *second = strchr(strchr(event, '/') + 1, '/');
	if (!second || strchr(second + 1, '/'))
		return error__new("'%s' is not of the form PMU/terms/modifiers", event);
	request->engine = find_engine(env, find_pmu(env, event));
	if (!request->engine)
		return error__new("'%s' names no PMU that samples memory on this machine; "
				  "`c2c record -e list` shows the events",
				  event);
	vec__push(&request->pmu_events, xstrdup(event));
	return NULL;
}

static struct error *parse_event(struct request *request, const char *event, const struct env *env)
{
	if (strpbrk(event, "{}"))
		return error__new("event groups are not supported; name the events without braces, "
				  "and c2c adds any leader that the CPU needs");
	if (strchr(event, '/'))
		return parse_pmu_event(request, event, env);
	if (text__equals(event, KMEM_TAG)) {
		for (size_t i = 0; i < ARRAY_SIZE(kmem_patterns); i++)
			vec__push(&request->tracepoints, xstrdup(kmem_patterns[i]));
		return NULL;
	}
	const char *colon = strchr(event, ':');
	if (colon && strspn(colon + 1, "ukhpPGH") == strlen(colon + 1))
		return error__new("'%s' is not an event; choose user or kernel code with -u or -k, "
				  "and see `c2c record -e list`",
				  event);
	if (colon) {
		vec__push(&request->tracepoints, xstrdup(event));
		return NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(tags); i++) {
		if (text__equals(tags[i].name, event)) {
			request->loads |= tags[i].loads;
			request->stores |= tags[i].stores;
			return NULL;
		}
	}
	return error__new("'%s' is not an event; `c2c record -e list` shows them", event);
}

/* A comma between two slashes separates terms, not events. */
static size_t event_length(const char *list)
{
	bool in_terms = false;
	size_t length = 0;
	for (; list[length] && (in_terms || list[length] != ','); length++)
		in_terms ^= list[length] == '/';
	return length;
}

struct error *request__parse(struct request *request, const char *list, const struct env *env)
{
	for (;;) {
		size_t length = event_length(list);
		AUTO_FREE char *event = xstrndup(list, length);
		struct error *err = parse_event(request, event, env);
		if (err || !list[length])
			return err;
		list += length + 1;
	}
}

struct error *request__add_pmu_events(const struct request *request, struct planner *planner)
{
	vec__for_each(event, &request->pmu_events) {
		AUTO_PMU pmu = { 0 };
		if (!pmu__init(&pmu, find_pmu(planner->env, *event), planner->env,
			       planner->host->root))
			return error__new("every CPU of %s is offline", pmu.name);
		AUTO_FREE char *words = xstrdup(strchr(*event, '/') + 1);
		char *modifiers = words;
		const char *terms = strsep(&modifiers, "/");
		struct event_spec spec = { &pmu, terms, modifiers };
		struct error *err = request->engine->add_event(planner, &spec);
		if (err)
			return err;
	}
	return NULL;
}

static void print_names(FILE *out, const struct pmu *pmu, const char *folder, const char *prefix)
{
	AUTO_NAMES names = sysfs__list("%s/%s", pmu->folder, folder);
	vec__for_each(name, &names)
		if (text__starts_with(*name, prefix))
			fprintf(out, " %s", *name);
}

static void print_pmus(FILE *out, const struct env *env, const char *root)
{
	bool any = false;
	vec__for_each(mapping, &env->pmus) {
		AUTO_PMU pmu = { 0 };
		if (!find_engine(env, mapping) || !pmu__init(&pmu, mapping, env, root))
			continue;
		fprintf(out, "  %s:", pmu.name);
		print_names(out, &pmu, "events", "mem");
		print_names(out, &pmu, "format", "");
		fputc('\n', out);
		any = true;
	}
	if (!any)
		fputs("  none on this machine; `c2c doctor` says why\n", out);
}

void request__print_choices(FILE *out, const struct env *env, const char *root)
{
	fputs("Tags, for whichever hardware is present:\n", out);
	for (size_t i = 0; i < ARRAY_SIZE(tags); i++)
		fprintf(out, "  %-14s%s%s%s\n", tags[i].name, tags[i].loads ? "loads" : "",
			tags[i].loads && tags[i].stores ? " and " : "",
			tags[i].stores ? "stores" : "");
	fputs("\nPMUs and their terms, for PMU/term,term=value/modifiers:\n", out);
	print_pmus(out, env, root);
	fputs("\nTracepoints, recorded beside the samples:\n"
	      "  " KMEM_TAG "          the kernel's allocations, to name its heap objects\n"
	      "  SYSTEM:EVENT  any tracepoint; either part may be a pattern such as sched:*\n",
	      out);
}
