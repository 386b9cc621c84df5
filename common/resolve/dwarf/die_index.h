/*
 * What libdw cannot look up in one binary: the namespace of a type, the definition of a type that
 * a unit only declares, and the variable behind a symbol. Units are read as they are needed.
 */
#pragma once

#include "common/base/buffer.h"
#include "common/resolve/dwarf/debuginfo.h"
#include "common/resolve/dwarf/die.h"

struct die_index;

struct die_index *die_index__new(struct debuginfo *info);
void die_index__free(struct die_index *index);

/* Appends the namespaces and classes around a type, each followed by "::". */
void die_index__put_scope(struct die_index *index, Dwarf_Die *type, struct buffer *out);

bool die_index__find_definition(struct die_index *index, Dwarf_Die *declaration,
				Dwarf_Die *definition);

/* Reads the unit of the code at `address` ahead of the others, as the likeliest to be needed. */
void die_index__prefer(struct die_index *index, uint64_t address);

/* Or a COMMON block. For a thread-local, the symbol's start is its offset in the TLS block. */
bool die_index__find_variable(struct die_index *index, const struct symbol *symbol,
			      bool thread_local, Dwarf_Die *variable);

/* Whether a symbol whose variable was found is only a piece of it, and at which offset. */
bool die_index__find_piece(const struct die_index *index, const struct symbol *symbol,
			   uint64_t *offset);
