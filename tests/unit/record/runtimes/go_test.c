#include "common/record/runtimes/go/go.h"

#include "common/record/runtimes/go/offsets.h"
#include "tests/unit/record/runtimes/fake_memory.h"

/* In the third arena, by arm64's numbering. Only the runtime's tables are ever read. */
#define SPAN_START UINT64_C(0x8004000)
#define STACK_START UINT64_C(0x8100000)

enum {
	PAGE_BYTES = 8192,
	IN_USE = 1,
	FOR_STACKS = 2,
	RUNNING = 2,
	G_REGISTER = 28,
};

struct span {
	uint64_t start, nr_pages, limit, slot_size;
	uint8_t class, state;
};

static struct go_offsets offsets;
static uint64_t span_vaddr;

static void start(struct span span)
{
	memory__reset();
	span_vaddr = memory__add(&span, sizeof(span));
	uint64_t arena = memory__add((uint64_t[]){ 0, 0, span_vaddr, span_vaddr, span_vaddr }, 40);
	uint64_t table = memory__add((uint64_t[]){ 0, 0, arena }, 24);
	offsets = (struct go_offsets){
		.has_heap = true,
		.has_malloc_headers = true,
		.arenas = memory__add(&table, sizeof(table)),
		.span = { sizeof(span), offsetof(struct span, start),
			  offsetof(struct span, nr_pages), offsetof(struct span, limit),
			  offsetof(struct span, slot_size), offsetof(struct span, class),
			  offsetof(struct span, state) },
	};
}

static void *open_go(void)
{
	return go_ops.open(&(struct runtime_image){ .binary = &offsets, .arch = ARCH_ARM64 }, NULL);
}

static struct heap_object find(uint64_t offset)
{
	AUTO_FREE void *go = open_go();
	AUTO_FREE void *scratch = xcalloc(1, go_ops.scratch_size);
	struct heap_object object;
	bool found = go_ops.find_object(go, scratch, memory__cursor(), NULL, SPAN_START + offset,
					&object);
	return found ? object : (struct heap_object){ 0 };
}

static void expect_slot(uint64_t offset, uint64_t start_offset, uint64_t size)
{
	struct heap_object object = find(offset);
	assert_int_equal(object.vaddr, SPAN_START + start_offset);
	assert_int_equal(object.size, size);
	assert_false(object.is_vacant);
}

TEST(a_slot_starts_after_its_header_if_it_has_one)
{
	start((struct span){ SPAN_START, 1, SPAN_START + 8160, 48, 10, IN_USE });
	expect_slot(100, 96, 48);
	assert_int_equal(find(8160).size, 0);
	start((struct span){ SPAN_START, 1, SPAN_START + 8192, 1024, 64, IN_USE });
	expect_slot(1100, 1032, 1016);
	assert_int_equal(find(1024).size, 0);
	offsets.has_malloc_headers = false;
	expect_slot(1100, 1024, 1024);
	start((struct span){ SPAN_START, 1, SPAN_START + 8192, 1024, 65, IN_USE });
	expect_slot(1100, 1024, 1024);
	start((struct span){ SPAN_START, 2, SPAN_START + 10000, 16384, 0, IN_USE });
	expect_slot(9000, 0, 10000);
}

TEST(stacks_and_free_or_impossible_spans_hold_no_object)
{
	static const struct span empty[] = {
		{ SPAN_START, 1, SPAN_START + 8192, 64, 10, 0 },
		{ SPAN_START, 1, SPAN_START + 8192, 0, 10, IN_USE },
		{ SPAN_START, 1, UINT64_MAX, 64, 10, IN_USE },
		{ SPAN_START, 1, SPAN_START + 8192, UINT64_MAX, 10, IN_USE },
		{ SPAN_START, UINT64_MAX, SPAN_START + 8192, 64, 10, IN_USE },
		{ SPAN_START + PAGE_BYTES, 1, SPAN_START + 16384, 64, 10, IN_USE },
		{ SPAN_START - PAGE_BYTES, 1, SPAN_START + 8192, 64, 10, IN_USE },
	};
	for (size_t i = 0; i < ARRAY_SIZE(empty); i++) {
		start(empty[i]);
		assert_int_equal(find(100).size, 0);
	}
	start((struct span){ SPAN_START, 1, SPAN_START + 8192, 2048, 0, FOR_STACKS });
	assert_true(find(100).is_vacant);
	assert_int_equal(find(UINT64_C(1) << 40).size, 0);
}

static uint64_t add_goroutine(size_t status_word, uint64_t status, uint64_t id)
{
	uint64_t words[24] = { STACK_START,
			       STACK_START + 4096, [9] = memory.next, [16] = STACK_START + 4088 };
	words[status_word] = status;
	words[status_word + 1] = id;
	return memory__add(words, sizeof(words));
}

static uint64_t goroutine_at(uint64_t vaddr, uint64_t sp)
{
	AUTO_FREE void *go = open_go();
	struct regs regs = { .values[G_REGISTER] = vaddr };
	regs.values[regs__stack_pointer(ARCH_ARM64)] = sp;
	return go_ops.find_goroutine(go, memory__cursor(), &regs).id;
}

TEST(a_goroutine_counts_only_on_its_own_stack)
{
	start((struct span){ 0 });
	offsets.goroutine_id = 152;
	uint64_t g = add_goroutine(18, 4, 42);
	assert_int_equal(goroutine_at(g, STACK_START + 64), 42);
	assert_int_equal(goroutine_at(g, STACK_START - 64), 0);
	assert_int_equal(goroutine_at(g + 8, STACK_START + 64), 0);
	assert_int_equal(goroutine_at(7, STACK_START + 64), 0);
}

TEST(without_dwarf_the_id_follows_the_status_of_a_running_goroutine)
{
	start((struct span){ 0 });
	assert_int_equal(goroutine_at(add_goroutine(18, RUNNING, 42), STACK_START), 42);
	assert_int_equal(goroutine_at(add_goroutine(19, RUNNING, 2), STACK_START), 2);
	assert_int_equal(goroutine_at(add_goroutine(18, 4, 2), STACK_START), 0);
}

RUN_TESTS(cmocka_unit_test(a_slot_starts_after_its_header_if_it_has_one),
	  cmocka_unit_test(stacks_and_free_or_impossible_spans_hold_no_object),
	  cmocka_unit_test(a_goroutine_counts_only_on_its_own_stack),
	  cmocka_unit_test(without_dwarf_the_id_follows_the_status_of_a_running_goroutine))
