/* Call chains in perf's four styles. The chains of a row are merged into a tree, by frame name. */
#include <inttypes.h>

#include "c2c/view/perf/model.h"
#include "c2c/view/perf/sections.h"

#define MARGIN "            "

struct node {
	const char *name;
	struct node *parent;
	uint64_t samples;     /* that pass through here */
	uint64_t own_samples; /* whose chain ends here */
	VEC(struct node *) children;
};

struct tree {
	const struct chain_options *options;
	uint64_t line_samples;
	struct node root;
	VEC(struct node *) nodes;
	struct hashmap by_name;
	struct strpool names;
	struct arena arena;
	struct buffer *out;
};

static void exit_tree(struct tree *tree)
{
	vec__for_each(node, &tree->nodes)
		vec__exit(&(*node)->children);
	vec__exit(&tree->root.children);
	vec__exit(&tree->nodes);
	hashmap__exit(&tree->by_name);
	strpool__exit(&tree->names);
	arena__exit(&tree->arena);
}

/* Frame 0 is the instruction itself. */
static const char *frame_name(const struct perf_model *model, struct tree *tree,
			      const struct site *site, size_t frame)
{
	uint64_t vaddr = frame ? site->callers.items[frame - 1] : site->ip;
	struct place place = frame ? machine__find_place(model->report->machine, site->process,
							 vaddr - 1, site->time_ns)
				   : site->place;
	if (place.symbol && !tree->options->by_address)
		return strpool__intern(&tree->names, symbol__name(place.symbol));
	AUTO_FREE char *name =
		place.symbol ? xasprintf("%s 0x%" PRIx64, symbol__name(place.symbol), vaddr)
			     : xasprintf("0x%" PRIx64, vaddr);
	return strpool__intern(&tree->names, name);
}

static struct node *findnew_child(struct tree *tree, struct node *parent, const char *name)
{
	union hash_value *slot =
		hashmap__findnew(&tree->by_name, (uintptr_t)parent, (uintptr_t)name);
	if (!slot->pointer) {
		struct node *child = slot->pointer = arena__new(&tree->arena, struct node, 1);
		child->name = name;
		child->parent = parent;
		vec__push(&parent->children, child);
		vec__push(&tree->nodes, child);
	}
	return slot->pointer;
}

static void add_site(const struct perf_model *model, struct tree *tree, const struct site *site,
		     uint64_t samples)
{
	struct node *node = &tree->root;
	node->samples += samples;
	for (size_t i = 0; i <= site->callers.len; i++) {
		size_t frame = tree->options->callee_first ? i : site->callers.len - i;
		node = findnew_child(tree, node, frame_name(model, tree, site, frame));
		node->samples += samples;
	}
	node->own_samples += samples;
}

static void count_site(struct hashmap *sites, const struct access *access)
{
	if (access->data_src && access->site->callers.len)
		hashmap__findnew(sites, (uintptr_t)access->site, 0)->number++;
}

static void build_tree(const struct perf_model *model, struct tree *tree,
		       const struct perf_line *line, const struct perf_row *row)
{
	struct hashmap sites = { 0 };
	if (row) {
		vec__for_each(access, &row->accesses)
			count_site(&sites, *access);
	} else {
		vec__for_each(access, &line->line->accesses)
			count_site(&sites, access);
	}
	hashmap__for_each(entry, &sites)
		add_site(model, tree, (const struct site *)(uintptr_t)entry->key[0],
			 entry->value.number);
	hashmap__exit(&sites);
}

static int compare_paths(const struct node *a, const struct node *b)
{
	for (; a->parent && b->parent; a = a->parent, b = b->parent)
		if (a->name != b->name)
			return strcmp(a->name, b->name);
	return COMPARE(a->parent != NULL, b->parent != NULL);
}

static int compare_samples(const void *left, const void *right)
{
	const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
	return a->samples != b->samples ? COMPARE(b->samples, a->samples) : compare_paths(a, b);
}

