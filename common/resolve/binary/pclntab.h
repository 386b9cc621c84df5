/*
 * Go's runtime keeps the names and lines of all functions for its own stack traces, so a stripped
 * program still has them. This reads the tables of Go 1.18 and later, in 64-bit programs.
 */
#pragma once

#include "common/resolve/binary/symtab.h"

enum {
	PCLNTAB_MAX_FRAMES = 32
};

/* NULL if the file has no such tables. The result borrows the file, as do all names from it. */
const struct pclntab *pclntab__read(const struct elf_file *file, struct arena *arena);

void pclntab__add_symbols(const struct pclntab *table, struct symtab *symtab);

/*
 * The line at `address` and the calls that were inlined there, innermost first. Returns how many.
 */
size_t pclntab__find_frames(const struct pclntab *table, uint64_t address,
			    struct source_frame frames[PCLNTAB_MAX_FRAMES]);
