/* What a file's name says about its kind. */
#pragma once

#include "common/base/text.h"

/* Whether a compiler is run on it. */
static inline bool path__is_unit(const char *path)
{
	return text__matches(path, "*.@(c|cc|cpp|cxx|C|rs|go)");
}

static inline bool path__is_header(const char *path)
{
	return text__matches(path, "*.@(h|hh|hpp|hxx|inc|inl|ipp|tcc)");
}
