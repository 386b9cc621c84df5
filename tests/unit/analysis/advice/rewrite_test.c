#include "c2c/analysis/advice/rewrite.h"

#include "tests/support/unit.h"

enum {
	ALIGNMENT = 128
};

/* Frees `rewritten`. */
static void check(char *rewritten, const char *expected)
{
	assert_string_equal(rewritten ?: "(refused)", expected ?: "(refused)");
	free(rewritten);
}

static void check_c(const char *line, const char *name, const char *expected)
{
	check(rewrite__align_declaration(line, name, LANGUAGE_C, ALIGNMENT), expected);
}

static void check_cxx(const char *line, const char *name, const char *expected)
{
	check(rewrite__align_declaration(line, name, LANGUAGE_CXX, ALIGNMENT), expected);
}

TEST(aligns_only_the_named_declaration)
{
	check_c("long tail; // tail", "tail", "_Alignas(128) long tail; // tail");
	check_c("static long hits = 1;", "hits", "static _Alignas(128) long hits = 1;");
	check_c("struct s { int a; int b[2]; };", "b",
		"struct s { int a; _Alignas(128) int b[2]; };");
	check_c("struct pool pool;", "pool", "_Alignas(128) struct pool pool;");
	check_c("long n SECTION;", "n", "_Alignas(128) long n SECTION;");
	check_c("long a, b[4] = { 1 };", "b",
		"long a, b[4] __attribute__((aligned(128))) = { 1 };");
	check_c("} stats;", "stats", "} stats __attribute__((aligned(128)));");
	check_cxx("public: std::pair<int, int> p{ 1, 2 };", "p",
		  "public: alignas(128) std::pair<int, int> p{ 1, 2 };");
	check_cxx("int a{ 0 }, b{ 0 };", "a", "int a alignas(128){ 0 }, b{ 0 };");
}

TEST(refuses_a_line_that_does_not_declare_the_name)
{
	check_c("long tail_count;", "tail", NULL);
	check_c("long head; /* tail; */", "tail", NULL);
	check_c("#define FIELDS long tail;", "tail", NULL);
	check_c("", "tail", NULL);
}

TEST(aligns_types)
{
	check(rewrite__align_type("template <class T> struct Slot : Base {", "Slot<int>",
				  LANGUAGE_CXX, ALIGNMENT),
	      "template <class T> struct alignas(128) Slot : Base {");
	check(rewrite__align_type("pub struct Index(u64);", "Index", LANGUAGE_RUST, ALIGNMENT),
	      "#[repr(align(128))] pub struct Index(u64);");
	check(rewrite__align_type("struct Cache::Impl {", "Impl", LANGUAGE_CXX, ALIGNMENT),
	      "struct alignas(128) Cache::Impl {");
	check(rewrite__align_type("struct Indexer {", "Index", LANGUAGE_RUST, ALIGNMENT), NULL);
}

TEST(raises_a_smaller_alignment)
{
	check(rewrite__raise_alignment("static _Alignas(64) struct s v;", ALIGNMENT),
	      "static _Alignas(128) struct s v;");
	check(rewrite__raise_alignment("alignas(CACHE_LINE) S s;", ALIGNMENT), "alignas(128) S s;");
	check(rewrite__raise_alignment("alignas(64) struct { alignas(128) int a; } s;", ALIGNMENT),
	      "alignas(128) struct { alignas(128) int a; } s;");
	check(rewrite__raise_alignment("alignas(PAGE_SIZE) S s;", ALIGNMENT), NULL);
	check(rewrite__raise_alignment("alignas(4096) Page page;", ALIGNMENT), NULL);
}

TEST(tells_aligned_values_of_a_type_from_pointers_to_it)
{
	assert_true(line__aligns_value_of("static _Alignas(64) struct slot kept[2];", "slot"));
	assert_true(line__aligns_value_of("alignas(64) app::Slot first;", "Slot"));
	assert_false(line__aligns_value_of("_Alignas(64) struct slot *head;", "slot"));
	assert_false(line__aligns_value_of("_Alignas(64) int slot;", "slot"));
	assert_false(line__aligns_value_of("struct slot plain;", "slot"));
}

TEST(aligns_allocations)
{
	check(rewrite__align_allocation("p = std::malloc(n * sizeof(*p));", ALIGNMENT, false),
	      "p = aligned_alloc(128, n * sizeof(*p));");
	check(rewrite__align_allocation("p = calloc(n + 1, size);", ALIGNMENT, false),
	      "p = __builtin_memset(aligned_alloc(128, (n + 1) * size), 0, (n + 1) * size);");
	check(rewrite__align_allocation("if (posix_memalign(&p, 16, f(a, b)))", ALIGNMENT, true),
	      "if (posix_memalign(&p, 128, (f(a, b) + 127) / 128 * 128))");
	check(rewrite__align_allocation("p = calloc(1, sizeof *t->p);", ALIGNMENT, false),
	      "p = __builtin_memset(aligned_alloc(128, sizeof *t->p), 0, sizeof *t->p);");
	check(rewrite__align_allocation("p = aligned_alloc(64, 64 * n);", ALIGNMENT, false), NULL);
	check(rewrite__align_allocation("p = malloc(n *", ALIGNMENT, false), NULL);
	check(rewrite__align_allocation("p = malloc(1), q = malloc(2);", ALIGNMENT, false), NULL);
	check(rewrite__align_allocation("p = xmalloc(n);", ALIGNMENT, false), NULL);
}

TEST(deals_an_openmp_loop_in_blocks)
{
	check(rewrite__schedule_blocks("#pragma omp for schedule(dynamic, f(1)) nowait"),
	      "#pragma omp for schedule(static) nowait");
	check(rewrite__schedule_blocks("#pragma omp for schedule(static)"), NULL);
	check(rewrite__schedule_blocks("schedule(task);"), NULL);
}

RUN_TESTS(cmocka_unit_test(aligns_only_the_named_declaration),
	  cmocka_unit_test(refuses_a_line_that_does_not_declare_the_name),
	  cmocka_unit_test(aligns_types), cmocka_unit_test(raises_a_smaller_alignment),
	  cmocka_unit_test(tells_aligned_values_of_a_type_from_pointers_to_it),
	  cmocka_unit_test(aligns_allocations), cmocka_unit_test(deals_an_openmp_loop_in_blocks))
