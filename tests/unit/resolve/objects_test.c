#include "common/resolve/objects.h"

#include "tests/support/unit.h"

enum {
	PARENT = 100,
	CHILD = 200,
	BLOCK = 0x10000ff0,
	STACK = 0x70000000,
	STACK_SIZE = 0x8000,
};

static struct env env;
static struct machine *machine;
static struct object_index *objects;

static int set_up(void **state UNUSED)
{
	machine = machine__new(&env, &(struct machine_options){ 0 });
	objects = object_index__new(machine);
	return 0;
}

static int tear_down(void **state UNUSED)
{
	object_index__free(objects);
	machine__free(machine);
	return 0;
}

static struct thread *main_thread(int32_t pid)
{
	return machine__findnew_thread(machine, pid, pid);
}

static void send(void (*add)(struct object_index *, const struct sample *, const struct location *),
		 uint64_t vaddr, uint64_t time_ns, const struct buffer *payload)
{
	struct sample sample = { .present = SAMPLE_RAW | SAMPLE_ADDR | SAMPLE_TIME,
				 .vaddr = vaddr,
				 .time_ns = time_ns,
				 .raw = payload->bytes,
				 .raw_size = payload->len };
	add(objects, &sample, &(struct location){ .thread = main_thread(PARENT) });
}

static void allocate(uint64_t vaddr, uint64_t size, uint64_t time_ns, enum allocator_call call)
{
	AUTO_BUFFER payload = { 0 };
	block_payload__encode(&(struct block_payload){ .size = size,
						       .allocated_ns = time_ns,
						       .call = call,
						       .nr_frames = 1,
						       .frames = { size } },
			      &payload);
	send(object_index__add_block, vaddr, time_ns, &payload);
}

static void release(uint64_t vaddr, uint64_t start_ns, uint64_t end_ns)
{
	AUTO_BUFFER payload = { 0 };
	time_payload__encode(&(struct time_payload){ start_ns, end_ns }, &payload);
	send(object_index__add_free, vaddr, end_ns, &payload);
}

static struct data_object find(uint64_t vaddr, uint64_t time_ns)
{
	return object_index__find(objects, main_thread(PARENT)->process, vaddr, time_ns);
}

TEST(finds_the_block_that_was_live)
{
	allocate(BLOCK, 40, 50, ALLOCATOR_MALLOC);
	allocate(BLOCK, 48, 10, ALLOCATOR_MALLOC);
	release(BLOCK, 10, 20);
	assert_int_equal(find(BLOCK, 5).kind, OBJECT_UNKNOWN);
	assert_int_equal(find(BLOCK + 47, 15).size, 48);
	assert_int_equal(find(BLOCK + 48, 15).kind, OBJECT_UNKNOWN);
	assert_int_equal(find(BLOCK, 30).kind, OBJECT_UNKNOWN);
	assert_int_equal(find(BLOCK + 39, 60).size, 40);
	assert_int_not_equal(find(BLOCK, 15).origin, find(BLOCK, 60).origin);
}

TEST(prefers_a_block_to_the_mapping_that_it_was_cut_from)
{
	allocate(BLOCK - 0xff0, 1 << 20, 10, ALLOCATOR_MMAP);
	allocate(BLOCK, 32, 20, ALLOCATOR_NEW);
	assert_int_equal(find(BLOCK, 30).kind, OBJECT_HEAP);
	assert_int_equal(find(BLOCK + 32, 30).kind, OBJECT_MAPPING);
}

TEST(a_child_has_the_blocks_of_the_moment_of_its_fork)
{
	struct process child = { .id = CHILD,
				 .parent = main_thread(PARENT)->process,
				 .start_ns = 15 };
	child.maps = child.parent->maps;
	allocate(BLOCK, 48, 10, ALLOCATOR_MALLOC);
	release(BLOCK, 10, 20);
	allocate(BLOCK, 40, 30, ALLOCATOR_MALLOC);
	assert_int_equal(object_index__find(objects, &child, BLOCK, 40).size, 48);
}

TEST(ignores_blocks_that_cannot_exist)
{
	allocate(BLOCK, UINT64_MAX, 10, ALLOCATOR_MALLOC);
	allocate(BLOCK, 0, 10, ALLOCATOR_MALLOC);
	assert_int_equal(find(BLOCK, 20).kind, OBJECT_UNKNOWN);
}

static void snapshot(uint64_t ip, uint64_t time_ns)
{
	AUTO_BUFFER payload = { 0 };
	struct frames_payload frames = {
		.nr_frames = 2,
		.frames = { { .ip = 1, .sp = STACK + 0x1000, .cfa = STACK + 0x1100 },
			    { .ip = ip, .sp = STACK + 0x1100, .cfa = STACK + 0x1200 } }
	};
	frames_payload__encode(&frames, &payload);
	send(object_index__add_stack_frames, 0, time_ns, &payload);
}

TEST(takes_a_frame_from_the_nearest_snapshot)
{
	AUTO_BUFFER payload = { 0 };
	area_payload__encode(
		&(struct area_payload){ .stack_start = STACK, .stack_end = STACK + STACK_SIZE },
		&payload);
	send(object_index__add_thread_area, 0, 10, &payload);
	snapshot(0xaa, 100);
	snapshot(0xbb, 200);
	struct data_object early = find(STACK + 0x1100, 5);
	struct data_object late = find(STACK + 0x11ff, 160);
	assert_int_equal(early.kind, OBJECT_STACK);
	require(early.frame && late.frame);
	assert_int_equal(early.frame->ip, 0xaa);
	assert_int_equal(late.frame->ip, 0xbb);
	assert_null(find(STACK + 0x1200, 160).frame);
}

TEST(an_unwound_frame_is_enough_to_know_a_stack)
{
	snapshot(0xaa, 100);
	assert_int_equal(find(STACK + 0x1100, 50).kind, OBJECT_STACK);
	assert_int_equal(find(STACK + 0x1200, 50).kind, OBJECT_UNKNOWN);
}

TEST(finds_kernel_blocks_from_any_process)
{
	uint64_t vaddr = 0xffff888012345600;
	object_index__add_kernel_block(objects, vaddr, 192, 0xffffffff81000000, 10);
	object_index__add_kernel_free(objects, vaddr, 20);
	assert_int_equal(find(vaddr + 8, 15).size, 192);
	assert_int_equal(find(vaddr + 8, 25).kind, OBJECT_KERNEL);
	assert_null(find(vaddr + 8, 25).block);
}

#define FRESH(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

RUN_TESTS(FRESH(finds_the_block_that_was_live),
	  FRESH(prefers_a_block_to_the_mapping_that_it_was_cut_from),
	  FRESH(a_child_has_the_blocks_of_the_moment_of_its_fork),
	  FRESH(ignores_blocks_that_cannot_exist), FRESH(takes_a_frame_from_the_nearest_snapshot),
	  FRESH(an_unwound_frame_is_enough_to_know_a_stack),
	  FRESH(finds_kernel_blocks_from_any_process))
