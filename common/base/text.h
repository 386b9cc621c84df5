/* Small helpers for strings. */
#pragma once

#include <fnmatch.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The length of the UTF-8 character that starts `text`, or 0 if it is broken. In any locale. */
size_t text__decode(const char *text, wchar_t *code);

/*
 * Makes a name from a recording or a binary safe to show, in place: each byte of a control
 * character, a bidirectional override or broken UTF-8 becomes '?'. Independent of the locale.
 */
void text__sanitize(char *text);

/* Parses all of `text` as a decimal or 0x-prefixed number no greater than `max`. */
bool text__to_u64(const char *text, uint64_t max, uint64_t *value);

static inline bool text__equals(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool text__starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* By a pattern of the shell's, which may have groups such as "*.@(c|h)". */
static inline bool text__matches(const char *text, const char *pattern)
{
	return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* The "s" of "3 lines". */
static inline const char *text__plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}
