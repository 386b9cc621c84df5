#pragma once

#include "common/resolve/dwarf/die.h"

/*
 * The name of a function or an inlined call with its namespaces and classes, or NULL. It is not yet
 * safe to show, and the caller frees it.
 */
char *function_name(Dwarf_Die *function);
