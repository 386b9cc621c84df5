#include "common/record/runtimes/hotspot/frames.h"
#include "common/record/runtimes/hotspot/scopes.h"
#include "common/record/runtimes/hotspot/tables.h"
#include "tests/unit/record/runtimes/fake_jvm.h"

#define NMETHOD (CODE_START + 8)
#define CODE (CODE_START + 0x100)
#define INTERPRETER (CODE_START + 0x2000)
#define STACK UINT64_C(0x7f0000000000)

enum {
	NR_BYTECODES = 64,
	FRAME_WORDS = 4,
	NR_STACK_WORDS = 32,
	/* Offsets in the code of either architecture. */
	AT_PROLOGUE = 0,
	AT_ACCESS = 8,
	AT_RETURN_ADDRESS = 20,
	AT_EPILOGUE = 20,
	AT_LAST_STEPS = 28,
	CODE_BYTES = 32,
};

static const uint8_t x86_code[CODE_BYTES] = {
	0x55, 0x48, 0x83, 0xec, 0x10, 0x90, 0x90, 0x90, /* push %rbp; sub $16, %rsp */
	0xf0, 0x48, 0xff, 0x46, 0x10, 0x90, 0x90,	/* lock incq 16(%rsi) */
	0xe8, 0x00, 0x10, 0x00, 0x00,			/* call */
	0x48, 0x83, 0xc4, 0x10, 0x5d, 0x90, 0x90, 0x90, /* add $16, %rsp; pop %rbp */
	0x90, 0x90, 0x90, 0xc3,				/* ret */
};

static const uint32_t arm64_code[CODE_BYTES / 4] = {
	0xd10083ff, 0xa9017bfd, /* sub sp, sp, #32; stp x29, x30, [sp, #16] */
	0xf9000820, 0xd503201f, /* str x0, [x1, #16] */
	0x94000400,		/* bl */
	0xa9417bfd, 0x910083ff, /* ldp x29, x30, [sp, #16]; add sp, sp, #32 */
	0xd65f03c0,		/* ret */
};

static uint64_t outer, inner, library;
static struct decoder *decoder;

/* Bytecodes from 0 are in line 300, from 10 in 302 and from 20 in 299. */
static uint64_t add_method(uint64_t klass, const char *name)
{
	AUTO_BUFFER lines = { 0 };
	buffer__put(&lines, "\xff", 1);
	jvm__pack(&lines, 0);
	jvm__pack(&lines, 2 * 300);
	buffer__put(&lines, (uint8_t[]){ 10 << 3 | 2, 0xff }, 2);
	jvm__pack(&lines, 2 * 10);
	jvm__pack(&lines, 2 * 3 - 1);
	size_t size = ROUND_UP(vm.at.method.header_size + NR_BYTECODES + lines.len + 1, VM_WORD);
	uint64_t method = memory__alloc(size);
	memory__write(method + vm.at.method.header_size + NR_BYTECODES, lines.bytes, lines.len);
	memory__put(method + vm.at.method.constants, VM_WORD,
		    jvm__word(klass + vm.at.klass.constants));
	memory__put(method + vm.at.method.size, 4, size / VM_WORD);
	memory__put(method + vm.at.method.flags, 2, 1);
	memory__put(method + vm.at.method.code_size, 2, NR_BYTECODES);
	memory__put(method + vm.at.method.name, 2, jvm__add_constant(klass, name));
	return memory__add(&method, VM_WORD);
}

static void add_methods(void)
{
	uint64_t ring = jvm__add_class("app/Ring", vm.object_klass, 16, NULL);
	uint64_t loader = HEAP_START;
	jvm__put_header(loader, jvm__add_class("app/Loader", vm.object_klass, 16, NULL));
	memory__put(jvm__word(ring + vm.at.klass.loader_data), VM_WORD,
		    memory__add(&loader, VM_WORD));
	outer = add_method(ring, "run");
	inner = add_method(ring, "offer");
	library =
		add_method(jvm__add_class("java/util/Objects", vm.object_klass, 16, NULL), "check");
}

