/* Symbols by address. All zeroes is an empty table. */
#pragma once

#include "common/base/strpool.h"
#include "common/resolve/binary/dso.h"
#include "common/resolve/binary/elf_file.h"

enum {
	SYMTAB_RECENT_SLOTS = 4096
};

/* A symbol as it was read. Only those that are looked up become a `struct symbol`. */
struct symtab_entry {
	uint64_t start;
	uint64_t size;
	uint64_t reach; /* the highest end of this entry and all before it */
	const char *name;
	struct symbol *symbol;
	uint32_t rank; /* of those with the same start, the highest names them all */
	bool sized;    /* otherwise `size` is only a bound, and the next symbol ends it */
};

struct recent_symbol {
	uint64_t address;
	const struct symbol *symbol;
};

struct symtab {
	VEC(struct symtab_entry) entries;
	struct recent_symbol *recent;
	struct arena arena;
};

void symtab__exit(struct symtab *symtab);

/* Borrows the name. Call symtab__sort() before the next lookup. */
void symtab__add(struct symtab *symtab, struct symtab_entry entry);
void symtab__sort(struct symtab *symtab);

/* The rank of an alias: global names first, then those with fewer leading underscores. */
uint32_t symtab__rank(const char *name, bool global, bool sized);

/* Reads a section of type SHT_SYMTAB or SHT_DYNSYM. Returns false if there is none. */
bool symtab__read_elf(struct symtab *symtab, struct symtab *tls, const struct elf_file *file,
		      uint32_t section_type);

/* The start of the symbol of that name, by a linear search. */
bool symtab__find_name(const struct symtab *symtab, const char *name, uint64_t *start);

const struct symbol *symtab__search(struct symtab *symtab, struct dso *dso, uint64_t address);

static inline size_t symtab__recent_slot(uint64_t address)
{
	return (address ^ address >> 12) % SYMTAB_RECENT_SLOTS;
}

static inline const struct symbol *symtab__find(struct symtab *symtab, struct dso *dso,
						uint64_t address)
{
	if (symtab->recent && address) {
		const struct recent_symbol *recent = &symtab->recent[symtab__recent_slot(address)];
		if (recent->address == address)
			return recent->symbol;
	}
	return symtab->entries.len ? symtab__search(symtab, dso, address) : NULL;
}
