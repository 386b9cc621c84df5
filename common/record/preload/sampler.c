/*
 * Each thread has a timer on its own CPU time, whose signal copies the registers and the stack.
 *
 * The signal is the one that glibc keeps for pthread_cancel(). No program can handle it, block it,
 * wait for it or find it in a set through libc, so all of the program's signals stay its own. The
 * kernel raises a CPU timer's signal on the way back to user space, so it interrupts no system
 * call, and it discards the timers and their pending signals at exec.
 */
#include "common/record/preload/sampler.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#if defined(__x86_64__) || defined(__aarch64__)
#include <asm/perf_regs.h>
#endif

#include "common/record/preload/alt_stack.h"
#include "common/record/preload/next.h"
#include "common/record/preload/self_probe.h"
#include "common/record/preload/stacks.h"
#include "common/record/preload/system.h"

enum {
	TICK_SIGNAL = __SIGRTMIN,
};

#define TICK_SIGNAL_BIT (1UL << (TICK_SIGNAL - 1))

/* What rt_sigaction() takes. libc's sigaction() refuses this signal. */
struct kernel_action {
	void (*handler)(int, siginfo_t *, void *);
	unsigned long flags;
	void (*restorer)(void);
	unsigned long mask;
};

static void (*_Atomic cancel_handler)(int, siginfo_t *, void *);
static pthread_key_t exit_key;
static bool is_sampling;

#if defined(__x86_64__)
enum {
	HAS_RESTORER = 0x04000000
};

/* Unwinders know a signal's frame by these very instructions. */
void return_from_signal(void) __attribute__((visibility("hidden")));
__asm__(".pushsection .text\n"
	"nop\n"
	"return_from_signal:\n"
	"movq $15, %rax\n"
	"syscall\n"
	".popsection\n");

static struct frame copy_registers(uint64_t *regs, const mcontext_t *context)
{
	static const uint8_t sources[][2] = {
		{ PERF_REG_X86_AX, REG_RAX },  { PERF_REG_X86_BX, REG_RBX },
		{ PERF_REG_X86_CX, REG_RCX },  { PERF_REG_X86_DX, REG_RDX },
		{ PERF_REG_X86_SI, REG_RSI },  { PERF_REG_X86_DI, REG_RDI },
		{ PERF_REG_X86_BP, REG_RBP },  { PERF_REG_X86_SP, REG_RSP },
		{ PERF_REG_X86_IP, REG_RIP },  { PERF_REG_X86_FLAGS, REG_EFL },
		{ PERF_REG_X86_R8, REG_R8 },   { PERF_REG_X86_R9, REG_R9 },
		{ PERF_REG_X86_R10, REG_R10 }, { PERF_REG_X86_R11, REG_R11 },
		{ PERF_REG_X86_R12, REG_R12 }, { PERF_REG_X86_R13, REG_R13 },
		{ PERF_REG_X86_R14, REG_R14 }, { PERF_REG_X86_R15, REG_R15 },
	};
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++)
		regs[sources[i][0]] = context->gregs[sources[i][1]];
	return (struct frame){ regs[PERF_REG_X86_IP], regs[PERF_REG_X86_SP],
			       regs[PERF_REG_X86_BP] };
}

/* The syscall instruction leaves its return address in rcx. */
static bool follows_system_call(const mcontext_t *context)
{
	return context->gregs[REG_RCX] == context->gregs[REG_RIP];
}

/* Go without cgo points the register at a block of its own. glibc's holds its address twice. */
static bool has_libc_thread_pointer(void)
{
	uintptr_t first;
	uintptr_t second;
	__asm__ volatile("movq %%fs:0, %0\n\tmovq %%fs:16, %1" : "=r"(first), "=r"(second));
	return first && first == second;
}
#elif defined(__aarch64__)
#define has_libc_thread_pointer() true

static struct frame copy_registers(uint64_t *regs, const mcontext_t *context)
{
	for (size_t i = 0; i <= PERF_REG_ARM64_LR; i++)
		regs[i] = context->regs[i];
	regs[PERF_REG_ARM64_SP] = context->sp;
	regs[PERF_REG_ARM64_PC] = context->pc;
	return (struct frame){ context->pc, context->sp, regs[PERF_REG_ARM64_X29] };
}

