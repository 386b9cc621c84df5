#include "common/resolve/machine.h"

#include <sys/mman.h>

#include "tests/support/unit.h"

#define BASE UINT64_C(0x7f0000000000)
#define PAGE UINT64_C(4096)
#define RW (PROT_READ | PROT_WRITE)

static const struct env env;
static struct machine *machine;
static uint64_t now_ns;

static void apply(struct record record)
{
	record.time_ns = ++now_ns;
	machine__update(machine, &record);
}

static void exec(int32_t pid)
{
	apply((struct record){ .kind = RECORD_COMM, .comm = { pid, pid, true, "app" } });
}

static void task(enum record_kind kind, int32_t pid, int32_t tid, int32_t parent)
{
	apply((struct record){ .kind = kind, .task = { pid, tid, parent, parent } });
}

static void map(struct mmap_record mmap)
{
	apply((struct record){ .kind = RECORD_MMAP, .mmap = mmap });
}

static void map_anon(int32_t pid, uint64_t page, uint64_t pages, uint32_t prot)
{
	map((struct mmap_record){ .pid = pid,
				  .start = BASE + page * PAGE,
				  .size = pages * PAGE,
				  .prot = prot,
				  .flags = MAP_PRIVATE,
				  .path = "//anon" });
}

static void map_file(int32_t pid, uint64_t page, const char *path, uint64_t inode, uint32_t flags)
{
	map((struct mmap_record){ .pid = pid,
				  .start = BASE + page * PAGE,
				  .size = PAGE,
				  .minor = 1,
				  .inode = inode,
				  .prot = RW,
				  .flags = flags,
				  .path = path });
}

static struct location resolve(int32_t pid, uint64_t vaddr, uint8_t cpu_mode)
{
	struct sample sample = { .present = SAMPLE_TID | SAMPLE_ADDR,
				 .pid = pid,
				 .tid = pid,
				 .vaddr = vaddr,
				 .cpu_mode = cpu_mode };
	struct location loc;
	machine__resolve(machine, &sample, &loc);
	return loc;
}

static uint64_t key_in_mode(int32_t pid, uint64_t vaddr, uint8_t cpu_mode)
{
	struct location loc = resolve(pid, vaddr, cpu_mode);
	struct memory_key key = location__memory_key(&loc, vaddr);
	return hash__pair(key.backing, key.offset);
}

static uint64_t key(int32_t pid, uint64_t page)
{
	return key_in_mode(pid, BASE + page * PAGE, PERF_RECORD_MISC_USER);
}

static void start(const struct machine_options *options)
{
	machine__free(machine);
	machine = machine__new(&env, options);
	now_ns = 0;
	exec(1);
}

TEST(private_memory_belongs_to_one_process)
{
	start(NULL);
	map_anon(1, 0, 1, RW);
	map_file(1, 1, "/none/app", 7, MAP_PRIVATE);
	task(RECORD_FORK, 2, 2, 1);
	for (int page = 0; page < 3; page++) /* the last is not mapped */
		assert_int_not_equal(key(1, page), key(2, page));
	assert_string_equal(resolve(2, BASE + PAGE, 0).data.map->name, "/none/app");
	map_anon(2, 1, 1, RW);
	assert_string_equal(resolve(1, BASE + PAGE, 0).data.map->name, "/none/app");
}

TEST(shared_memory_is_one_at_any_address)
{
	static const char *const paths[] = { "/memfd:x (deleted)", "/SYSV00000000 (deleted)",
					     "/dev/zero (deleted)", "/anon_hugepage (deleted)" };
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		start(NULL);
		map_file(1, 0, paths[i], 7, MAP_SHARED);
		map_file(2, 5, paths[i], 7, MAP_SHARED);
		map_file(2, 0, paths[i], 8, MAP_SHARED);
		assert_int_equal(key(1, 0), key(2, 5));
		assert_int_not_equal(key(1, 0), key(2, 0));

		struct location loc = resolve(1, BASE + 8, 0);
		uint64_t vaddr;
		assert_true(process__find_vaddr(resolve(2, 0, 0).thread->process,
						location__memory_key(&loc, BASE + 8), &vaddr));
		assert_int_equal(vaddr, BASE + 5 * PAGE + 8);
	}
	map_file(1, 1, paths[0], 9, MAP_SHARED);
	map_file(1, 2, paths[1], 9, MAP_SHARED);
	assert_int_not_equal(key(1, 1), key(1, 2));
}

TEST(the_kernel_is_global_and_may_touch_user_memory)
{
	start(NULL);
	map_anon(1, 0, 1, RW);
	assert_int_equal(key_in_mode(1, BASE, PERF_RECORD_MISC_KERNEL), key(1, 0));
	assert_int_equal(key_in_mode(1, 0xffff888000001000, PERF_RECORD_MISC_KERNEL),
			 key_in_mode(2, 0xffff888000001000, PERF_RECORD_MISC_KERNEL));
}

