#include "c2c/analysis/findings/findings.h"

#include "c2c/analysis/findings/conflicts.h"
#include "c2c/analysis/findings/estimate.h"
#include "c2c/analysis/findings/evidence.h"
#include "c2c/analysis/findings/groups.h"
#include "c2c/analysis/findings/uses.h"

#define MIN_TIMER_SHARE 0.01
#define MIN_HARDWARE_SHARE 0.001

enum {
	MAX_FINDINGS = 50,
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

static void count_access(const struct builder *builder, const struct access *access,
			 struct contended_line *line, struct finding *finding)
{
	/* As in the totals, a line's transfers are those of its loads. */
	if (access->transfer && data_src__classify(access->data_src).op == MEMORY_OP_LOAD)
		line->transfers[access->transfer]++;
	if (access__contended_cost(access, builder->scale) > 0) {
		finding->samples++;
		finding->timeline[report__timeline_bucket(builder->report, access->time_ns)]++;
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
		.share = judged->cost / builder->scale->total_cost,
	};
	CLEANUP(nodes__exit) struct nodes nodes = { 0 };
	vec__for_each(access, &judged->line->accesses) {
		count_access(builder, access, line, finding);
		if (access->marks & MARK_INCIDENTAL)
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

static void describe_lines(const struct builder *builder, struct finding *finding)
{
	const size_t budget = MAX(ACCESS_BUDGET * finding->share, MIN_ACCESS_BUDGET);
	size_t accesses = 0;
	size_t described = 0;
	double share = 0;
	while (described < finding->lines.len &&
	       (described < MIN_DESCRIBED_LINES || accesses < budget)) {
		struct contended_line *line = &finding->lines.items[described++];
		uses__gather(builder, line);
		accesses += line->line->accesses.len;
		share += line->share;
	}
	if (described < finding->lines.len)
		notes__add(builder->arena, &finding->notes,
			   "The figures for fields and code cover only the %zu busiest lines, "
			   "which hold "
			   "%.0f%% of this finding's cost.",
			   described, 100 * share / finding->share);
}

static void build_finding(const struct builder *builder, const struct group *group,
			  struct finding *finding)
{
	finding->verdict = group->verdict;
	finding->share = group->cost / builder->scale->total_cost;
	summarise_lines(builder, group, finding);
	describe_lines(builder, finding);
	evidence__weigh(builder, group, finding);
	namer__name(builder->namer, finding);
	conflicts__pair(builder, finding);
	namer__advise(builder->namer, finding);
	finding->estimate = estimate__speedup(builder, finding);
}

void findings__build(const struct builder *builder, const struct judged_lines *judged)
{
	CLEANUP(groups__exit) struct groups groups = { 0 };
	groups__init(&groups, judged);

	const struct scale *scale = builder->scale;
	double min_cost =
		scale->total_cost * (scale->hardware ? MIN_HARDWARE_SHARE : MIN_TIMER_SHARE);
	size_t worthy = 0;
	while (worthy < groups.len && groups.items[worthy].cost >= min_cost)
		worthy++;

	struct report *report = builder->report;
	report->findings.len = MIN(worthy, MAX_FINDINGS);
	report->findings.items = arena__new(builder->arena, struct finding, report->findings.len);
	for (size_t i = 0; i < report->findings.len; i++)
		build_finding(builder, &groups.items[i], &report->findings.items[i]);
	conflicts__sum_by_thread(builder);

	size_t left_out = worthy - report->findings.len;
	if (left_out)
		notes__add(builder->arena, &report->notes,
			   "Only the first %d findings are listed, which leaves out %zu; narrow "
			   "the report "
			   "with --pid, --tid, --cpu or --time to see others.",
			   MAX_FINDINGS, left_out);
}
