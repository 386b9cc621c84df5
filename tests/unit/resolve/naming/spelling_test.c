#include "common/resolve/naming/spelling.h"

#include "tests/support/unit.h"

static void check(const char *(*spell)(struct arena *, const char *), const char *name,
		  const char *expected)
{
	struct arena arena = { 0 };
	assert_string_equal(spell(&arena, name), expected);
	arena__exit(&arena);
}

TEST(lambdas_read_alike_from_both_compilers)
{
	check(spell__symbol, "main::$_12::operator()", "main::{lambda}");
	check(spell__symbol, "main::{lambda}::operator()<int>", "main::{lambda}");
	check(spell__symbol, "Pool::run(int, F<void (int)>) const::{lambda(int)#2}::operator()",
	      "Pool::run()::{lambda}");
	check(spell__symbol, "f()::{lambda()#1}::operator()() const::count",
	      "f()::{lambda}::count");
	check(spell__symbol, "Functor::operator()", "Functor::operator()");
}

TEST(parallel_regions_go_by_their_function)
{
	check(spell__symbol, "sum._omp_fn.0", "sum::{OpenMP region}");
	check(spell__symbol, "_ZL3suml._omp_fn.1", "sum::{OpenMP region}");
	check(spell__symbol, "_ZL3suml.omp_outlined", "sum::{OpenMP region}");
	check(spell__symbol, ".omp_outlined._debug__", "{OpenMP region}");
}

TEST(drops_only_what_a_compiler_added)
{
	check(spell__symbol, "(anonymous namespace)::name[abi:cxx11]", "name");
	check(spell__symbol, "hits.lto_priv.0", "hits");
	check(spell__symbol, "scan.part.0.constprop.3", "scan");
	check(spell__symbol, "main.worker", "main.worker");
	check(spell__symbol, "{lambda(", "{lambda(");
}

TEST(drops_template_arguments)
{
	check(spell__without_arguments, "std::map<int, F<int>>::find", "std::map::find");
	check(spell__without_arguments, "<A as B>::drop", "<A as B>::drop");
	check(spell__without_arguments, "std::operator<<", "std::operator<<");
}

static void check_contents(const char *tag, const char *expected)
{
	struct arena arena = { 0 };
	struct type type = { .language = LANGUAGE_CXX, .library = true, .name = tag, .tag = tag };
	assert_string_equal(spell__contents(&arena, &type), expected);
	arena__exit(&arena);
}

TEST(a_node_goes_by_its_value)
{
	check_contents("_Rb_tree_node<std::pair<const S<a, b>, V<c, d> > >",
		       "V<c, d> in a tree node");
	check_contents("_Hash_node<std::pair<long const, V>, false>", "V in a hash table node");
	check_contents("_List_node<std::pair<int, V> >", "std::pair<int, V> in a list node");
	check_contents("vector<int>", "vector<int>");
}

RUN_TESTS(cmocka_unit_test(lambdas_read_alike_from_both_compilers),
	  cmocka_unit_test(parallel_regions_go_by_their_function),
	  cmocka_unit_test(drops_only_what_a_compiler_added),
	  cmocka_unit_test(drops_template_arguments), cmocka_unit_test(a_node_goes_by_its_value))