TEST(growth_merging_and_mprotect_keep_the_key)
{
	start(NULL);
	uint64_t before_announced = key(1, 9);
	map_anon(1, 10, 4, RW);
	uint64_t first = key(1, 11);
	for (int i = 0; i < 2; i++) { /* a neighbour comes, goes unannounced, and comes again */
		map_anon(1, 8, 6, RW);
		assert_int_equal(key(1, 11), first);
	}
	map_anon(1, 11, 1, PROT_READ);
	assert_int_equal(key(1, 11), first);
	map_anon(1, 8, 6, RW);
	assert_int_equal(key(1, 11), first);
	assert_int_equal(key(1, 9), before_announced);
}

TEST(memory_mapped_anew_has_a_new_key)
{
	start(NULL);
	map_anon(1, 0, 1, RW);
	uint64_t first = key(1, 0);
	map_anon(1, 0, 1, RW);
	uint64_t second = key(1, 0);
	map_file(1, 0, "/none/data", 7, MAP_PRIVATE);
	uint64_t file_ns = now_ns, third = key(1, 0);
	map_anon(1, 0, 1, RW);
	uint64_t fourth = key(1, 0);
	assert_true(first != second && second != third && third != fourth && fourth != first);
	map_anon(1, 0, 2, RW);
	assert_int_equal(key(1, 0), fourth);

	const struct process *process = resolve(1, 0, 0).thread->process;
	assert_string_equal(machine__find_place(machine, process, BASE, file_ns).map->name,
			    "/none/data");
	assert_string_equal(machine__find_place(machine, process, BASE, file_ns - 1).map->name,
			    "//anon");
}

TEST(a_range_of_many_pieces_grows_without_copying_them)
{
	start(NULL);
	const struct map *first = NULL;
	uint64_t first_key = 0;
	for (uint64_t page = 0; page < 100; page++) {
		map_file(1, page, "/none/input", 7 + page, MAP_PRIVATE);
		map_anon(1, 0, page + 1, RW);
		if (page == 0)
			first_key = key(1, 0);
		if (page == 50)
			first = resolve(1, BASE, 0).data.map;
	}
	assert_ptr_equal(resolve(1, BASE, 0).data.map, first);
	assert_int_equal(key(1, 0), first_key);
	assert_string_equal(resolve(1, BASE + 99 * PAGE, 0).data.map->name, "//anon");
}

TEST(an_exec_or_a_reused_tid_starts_afresh)
{
	start(NULL);
	map_anon(1, 0, 1, RW);
	task(RECORD_FORK, 1, 5, 1);
	const struct thread *first = machine__find_thread(machine, 5);
	assert_string_equal(first->name, "app");
	task(RECORD_EXIT, 1, 5, 1);
	task(RECORD_FORK, 1, 5, 1);
	assert_true(first->exited);
	assert_ptr_not_equal(machine__find_thread(machine, 5), first);
	exec(1);
	assert_null(resolve(1, BASE, 0).data.map);
	assert_non_null(machine__find_place(machine, first->process, BASE, now_ns).map);
}

TEST(overlapping_maps_agree_with_a_page_table_in_every_process)
{
	enum {
		PAGES = 256,
		PROCESSES = 8,
		STEPS = 4000
	};
	static uint64_t starts[PROCESSES + 1][PAGES];
	start(&(struct machine_options){ .forgetful = true });
	for (uint64_t step = 0; step < STEPS; step++) {
		int32_t pid = 1 + hash__pair(step, 1) % PROCESSES;
		if (pid > 1 && step % 7 == 0) {
			task(RECORD_EXIT, pid, pid, 1);
			task(RECORD_FORK, pid, pid, 1);
			memcpy(starts[pid], starts[1], sizeof(starts[1]));
		}
		uint64_t first = hash__pair(step, 2) % PAGES;
		uint64_t count = 1 + hash__pair(step, 3) % MIN(PAGES - first, 9);
		map_anon(pid, first, count, RW);
		for (uint64_t page = first; page < first + count; page++)
			starts[pid][page] = BASE + first * PAGE;
		for (uint64_t page = step % 16; page < PAGES; page += 16) {
			const struct map *found = resolve(pid, BASE + page * PAGE, 0).data.map;
			assert_int_equal(found ? found->start : 0, starts[pid][page]);
		}
	}
}

TEST(a_forgetful_machine_drops_threads_that_have_ended)
{
	start(&(struct machine_options){ .forgetful = true });
	for (int32_t pid = 2; pid < 1000; pid++) {
		task(RECORD_FORK, pid, pid, 1);
		task(RECORD_EXIT, pid, pid, 1);
	}
	assert_null(machine__find_thread(machine, 2));
	assert_non_null(machine__find_thread(machine, 1));
}

RUN_TESTS(cmocka_unit_test(private_memory_belongs_to_one_process),
	  cmocka_unit_test(shared_memory_is_one_at_any_address),
	  cmocka_unit_test(the_kernel_is_global_and_may_touch_user_memory),
	  cmocka_unit_test(growth_merging_and_mprotect_keep_the_key),
	  cmocka_unit_test(memory_mapped_anew_has_a_new_key),
	  cmocka_unit_test(a_range_of_many_pieces_grows_without_copying_them),
	  cmocka_unit_test(an_exec_or_a_reused_tid_starts_afresh),
	  cmocka_unit_test(overlapping_maps_agree_with_a_page_table_in_every_process),
	  cmocka_unit_test(a_forgetful_machine_drops_threads_that_have_ended))
