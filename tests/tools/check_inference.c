/*
 * check_inference STEPS PROGRAM [ARGUMENT...]
 *
 * Single-steps a program from when it stops itself with SIGSTOP, as if a tick landed on every
 * instruction, and compares what is inferred with what the program does. Prints counts as JSON, and
 * each mistake on standard error.
 */
#include <elf.h>
#include <err.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "common/base/text.h"
#include "common/decode/emulate.h"
#include "common/decode/flow.h"
#include "common/decode/infer.h"
#include "common/record/target/procfs.h"
#include "common/resolve/machine.h"

enum {
	/* An access inferred over a loop's back edge may be a whole round ahead. */
	STEPS_BEHIND = 16,
	STEPS_AHEAD = 80,
	RED_ZONE_SIZE = 128,
	STACK_COPY_SIZE = 768,
};

struct traced_step {
	uint64_t ip;
	size_t nr_vaddrs;
	uint64_t vaddrs[INSN_MAX_OPERANDS];
	struct inference inferred;
};

struct tracer {
	pid_t pid;
	const struct process *process;
	struct decoder *decoder;
	struct code_source source;
	struct regs regs;
	VEC(struct traced_step) steps;
	unsigned wrong_effects;
	unsigned wrong_charges;
};

#ifdef __aarch64__
#define HOST_ARCH ARCH_ARM64

static void convert_regs(pid_t pid, const struct user_regs_struct *user, struct regs *regs)
{
	uint64_t sampled[REGS_MAX + 1];
	memcpy(sampled, user, sizeof(sampled));
	regs__from_perf(regs, HOST_ARCH, sampled);
	struct iovec tls = { &regs->thread_pointer, sizeof(regs->thread_pointer) };
	ptrace(PTRACE_GETREGSET, pid, NT_ARM_TLS, &tls);
}
#else
#define HOST_ARCH ARCH_X86_64

static void convert_regs(pid_t pid UNUSED, const struct user_regs_struct *user, struct regs *regs)
{
	const uint64_t sampled[] = {
		user->rax, user->rbx, user->rcx, user->rdx,    user->rsi, user->rdi,
		user->rbp, user->rsp, user->rip, user->eflags, user->r8,  user->r9,
		user->r10, user->r11, user->r12, user->r13,    user->r14, user->r15,
	};
	regs__from_perf(regs, HOST_ARCH, sampled);
	regs->thread_pointer = user->fs_base;
}
#endif

static void read_regs(struct tracer *tracer)
{
	struct user_regs_struct user;
	struct iovec to = { &user, sizeof(user) };

	if (ptrace(PTRACE_GETREGSET, tracer->pid, NT_PRSTATUS, &to))
		err(1, "reading registers");
	convert_regs(tracer->pid, &user, &tracer->regs);
}

static bool read_any(const struct tracer *tracer, uint64_t vaddr, void *to, size_t size)
{
	struct iovec local = { to, size }, remote = { (void *)vaddr, size };
	return process_vm_readv(tracer->pid, &local, 1, &remote, 1, 0) == (ssize_t)size;
}

/* No more than the recorder has. */
static bool read_stack(void *ctx, uint64_t vaddr, void *to, size_t size)
{
	const struct tracer *tracer = ctx;
	uint64_t start = tracer->regs.values[regs__stack_pointer(HOST_ARCH)] - RED_ZONE_SIZE;
	return vaddr - start <= RED_ZONE_SIZE + STACK_COPY_SIZE - size &&
	       read_any(tracer, vaddr, to, size);
}

static bool read_pointer(void *ctx, uint64_t vaddr, uint64_t *pointer)
{
	return read_any(ctx, vaddr, pointer, sizeof(*pointer));
}

static bool find_code(void *ctx, uint64_t vaddr, struct code *code)
{
	struct tracer *tracer = ctx;
	const struct map *map = process__find_map(tracer->process, vaddr);
	uint64_t address;

	*code = (struct code){ 0 };
	if (!map || !map->dso || !map__to_elf(map, vaddr, &address) ||
	    !dso__find_code(map->dso, address, code))
		return false;
	code->vaddr += vaddr - address;
	code->source = &tracer->source;
	return true;
}

static struct cpu_state current_state(const struct tracer *tracer)
{
	const struct regs *regs = &tracer->regs;
	struct cpu_state cpu = { .known = regs->known, .thread_pointer = regs->thread_pointer };

	memcpy(cpu.values, regs->values, sizeof(regs->values));
	cpu.values[REG_FLAGS] = tracer->decoder->backend->convert_flags(regs->flags);
	if (!regs->flags_unknown)
		cpu.known |= reg_bit(REG_FLAGS);
	return cpu;
}

static void complain(struct tracer *tracer, const char *what, uint64_t ip, uint64_t tick_ip)
{
	const struct map *map = process__find_map(tracer->process, ip);
	char text[128] = "";
	struct code code;

	if (!find_code(tracer, ip, &code))
		errx(1, "no code at %#" PRIx64, ip);
	decoder__disassemble(tracer->decoder, &code, ip, text, sizeof(text));
	uint64_t bias = map->start - map->file_offset;
	warnx("wrong %s at %s+%#" PRIx64 " (%s), tick at +%#" PRIx64, what, map->name, ip - bias,
	      text, tick_ip - bias);
}

static bool resume(pid_t pid, int request, int expected_signal)
{
	int status;
	return !ptrace(request, pid, NULL, NULL) && waitpid(pid, &status, 0) == pid &&
	       WIFSTOPPED(status) && WSTOPSIG(status) == expected_signal;
}

static uint64_t charged_vaddr(const struct inference *inference)
{
	for (size_t i = 0; i < inference->nr_accesses; i++) {
		if (inference->accesses[i].what.flags & ACCESS_CHARGED)
			return inference->accesses[i].vaddr;
	}
	return 0;
}