static bool follows_system_call(const mcontext_t *context)
{
	const uint32_t svc = 0xd4000001;
	const uint32_t *previous = (const uint32_t *)context->pc - 1;
	return system__can_read(ROUND_DOWN((uintptr_t)previous, 8)) && *previous == svc;
}
#else
/* The recorder never asks for ticks on other architectures. */
#define copy_registers(regs, context) ((void)(context), (struct frame){ 0 })
#define follows_system_call(context) true
#define has_libc_thread_pointer() true
#endif

/* Where the stack that `sp` is in can be read up to. */
static uintptr_t readable_end(const struct thread *thread, uintptr_t sp)
{
	if (address_range__holds(thread->stack, sp))
		return thread->stack.end;
	uintptr_t end = ROUND_DOWN(sp, SMALLEST_PAGE);
	while (end < sp + TICK_MAX_STACK && system__can_read(end))
		end += SMALLEST_PAGE;
	return MAX(end, sp);
}

/* The volatile keeps it from becoming a call of memcpy(), which a sanitizer would check. */
static void copy_words(uint8_t *to, uintptr_t from, size_t size)
{
	for (size_t i = 0; i < size / sizeof(uint64_t); i++)
		((uint64_t *)to)[i] = ((const volatile uint64_t *)from)[i];
}

static void copy_stack(struct tick_report *tick, uintptr_t sp, uintptr_t end)
{
	/* The handler runs on another stack, so even the red zone may be unmapped. */
	uintptr_t red_zone = sp - TICK_RED_ZONE;
	if (sp % SMALLEST_PAGE >= TICK_RED_ZONE || system__can_read(red_zone))
		copy_words(tick->stack, red_zone, TICK_RED_ZONE);
	tick->stack_size = ROUND_DOWN(MIN(end - sp, TICK_MAX_STACK), sizeof(uint64_t));
	copy_words(tick->stack + TICK_RED_ZONE, sp, tick->stack_size);
}

/* By frame pointers, as the kernel does it. */
static void copy_chain(struct tick_report *tick, struct frame frame, uintptr_t end)
{
	const size_t record_size = 2 * sizeof(uintptr_t);
	tick->chain[tick->chain_len++] = PERF_CONTEXT_USER;
	tick->chain[tick->chain_len++] = frame.pc;
	while (tick->chain_len < TICK_MAX_CHAIN && frame.fp >= frame.sp &&
	       frame.fp <= end - record_size && frame.fp % sizeof(uintptr_t) == 0) {
		const uintptr_t *record = (const uintptr_t *)frame.fp;
		tick->chain[tick->chain_len++] = frame__code_address(record[1]);
		frame.sp = frame.fp + record_size;
		frame.fp = record[0];
	}
}

static void report_tick(struct thread *thread, const mcontext_t *context)
{
	struct channel_log *log = &thread->slot->ticks;
	struct tick_report *tick = channel_log__reserve(log, process.channel, sizeof(*tick));
	if (!tick) {
		process.channel->nr_lost_ticks++;
		process__note_drop(thread);
		return;
	}
	tick->time_ns = handler__now_ns();
	tick->cpu = sched_getcpu();
	syscall(SYS_prctl, PR_GET_NAME, tick->name);
	struct frame frame = copy_registers(tick->regs, context);
	tick->ip = frame.pc;
	uintptr_t end = readable_end(thread, frame.sp);
	copy_stack(tick, frame.sp, end);
	tick->chain_len = 0;
	if (process.settings.call_chains)
		copy_chain(tick, frame, end);
	self_probe__run(thread, tick);
	channel_log__publish(log);
}

static void on_signal(int signal, siginfo_t *info, void *user_context)
{
	if (info->si_code != SI_TIMER) {
		if (cancel_handler)
			cancel_handler(signal, info, user_context);
		return;
	}
	if (!has_libc_thread_pointer() || !process__enter())
		return;
	int saved_errno = errno;
	struct thread *thread = info->si_value.sival_ptr;
	const mcontext_t *context = &((ucontext_t *)user_context)->uc_mcontext;
	if (process.channel->closed)
		syscall(SYS_timer_settime, thread->timer, 0, &(struct itimerspec){ 0 }, NULL);
	else if (!follows_system_call(context)) /* or else the time was the kernel's */
		report_tick(thread, context);
	errno = saved_errno;
	process__leave();
}

