/* What Fortran keeps in memory, and DWARF describes as no type. */
#pragma once

#include "common/resolve/dwarf/types.h"

/* The descriptor of an allocatable, pointer or assumed-shape array, as gfortran lays it out. */
const struct type *types__add_descriptor(struct types *types, const struct type *element,
					 size_t rank);

/* A struct whose members are the block's variables. */
const struct type *types__add_common_block(struct types *types, struct debuginfo *info,
					   Dwarf_Die *block);