/* Its one call is in `library`, inlined into `inner`, inlined into `outer`. */
static void add_debug_tables(void)
{
	static const uint32_t scopes[][3] = { { 0, 1, 26 }, { 1, 2, 11 }, { 4, 3, 1 } };
	const uint64_t metadata = 72, pcs = 96, scopes_at = 120;
	AUTO_BUFFER packed = { 0 };
	buffer__put_zeroes(&packed, 1);
	for (size_t i = 0; i < 3 * ARRAY_SIZE(scopes); i++)
		jvm__pack(&packed, scopes[i / 3][i % 3]);
	memory__write(NMETHOD + scopes_at, packed.bytes, packed.len);
	memory__write(NMETHOD + metadata, (uint64_t[]){ outer, inner, library }, 24);
	memory__write(NMETHOD + pcs, (int32_t[]){ -1, 0, AT_RETURN_ADDRESS, 7, 1000, 0 }, 24);
	memory__put(NMETHOD + vm.at.nmethod.metadata_offset, 4, metadata);
	memory__put(NMETHOD + vm.at.nmethod.pcs_offset, 4, pcs);
	memory__put(NMETHOD + vm.at.nmethod.dependencies_offset, 4, scopes_at);
	memory__put(NMETHOD + vm.at.nmethod.scopes, VM_WORD, NMETHOD + scopes_at);
}

static void start(uint32_t version, enum arch arch)
{
	jvm__start(version);
	vm.arch = arch;
	vm.interpreter = (struct vm_range){ INTERPRETER, 0x100 };
	decoder__free(decoder);
	decoder = decoder__new(arch);
	add_methods();
	add_debug_tables();
	memory__write(vm.code_heaps[0].segment_map, "\0\1\1\xff", 4);
	memory__put(CODE_START + vm.at.code_cache.block_is_used, 1, true);
	memory__put(NMETHOD + vm.at.blob.name, VM_WORD, memory__add_string("nmethod"));
	memory__put(NMETHOD + vm.at.blob.frame_words, 4, FRAME_WORDS);
	memory__put(NMETHOD + vm.at.blob.frame_complete, 4, AT_ACCESS);
	memory__put(NMETHOD + vm.at.blob.code_begin, VM_WORD, CODE);
	memory__put(NMETHOD + vm.at.blob.code_end, VM_WORD, CODE + CODE_BYTES);
	memory__put(NMETHOD + vm.at.nmethod.method, VM_WORD, outer);
	memory__write(CODE, arch == ARCH_ARM64 ? (const void *)arm64_code : x86_code, CODE_BYTES);
}

static const char *describe(uint64_t vaddr, bool in_call)
{
	static char result[4096];
	AUTO_FREE struct blob_cache *blobs = xcalloc(1, sizeof(*blobs));
	CLEANUP(methods__exit) struct methods methods = { 0 };
	struct scope_reader reader = { &vm, memory__cursor(), decoder, &methods };
	const struct blob *blob = blob_cache__find(blobs, &vm, reader.remote, vaddr, 0);
	struct jit_payload code = { 0 };
	if (blob && blob->method)
		scope_reader__describe(&reader, blob, vaddr, in_call, &code);
	AUTO_BUFFER text = { 0 };
	for (const struct jit_frame *frame = code.frames; frame < code.frames + code.nr_frames;
	     frame++)
		buffer__printf(&text, "%s%s %s:%u%s", frame->library ? "*" : "", frame->function,
			       frame->file, frame->line, frame->inlined ? " in " : "");
	snprintf(result, sizeof(result), "%s", buffer__text(&text));
	return result;
}

#define IN_LIBRARY "*java.util.Objects.check java/util/Source.java:300 in "
#define IN_RING "app.Ring.offer app/Source.java:302 in app.Ring.run app/Source.java:299"
#define WITHOUT_LINE "app.Ring.run app/Source.java:0"

