/* The binaries of a machine, and the insides of each. Private to common/resolve. */
#pragma once

#include <elfutils/libdw.h>
#include <time.h>

#include "common/resolve/binary/elf_file.h"
#include "common/resolve/binary/functions.h"
#include "common/resolve/binary/symtab.h"
#include "common/resolve/machine.h"

enum dso_kind {
	DSO_FILE,
	DSO_VDSO,
	DSO_JIT,
	DSO_KERNEL,
	DSO_MODULE,
};

/* Where one map of a binary lies. */
struct load_range {
	uint64_t start;
	uint64_t size;
	uint64_t file_offset;
	uint64_t image_start; /* probably where the binary's first segment lies */
	uint32_t prot;
};

struct dsos {
	const struct env *env;
	const struct machine_options *options;
	struct arena arena;
	struct strpool strings;
	struct hashmap by_identity;
	struct hashmap build_ids; /* by path */
	struct dso *kernel;
	struct hashmap mentioned;  /* unless the options have one */
	char *kallsyms;		   /* the text, once the kernel's symbols have come from it */
	bool kallsyms_has_modules; /* it is of the recorded boot */
};

struct dso {
	struct dsos *owner;
	enum dso_kind kind;
	const char *path;      /* safe to show */
	const char *file_path; /* as recorded, without " (deleted)" */
	bool system;

	/* What the recording says about the file. */
	struct build_id build_id;
	dev_t device;
	uint64_t inode;
	uint64_t inode_generation;
	uint64_t first_generation;  /* as its first map gave it */
	struct timespec first_seen; /* as code if ever, in a live machine, by the wall clock */
	int32_t pid;		    /* of the latest process to map it */
	struct load_range latest;
	struct load_range code; /* its widest executable map */
	const char *anchor;	/* the kernel symbol that lay at `latest.file_offset` */

	/* Each of the rest is loaded on first use. */
	bool binary_tried;
	bool debug_tried;
	bool symbols_tried;
	bool debuginfo_tried;
	bool cfi_tried;
	bool pclntab_tried;
	const char *refusal; /* why the file at its path was not used */
	struct elf_file binary;
	struct elf_file debug;
	uint64_t end_address; /* of its last segment */
	struct symtab symbols;
	struct symtab tls_symbols;
	uint64_t jit_bytes_read;
	uint64_t jit_read_ns;
	struct functions functions;
	const struct pclntab *pclntab;
	struct debuginfo *debuginfo;
	Dwarf_CFI *eh_frame;
	struct hashmap sources;	     /* by address */
	struct hashmap unwind_rules; /* by address */
};

static inline bool mmap_record__is_kernel(const struct mmap_record *mmap)
{
	return mmap->pid == -1 || mmap->cpu_mode == PERF_RECORD_MISC_KERNEL;
}

struct dsos *dsos__new(const struct env *env, const struct machine_options *options);
void dsos__free(struct dsos *dsos);

struct dsos *machine__dsos(const struct machine *machine);

struct dso *dsos__findnew(struct dsos *dsos, const struct mmap_record *mmap);
struct dso *dsos__findnew_jit(struct dsos *dsos, int32_t pid);
void dsos__add_build_id(struct dsos *dsos, const struct build_id_record *record);

/* Whether the recording was made under the host name and kernel release of this system. */
bool dsos__recorded_here(const struct dsos *dsos);

/* Data files, memory files and c2c's own library are nothing that a user could supply. */
bool dso__can_be_supplied(const struct dso *dso);

/* What the recording says, in its maps or in its list of build IDs. */
const struct build_id *dso__recorded_build_id(struct dso *dso);

/* What c2c records of a binary that has no build ID, or NULL. */
const struct build_id *dso__recorded_digest(struct dso *dso);

/* What to add to an address in `range` to get the binary's own. */
bool dso__find_bias(struct dso *dso, const struct load_range *range, uint64_t *bias);

void debuginfo__free(struct debuginfo *info);
