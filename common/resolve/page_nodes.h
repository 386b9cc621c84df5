/* The NUMA node that holds a sample's data, from its physical address or the recorder's notes. */
#pragma once

#include "common/resolve/machine.h"

/* All zeroes knows no page. */
struct page_nodes {
	struct hashmap by_page;
};

void page_nodes__exit(struct page_nodes *nodes);

/* Takes a sample of EVENT_PAGE_NODE. */
void page_nodes__add(struct page_nodes *nodes, const struct env *env, const struct sample *sample,
		     const struct location *loc);

int32_t page_nodes__find_noted(const struct page_nodes *nodes, const struct env *env,
			       const struct location *loc, uint64_t vaddr);

/* NODE_UNKNOWN if neither source says. */
static inline int32_t page_nodes__find(const struct page_nodes *nodes, const struct env *env,
				       const struct sample *sample, const struct location *loc)
{
	int32_t node = sample->paddr ? env__node_of_paddr(env, sample->paddr) : NODE_UNKNOWN;
	if (node != NODE_UNKNOWN || !nodes->by_page.len)
		return node;
	return page_nodes__find_noted(nodes, env, loc, sample->vaddr);
}
