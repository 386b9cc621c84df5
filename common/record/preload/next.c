/*
 * dlsym(RTLD_NEXT) will not do here. It may allocate, which would move the program's blocks and
 * re-enter the wrappers, and it misses a C++ runtime that a C program has loaded with RTLD_LOCAL.
 * So this reads the symbol tables of the loaded objects, in the order of their loading.
 *
 * A sanitizer's runtime comes here while it starts, so no function that it intercepts is called.
 */
#include "common/record/preload/next.h"

#include <link.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/auxv.h>

enum {
	VERSION_HIDDEN = 0x8000
};

struct symbol_table {
	const ElfW(Sym) * symbols;
	const char *names;
	const ElfW(Half) * versions;
	const uint32_t *gnu_hash;
	const uint32_t *sysv_hash;
};

static struct next *_Atomic late_functions;

static const void *dynamic_table(const struct link_map *object, ElfW(Sxword) tag)
{
	for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++) {
		if (entry->d_tag != tag)
			continue;
		/* The loader relocates these in place, unless the section is read-only. */
		ElfW(Addr) address = entry->d_un.d_ptr;
		return (const void *)(address < object->l_addr ? object->l_addr + address
							       : address);
	}
	return NULL;
}

static bool defines(const struct symbol_table *table, uint32_t index, const char *name)
{
	const ElfW(Sym) *symbol = &table->symbols[index];
	if (symbol->st_shndx == SHN_UNDEF)
		return false;
	if (table->versions && (table->versions[index] & VERSION_HIDDEN))
		return false;
	for (const char *own = table->names + symbol->st_name; *own == *name; own++, name++) {
		if (!*own)
			return true;
	}
	return false;
}

static uint32_t find_by_gnu_hash(const struct symbol_table *table, const char *name)
{
	uint32_t hash = 5381;
	for (const char *letter = name; *letter; letter++)
		hash = hash * 33 + (uint8_t)*letter;

	uint32_t nr_buckets = table->gnu_hash[0];
	uint32_t first_hashed = table->gnu_hash[1];
	const ElfW(Addr) *bloom = (const ElfW(Addr) *)&table->gnu_hash[4];
	const uint32_t *buckets = (const uint32_t *)(bloom + table->gnu_hash[2]);
	const uint32_t *chain = buckets + nr_buckets;
	for (uint32_t index = nr_buckets ? buckets[hash % nr_buckets] : 0; index; index++) {
		if (defines(table, index, name))
			return index;
		if (chain[index - first_hashed] & 1)
			break;
	}
	return 0;
}

static uint32_t find_index(const struct symbol_table *table, const char *name)
{
	if (table->gnu_hash)
		return find_by_gnu_hash(table, name);
	uint32_t nr_symbols = table->sysv_hash ? table->sysv_hash[1] : 0;
	for (uint32_t index = 1; index < nr_symbols; index++) {
		if (defines(table, index, name))
			return index;
	}
	return 0;
}

static void *find_in(const struct link_map *object, const char *name)
{
	struct symbol_table table = {
		.symbols = dynamic_table(object, DT_SYMTAB),
		.names = dynamic_table(object, DT_STRTAB),
		.versions = dynamic_table(object, DT_VERSYM),
		.gnu_hash = dynamic_table(object, DT_GNU_HASH),
		.sysv_hash = dynamic_table(object, DT_HASH),
	};
	uint32_t index = table.symbols && table.names ? find_index(&table, name) : 0;
	if (!index)
		return NULL;
	void *address = (void *)(object->l_addr + table.symbols[index].st_value);
	if (ELF64_ST_TYPE(table.symbols[index].st_info) == STT_GNU_IFUNC)
		return ((void *(*)(unsigned long))address)(getauxval(AT_HWCAP));
	return address;
}

static const struct link_map *own_object(void)
{
	const struct link_map *object = _r_debug.r_map;
	while (object->l_ld != _DYNAMIC)
		object = object->l_next;
	return object;
}

const char *next__own_path(void)
{
	return own_object()->l_name;
}

static void remember_late(struct next *next)
{
	if (__atomic_exchange_n(&next->late, true, __ATOMIC_RELAXED))
		return;
	next->late_link = late_functions;
	while (!atomic_compare_exchange_weak(&late_functions, &next->late_link, next))
		;
}

void *next__resolve(struct next *next)
{
	/* Whatever dlopen() adds comes after the loader itself. */
	bool past_loader = false;
	for (const struct link_map *object = own_object()->l_next; object;
	     object = object->l_next) {
		void *function = find_in(object, next->name);
		if (function) {
			if (past_loader)
				remember_late(next);
			next->function = function;
			return function;
		}
		past_loader |= object->l_addr == _r_debug.r_ldbase;
	}
	/* Without the library, the loader would have refused the caller's undefined symbol. */
	abort();
}

void next__forget_late(void)
{
	for (struct next *next = late_functions; next; next = next->late_link)
		next->function = NULL;
}
