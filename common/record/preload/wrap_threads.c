/*
 * Runs a few lines at the start of each thread, to learn its stack and to start its timer.
 * pthread_getattr_np() would give the stack too, but it allocates.
 */
#include <sys/auxv.h>
#include <threads.h>

#include "common/record/preload/next.h"
#include "common/record/preload/stacks.h"

enum {
	ENTRY_FRAME_SIZE = 64
};

/* Carries the program's start routine to the new thread. */
struct ticket {
	_Atomic bool taken;
	void *routine;
	void *argument;
	size_t stack_size;
};

static struct ticket tickets[CHANNEL_NR_SLOTS];

static size_t stack_size_of(const pthread_attr_t *attributes)
{
	pthread_attr_t defaults;
	pthread_attr_init(&defaults);
	size_t size = 0;
	pthread_attr_getstacksize(attributes ? attributes : &defaults, &size);
	pthread_attr_destroy(&defaults);
	return size;
}

/* Returns NULL if the thread is to start without the library. */
static struct ticket *take_ticket(void *routine, void *argument, const pthread_attr_t *attributes)
{
	if (!process__enter())
		return NULL;
	/* What was allocated for the new thread has its name from the thread's first sample. */
	channel__end_epoch(process.channel, &process.settings);
	process__leave();
	for (struct ticket *ticket = tickets; ticket < tickets + ARRAY_SIZE(tickets); ticket++) {
		if (ticket->taken || atomic_exchange(&ticket->taken, true))
			continue;
		ticket->routine = routine;
		ticket->argument = argument;
		ticket->stack_size = stack_size_of(attributes);
		return ticket;
	}
	return NULL;
}

/* Gives the ticket back. */
static void begin_thread(struct ticket *ticket, void *first_frame)
{
	/* glibc puts its thread descriptor within a page of the top of the stack's memory. */
	uintptr_t start = pthread_self() + getauxval(AT_PAGESZ) - ticket->stack_size;
	ticket->taken = false;
	/* On arm64 the frame's address is its bottom, and a tail call gives the frame away. */
	uintptr_t end = (uintptr_t)first_frame + ENTRY_FRAME_SIZE;
	thread__begin((struct address_range){ start, end });
}

static THREAD_ENTRY void *enter_posix_thread(void *data)
{
	struct ticket *ticket = data;
	void *(*routine)(void *) = ticket->routine;
	void *argument = ticket->argument;
	begin_thread(ticket, __builtin_frame_address(0));
	return routine(argument);
}

static THREAD_ENTRY int enter_c11_thread(void *data)
{
	struct ticket *ticket = data;
	thrd_start_t routine = ticket->routine;
	void *argument = ticket->argument;
	begin_thread(ticket, __builtin_frame_address(0));
	return routine(argument);
}

EXPORTED int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
			    void *(*routine)(void *), void *argument)
{
	struct ticket *ticket = take_ticket(routine, argument, attributes);
	int error = NEXT(pthread_create)(thread, attributes, ticket ? enter_posix_thread : routine,
					 ticket ? ticket : argument);
	if (error && ticket)
		ticket->taken = false;
	return error;
}

EXPORTED int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
	struct ticket *ticket = take_ticket(routine, argument, NULL);
	int result = NEXT(thrd_create)(thread, ticket ? enter_c11_thread : routine,
				       ticket ? ticket : argument);
	if (result != thrd_success && ticket)
		ticket->taken = false;
	return result;
}
