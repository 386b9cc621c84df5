#include "common/record/pipeline/pages.h"

#include <numa.h>

#include "common/base/clock.h"

#define RECHECK_NS (200 * NS_PER_MS)
/* For each CPU, at most one query in this time on average, and a second's worth at once. */
#define QUERY_INTERVAL_NS NS_PER_MS
#define QUERY_BURST_NS NS_PER_SECOND

enum {
	KNOWN_PAGES_PER_CPU = 2048,
	/* An entry holds the time of its last check above the node plus one, so 0 is unknown. */
	NODE_BITS = 16,
	NODE_MASK = (1 << NODE_BITS) - 1,
};

void pages__exit(struct pages *pages)
{
	hashmap__exit(&pages->known);
}

static bool can_afford_query(struct pages *pages, uint32_t nr_cpus, uint64_t now_ns)
{
	if (pages->budget_spent_ns > now_ns + QUERY_BURST_NS)
		return false;
	pages->budget_spent_ns = MAX(pages->budget_spent_ns, now_ns) + QUERY_INTERVAL_NS / nr_cpus;
	return true;
}

/* Without target nodes, move_pages() only reports. Negative if the page is not there. */
static int query_node(const struct sample *sample, uint64_t page)
{
	void *address = (void *)(uintptr_t)page;
	int node = NODE_UNKNOWN;
	if (numa_move_pages(sample->tid, 1, &address, NULL, &node, 0) != 0)
		numa_move_pages(sample->pid, 1, &address, NULL, &node, 0);
	return node;
}

void pages__note(struct pages *pages, const struct record_context *context,
		 const struct sample *sample, const struct process *process)
{
	struct output *output = context->output;
	uint64_t page = sample->vaddr & ~((uint64_t)env__page_size(&output->evlist->env) - 1);
	const union hash_value *found = hashmap__find(&pages->known, process->id, page);
	uint64_t entry = found ? found->number : 0;
	bool settled = (entry & NODE_MASK) && output->evlist->env.nodes.len < 2;
	if (settled || (found && sample->time_ns < entry + RECHECK_NS) ||
	    !can_afford_query(pages, context->nr_cpus, sample->time_ns))
		return;

	int known_node = (int)(entry & NODE_MASK) - 1;
	int node = query_node(sample, page);
	if (node < 0)
		node = known_node;
	if (!found && pages->known.len >= (size_t)KNOWN_PAGES_PER_CPU * context->nr_cpus)
		hashmap__exit(&pages->known);
	hashmap__findnew(&pages->known, process->id, page)->number =
		(sample->time_ns & ~(uint64_t)NODE_MASK) | (node + 1);
	if (node == known_node)
		return;

	node_payload__encode(&(struct node_payload){ node }, output__begin_payload(output));
	struct sample fields = *sample;
	fields.vaddr = page;
	output__send(output, OWN_PAGE_NODE, &fields);
}
