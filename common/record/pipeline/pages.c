#include "common/record/pipeline/pages.h"

#include <numa.h>

#include "common/base/clock.h"

#define RECHECK_NS (200 * NS_PER_MS)
/* At most one query in this time on average, and a second's worth at once. */
#define QUERY_INTERVAL_NS (500 * NS_PER_US)
#define QUERY_BURST_NS NS_PER_SECOND

enum {
	MAX_KNOWN_PAGES = 8192,
	/* An entry holds the time of its last check above the node plus one, so 0 is unknown. */
	NODE_BITS = 16,
	NODE_MASK = (1 << NODE_BITS) - 1,
};

void pages__exit(struct pages *pages)
{
	hashmap__exit(&pages->known);
}

static bool can_afford_query(struct pages *pages, uint64_t now_ns)
{
	if (pages->budget_spent_ns > now_ns + QUERY_BURST_NS)
		return false;
	pages->budget_spent_ns = MAX(pages->budget_spent_ns, now_ns) + QUERY_INTERVAL_NS;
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

void pages__note(struct pages *pages, struct output *output, const struct sample *sample,
		 const struct process *process)
{
	uint64_t page = sample->vaddr & ~((uint64_t)env__page_size(&output->evlist->env) - 1);
	const union hash_value *found = hashmap__find(&pages->known, process->id, page);
	uint64_t entry = found ? found->number : 0;
	bool settled = (entry & NODE_MASK) && output->evlist->env.nodes.len < 2;
	if (settled || (found && sample->time_ns < entry + RECHECK_NS) ||
	    !can_afford_query(pages, sample->time_ns))
		return;

	int known_node = (int)(entry & NODE_MASK) - 1;
	int node = query_node(sample, page);
	if (node < 0)
		node = known_node;
	if (!found && pages->known.len >= MAX_KNOWN_PAGES)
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
