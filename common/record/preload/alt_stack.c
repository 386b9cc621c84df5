#include "common/record/preload/alt_stack.h"

#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/record/preload/next.h"
#include "common/record/preload/system.h"

enum {
	/* The program's handlers that ask for an alternate stack may run on it too. */
	OWN_SIZE = 128 * 1024,
	TICK_HANDLER_SIZE = 4096,
	/* Where the kernel does not say. It fits AVX-512, and arm64 without SVE. */
	USUAL_FRAME_SIZE = 5120,
};

static bool holds_a_tick(const stack_t *stack)
{
	size_t frame_size = getauxval(AT_MINSIGSTKSZ) ?: USUAL_FRAME_SIZE;
	return !(stack->ss_flags & SS_DISABLE) && stack->ss_size >= frame_size + TICK_HANDLER_SIZE;
}

/* Call with the program's stack in force. That stays if it is large enough. */
static void stand_in_if_needed(struct thread *thread)
{
	syscall(SYS_sigaltstack, NULL, &thread->programs_signal_stack);
	if (!holds_a_tick(&thread->programs_signal_stack))
		syscall(SYS_sigaltstack, &thread->own_signal_stack, NULL);
}

bool alt_stack__install(struct thread *thread)
{
	/* A fork's child has its parent's. */
	if (thread->own_signal_stack.ss_sp)
		return true;
	size_t guard_size = getauxval(AT_PAGESZ);
	char *memory = system__map_private(guard_size + OWN_SIZE);
	if (!memory)
		return false;
	syscall(SYS_mprotect, memory, guard_size, PROT_NONE);
	thread->own_signal_stack = (stack_t){ .ss_sp = memory + guard_size, .ss_size = OWN_SIZE };
	stand_in_if_needed(thread);
	return true;
}

void alt_stack__remove(struct thread *thread)
{
	char *own = thread->own_signal_stack.ss_sp;
	stack_t current = { 0 };
	syscall(SYS_sigaltstack, NULL, &current);
	/* It cannot be disabled while it is in use, as when a handler ends the thread. */
	if (!own || (current.ss_sp == own &&
		     syscall(SYS_sigaltstack, &(stack_t){ .ss_flags = SS_DISABLE }, NULL)))
		return;
	size_t guard_size = getauxval(AT_PAGESZ);
	syscall(SYS_munmap, own - guard_size, guard_size + OWN_SIZE);
	thread->own_signal_stack.ss_sp = NULL;
}

static void hide_own(const struct thread *thread, stack_t *seen, stack_t programs)
{
	if (seen->ss_sp != thread->own_signal_stack.ss_sp)
		return;
	if (!(programs.ss_flags & SS_DISABLE))
		programs.ss_flags |= seen->ss_flags & SS_ONSTACK;
	*seen = programs;
}

/* No tick may come between the program's stack and the stand-in. */
static int change_stack(struct thread *thread, const stack_t *stack, stack_t *old)
{
	unsigned long mask = ~0UL;
	syscall(SYS_rt_sigprocmask, SIG_BLOCK, &mask, &mask, sizeof(mask));
	stack_t programs = thread->programs_signal_stack;
	int result = NEXT(sigaltstack)(stack, old);
	if (result == 0 && stack)
		stand_in_if_needed(thread);
	if (result == 0 && old)
		hide_own(thread, old, programs);
	syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, NULL, sizeof(mask));
	return result;
}

EXPORTED int sigaltstack(const stack_t *stack, stack_t *old)
{
	if (!process.settings.timer_ns || !process__enter())
		return NEXT(sigaltstack)(stack, old);
	struct thread *thread = thread__find();
	bool has_own = thread && thread->own_signal_stack.ss_sp;
	int result = has_own ? change_stack(thread, stack, old) : NEXT(sigaltstack)(stack, old);
	process__leave();
	return result;
}