static void infer_both_ways(struct tracer *tracer, const struct code *code, struct inference *full)
{
	struct memory_reader stack = { read_stack, tracer, true };
	struct inference brief;

	infer__accesses(tracer->decoder, code, &tracer->regs, &stack, full);
	infer__charged_access(tracer->decoder, code, &tracer->regs, &stack, &brief);
	if (charged_vaddr(full) != charged_vaddr(&brief) ||
	    full->address_lost != brief.address_lost) {
		tracer->wrong_charges++;
		complain(tracer, "charge", tracer->regs.ip, tracer->regs.ip);
	}
}

/* Also checks the instruction's description against the registers that the CPU leaves. */
static bool trace_step(struct tracer *tracer)
{
	struct traced_step *step = vec__append(&tracer->steps);
	struct cpu_state cpu = current_state(tracer);
	struct code code;

	step->ip = tracer->regs.ip;
	find_code(tracer, step->ip, &code);
	infer_both_ways(tracer, &code, &step->inferred);

	const struct insn *insn = decoder__insn(tracer->decoder, &code, step->ip);
	if (!insn)
		errx(1, "no instruction at %#" PRIx64, step->ip);
	for (size_t i = 0; i < insn->nr_operands; i++)
		step->nr_vaddrs +=
			emulate__address(&cpu, &insn->operands[i], &step->vaddrs[step->nr_vaddrs]);
	struct loaded loaded = { .size = MIN(insn->operands[0].size, LOADED_MAX_SIZE) };
	if (!step->nr_vaddrs || !read_any(tracer, step->vaddrs[0], loaded.bytes, loaded.size))
		loaded.size = 0;
	emulate__run(&cpu, insn, &loaded);

	if (!resume(tracer->pid, PTRACE_SINGLESTEP, SIGTRAP))
		return false;
	read_regs(tracer);
	struct cpu_state actual = current_state(tracer);
	if (cpu_state__merge(&cpu, &actual, UINT64_MAX)) {
		tracer->wrong_effects++;
		complain(tracer, "effect", step->ip, step->ip);
	}
	return true;
}

static bool happened_near(const struct tracer *tracer, size_t tick,
			  const struct inferred_access *access)
{
	for (size_t at = tick - STEPS_BEHIND; at < tick + STEPS_AHEAD; at++) {
		const struct traced_step *step = &tracer->steps.items[at];
		for (size_t i = 0; i < step->nr_vaddrs; i++) {
			if (step->ip == access->what.ip && step->vaddrs[i] == access->vaddr)
				return true;
		}
	}
	return false;
}

static void print_counts(struct tracer *tracer)
{
	unsigned nr_inferred = 0, nr_wrong = 0, nr_after_access = 0, nr_recovered = 0;

	for (size_t tick = STEPS_BEHIND; tick + STEPS_AHEAD < tracer->steps.len; tick++) {
		const struct traced_step *step = &tracer->steps.items[tick], *previous = step - 1;
		bool recovered = false;

		for (size_t i = 0; i < step->inferred.nr_accesses; i++) {
			const struct inferred_access *access = &step->inferred.accesses[i];
			recovered |= access->what.ip == previous->ip;
			nr_inferred++;
			if (!happened_near(tracer, tick, access)) {
				nr_wrong++;
				complain(tracer, "address", access->what.ip, step->ip);
			}
		}
		nr_after_access += previous->nr_vaddrs > 0;
		nr_recovered += previous->nr_vaddrs && recovered;
	}
	printf("{\"inferred\": %u, \"wrong_addresses\": %u, \"wrong_effects\": %u, "
	       "\"wrong_charges\": %u, \"ticks_after_an_access\": %u, \"recovered\": %u}\n",
	       nr_inferred, nr_wrong, tracer->wrong_effects, tracer->wrong_charges, nr_after_access,
	       nr_recovered);
}

static pid_t start(char **argv)
{
	pid_t pid = fork();
	if (!pid) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execvp(argv[0], argv);
		err(1, "%s", argv[0]);
	}
	if (pid < 0 || waitpid(pid, NULL, 0) != pid ||
	    ptrace(PTRACE_SETOPTIONS, pid, NULL, PTRACE_O_EXITKILL) ||
	    !resume(pid, PTRACE_CONT, SIGSTOP))
		errx(1, "%s did not stop", argv[0]);
	return pid;
}

static struct error *update_machine(void *machine, const struct record *record)
{
	machine__update(machine, record);
	return NULL;
}

int main(int argc, char **argv)
{
	uint64_t max_steps;
	if (argc < 3 || !text__to_u64(argv[1], UINT32_MAX, &max_steps))
		errx(2, "usage: check_inference STEPS PROGRAM [ARGUMENT...]");

	struct env env = { .arch = HOST_ARCH };
	AUTO(machine) *machine = machine__new(&env, &(struct machine_options){ .live = true });
	AUTO(decoder) *decoder = decoder__new(HOST_ARCH);
	struct tracer tracer = {
		.pid = start(argv + 2),
		.decoder = decoder,
		.source = { .find = find_code, .read_pointer = read_pointer, .ctx = &tracer },
	};
	struct record_sink sink = { update_machine, machine };
	struct error *error = procfs__send_maps(tracer.pid, 0, &sink);
	if (error)
		errx(1, "%s", error->message);
	tracer.process = machine__findnew_thread(machine, tracer.pid, tracer.pid)->process;

	read_regs(&tracer);
	while (tracer.steps.len < max_steps && trace_step(&tracer))
		continue;
	print_counts(&tracer);
	vec__exit(&tracer.steps);
	return 0;
}
