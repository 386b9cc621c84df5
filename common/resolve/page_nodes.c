#include "common/resolve/page_nodes.h"

#include "common/event/payload.h"

void page_nodes__exit(struct page_nodes *nodes)
{
	hashmap__exit(&nodes->by_page);
}

static struct memory_key page_of(const struct env *env, const struct location *loc, uint64_t vaddr)
{
	struct memory_key key = location__memory_key(loc, vaddr);
	key.offset &= ~(uint64_t)(env__page_size(env) - 1);
	return key;
}

void page_nodes__add(struct page_nodes *nodes, const struct env *env, const struct sample *sample,
		     const struct location *loc)
{
	struct node_payload payload;
	if (!node_payload__decode(sample, &payload) || (uint32_t)payload.node >= ENV_MAX_NODES)
		return;
	struct memory_key page = page_of(env, loc, sample->vaddr);
	hashmap__findnew(&nodes->by_page, page.offset, page.backing)->number = payload.node;
}

int32_t page_nodes__find_noted(const struct page_nodes *nodes, const struct env *env,
			       const struct location *loc, uint64_t vaddr)
{
	struct memory_key page = page_of(env, loc, vaddr);
	const union hash_value *node = hashmap__find(&nodes->by_page, page.offset, page.backing);
	return node ? (int32_t)node->number : NODE_UNKNOWN;
}
