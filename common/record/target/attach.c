#include "common/record/target/attach.h"

#include <errno.h>

#include "common/base/clock.h"
#include "common/record/target/process_tree.h"
#include "common/record/target/procfs.h"
#include "common/record/target/usage.h"

/* An attempt that takes this long would only meet further newcomers if it were repeated. */
#define LONG_ATTEMPT_NS (250 * NS_PER_MS)

enum {
	MAX_ATTEMPTS = 8
};

/* One attempt at one process. */
struct attempt {
	int32_t pid;
	struct idset tids; /* these two as they were before it */
	struct idset children;
	size_t nr_opened;
	bool refused;
	bool was_long;
};

struct walk {
	struct idset roots; /* the processes that the target names */
	const struct attach_ops *ops;
	struct attachment *attachment;
	struct process_tree tree;
	struct idset met;  /* in this generation or an earlier one */
	struct idset next; /* generation */
};

void attachment__exit(struct attachment *attachment)
{
	idset__exit(&attachment->processes);
	idset__exit(&attachment->refused);
}

static void walk__exit(struct walk *walk)
{
	process_tree__exit(&walk->tree);
	idset__exit(&walk->roots);
	idset__exit(&walk->met);
	idset__exit(&walk->next);
}

static bool is_denial(const struct error *err)
{
	return err->code == EACCES || err->code == EPERM;
}

static bool is_alive(int32_t tid)
{
	struct thread_usage usage;
	return usage__read_thread(tid, &usage) && !usage.exiting;
}

/* The kernel checks permission first, so it may refuse a zombie too. */
static bool has_gone(int32_t tid, const struct error *err)
{
	return err->code == ESRCH || (is_denial(err) && !is_alive(tid));
}

static struct error *open_process(struct walk *walk, struct attempt *attempt)
{
	uint64_t start_ns = clock__now_ns();
	process_tree__list_children(&walk->tree, attempt->pid, &attempt->children);
	procfs__list_threads(attempt->pid, &attempt->tids);
	bool is_named = idset__contains(&walk->roots, attempt->pid);
	vec__for_each(tid, &attempt->tids) {
		AUTO(error) *err = walk->ops->open_thread(walk->ops->ctx, attempt->pid, *tid);
		attempt->nr_opened += !err;
		if (!err || has_gone(*tid, err))
			continue;
		if (is_named || !is_denial(err))
			return TAKE(err);
		attempt->refused = true;
		break;
	}
	attempt->was_long = clock__now_ns() - start_ns > LONG_ATTEMPT_NS;
	return NULL;
}

static bool is_subset(const struct idset *part, const struct idset *whole)
{
	vec__for_each(id, part)
		if (!idset__contains(whole, *id))
			return false;
	return true;
}

static bool has_newcomers(const struct walk *walk, const struct attempt *attempt)
{
	AUTO_IDSET tids = { 0 };
	AUTO_IDSET children = { 0 };
	procfs__list_threads(attempt->pid, &tids);
	process_tree__list_children(&walk->tree, attempt->pid, &children);
	return !is_subset(&tids, &attempt->tids) || !is_subset(&children, &attempt->children);
}

static void meet(struct walk *walk, int32_t pid)
{
	if (idset__contains(&walk->met, pid))
		return;
	idset__add(&walk->met, pid);
	idset__add(&walk->next, pid);
}

static void accept_attempt(struct walk *walk, const struct attempt *attempt)
{
	struct attachment *attachment = walk->attachment;
	attachment->nr_threads += attempt->nr_opened;
	if (attempt->nr_opened)
		idset__add(&attachment->processes, attempt->pid);
	if (attempt->refused)
		idset__add(&attachment->refused, attempt->pid);
	vec__for_each(child, &attempt->children)
		meet(walk, *child);
}

