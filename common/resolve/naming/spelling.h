/*
 * Names as the program's author would write them, without what compilers and libraries add. Each
 * result is `name` itself, or lives in the arena.
 */
#pragma once

#include "common/base/arena.h"
#include "common/resolve/dwarf/types.h"

/* A function or a variable, spelt the same whichever compiler built it. */
const char *spell__symbol(struct arena *arena, const char *name);

/* With long template arguments cut short. */
const char *spell__short(struct arena *arena, const char *name);

const char *spell__without_arguments(struct arena *arena, const char *name);

/* Short, and without the module paths that its language leaves out. */
const char *spell__type(struct arena *arena, const struct type *type);

/* The same, but the block of a shared pointer or a container goes by the value in it. */
const char *spell__contents(struct arena *arena, const struct type *type);
