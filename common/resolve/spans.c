/* A treap whose nodes are shared between copies, and duplicated just before they change. */
#include "common/resolve/spans.h"

#include "common/base/alloc.h"
#include "common/base/hashmap.h"
#include "common/resolve/mapping.h"

struct spans {
	struct span span;
	struct spans *lower;
	struct spans *higher;
	uint32_t priority;
	uint32_t references;
};

static struct spans *new_node(struct span span)
{
	struct spans *node = xmalloc(sizeof(*node));
	*node = (struct spans){ .span = span,
				.priority = hash__pair(span.start, 0),
				.references = 1 };
	mapping__hold(span.mapping);
	return node;
}

struct spans *spans__copy(struct spans *spans)
{
	if (spans)
		spans->references++;
	return spans;
}

void spans__free(struct spans *spans)
{
	if (!spans || --spans->references)
		return;
	spans__free(spans->lower);
	spans__free(spans->higher);
	mapping__release(spans->span.mapping);
	free(spans);
}

/* Trades a reference to `node` for a node that nobody else sees. */
static struct spans *unshare_node(struct spans *node)
{
	if (node->references == 1)
		return node;
	node->references--;
	struct spans *own = new_node(node->span);
	own->lower = spans__copy(node->lower);
	own->higher = spans__copy(node->higher);
	return own;
}

static struct spans *join(struct spans *lower, struct spans *higher)
{
	if (!lower || !higher)
		return lower ? lower : higher;
	if (lower->priority > higher->priority) {
		lower = unshare_node(lower);
		lower->higher = join(lower->higher, higher);
		return lower;
	}
	higher = unshare_node(higher);
	higher->lower = join(lower, higher->lower);
	return higher;
}

/* Parts the spans that start below `vaddr` from the rest. One that crosses it loses its `tail`. */
static void split(struct spans *node, uint64_t vaddr, struct spans **lower, struct spans **higher,
		  struct span *tail)
{
	if (!node) {
		*lower = *higher = NULL;
		return;
	}
	node = unshare_node(node);
	if (node->span.start >= vaddr) {
		*higher = node;
		split(node->lower, vaddr, lower, &node->lower, tail);
		return;
	}
	if (node->span.end > vaddr) {
		*tail = (struct span){ vaddr, node->span.end, node->span.mapping };
		node->span.end = vaddr;
	}
	*lower = node;
	split(node->higher, vaddr, &node->higher, higher, tail);
}

static void cut(struct spans *spans, uint64_t vaddr, struct spans **lower, struct spans **higher)
{
	struct span tail = { 0 };
	split(spans, vaddr, lower, higher, &tail);
	if (tail.mapping)
		*higher = join(new_node(tail), *higher);
}

void spans__put(struct spans **spans, struct span span)
{
	struct spans *lower, *rest, *covered, *higher;
	cut(*spans, span.start, &lower, &rest);
	cut(rest, span.end, &covered, &higher);
	*spans = join(join(lower, new_node(span)), higher);
	spans__free(covered);
}

const struct span *spans__floor(const struct spans *spans, uint64_t vaddr)
{
	const struct span *floor = NULL;
	while (spans) {
		if (vaddr < spans->span.start) {
			spans = spans->lower;
			continue;
		}
		floor = &spans->span;
		spans = vaddr < floor->end ? NULL : spans->higher;
	}
	return floor;
}

void spans__collect(const struct spans *spans, uint64_t start, uint64_t end, struct span_list *list)
{
	if (!spans)
		return;
	const struct span *span = &spans->span;
	if (start < span->start)
		spans__collect(spans->lower, start, end, list);
	if (start < span->end && span->start < end)
		vec__push(list, (struct span){ MAX(start, span->start), MIN(end, span->end),
					       span->mapping });
	if (end > span->end)
		spans__collect(spans->higher, start, end, list);
}
