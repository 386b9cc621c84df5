/*
 * dlsym(RTLD_NEXT) will not do here. It may allocate, which would move the program's blocks and
 * re-enter the wrappers. So this reads the symbol tables of the loaded objects, in the order of
 * their loading.
 *
 * A sanitizer's runtime comes here while it starts, so no function that it intercepts is called.
 */
#include "common/record/preload/next.h"

#include <link.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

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

bool next__operators_are_plain;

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

static void *find_next(const char *name)
{
	void *function = NULL;
	for (const struct link_map *object = own_object()->l_next; object && !function;
	     object = object->l_next)
		function = find_in(object, name);
	return function;
}

void *next__resolve(struct next *next)
{
	next->function = find_next(next->name) ?: next->fallback;
	/* Without the library, the loader would have refused the caller's undefined symbol. */
	if (!next->function)
		abort();
	return next->function;
}

/* The loader passes over a symbol whose value is 0. The table has read-only pages of its own. */
static void hide(const ElfW(Sym) * symbol)
{
	uintptr_t page_size = getauxval(AT_PAGESZ);
	uintptr_t page = ROUND_DOWN((uintptr_t)&symbol->st_value, page_size);
	if (syscall(SYS_mprotect, page, page_size, PROT_READ | PROT_WRITE))
		return;
	*(volatile ElfW(Addr) *)&symbol->st_value = 0;
	syscall(SYS_mprotect, page, page_size, PROT_READ);
}

/* Every C++ runtime has this function, and no allocator does. */
static bool is_runtime(const struct link_map *object)
{
	return object != _r_debug.r_map && find_in(object, "_ZSt15get_new_handlerv");
}

static bool is_replaced(const char *name)
{
	for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
		if (object != own_object() && find_in(object, name) && !is_runtime(object))
			return true;
	}
	return false;
}

void next__examine_operators(void)
{
	const struct link_map *own = own_object();
	bool are_plain = true;
	for (const struct link_map *object = _r_debug.r_map; object != own; object = object->l_next)
		are_plain &= !find_in(object, "malloc") && !find_in(object, "free");

	const ElfW(Sym) *symbols = dynamic_table(own, DT_SYMTAB);
	const char *names = dynamic_table(own, DT_STRTAB);
	const uint32_t *sysv_hash = dynamic_table(own, DT_HASH);
	for (uint32_t index = 1; index < sysv_hash[1]; index++) {
		const char *name = names + symbols[index].st_name;
		if (name[0] != '_' || name[1] != 'Z')
			continue;
		if (!find_next(name))
			hide(&symbols[index]);
		else if (are_plain)
			are_plain = !is_replaced(name);
	}
	next__operators_are_plain = are_plain;
}