TEST(a_call_is_described_exactly_and_an_access_by_the_next_call)
{
	for (uint32_t version = 17; version <= 21; version += 4) {
		start(version, version == 17 ? ARCH_X86_64 : ARCH_ARM64);
		assert_string_equal(describe(CODE + AT_RETURN_ADDRESS - 1, true),
				    IN_LIBRARY IN_RING);
		assert_string_equal(describe(CODE + AT_ACCESS, false), IN_RING);
		assert_string_equal(describe(CODE + AT_LAST_STEPS, false), WITHOUT_LINE);
		assert_string_equal(describe(CODE + AT_ACCESS, true), "");
		assert_string_equal(describe(CODE + CODE_BYTES, false), "");
		vm.describes_all_code = true;
		assert_string_equal(describe(CODE + AT_ACCESS, false), IN_LIBRARY IN_RING);
	}
}

TEST(scopes_that_loop_or_end_in_another_method_are_not_believed)
{
	start(17, ARCH_X86_64);
	uint64_t outermost = jvm__word(NMETHOD + vm.at.nmethod.scopes) + 1;
	memory__put(outermost, 1, 7);
	assert_string_equal(describe(CODE + AT_ACCESS, false), WITHOUT_LINE);
	memory__write(outermost, "\0\2", 2);
	assert_string_equal(describe(CODE + AT_ACCESS, false), WITHOUT_LINE);
}

TEST(new_code_at_an_old_address_has_a_new_identity)
{
	start(21, ARCH_X86_64);
	AUTO_FREE struct blob_cache *blobs = xcalloc(1, sizeof(*blobs));
	const struct blob *blob = blob_cache__find(blobs, &vm, memory__cursor(), CODE, 0);
	require(blob);
	uint64_t first = blob->identity;
	memory__put(NMETHOD + vm.at.nmethod.compile_id, 4, 2);
	/* A sample between the two readings may be of either. */
	blobs->slots[blob - blobs->slots].read_ns = 1;
	assert_null(blob_cache__find(blobs, &vm, memory__cursor(), CODE, 2));
	blob = blob_cache__find(blobs, &vm, memory__cursor(), CODE, UINT64_MAX);
	require(blob);
	assert_int_not_equal(blob->identity, first);
}

static uint64_t stack[NR_STACK_WORDS];
static struct stack_frame frames[6];

static uint64_t bytecode_of(uint64_t method, uint32_t bci)
{
	return jvm__word(method + vm.at.method.const_method) + vm.at.method.header_size + bci;
}

/* The compiled method was called by itself, and that by the interpreter, which runs `inner`. */
static void fill_stack(void)
{
	const size_t fp = 20;
	memset(stack, 0, sizeof(stack));
	stack[FRAME_WORDS - 1] = CODE + AT_RETURN_ADDRESS;
	stack[2 * FRAME_WORDS - 2] = STACK + fp * VM_WORD;
	stack[2 * FRAME_WORDS - 1] = INTERPRETER + 1;
	stack[fp - 8] = bytecode_of(inner, 12);
	stack[fp - 3] = inner;
}

static size_t unwind(uint64_t ip, size_t nr_popped_words)
{
	AUTO_FREE struct unwinder *unwinder = xcalloc(1, sizeof(*unwinder));
	struct regs regs = { .ip = ip, .values[30] = CODE + AT_RETURN_ADDRESS };
	uint64_t sp = regs.values[regs__stack_pointer(vm.arch)] = STACK + nr_popped_words * VM_WORD;
	struct sample sample = { .stack = stack + nr_popped_words,
				 .stack_size = sizeof(stack) - nr_popped_words * VM_WORD };
	struct code code = { memory.bytes + (CODE - MEMORY_START), CODE_BYTES, .vaddr = CODE };
	struct thread_state thread_state = { &sample, &regs, &code, NULL };
	frames[0] = (struct stack_frame){ .ip = ip, .sp = sp };
	struct unwinding unwinding = { &vm, memory__cursor(), decoder, &thread_state };
	return unwinder__unwind(unwinder, &unwinding, frames, 1, ARRAY_SIZE(frames));
}

