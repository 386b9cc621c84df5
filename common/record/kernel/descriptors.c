#include "common/record/kernel/descriptors.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/resource.h>

#include "common/base/idset.h"

enum {
	/* For reading /proc between one event and the next. */
	SPARE_DESCRIPTORS = 8,
	KEEPER_STACK_BYTES = 256 * 1024,
};

struct table;
typedef void table_job(struct table *table, void *ctx);

struct table {
	VEC(struct descriptor) all;
	size_t nr_hung_up; /* of the first ones */

	/* The rest is unused in the recorder's own table. */
	bool has_keeper;
	pthread_t keeper;
	sem_t job_posted;
	sem_t job_done;
	table_job *job; /* NULL ends the keeper */
	void *job_ctx;
};

struct descriptors {
	VEC(struct table *) tables; /* the recorder's own comes first */
	size_t limit;
	/* The kernel hands out the lowest free number, so this tells how full the table is. */
	size_t newest_fd;
};

static void *keep(void *arg)
{
	struct table *table = arg;
	pthread_setname_np(pthread_self(), "c2c-keeper");
	for (;;) {
		TEMP_FAILURE_RETRY(sem_wait(&table->job_posted));
		if (!table->job)
			return NULL;
		table->job(table, table->job_ctx);
		sem_post(&table->job_done);
	}
}

static void table__run(struct table *table, table_job *job, void *ctx)
{
	if (!table->has_keeper) {
		job(table, ctx);
		return;
	}
	table->job = job;
	table->job_ctx = ctx;
	sem_post(&table->job_posted);
	TEMP_FAILURE_RETRY(sem_wait(&table->job_done));
}

/* Returns 0 or an errno value. */
static int table__start_keeper(struct table *table)
{
	sem_init(&table->job_posted, 0, 0);
	sem_init(&table->job_done, 0, 0);
	sigset_t all_signals;
	sigfillset(&all_signals);
	pthread_attr_t attr;
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, KEEPER_STACK_BYTES);
	pthread_attr_setsigmask_np(&attr, &all_signals);
	int code = pthread_create(&table->keeper, &attr, keep, table);
	pthread_attr_destroy(&attr);
	table->has_keeper = !code;
	return code;
}

static void close_all(struct table *table, void *ctx UNUSED)
{
	vec__for_each(descriptor, &table->all)
		close(descriptor->fd);
}

static void table__free(struct table *table)
{
	table__run(table, close_all, NULL);
	if (table->has_keeper) {
		table->job = NULL;
		sem_post(&table->job_posted);
		pthread_join(table->keeper, NULL);
	}
	vec__exit(&table->all);
	free(table);
}

