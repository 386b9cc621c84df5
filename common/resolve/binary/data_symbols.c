#include "common/resolve/binary/data_symbols.h"

#include "common/resolve/binary/locate.h"

static bool is_writable_variable(Elf *elf, const GElf_Sym *sym)
{
	int type = GELF_ST_TYPE(sym->st_info);
	GElf_Shdr section;
	return (type == STT_OBJECT || type == STT_TLS) &&
	       gelf_getshdr(elf_getscn(elf, sym->st_shndx), &section) &&
	       section.sh_flags & SHF_WRITE;
}

/* The ELF standard puts a file's local symbols after the symbol that names the file. */
static void read_symbols(Elf *elf, Elf_Data *data, size_t names, struct data_symbols *symbols)
{
	const char *unit = "";
	GElf_Sym sym;
	for (int i = 0; data && gelf_getsym(data, i, &sym); i++) {
		const char *name = elf_strptr(elf, names, sym.st_name);
		if (name && GELF_ST_TYPE(sym.st_info) == STT_FILE)
			unit = name;
		if (!name || !is_writable_variable(elf, &sym))
			continue;
		*vec__append(&symbols->all) = (struct data_symbol){
			.raw_name = name,
			.unit = GELF_ST_BIND(sym.st_info) == STB_LOCAL ? unit : "",
			.start = sym.st_value,
			.size = sym.st_size,
			.thread_local = GELF_ST_TYPE(sym.st_info) == STT_TLS,
		};
	}
}

static bool read_table(const struct elf_file *file, uint32_t type, struct data_symbols *symbols)
{
	for (Elf_Scn *section = NULL; file && (section = elf_nextscn(file->elf, section));) {
		GElf_Shdr header;
		if (gelf_getshdr(section, &header) && header.sh_type == type) {
			read_symbols(file->elf, elf_getdata(section, NULL), header.sh_link,
				     symbols);
			return true;
		}
	}
	return false;
}

void dso__list_variables(struct dso *dso, struct data_symbols *symbols)
{
	if (!read_table(dso__binary(dso), SHT_SYMTAB, symbols) &&
	    !read_table(dso__debug_file(dso), SHT_SYMTAB, symbols))
		read_table(dso__binary(dso), SHT_DYNSYM, symbols);
}

void dso__list_others(const struct dso *dso, struct dso_list *others)
{
	hashmap__for_each(entry, &dso->owner->by_identity) {
		struct dso *other = entry->value.pointer;
		if (other != dso && other->kind == DSO_FILE && other->code.size && !other->system)
			vec__push(&others->all, other);
	}
}