/* Leaves in `pids` those that were closed again. */
static struct error *try_processes(struct walk *walk, struct idset *pids, bool may_repeat)
{
	AUTO_VEC(struct attempt) attempts = { 0 };
	struct error *err = NULL;
	process_tree__update(&walk->tree);
	for (size_t i = 0; !err && i < pids->len; i++) {
		vec__push(&attempts, (struct attempt){ .pid = pids->items[i] });
		err = open_process(walk, vec__last(&attempts));
	}
	process_tree__update(&walk->tree);
	pids->len = 0;
	vec__for_each(attempt, &attempts) {
		if (may_repeat && !attempt->was_long && has_newcomers(walk, attempt))
			idset__add(pids, attempt->pid);
		else
			accept_attempt(walk, attempt);
		idset__exit(&attempt->tids);
		idset__exit(&attempt->children);
	}
	if (pids->len)
		walk->ops->close_processes(walk->ops->ctx, pids);
	return err;
}

static struct error *open_generation(struct walk *walk)
{
	AUTO_IDSET pids = walk->next;
	walk->next = (struct idset){ 0 };
	struct error *err = NULL;
	for (int left = walk->ops->close_processes ? MAX_ATTEMPTS : 1; !err && pids.len; left--)
		err = try_processes(walk, &pids, left > 1);
	return err;
}

/* -p takes the number of any thread for that of its process. */
static struct error *find_roots(const struct target *target, struct idset *roots)
{
	vec__for_each(id, &target->pids) {
		int32_t pid = procfs__process_of(*id);
		if (pid < 0)
			return error__new("there is no process %d; `ps -eLf` lists them", *id);
		idset__add(roots, pid);
	}
	return NULL;
}

static struct error *open_single_thread(struct walk *walk, int32_t tid)
{
	int32_t pid = procfs__process_of(tid);
	if (pid < 0)
		return error__new("there is no thread %d; `ps -eLf` lists them", tid);
	if (idset__contains(&walk->met, pid))
		return NULL;
	AUTO(error) *err = walk->ops->open_thread(walk->ops->ctx, pid, tid);
	if (err)
		return has_gone(tid, err) ? NULL : TAKE(err);
	idset__add(&walk->attachment->processes, pid);
	walk->attachment->nr_threads++;
	return NULL;
}

struct error *attach__open(const struct target *target, const struct attach_ops *ops,
			   struct attachment *attachment)
{
	CLEANUP(walk__exit) struct walk walk = { .ops = ops, .attachment = attachment };
	struct error *err = find_roots(target, &walk.roots);
	vec__for_each(pid, &walk.roots)
		meet(&walk, *pid);
	while (!err && walk.next.len)
		err = open_generation(&walk);
	for (size_t i = 0; !err && i < target->tids.len; i++)
		err = open_single_thread(&walk, target->tids.items[i]);
	if (!err && !attachment->nr_threads)
		return error__new("the target has already exited");
	return err;
}

/* Those that are missing are left for attach__open() to complain of. */
static struct idset list_processes(const struct target *target)
{
	struct idset pids = { 0 };
	error__free(find_roots(target, &pids));
	process_tree__add_descendants(&pids);
	return pids;
}

void attach__add_newborn(const struct target *target, struct attachment *attachment)
{
	AUTO_IDSET pids = list_processes(target);
	vec__for_each(pid, &pids) {
		if (idset__contains(&attachment->processes, *pid) ||
		    idset__contains(&attachment->refused, *pid) || !is_alive(*pid))
			continue;
		AUTO_IDSET tids = { 0 };
		procfs__list_threads(*pid, &tids);
		idset__add(&attachment->processes, *pid);
		attachment->nr_threads += tids.len;
	}
}

size_t attach__count_threads(const struct target *target)
{
	AUTO_IDSET pids = list_processes(target);
	AUTO_IDSET tids = { 0 };
	vec__for_each(pid, &pids)
		procfs__list_threads(*pid, &tids);
	return tids.len + target->tids.len;
}