static int compare_own_samples(const void *left, const void *right)
{
	const struct node *a = *(struct node *const *)left, *b = *(struct node *const *)right;
	return a->own_samples != b->own_samples ? COMPARE(b->own_samples, a->own_samples)
						: compare_paths(a, b);
}

static bool is_shown(const struct tree *tree, size_t rank, uint64_t samples, uint64_t whole)
{
	const struct chain_options *options = tree->options;
	return samples && perf__percent(samples, whole) >= options->min_percent &&
	       (!options->limit || rank < options->limit);
}

static void put_value(const struct tree *tree, uint64_t samples, uint64_t whole)
{
	if (tree->options->value == CHAIN_VALUE_COUNT)
		buffer__printf(tree->out, "%" PRIu64, samples);
	else
		buffer__printf(tree->out, "%.2f%%", perf__percent(samples, whole));
}

static void put_branches(struct tree *tree, struct node *node, const char *indent)
{
	while (node->children.len == 1 && !node->own_samples) {
		node = node->children.items[0];
		buffer__printf(tree->out, "%s%s\n", indent, node->name);
	}
	uint64_t whole = tree->options->style == CHAIN_FRACTAL ? node->samples : tree->line_samples;
	vec__sort(&node->children, compare_samples);
	size_t count = 0;
	while (count < node->children.len &&
	       is_shown(tree, count, node->children.items[count]->samples, whole))
		count++;
	for (size_t i = 0; i < count; i++) {
		struct node *child = node->children.items[i];
		char trunk = i + 1 < count ? '|' : ' ';
		buffer__printf(tree->out, "%s|          \n%s%c--", indent, indent, trunk);
		put_value(tree, child->samples, whole);
		buffer__printf(tree->out, "--%s\n", child->name);
		AUTO_FREE char *deeper = xasprintf("%s%c          ", indent, trunk);
		put_branches(tree, child, deeper);
	}
}

static void put_graph(struct tree *tree)
{
	if (tree->root.children.len == 1) {
		struct node *first = tree->root.children.items[0];
		buffer__printf(tree->out, MARGIN "|\n" MARGIN "---%s\n", first->name);
		put_branches(tree, first, MARGIN "   ");
	} else {
		put_branches(tree, &tree->root, MARGIN);
	}
	buffer__printf(tree->out, "\n");
}

static void put_path(const struct tree *tree, const struct node *end, bool folded)
{
	AUTO_VEC(const char *) names = { 0 };
	for (; end->parent; end = end->parent)
		vec__push(&names, end->name);
	for (size_t i = names.len; i-- > 0;) {
		if (folded)
			buffer__printf(tree->out, "%s%s", names.items[i], i ? ";" : "");
		else
			buffer__printf(tree->out, MARGIN "    %s\n", names.items[i]);
	}
	buffer__printf(tree->out, "\n");
}

static void put_list(struct tree *tree)
{
	bool folded = tree->options->style == CHAIN_FOLDED;
	vec__sort(&tree->nodes, compare_own_samples);
	for (size_t i = 0; i < tree->nodes.len; i++) {
		const struct node *node = tree->nodes.items[i];
		if (!is_shown(tree, i, node->own_samples, tree->line_samples))
			break;
		buffer__printf(tree->out, "%s", folded ? "" : "           ");
		put_value(tree, node->own_samples, tree->line_samples);
		buffer__printf(tree->out, "%s", folded ? " " : "\n");
		put_path(tree, node, folded);
	}
}

void perf_model__put_chains(const struct perf_model *model, const struct perf_line *line,
			    const struct perf_row *row, struct buffer *out)
{
	struct tree tree = { .options = &model->options.chains,
			     .line_samples = line->counters.of[COUNT_RECORDS],
			     .out = out };
	enum chain_style style = tree.options->style;
	if (style != CHAIN_NONE)
		build_tree(model, &tree, line, row);
	if (tree.root.samples && (style == CHAIN_GRAPH || style == CHAIN_FRACTAL))
		put_graph(&tree);
	else
		put_list(&tree);
	exit_tree(&tree);
}
