/* Java's classes have no DWARF, so their types come from the layouts in the recording. */
#pragma once

#include "common/resolve/dwarf/types.h"
#include "common/resolve/runtime_names.h"

/* The type of an object of that size. An array is a struct with a header and an unnamed array. */
const struct type *types__add_class(struct types *types, const struct class_layout *layout,
				    uint64_t size);
