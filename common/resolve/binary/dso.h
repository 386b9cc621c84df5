/*
 * A mapped file: its symbols, code and debug information, each loaded on first use and only from a
 * file whose build ID matches. Addresses here are the ELF file's own. Every result lives as long as
 * the machine, and every name is safe to show.
 */
#pragma once

#include <time.h>

#include "common/base/vec.h"
#include "common/decode/decoder.h"
#include "common/event/record.h"
#include "common/resolve/languages/language.h"

struct dso;
struct pclntab;

struct symbol {
	uint64_t start;
	uint64_t size;
	const char *raw_name;
	const char *name; /* demangled on demand: use symbol__name() */
	struct dso *dso;  /* NULL for a method that a virtual machine compiled */
};

/* One function in a chain of calls. Unknown parts are NULL or 0. */
struct source_frame {
	const char *function;
	const char *file; /* the full path where the binary gives it */
	uint32_t line;
	uint8_t language; /* enum language */
	bool inlined;	  /* into the frame that follows */
	bool system;	  /* in a system header, a standard library or a runtime */
	bool nearby;	  /* it is that of the next place which a JIT compiler describes */
};

struct source_frames {
	const struct source_frame *items; /* innermost first */
	size_t len;
};

const char *symbol__name(const struct symbol *symbol);

const char *dso__path(const struct dso *dso);
const char *dso__name(const struct dso *dso); /* without its folder */

/* The recorded one; in a live machine, else the file's. Never NULL; its size is 0 if unknown. */
const struct build_id *dso__build_id(struct dso *dso);

/*
 * Of a live binary: its build ID or else a digest of its contents; empty if it is missing. Once
 * dso__build_id() has been called for `dso`, another thread may do this.
 */
struct build_id dso__identify(struct dso *dso);

/* Whether it is the C library, a language runtime, an allocator or the kernel. */
bool dso__is_system(const struct dso *dso);

/* Whether the file that was found for it was last written before that moment. */
bool dso__is_older_than(struct dso *dso, struct timespec moment);

/* Whether it is no file, but a process's executable anonymous memory. */
bool dso__is_jit(const struct dso *dso);
/* False for a file that was mapped only as data. */
bool dso__has_code(const struct dso *dso);

/* The tables of a Go program, or NULL. */
const struct pclntab *dso__pclntab(struct dso *dso);

/* A function or a variable, or NULL. */
const struct symbol *dso__find_symbol(struct dso *dso, uint64_t address);

/* The code around `address`, with `code->vaddr` as an ELF address. Works on stripped files. */
bool dso__find_code(struct dso *dso, uint64_t address, struct code *code);

/*
 * The source line at `address` and the calls that were inlined there; else only the symbol. There
 * is always one frame, even if nothing is known of it.
 */
struct source_frames dso__find_source(struct dso *dso, uint64_t address);
