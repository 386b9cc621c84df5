#include "c2c/fix/copy.h"

#include "common/base/cleanup.h"
#include "tests/support/unit.h"

static void assert_redirected(const char *text, const char *expected)
{
	AUTO_FREE char *moved =
		path_map__redirect(&(struct path_map){ "/app", "/link", "/copy" }, text);
	assert_string_equal(moved, expected);
}

TEST(paths_into_the_project_lead_into_the_copy)
{
	assert_redirected("/app", "/copy");
	assert_redirected("cc -I/app/include /link/a.c", "cc -I/copy/include /copy/a.c");
	assert_redirected("DIR:PATH=/app/build;\"/app\"", "DIR:PATH=/copy/build;\"/copy\"");
}

TEST(other_paths_stay)
{
	const char *others = "./app /app2 /srv/app $(TOP)/app bin/app /app.old";
	assert_redirected(others, others);
}

TEST(a_path_with_a_space_is_redirected_as_each_build_system_writes_it)
{
	struct path_map map = { "/my app", NULL, "/copy/my app" };
	AUTO_FREE char *moved =
		path_map__redirect(&map, "'/my app/a.c' /my$ app/a.c /my\\ app/a.c");
	assert_string_equal(moved, "'/copy/my app/a.c' /copy/my$ app/a.c /copy/my\\ app/a.c");
}

RUN_TESTS(cmocka_unit_test(a_path_with_a_space_is_redirected_as_each_build_system_writes_it),
	  cmocka_unit_test(paths_into_the_project_lead_into_the_copy),
	  cmocka_unit_test(other_paths_stay))
