#include "common/record/target/process_tree.h"

#include "common/base/search.h"
#include "common/record/target/procfs.h"

void process_tree__exit(struct process_tree *tree)
{
	vec__exit(&tree->all);
}

static int compare_parents(const void *a, const void *b)
{
	return COMPARE(((const struct parentage *)a)->parent,
		       ((const struct parentage *)b)->parent);
}

void process_tree__update(struct process_tree *tree)
{
	AUTO_IDSET alive = { 0 };
	procfs__list_processes(&alive);
	AUTO_IDSET known = { 0 };
	size_t kept = 0;
	vec__for_each(each, &tree->all) {
		if (!idset__contains(&alive, each->child))
			continue;
		idset__add(&known, each->child);
		tree->all.items[kept++] = *each;
	}
	tree->all.len = kept;

	idset__add(&known, getpid());
	vec__for_each(pid, &alive)
		if (!idset__contains(&known, *pid))
			vec__push(&tree->all, (struct parentage){ procfs__parent_of(*pid), *pid });
	vec__sort(&tree->all, compare_parents);
}

void process_tree__list_children(const struct process_tree *tree, int32_t pid,
				 struct idset *children)
{
	size_t first = PARTITION_POINT(i, tree->all.len, tree->all.items[i].parent < pid);
	for (size_t i = first; i < tree->all.len && tree->all.items[i].parent == pid; i++)
		idset__add(children, tree->all.items[i].child);
}

void process_tree__add_descendants(struct idset *pids)
{
	CLEANUP(process_tree__exit) struct process_tree tree = { 0 };
	if (pids->len)
		process_tree__update(&tree);
	for (size_t known = 0; known < pids->len;) {
		known = pids->len;
		AUTO_IDSET children = { 0 };
		vec__for_each(pid, pids)
			process_tree__list_children(&tree, *pid, &children);
		vec__for_each(child, &children)
			idset__add(pids, *child);
	}
}
