/* Reading one DWARF entry. */
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "common/resolve/languages/language.h"

enum language die__language(Dwarf_Die *die);

/* Attributes of a DIE, or of the one that it completes. */
const char *die__string(Dwarf_Die *die, unsigned attribute);
uint64_t die__number(Dwarf_Die *die, unsigned attribute, uint64_t otherwise);
bool die__follow(Dwarf_Die *die, unsigned attribute, Dwarf_Die *target);

/* An attribute of the DIE itself that holds an expression or a list of them. */
bool die__location(Dwarf_Die *die, unsigned attribute, Dwarf_Attribute *location);

/* The address of a variable that has a fixed one. */
bool die__address(Dwarf_Die *die, uint64_t *address);

/* The DIE as written, which all inlined and optimised copies in a unit lead back to. */
static inline Dwarf_Die die__as_written(Dwarf_Die *die)
{
	Dwarf_Die origin;
	return die__follow(die, DW_AT_abstract_origin, &origin) ? origin : *die;
}

/* The address that a DW_OP_addr or one of its indexed forms pushes. */
bool die__op_address(Dwarf_Attribute *location, Dwarf_Op *op, uint64_t *address);

#define die__for_each_child(child, parent)                                      \
	for (Dwarf_Die child##_, *child = die__first(parent, &child##_); child; \
	     child = die__next(child))

static inline Dwarf_Die *die__first(Dwarf_Die *parent, Dwarf_Die *child)
{
	return dwarf_child(parent, child) == 0 ? child : NULL;
}

static inline Dwarf_Die *die__next(Dwarf_Die *die)
{
	return dwarf_siblingof(die, die) == 0 ? die : NULL;
}