static void expect_both_callers(size_t nr_frames)
{
	assert_int_equal(nr_frames, 3);
	assert_int_equal(frames[1].ip, CODE + AT_RETURN_ADDRESS);
	assert_int_equal(frames[2].ip, bytecode_of(inner, 12) + 1);
}

TEST(callers_are_found_from_the_body_and_the_epilogue_but_not_the_prologue)
{
	for (int i = 0; i < 2; i++) {
		start(21, i ? ARCH_ARM64 : ARCH_X86_64);
		fill_stack();
		expect_both_callers(unwind(CODE + AT_ACCESS, 0));
		expect_both_callers(unwind(CODE + AT_EPILOGUE, 0));
		expect_both_callers(unwind(CODE + AT_EPILOGUE + 4, i ? 0 : 2));
		expect_both_callers(
			unwind(CODE + AT_LAST_STEPS, i ? FRAME_WORDS : FRAME_WORDS - 1));
		assert_int_equal(unwind(CODE + AT_PROLOGUE, 0), 1);
	}
}

static void read_everything(void)
{
	describe(CODE + AT_ACCESS, false);
	describe(CODE + AT_RETURN_ADDRESS - 1, true);
	assert_in_range(unwind(CODE + AT_ACCESS, 0), 1, ARRAY_SIZE(frames));
}

TEST(damaged_code_and_methods_do_no_harm)
{
	start(21, ARCH_X86_64);
	fill_stack();
	jvm__damage(MEMORY_START, memory.next, read_everything);
	jvm__damage(CODE_START, CODE + CODE_BYTES, read_everything);
}

/* Every table has the one entry and a null one, unless the stride is 0. */
static struct vm_symbols add_tables(uint64_t stride)
{
	uint64_t entries[10] = { memory__add_string("Klass"), memory__add_string("_name"), 0, 24 };
	uint64_t table = memory__add(entries, sizeof(entries));
	uint64_t values[NR_VM_SYMBOLS] = {
		[VM_FIELDS] = table,	    [VM_TYPES] = table,	       [VM_LONGS] = table,
		[VM_FIELD_STRIDE] = stride, [VM_TYPE_STRIDE] = stride, [VM_LONG_STRIDE] = stride,
		[VM_FIELD_NAME] = 8,	    [VM_FIELD_IS_STATIC] = 16, [VM_FIELD_OFFSET] = 24,
	};
	struct vm_symbols symbols;
	for (size_t i = 0; i < NR_VM_SYMBOLS; i++)
		symbols.addresses[i] = memory__add(&values[i], VM_WORD);
	return symbols;
}

TEST(tables_that_are_endless_unmapped_or_incomplete_open_no_jvm)
{
	memory__reset();
	CLEANUP(hashmap__exit) struct hashmap values = { 0 };
	struct vm_symbols symbols = add_tables(40);
	assert_true(vm_tables__read(&values, memory__cursor(), &symbols, 0));
	assert_int_equal(vm_tables__find(&values, "Klass::_name", strlen("Klass::_name")), 24);
	assert_false(vm__init(&vm, memory__cursor(), &symbols, 0, ARCH_X86_64));
	assert_false(vm_tables__read(&values, memory__cursor(), &symbols, MEMORY_SIZE));
	symbols = add_tables(0);
	assert_false(vm_tables__read(&values, memory__cursor(), &symbols, 0));
}

RUN_TESTS(cmocka_unit_test(a_call_is_described_exactly_and_an_access_by_the_next_call),
	  cmocka_unit_test(scopes_that_loop_or_end_in_another_method_are_not_believed),
	  cmocka_unit_test(new_code_at_an_old_address_has_a_new_identity),
	  cmocka_unit_test(callers_are_found_from_the_body_and_the_epilogue_but_not_the_prologue),
	  cmocka_unit_test(damaged_code_and_methods_do_no_harm),
	  cmocka_unit_test(tables_that_are_endless_unmapped_or_incomplete_open_no_jvm))
