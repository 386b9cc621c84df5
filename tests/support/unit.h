/* What every unit test includes. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "common/base/error.h"

#define TEST(name) static void name(void **state UNUSED)

#define RUN_TESTS(...)                                                           \
	int main(void)                                                           \
	{                                                                        \
		const struct CMUnitTest tests[] = { __VA_ARGS__ };               \
		return cmocka_run_group_tests_name(__FILE__, tests, NULL, NULL); \
	}

/* Like assert_true(), but a static analyser can see that a failure does not return. */
#define require(condition)                          \
	do {                                        \
		if (!(condition)) {                 \
			fail_msg("%s", #condition); \
			abort();                    \
		}                                   \
	} while (0)

static inline void assert_ok(struct error *err)
{
	if (!err)
		return;
	fail_msg("%s", err->message);
	abort();
}

static inline void assert_contains(const char *text, const char *part)
{
	if (!text || !strstr(text, part))
		fail_msg("'%s' is not in '%s'", part, text ? text : "(null)");
}

/* Frees `err`. */
static inline void assert_fails(struct error *err, const char *part)
{
	require(err);
	assert_contains(err->message, part);
	error__free(err);
}
