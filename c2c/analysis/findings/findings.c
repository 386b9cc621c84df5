#include "c2c/analysis/findings/findings.h"

#include "c2c/analysis/findings/conflicts.h"
#include "c2c/analysis/findings/estimate.h"
#include "c2c/analysis/findings/evidence.h"
#include "c2c/analysis/findings/uses.h"
#include "c2c/analysis/judge/model.h"
#include "common/base/parallel.h"

enum {
	NR_PASSES = 2, /* over transfers, and over ticks or stores */
	/* Naming is the costly step, so a finding's lines are described only up to a budget. */
	MIN_DESCRIBED_LINES = 4,
	ACCESS_BUDGET = 8192, /* for a finding with all of the cost */
	MIN_ACCESS_BUDGET = 256,
};

struct nodes {
	struct idset memory;
	struct idset cpus;
};

static void nodes__exit(struct nodes *nodes)
{
	idset__exit(&nodes->memory);
	idset__exit(&nodes->cpus);
}

static void add_node(struct idset *set, int32_t node)
{
	if (node != NODE_UNKNOWN)
		idset__add(set, node);
}

static void nodes__keep(const struct nodes *nodes, struct arena *arena, struct ids *memory,
			struct ids *cpus)
{
	*memory = ids__keep(arena, &nodes->memory);
	*cpus = ids__keep(arena, &nodes->cpus);
}

static void count_access(const struct builder *builder, const struct access *access, double cost,
			 struct contended_line *line, struct finding *finding)
{
	/* As in the totals, a line's transfers are those of its loads. */
	if (access->transfer && data_src__classify(access->data_src).op == MEMORY_OP_LOAD)
		line->transfers[access->transfer]++;
	if (cost > 0) {
		finding->samples++;
		finding->timeline[report__timeline_bucket(builder->report, access->time_ns)] +=
			activity__weight_of(builder->activity, access->period_ns);
	}
}

static void summarise_line(const struct builder *builder, const struct judged_line *judged,
			   struct contended_line *line, struct finding *finding,
			   struct hashmap *tids)
{
	const struct access *first = &judged->line->accesses.items[0];
	*line = (struct contended_line){
		.line = judged->line,
		.vaddr = first->vaddr - access__offset(first, builder->scale),
		.verdict = judged->verdict,
		.probes = judged->support.probes,
		.probes_moved = judged->support.moved,
		.share = judged->support.cost / builder->scale->total_cost,
	};
	CLEANUP(nodes__exit) struct nodes nodes = { 0 };
	vec__for_each(access, &judged->line->accesses) {
		const struct judged_access *verdict = &judged->accesses[access - first];
		count_access(builder, access, verdict->cost, line, finding);
		if (verdict->incidental)
			continue;
		hashmap__findnew(tids, access->thread->tid, 0);
		add_node(&nodes.memory, access->memory_node);
		add_node(&nodes.cpus, env__node_of_cpu(builder->report->env, access->cpu));
	}
	nodes__keep(&nodes, builder->arena, &line->memory_nodes, &line->cpu_nodes);
}

static void summarise_lines(const struct builder *builder, const struct group *group,
			    struct finding *finding)
{
	finding->lines.len = group->lines.len;
	finding->lines.items = arena__new(builder->arena, struct contended_line, group->lines.len);
	struct hashmap tids = { 0 };
	CLEANUP(nodes__exit) struct nodes nodes = { 0 };
	for (size_t i = 0; i < group->lines.len; i++) {
		struct contended_line *line = &finding->lines.items[i];
		summarise_line(builder, group->lines.items[i], line, finding, &tids);
		vec__for_each(node, &line->memory_nodes)
			add_node(&nodes.memory, *node);
		vec__for_each(node, &line->cpu_nodes)
			add_node(&nodes.cpus, *node);
	}
	nodes__keep(&nodes, builder->arena, &finding->memory_nodes, &finding->cpu_nodes);

	AUTO_IDSET threads = { 0 };
	hashmap__for_each(entry, &tids)
		idset__add(&threads, entry->key[0]);
	finding->threads = ids__keep(builder->arena, &threads);
	hashmap__exit(&tids);
}

/* A finding on its way. All that needs no names is worked out on any thread. */
struct outline {
	const struct group *group;
	struct finding *finding;
	struct arena arena;
	VEC(struct use_sums) uses; /* of its busiest lines */
};

struct outlines {
	const struct builder *builder;
	VEC(struct outline) all;
};

static void sum_lines(const struct builder *builder, struct outline *outline)
{
	struct finding *finding = outline->finding;
	const size_t budget = MAX(ACCESS_BUDGET * finding->share, MIN_ACCESS_BUDGET);
	size_t accesses = 0;
	size_t described = 0;
	double share = 0;
	while (described < finding->lines.len &&
	       (described < MIN_DESCRIBED_LINES || accesses < budget)) {
		const struct contended_line *line = &finding->lines.items[described];
		vec__push(&outline->uses,
			  uses__sum(outline->group->lines.items[described++], builder->scale));
		accesses += line->line->accesses.len;
		share += line->share;
	}
	if (described < finding->lines.len)
		notes__add(builder->arena, &finding->notes,
			   "The figures for fields and code cover only the %zu busiest lines, "
			   "which hold %.0f%% of this finding's cost.",
			   described, 100 * share / finding->share);
}

