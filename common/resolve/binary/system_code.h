/* Tells the code that a user cannot change (libraries, runtimes, system headers) from their own. */
#pragma once

#include <stdbool.h>

/* By the name of a shared object, without its folder. */
bool system_code__is_library(const char *name);
bool system_code__is_source_file(const char *path);

/* By a demangled name, for code that was linked in and has no source file to judge by. */
bool system_code__is_function(const char *name);
