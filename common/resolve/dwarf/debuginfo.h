/*
 * A binary's DWARF, from the file itself or from a separate debug file of the same build.
 * Addresses are the ELF file's own, and every result lives as long as the machine. Strings taken
 * straight from libdw are not yet safe to show.
 */
#pragma once

#include <elfutils/libdw.h>

#include "common/resolve/binary/dso.h"

struct debuginfo;

struct scopes {
	Dwarf_Die *items;
	size_t len;
};

/* Loads it on first use. NULL if there is none. */
struct debuginfo *dso__debuginfo(struct dso *dso);

/* With its dwz file attached, if it has one. */
Dwarf *debuginfo__dwarf(const struct debuginfo *info);
struct dso *debuginfo__dso(const struct debuginfo *info);

/* Every compile unit; for split DWARF, the one in the .dwo file. */
struct scopes debuginfo__units(struct debuginfo *info);

/* The compile unit whose code covers `address`. */
bool debuginfo__find_unit(struct debuginfo *info, uint64_t address, Dwarf_Die *unit);

/*
 * The concrete DIEs that cover `address`, innermost first: lexical blocks and inlined subroutines,
 * then the subprogram, and last the compile unit. Empty if no unit covers it. Cached.
 */
struct scopes debuginfo__find_scopes(struct debuginfo *info, uint64_t address);

/* Where `die`, or the DIE that it completes, is declared. Only `file`, `line` and `system`. */
struct source_frame debuginfo__declaration(struct debuginfo *info, Dwarf_Die *die);

/* The unit's source file of that index, or NULL if it has no name. Fails past the last. */
bool debuginfo__unit_file(struct debuginfo *info, Dwarf_Die *unit, size_t index, const char **path);

/* The rule at `address` from .eh_frame or .debug_frame, or NULL. The caller frees it. */
Dwarf_Frame *dso__find_frame(struct dso *dso, uint64_t address);

/* The binary itself, for its program headers; else its debug file; else NULL. */
Elf *dso__elf(struct dso *dso);

/* The thread-local variable at `offset` in the binary's TLS block, which `start` counts from. */
const struct symbol *dso__find_tls_symbol(struct dso *dso, uint64_t offset);