/* Far more lines than threads, with no few of them taking most of the cost. */
static bool is_spread(const struct group *group, const struct finding *finding)
{
	const size_t fewest_lines = 8;
	return !group->scattered && finding->lines.len >= MAX(fewest_lines, finding->threads.len) &&
	       finding->lines.items[0].share < finding->share / 4;
}

static void outline_finding(void *ctx, size_t index)
{
	const struct outlines *outlines = ctx;
	struct outline *outline = &outlines->all.items[index];
	struct builder builder = *outlines->builder;
	builder.arena = &outline->arena;
	const struct group *group = outline->group;
	const struct scale *scale = builder.scale;
	struct finding *finding = outline->finding;
	*finding = (struct finding){
		.verdict = group->verdict,
		.metric = scale->metric,
		.share = fmin(group->support.cost / scale->total_cost, 1),
		.thread_share = group->thread_share,
		.cpu_ns = scale->metric == METRIC_CPU_TIME ? group->support.cost : 0,
		.events = group->support.events,
		.false_part = support__false_part(&group->support),
		.scattered = group->scattered,
	};
	summarise_lines(&builder, group, finding);
	finding->spread = is_spread(group, finding);
	sum_lines(&builder, outline);
}

static void finish_finding(void *ctx, size_t index)
{
	const struct outlines *outlines = ctx;
	const struct builder *builder = outlines->builder;
	struct outline *outline = &outlines->all.items[index];
	const struct group *group = outline->group;
	struct finding *finding = outline->finding;
	arena__adopt(builder->arena, &outline->arena);
	for (size_t i = 0; i < outline->uses.len; i++)
		uses__finish(builder, &outline->uses.items[i], &finding->lines.items[i]);
	vec__exit(&outline->uses);

	namer__name(builder->namer, finding);
	evidence__explain(builder, group, finding);
	bool is_suspect = group->contention_probability < FINDING_PROBABILITY;
	if (is_suspect && builder->collector->options->advise_suspects)
		advisor__advise_layout(builder->advisor, finding);
	if (is_suspect)
		return;
	conflicts__pair(builder, finding);
	advisor__advise(builder->advisor, finding);
	finding->estimate = estimate__speedup(builder, finding);
}

/* The lines of these findings, by their keys. */
static struct hashmap index_lines(const struct finding *findings, size_t count)
{
	struct hashmap lines = { 0 };
	for (const struct finding *finding = findings; finding != findings + count; finding++)
		vec__for_each(line, &finding->lines)
			hashmap__findnew(&lines, line->line->key.offset, line->line->key.backing)
				->pointer = (void *)line;
	return lines;
}

/*
 * Hardware may report a trace of what the ticks show to be large, as when threads mostly store. A
 * share of the stores is too unlike one of the transfers to say so.
 */
static bool is_reported(const struct hashmap *reported, const struct group *group,
			const struct scale *scale)
{
	double share = 0;
	vec__for_each(judged, &group->lines) {
		const struct memory_key *key = &(*judged)->line->key;
		const union hash_value *found = hashmap__find(reported, key->offset, key->backing);
		if (!found)
			continue;
		const struct contended_line *line = found->pointer;
		double own = (*judged)->support.cost / scale->total_cost;
		share += scale->metric == METRIC_STORES ? own : fmin(line->share, own);
	}
	return share >= group->support.cost / scale->total_cost / 2;
}

/* The ticks may have settled what the hardware left a suspect. */
static void drop_settled_suspects(struct report *report)
{
	CLEANUP(hashmap__exit)
	struct hashmap found = index_lines(report->findings.items, report->findings.len);
	size_t kept = 0;
	vec__for_each(suspect, &report->suspects) {
		const struct memory_key *key = &suspect->lines.items->line->key;
		if (!hashmap__find(&found, key->offset, key->backing))
			report->suspects.items[kept++] = *suspect;
		hashmap__findnew(&found, key->offset, key->backing);
	}
	report->suspects.len = kept;
}

void findings__build(const struct builder *builder, const struct groups *groups)
{
	struct report *report = builder->report;
	if (!report->findings.items) {
		report->findings.items = arena__new(builder->arena, struct finding,
						    NR_PASSES * (size_t)MAX_FINDINGS);
		report->suspects.items = arena__new(builder->arena, struct finding, MAX_SUSPECTS);
	}
	struct hashmap reported = index_lines(report->findings.items, report->findings.len);
	struct outlines outlines = { .builder = builder };
	vec__for_each(group, groups) {
		bool suspect = group->contention_probability < FINDING_PROBABILITY;
		if (is_reported(&reported, group, builder->scale))
			continue;
		report->has_blind_stores |= group->basis == BASIS_STORES;
		if (suspect && report->suspects.len == MAX_SUSPECTS)
			continue;
		struct finding *finding = suspect ? &report->suspects.items[report->suspects.len++]
						  : &report->findings.items[report->findings.len++];
		vec__push(&outlines.all, (struct outline){ .group = group, .finding = finding });
	}
	hashmap__exit(&reported);
	parallel__pipeline(outlines.all.len, builder->lines->accesses.len, outline_finding,
			   finish_finding, &outlines);
	vec__exit(&outlines.all);
	drop_settled_suspects(report);
}