void descriptors__raise_limit(void)
{
	struct rlimit limit;
	getrlimit(RLIMIT_NOFILE, &limit);
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

struct descriptors *descriptors__new(void)
{
	struct rlimit limit;
	getrlimit(RLIMIT_NOFILE, &limit);
	struct descriptors *descriptors = xcalloc(1, sizeof(*descriptors));
	descriptors->limit = MIN(limit.rlim_cur, (rlim_t)INT32_MAX);
	vec__push(&descriptors->tables, xcalloc(1, sizeof(struct table)));
	return descriptors;
}

void descriptors__free(struct descriptors *descriptors)
{
	if (!descriptors)
		return;
	vec__for_each(table, &descriptors->tables)
		table__free(*table);
	vec__exit(&descriptors->tables);
	free(descriptors);
}

struct handover {
	struct idset fds;
	size_t limit;
	int code; /* an errno value, or 0 */
};

/* Docker's filter allows only the first call, and kernels before 5.9 have only the second. */
static bool unshare_table(void)
{
	return close_range(~0U, ~0U, CLOSE_RANGE_UNSHARE) == 0 || unshare(CLONE_FILES) == 0;
}

/* The new table starts as a copy, in which the end of a pipe would keep that pipe open. */
static void take_over(struct table *table UNUSED, void *ctx)
{
	struct handover *handover = ctx;
	if (!unshare_table()) {
		handover->code = errno;
		return;
	}
	for (size_t fd = STDERR_FILENO + 1; fd < handover->limit; fd++)
		if (!idset__contains(&handover->fds, (int32_t)fd))
			close((int)fd);
}

/* Moves the descriptors that the keeper of `to` has copied. */
static void move_unpinned(struct table *own, struct table *to)
{
	size_t kept = 0;
	vec__for_each(descriptor, &own->all) {
		if (descriptor->pinned) {
			own->all.items[kept++] = *descriptor;
		} else {
			vec__push(&to->all, *descriptor);
			close(descriptor->fd);
		}
	}
	own->all.len = kept;
	own->nr_hung_up = 0;
}

/* A keeper is not worth starting for less than `fewest`. */
static struct error *hand_over(struct descriptors *descriptors, size_t fewest)
{
	struct table *own = descriptors->tables.items[0];
	AUTO_IDSET fds = { 0 };
	vec__for_each(descriptor, &own->all)
		if (!descriptor->pinned)
			idset__add(&fds, descriptor->fd);
	if (fds.len < fewest)
		return NULL;

	struct table *table = xcalloc(1, sizeof(*table));
	vec__push(&descriptors->tables, table);
	struct handover handover = { fds, descriptors->limit, table__start_keeper(table) };
	if (!handover.code)
		table__run(table, take_over, &handover);
	if (handover.code)
		return error__advise(
			error__system(handover.code,
				      "cannot start a thread to hold more than %zu descriptors",
				      descriptors->limit),
			"raise ulimit -n");
	move_unpinned(own, table);
	descriptors->newest_fd = 0;
	return NULL;
}

struct error *descriptors__make_room(struct descriptors *descriptors, size_t count)
{
	bool fits = descriptors->newest_fd + count + SPARE_DESCRIPTORS < descriptors->limit;
	return fits ? NULL : hand_over(descriptors, SPARE_DESCRIPTORS);
}

void descriptors__add(struct descriptors *descriptors, struct descriptor descriptor)
{
	vec__push(&descriptors->tables.items[0]->all, descriptor);
	descriptors->newest_fd = descriptor.fd;
}

struct error *descriptors__leave_room(struct descriptors *descriptors)
{
	return descriptors->newest_fd < descriptors->limit / 2 ? NULL : hand_over(descriptors, 1);
}

size_t descriptors__count(const struct descriptors *descriptors)
{
	size_t count = 0;
	vec__for_each(table, &descriptors->tables)
		count += (*table)->all.len;
	return count;
}

struct visit {
	descriptor_visitor *visit;
	void *ctx;
};

static void visit_all(struct table *table, void *ctx)
{
	const struct visit *visit = ctx;
	vec__for_each(descriptor, &table->all)
		visit->visit(visit->ctx, descriptor);
}

void descriptors__visit(struct descriptors *descriptors, descriptor_visitor *visit, void *ctx)
{
	vec__for_each(table, &descriptors->tables)
		table__run(*table, visit_all, &(struct visit){ visit, ctx });
}

struct selection {
	descriptor_test *test;
	const void *ctx;
};

static void close_selected(struct table *table, void *ctx)
{
	const struct selection *selection = ctx;
	size_t kept = 0;
	vec__for_each(descriptor, &table->all) {
		if (selection->test(selection->ctx, descriptor))
			close(descriptor->fd);
		else
			table->all.items[kept++] = *descriptor;
	}
	table->all.len = kept;
	table->nr_hung_up = 0;
}

void descriptors__close_if(struct descriptors *descriptors, descriptor_test *test, const void *ctx)
{
	vec__for_each(table, &descriptors->tables)
		table__run(*table, close_selected, &(struct selection){ test, ctx });
}

static void count_hung_up(struct table *table, void *ctx UNUSED)
{
	for (; table->nr_hung_up < table->all.len; table->nr_hung_up++) {
		struct pollfd state = { .fd = table->all.items[table->nr_hung_up].fd };
		if (poll(&state, 1, 0) <= 0)
			return;
	}
}

bool descriptors__have_hung_up(struct descriptors *descriptors)
{
	vec__for_each(slot, &descriptors->tables) {
		struct table *table = *slot;
		if (table->nr_hung_up < table->all.len)
			table__run(table, count_hung_up, NULL);
		if (table->nr_hung_up < table->all.len)
			return false;
	}
	return true;
}