/* Puts on_signal() in front of glibc's handler, if there is one. */
static bool install_handler(void)
{
	struct kernel_action action = { 0 };
	if (syscall(SYS_rt_sigaction, TICK_SIGNAL, NULL, &action, sizeof(action.mask)))
		return false;
	if (action.handler == on_signal)
		return true;
	if (action.flags & SA_SIGINFO)
		cancel_handler = action.handler;
	action.handler = on_signal;
	action.flags |= SA_SIGINFO | SA_RESTART | SA_ONSTACK;
	/* A handler of the program's that left by longjmp() would cut a report in two. */
	action.mask = ~0UL;
#if defined(__x86_64__)
	action.flags |= HAS_RESTORER;
	action.restorer = return_from_signal;
#endif
	return syscall(SYS_rt_sigaction, TICK_SIGNAL, &action, NULL, sizeof(action.mask)) == 0;
}

static void stop_timer(struct thread *thread)
{
	if (thread->has_timer)
		syscall(SYS_timer_delete, thread->timer);
	thread->has_timer = false;
}

void sampler__stop_all(void)
{
	for (uint32_t index = 0; index < process.channel->nr_slots_used; index++)
		stop_timer(&process.fork_local->threads[index]);
	is_sampling = false;
}

static void on_thread_exit(void *data UNUSED)
{
	if (!process__enter())
		return;
	struct thread *thread = thread__find();
	if (thread) {
		stop_timer(thread);
		alt_stack__remove(thread);
	}
	process__leave();
}

void sampler__init(void)
{
	if (!process.settings.timer_ns)
		return;
	self_probe__init();
	is_sampling = pthread_key_create(&exit_key, on_thread_exit) == 0 && install_handler();
}

static bool start_timer(struct thread *thread)
{
	struct sigevent event = {
		.sigev_notify = SIGEV_THREAD_ID,
		.sigev_signo = TICK_SIGNAL,
		.sigev_value.sival_ptr = thread,
		._sigev_un._tid = thread->slot->facts.tid,
	};
	if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &thread->timer))
		return false;
	thread->has_timer = true;
	pthread_setspecific(exit_key, thread);
	struct timespec interval = { .tv_sec = (time_t)(process.settings.timer_ns / NS_PER_SECOND),
				     .tv_nsec = (long)(process.settings.timer_ns % NS_PER_SECOND) };
	struct itimerspec repeating = { .it_interval = interval, .it_value = interval };
	return syscall(SYS_timer_settime, thread->timer, 0, &repeating, NULL) == 0;
}

void sampler__start(struct thread *thread)
{
	if (!thread || !process.settings.timer_ns || thread->has_timer)
		return;
	int saved_errno = errno;
	if (!is_sampling || !alt_stack__install(thread) || !start_timer(thread))
		channel__note_trouble(process.channel, TROUBLE_NO_TIMER);
	/* An exec from a handler on an alternate stack leaves the signal blocked. */
	unsigned long mask = TICK_SIGNAL_BIT;
	syscall(SYS_rt_sigprocmask, SIG_UNBLOCK, &mask, NULL, sizeof(mask));
	errno = saved_errno;
}

/* glibc installs its handler, which ignores a timer's signal, at the first call. */
EXPORTED int pthread_cancel(pthread_t target)
{
	int error = NEXT(pthread_cancel)(target);
	if (is_sampling)
		install_handler();
	return error;
}

/* An alternate stack may have room for one signal only, so no tick comes while it is in use. */
EXPORTED int sigaction(int signal, const struct sigaction *action, struct sigaction *old)
{
	struct sigaction guarded;
	if (process.settings.timer_ns && action && (action->sa_flags & SA_ONSTACK)) {
		guarded = *action;
		guarded.sa_mask.__val[0] |= TICK_SIGNAL_BIT;
		action = &guarded;
	}
	int result = NEXT(sigaction)(signal, action, old);
	if (process.settings.timer_ns && result == 0 && old)
		old->sa_mask.__val[0] &= ~TICK_SIGNAL_BIT;
	return result;
}
