/* Unwinds this very program, as the recorder unwinds another. */
#include "common/resolve/dwarf/unwind.h"

#include <signal.h>
#include <sys/uio.h>
#include <ucontext.h>

#include "common/base/text.h"
#include "common/record/target/procfs.h"
#include "tests/support/unit.h"

static struct env env;
static struct machine *machine;
static const struct process *process;
static struct stack_frame frames[PAYLOAD_MAX_FRAMES];
static size_t nr_frames;
static bool readable;

static struct error *update(void *ctx UNUSED, const struct record *record)
{
	machine__update(machine, record);
	return NULL;
}

static int set_up(void **state UNUSED)
{
	assert_ok(env__read_system(&env));
	machine = machine__new(&env, &(struct machine_options){ .live = true });
	assert_ok(procfs__send_maps(getpid(), 0, &(struct record_sink){ .deliver = update }));
	process = machine__findnew_thread(machine, getpid(), getpid())->process;
	return 0;
}

/* Through the kernel, since a sanitizer would object to reads of other frames. */
static bool read_memory(void *ctx UNUSED, uint64_t vaddr, void *to, size_t size)
{
	struct iovec local = { to, size }, remote = { (void *)(uintptr_t)vaddr, size };
	return readable && process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == (ssize_t)size;
}

/* NOLINTBEGIN(bugprone-signal-handler): the signal is raised at a known, safe point. */
static void unwind_from_here(int signal UNUSED)
{
	ucontext_t context;
	getcontext(&context);
	struct regs regs = { .known = UINT32_MAX };
#if defined(__x86_64__)
	static const int by_dwarf_number[] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
					       REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
					       REG_R12, REG_R13, REG_R14, REG_R15 };
	for (size_t i = 0; i < ARRAY_SIZE(by_dwarf_number); i++)
		regs.values[i] = context.uc_mcontext.gregs[by_dwarf_number[i]];
	regs.ip = context.uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
	memcpy(regs.values, context.uc_mcontext.regs, sizeof(context.uc_mcontext.regs));
	regs.values[regs__stack_pointer(ARCH_ARM64)] = context.uc_mcontext.sp;
	regs.ip = context.uc_mcontext.pc;
#else
	print_message("only x86-64 and arm64 can be unwound\n");
	skip();
#endif
	nr_frames = unwind__frames(machine, process, &regs,
				   &(struct memory_reader){ .read = read_memory }, frames,
				   ARRAY_SIZE(frames));
}
/* NOLINTEND(bugprone-signal-handler) */

static int compare_and_unwind(const void *left UNUSED, const void *right UNUSED)
{
	unwind_from_here(0);
	return 0;
}

static bool has_frame(const char *function)
{
	for (size_t i = 0; i < nr_frames; i++) {
		struct place place = machine__find_place(machine, process, frames[i].ip - 1, 0);
		if (place.symbol && text__equals(symbol__name(place.symbol), function))
			return true;
	}
	return false;
}

TEST(walks_through_the_c_library)
{
	readable = true;
	qsort((int[]){ 2, 1 }, 2, sizeof(int), compare_and_unwind);
	assert_true(has_frame(__func__));
	assert_true(has_frame("main"));
	for (size_t i = 1; i < nr_frames; i++)
		assert_int_equal(frames[i].sp, frames[i - 1].cfa);
}

TEST(walks_through_a_signal_handler)
{
	if (env.arch != ARCH_X86_64) {
		print_message("only x86-64 describes its signal frames in CFI\n");
		skip();
	}
	readable = true;
	signal(SIGUSR1, unwind_from_here);
	raise(SIGUSR1);
	assert_true(has_frame("main"));
}

TEST(stops_where_the_stack_cannot_be_read)
{
	readable = false;
	unwind_from_here(0);
	assert_int_equal(nr_frames, 1);
}

TEST(finds_the_code_of_a_whole_function)
{
	uint64_t vaddr = (uintptr_t)has_frame, address;
	struct place place = machine__find_place(machine, process, vaddr, 0);
	struct code code;
	require(map__to_elf(place.map, vaddr, &address));
	require(dso__find_code(place.dso, address + 8, &code));
	assert_true(code.starts_function);
	assert_int_equal(code.vaddr, address);
	assert_int_equal(code.size, place.symbol->size);
	assert_memory_equal(code.bytes, (const void *)has_frame, code.size);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(walks_through_the_c_library),
					    cmocka_unit_test(walks_through_a_signal_handler),
					    cmocka_unit_test(stops_where_the_stack_cannot_be_read),
					    cmocka_unit_test(finds_the_code_of_a_whole_function) };
	return cmocka_run_group_tests_name(__FILE__, tests, set_up, NULL);
}
