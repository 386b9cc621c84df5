#include "common/resolve/binary/elf_file.h"

#include <elfutils/libdwelf.h>
#include <endian.h>
#include <zlib.h>

#include "common/base/file.h"
#include "common/base/text.h"

struct build_id build_id__from_bytes(const void *bytes, size_t size)
{
	struct build_id id = { .size = MIN(size, BUILD_ID_MAX_SIZE) };
	memcpy(id.bytes, bytes, id.size);
	return id;
}

bool build_id__matches(const struct build_id *a, const struct build_id *b)
{
	for (size_t i = 0; i < BUILD_ID_MAX_SIZE; i++)
		if ((i < a->size ? a->bytes[i] : 0) != (i < b->size ? b->bytes[i] : 0))
			return false;
	return a->size && b->size;
}

void build_id__to_hex(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	*text = '\0';
	for (size_t i = 0; i < id->size; i++)
		snprintf(text + 2 * i, 3, "%02x", id->bytes[i]);
}

static bool holds(const struct elf_file *file, uint64_t offset, uint64_t size)
{
	return offset <= file->size && size <= file->size - offset;
}

static bool read_headers(struct elf_file *file)
{
	GElf_Ehdr header;
	size_t nr_segments;
	if (!file->elf || !gelf_getehdr(file->elf, &header) ||
	    elf_getphdrnum(file->elf, &nr_segments) != 0)
		return false;
	file->bytes = (const uint8_t *)elf_rawfile(file->elf, &file->size);
	if (!file->bytes ||
	    !holds(file, header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize))
		return false;

	for (size_t i = 0; i < nr_segments; i++) {
		GElf_Phdr segment;
		if (!gelf_getphdr(file->elf, i, &segment))
			return false;
		if (segment.p_type == PT_LOAD)
			vec__push(&file->segments, segment);
	}
	const void *id;
	ssize_t id_size = dwelf_elf_gnu_build_id(file->elf, &id);
	if (id_size > 0)
		file->build_id = build_id__from_bytes(id, id_size);
	return true;
}

bool elf_file__init(struct elf_file *file, int fd, const char *path)
{
	*file = (struct elf_file){ .elf = elf_begin(fd, ELF_C_READ_MMAP, NULL),
				   .path = xstrdup(path) };
	if (read_headers(file) && elf_cntl(file->elf, ELF_C_FDDONE) == 0)
		return true;
	elf_file__exit(file);
	return false;
}

bool elf_file__init_from_memory(struct elf_file *file, const void *bytes, size_t size)
{
	*file = (struct elf_file){ .copy = memcpy(xmalloc(size), bytes, size) };
	file->elf = elf_memory(file->copy, size);
	if (read_headers(file))
		return true;
	elf_file__exit(file);
	return false;
}

bool elf_file__open(struct elf_file *file, const char *path)
{
	AUTO_CLOSE int fd = path ? file__open_regular(path) : -1;
	return fd >= 0 && elf_file__init(file, fd, path);
}

void elf_file__exit(struct elf_file *file)
{
	elf_end(file->elf);
	vec__exit(&file->segments);
	free(file->path);
	free(file->copy);
	*file = (struct elf_file){ 0 };
}

/* Go's own build ID is four hashes with slashes between, of which the last is of the contents. */
static struct build_id find_go_id(const struct elf_file *file)
{
	enum {
		HASH_LENGTH = 20,
		ID_LENGTH = 4 * HASH_LENGTH + 3
	};
	Elf_Data *data = elf_getdata(elf_file__find_section(file, ".note.go.buildid"), NULL);
	GElf_Nhdr note;
	size_t name_at, id_at;
	if (!data || !gelf_getnote(data, 0, &note, &name_at, &id_at) || note.n_descsz != ID_LENGTH)
		return (struct build_id){ 0 };
	return build_id__from_bytes((char *)data->d_buf + id_at + ID_LENGTH - HASH_LENGTH,
				    HASH_LENGTH);
}

/* Recordings hold the digest, so it must never change: the CRC-32, the Adler-32 and the size. */
struct build_id elf_file__identify(const struct elf_file *file)
{
	if (file->build_id.size)
		return file->build_id;
	struct build_id go_id = find_go_id(file);
	if (go_id.size)
		return go_id;
	uint32_t words[] = { htobe32(crc32_z(0, file->bytes, file->size)),
			     htobe32(adler32_z(1, file->bytes, file->size)), htobe32(file->size) };
	return build_id__from_bytes(words, sizeof(words));
}

Elf_Scn *elf_file__find_section(const struct elf_file *file, const char *name)
{
	size_t names;
	if (!file->elf || elf_getshdrstrndx(file->elf, &names) != 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
			continue;
		const char *found = elf_strptr(file->elf, names, header.sh_name);
		if (found && text__equals(found, name))
			return section;
	}
	return NULL;
}

bool elf_file__has_dwarf(const struct elf_file *file)
{
	return elf_file__find_section(file, ".debug_info") ||
	       elf_file__find_section(file, ".zdebug_info");
}

const GElf_Phdr *elf_file__find_segment(const struct elf_file *file, uint64_t address)
{
	vec__for_each(segment, &file->segments)
		if (address - segment->p_vaddr < segment->p_filesz &&
		    holds(file, segment->p_offset, segment->p_filesz))
			return segment;
	return NULL;
}

static const char *symbol_name(Elf *elf, size_t table_index, size_t symbol_index)
{
	Elf_Scn *table = elf_getscn(elf, table_index);
	GElf_Shdr header;
	GElf_Sym symbol;
	if (!symbol_index || !gelf_getshdr(table, &header) ||
	    !gelf_getsym(elf_getdata(table, NULL), (int)symbol_index, &symbol))
		return NULL;
	return elf_strptr(elf, header.sh_link, symbol.st_name);
}

const char *elf_file__find_import(const struct elf_file *file, uint64_t slot)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
			continue;
		Elf_Data *data = elf_getdata(section, NULL);
		GElf_Rela entry;
		for (int i = 0; gelf_getrela(data, i, &entry); i++) {
			if (entry.r_offset == slot)
				return symbol_name(file->elf, header.sh_link,
						   GELF_R_SYM(entry.r_info));
		}
	}
	return NULL;
}
