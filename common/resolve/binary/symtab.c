#include "common/resolve/binary/symtab.h"

#include "common/base/search.h"
#include "common/base/text.h"

void symtab__exit(struct symtab *symtab)
{
	vec__exit(&symtab->entries);
	free(TAKE(symtab->recent));
	arena__exit(&symtab->arena);
}

void symtab__add(struct symtab *symtab, struct symtab_entry entry)
{
	entry.size = MIN(entry.size, UINT64_MAX - entry.start);
	vec__push(&symtab->entries, entry);
}

uint32_t symtab__rank(const char *name, bool global, bool sized)
{
	enum {
		MAX_UNDERSCORES = 7
	};
	size_t underscores = MIN(strspn(name, "_"), MAX_UNDERSCORES);
	return sized << 4 | global << 3 | (MAX_UNDERSCORES - underscores);
}

static int compare_entries(const void *left, const void *right)
{
	const struct symtab_entry *a = left, *b = right;
	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	return a->rank != b->rank ? COMPARE(a->rank, b->rank) : strcmp(b->name, a->name);
}

void symtab__sort(struct symtab *symtab)
{
	vec__sort(&symtab->entries, compare_entries);
	uint64_t next_start = UINT64_MAX;
	for (size_t i = symtab->entries.len; i-- > 0;) {
		struct symtab_entry *entry = &symtab->entries.items[i];
		if (i + 1 < symtab->entries.len && entry[1].start != entry->start)
			next_start = entry[1].start;
		if (!entry->sized)
			entry->size = MIN(entry->size, next_start - entry->start);
	}
	uint64_t reach = 0;
	vec__for_each(entry, &symtab->entries) {
		/* A label inside a function does not start another one. */
		if (!entry->sized && entry->start < reach && entry[-1].start != entry->start)
			entry->size = 0;
		reach = entry->reach = MAX(reach, entry->start + entry->size);
	}
	free(TAKE(symtab->recent));
}

/* How far code may reach from a label that has no size, as in hand-written assembly. */
static uint64_t room_for_code(Elf *elf, const GElf_Sym *sym)
{
	GElf_Shdr section;
	if (!gelf_getshdr(elf_getscn(elf, sym->st_shndx), &section) ||
	    !(section.sh_flags & SHF_EXECINSTR) ||
	    sym->st_value - section.sh_addr > section.sh_size)
		return 0;
	return section.sh_addr + section.sh_size - sym->st_value;
}

static void add_elf_symbol(struct symtab *symtab, struct symtab *tls, Elf *elf, const GElf_Sym *sym,
			   const char *name)
{
	int type = GELF_ST_TYPE(sym->st_info);
	/* Names with '$' are Arm's marks between code and data. */
	if (!name || !*name || *name == '$' || sym->st_shndx == SHN_UNDEF ||
	    sym->st_shndx == SHN_ABS || type == STT_SECTION || type == STT_FILE)
		return;
	bool sized = sym->st_size != 0;
	struct symtab_entry entry = {
		.start = sym->st_value,
		.size = sized ? sym->st_size : room_for_code(elf, sym),
		.name = name,
		.rank = symtab__rank(name, GELF_ST_BIND(sym->st_info) != STB_LOCAL, sized),
		.sized = sized,
	};
	symtab__add(type == STT_TLS ? tls : symtab, entry);
}

bool symtab__read_elf(struct symtab *symtab, struct symtab *tls, const struct elf_file *file,
		      uint32_t section_type)
{
	if (!file)
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header) || header.sh_type != section_type)
			continue;
		Elf_Data *data = elf_getdata(section, NULL);
		GElf_Sym sym;
		for (int i = 0; data && gelf_getsym(data, i, &sym); i++)
			add_elf_symbol(symtab, tls, file->elf, &sym,
				       elf_strptr(file->elf, header.sh_link, sym.st_name));
		symtab__sort(symtab);
		symtab__sort(tls);
		return true;
	}
	return false;
}

bool symtab__find_name(const struct symtab *symtab, const char *name, uint64_t *start)
{
	vec__for_each(entry, &symtab->entries) {
		if (text__equals(entry->name, name)) {
			*start = entry->start;
			return true;
		}
	}
	return false;
}

static struct symtab_entry *find_entry(const struct symtab *symtab, uint64_t address)
{
	struct symtab_entry *entries = symtab->entries.items;
	size_t low = PARTITION_POINT(i, symtab->entries.len, entries[i].start <= address);
	while (low-- > 0 && entries[low].reach > address)
		if (address - entries[low].start < entries[low].size)
			return &entries[low];
	return NULL;
}

static struct symbol *make_symbol(struct symtab *symtab, struct dso *dso,
				  const struct symtab_entry *entry)
{
	char *name = arena__strdup(&symtab->arena, entry->name);
	char *version = strstr(name, "@@");
	if (version || (version = strstr(name, "@GLIBC")))
		*version = '\0';
	text__sanitize(name);
	struct symbol *symbol = arena__new(&symtab->arena, struct symbol, 1);
	*symbol = (struct symbol){
		.start = entry->start, .size = entry->size, .raw_name = name, .dso = dso
	};
	return symbol;
}

const struct symbol *symtab__search(struct symtab *symtab, struct dso *dso, uint64_t address)
{
	struct symtab_entry *entry = find_entry(symtab, address);
	if (entry && !entry->symbol)
		entry->symbol = make_symbol(symtab, dso, entry);
	const struct symbol *symbol = entry ? entry->symbol : NULL;
	if (!symtab->recent)
		symtab->recent = xcalloc(SYMTAB_RECENT_SLOTS, sizeof(*symtab->recent));
	symtab->recent[symtab__recent_slot(address)] = (struct recent_symbol){ address, symbol };
	return symbol;
}
