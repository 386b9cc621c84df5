/*
 * A function that can fail returns `struct error *`, NULL on success. Callers add context, and the
 * command prints the message once. A message says what failed and what to try.
 */
#pragma once

#include "common/base/alloc.h"
#include "common/base/cleanup.h"
#include "common/base/compiler.h"

struct error {
	char *message;
	int code; /* an errno value, or 0 */
};

MUST_CHECK NEVER_NULL struct error *error__new(const char *format, ...) PRINTF_LIKE(1, 2);

/* The message, then ": " and the text of the errno value `code`. */
MUST_CHECK NEVER_NULL struct error *error__system(int code, const char *format, ...)
	PRINTF_LIKE(2, 3);

/* Puts context and ": " in front. Returns `err`, which may be NULL. */
MUST_CHECK struct error *error__wrap(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Puts "; " and what to try at the end. Returns `err`, which may be NULL. */
MUST_CHECK struct error *error__advise(struct error *err, const char *format, ...)
	PRINTF_LIKE(2, 3);

void error__free(struct error *err);
DEFINE_AUTO(error)

/* Prints and frees `err`. Returns the exit status: 1, or 0 when `err` is NULL. */
int error__report(struct error *err);
