#include "c2c/analysis/tables/node_uses.h"

#include "c2c/analysis/tables/rows.h"

static struct node_use *findnew_node(struct node_uses *uses, int32_t node)
{
	vec__for_each(use, uses)
		if (use->node == node)
			return use;
	vec__push(uses, (struct node_use){ .node = node });
	return vec__last(uses);
}

static void count_line(struct node_uses *uses, const struct env *env, const struct line *line,
		       bool by_hardware)
{
	vec__for_each(access, &line->accesses) {
		if (access->flags & ACCESS_WATCHED ||
		    access__is_hardware_sample(access) != by_hardware)
			continue;
		struct node_use *use = findnew_node(uses, env__node_of_cpu(env, access->cpu));
		if (access->cpu >= 0)
			idset__add(&use->cpus, access->cpu);
		if (access->flags & ACCESS_WRITE)
			use->stores++;
		else
			use->loads++;
		use->transfers += access->transfer != TRANSFER_NONE;
	}
}

static int compare_nodes(const void *a, const void *b)
{
	const struct node_use *left = a;
	const struct node_use *right = b;
	return COMPARE(left->node, right->node);
}

struct node_uses node_uses__count(const struct report *report, const struct finding *finding)
{
	struct node_uses uses = { 0 };
	vec__for_each(line, &finding->lines)
		count_line(&uses, report->env, line->line, finding->metric != METRIC_CPU_TIME);
	vec__sort(&uses, compare_nodes);
	return uses;
}

void node_uses__exit(struct node_uses *uses)
{
	vec__for_each(use, uses)
		idset__exit(&use->cpus);
	vec__exit(uses);
}
