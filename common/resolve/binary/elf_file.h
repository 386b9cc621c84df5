/* An ELF file in memory, with its segments and build ID. All zeroes is no file. */
#pragma once

#include <gelf.h>
#include <sys/stat.h>

#include "common/base/vec.h"
#include "common/event/record.h"

enum {
	BUILD_ID_TEXT_SIZE = 2 * BUILD_ID_MAX_SIZE + 1
};

/* A recording lists the digest of a binary without a build ID under its path and this. */
#define DIGEST_SUFFIX " (digest)"

struct elf_file {
	Elf *elf;
	char *path;
	const uint8_t *bytes;
	size_t size;
	void *copy; /* owns `bytes` if they are not from a file */
	struct build_id build_id;
	VEC(GElf_Phdr) segments; /* PT_LOAD, by address */
};

/* These fail for anything but a whole ELF file. They do not keep `fd` or `bytes`. */
bool elf_file__init(struct elf_file *file, int fd, const char *path);
bool elf_file__init_from_memory(struct elf_file *file, const void *bytes, size_t size);
bool elf_file__open(struct elf_file *file, const char *path);
void elf_file__exit(struct elf_file *file);

/* A section that has contents, or NULL. */
Elf_Scn *elf_file__find_section(const struct elf_file *file, const char *name);
bool elf_file__has_dwarf(const struct elf_file *file);

/* The segment whose bytes in the file include `address`, or NULL. */
const GElf_Phdr *elf_file__find_segment(const struct elf_file *file, uint64_t address);

/* The symbol whose address the dynamic linker writes to `slot`, or NULL. */
const char *elf_file__find_import(const struct elf_file *file, uint64_t slot);

/* Its build ID or, without one, a digest: Go's own ID, or a checksum of the whole file. */
struct build_id elf_file__identify(const struct elf_file *file);

struct build_id build_id__from_bytes(const void *bytes, size_t size);

/* Older perf versions pad a short ID with zeroes, so trailing zeroes do not count. */
bool build_id__matches(const struct build_id *a, const struct build_id *b);
void build_id__to_hex(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);
