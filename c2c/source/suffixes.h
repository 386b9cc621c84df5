/* What a file's name says about its kind. */
#pragma once

#include <fnmatch.h>
#include <stdbool.h>

static inline bool path__matches(const char *path, const char *pattern)
{
	return fnmatch(pattern, path, FNM_EXTMATCH) == 0;
}

/* Whether a compiler is run on it. */
static inline bool path__is_unit(const char *path)
{
	return path__matches(path, "*.@(c|cc|cpp|cxx|C|rs|go)");
}

static inline bool path__is_header(const char *path)
{
	return path__matches(path, "*.@(h|hh|hpp|hxx|inc|inl|ipp|tcc)");
}
