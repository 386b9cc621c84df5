/* What a file's name says about its kind. */
#pragma once

#include <fnmatch.h>
#include <stdbool.h>

#define C_UNITS "c"
#define CXX_UNITS "cc|cpp|cxx|C"
#define CXX_HEADERS "hh|hpp|hxx|ipp|tcc"
#define RUST_UNITS "rs"

/* A pattern for path__matches(), from suffixes that '|' separates. */
#define WITH_SUFFIX(suffixes) "*.@(" suffixes ")"

static inline bool path__matches(const char *path, const char *pattern)
{
	return fnmatch(pattern, path, FNM_EXTMATCH) == 0;
}

/* Whether a compiler is run on it. */
static inline bool path__is_unit(const char *path)
{
	return path__matches(path, WITH_SUFFIX(C_UNITS "|" CXX_UNITS "|" RUST_UNITS));
}

static inline bool path__is_header(const char *path)
{
	return path__matches(path, WITH_SUFFIX("h|inc|inl|" CXX_HEADERS));
}
