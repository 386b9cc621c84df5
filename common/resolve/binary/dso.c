#include "common/resolve/binary/dso.h"

#include <sys/mman.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/resolve/binary/demangle.h"
#include "common/resolve/binary/jit_map.h"
#include "common/resolve/binary/kallsyms.h"
#include "common/resolve/binary/locate.h"
#include "common/resolve/binary/pclntab.h"
#include "common/resolve/dwarf/debuginfo.h"

enum {
	/* A recording from another machine may lack hundreds of binaries. */
	MAX_MENTIONS = 3
};

const char *symbol__name(const struct symbol *symbol)
{
	if (!symbol->name) {
		AUTO_FREE char *plain = demangle(symbol->raw_name);
		((struct symbol *)symbol)->name =
			plain ? strpool__intern_name(&symbol->dso->owner->strings, plain)
			      : symbol->raw_name;
	}
	return symbol->name;
}

const char *dso__path(const struct dso *dso)
{
	return dso->path;
}

const char *dso__name(const struct dso *dso)
{
	const char *slash = strrchr(dso->path, '/');
	return slash ? slash + 1 : dso->path;
}

bool dso__is_system(const struct dso *dso)
{
	return dso->system;
}

bool dso__is_jit(const struct dso *dso)
{
	return dso->kind == DSO_JIT;
}

bool dso__has_code(const struct dso *dso)
{
	return dso->code.size;
}

bool dso__is_older_than(struct dso *dso, struct timespec moment)
{
	const struct elf_file *binary = dso__binary(dso);
	struct stat status;
	return binary && binary->path && stat(binary->path, &status) == 0 &&
	       timespec__is_later(moment, status.st_mtim);
}

const struct build_id *dso__build_id(struct dso *dso)
{
	const struct elf_file *binary = dso->owner->options->live ? dso__binary(dso) : NULL;
	return binary ? &binary->build_id : dso__recorded_build_id(dso);
}

struct build_id dso__identify(struct dso *dso)
{
	const struct elf_file *binary = dso__binary(dso);
	return binary ? elf_file__identify(binary) : (struct build_id){ 0 };
}

static void mention_missing(struct dso *dso)
{
	struct dsos *dsos = dso->owner;
	if (!dso__can_be_supplied(dso) || dsos->options->skip_symbols)
		return;
	struct hashmap *mentioned = dsos->options->mentioned ?: &dsos->mentioned;
	size_t earlier = mentioned->len;
	hashmap__findnew(mentioned, hash__text(dso->path), 0);
	if (mentioned->len == earlier)
		return;
	log__print(earlier < MAX_MENTIONS ? LOG_LEVEL_NOTE : LOG_LEVEL_DEBUG,
		   "%s %s, so it has no names%s", dso->path,
		   dso->refusal ? dso->refusal : "is missing",
		   earlier ? "" : "; put the recorded build under a folder and pass it as --symfs");
	if (earlier == MAX_MENTIONS)
		log__note("more binaries are missing; -v lists them");
}

static const struct elf_file *any_file(struct dso *dso)
{
	const struct elf_file *file = dso__binary(dso);
	if (!file && !(file = dso__debug_file(dso)))
		mention_missing(dso);
	return file;
}

Elf *dso__elf(struct dso *dso)
{
	const struct elf_file *file = any_file(dso);
	return file ? file->elf : NULL;
}

const struct pclntab *dso__pclntab(struct dso *dso)
{
	if (!dso->pclntab_tried && dso__binary(dso))
		dso->pclntab = pclntab__read(&dso->binary, &dso->owner->arena);
	dso->pclntab_tried = true;
	return dso->pclntab;
}

static bool load_elf_symbols(struct dso *dso)
{
	struct symtab *symbols = &dso->symbols, *tls = &dso->tls_symbols;
	if (symtab__read_elf(symbols, tls, dso__binary(dso), SHT_SYMTAB) ||
	    symtab__read_elf(symbols, tls, dso__debug_file(dso), SHT_SYMTAB))
		return true;
	if (dso__pclntab(dso))
		pclntab__add_symbols(dso->pclntab, symbols);
	return symtab__read_elf(symbols, tls, dso__binary(dso), SHT_DYNSYM);
}

static void load_kernel_symbols(struct dso *dso)
{
	const char *vmlinux = dso->owner->options->vmlinux;
	if (load_elf_symbols(dso))
		return;
	if (vmlinux)
		log__warn("%s %s, so it is not used", vmlinux,
			  dso->refusal ? dso->refusal : "cannot be read or has no symbols");
	kallsyms__load_kernel(dso);
}

static void load_symbols(struct dso *dso)
{
	dso->symbols_tried = true;
	if (dso->kind == DSO_JIT)
		jit_map__load(dso);
	else if (dso->kind == DSO_KERNEL)
		load_kernel_symbols(dso);
	else if (dso->kind == DSO_MODULE)
		kallsyms__load_module(dso);
	else
		load_elf_symbols(dso);
}

/* A running compiler keeps adding to its map. */
static const struct symbol *find_new_jit_symbol(struct dso *dso, uint64_t address)
{
	uint64_t now_ns = clock__now_ns();
	if (now_ns - dso->jit_read_ns < NS_PER_SECOND)
		return NULL;
	dso->jit_read_ns = now_ns;
	jit_map__load(dso);
	return symtab__find(&dso->symbols, dso, address);
}

const struct symbol *dso__find_symbol(struct dso *dso, uint64_t address)
{
	if (!dso->symbols_tried)
		load_symbols(dso);
	const struct symbol *symbol = symtab__find(&dso->symbols, dso, address);
	if (!symbol && dso->kind == DSO_JIT && dso->owner->options->live)
		return find_new_jit_symbol(dso, address);
	return symbol;
}

const struct symbol *dso__find_tls_symbol(struct dso *dso, uint64_t offset)
{
	if (!dso->symbols_tried)
		load_symbols(dso);
	return symtab__find(&dso->tls_symbols, dso, offset);
}

static bool find_function(struct dso *dso, uint64_t address, struct function_range *range)
{
	if (functions__find(&dso->functions, &dso->binary, address, range))
		return true;
	const struct symbol *symbol = dso__find_symbol(dso, address);
	if (symbol)
		*range = (struct function_range){ symbol->start, symbol->size };
	return symbol;
}

bool dso__find_code(struct dso *dso, uint64_t address, struct code *code)
{
	const struct elf_file *file = dso__binary(dso);
	const GElf_Phdr *segment = file ? elf_file__find_segment(file, address) : NULL;
	if (!segment || !(segment->p_flags & PF_X))
		return false;
	struct function_range range;
	bool bounded = find_function(dso, address, &range) && range.start >= segment->p_vaddr;
	if (!bounded)
		range = (struct function_range){ segment->p_vaddr, segment->p_filesz };
	uint64_t skip = range.start - segment->p_vaddr;
	*code = (struct code){ .bytes = file->bytes + segment->p_offset + skip,
			       .size = MIN(range.size, segment->p_filesz - skip),
			       .vaddr = range.start,
			       .starts_function = bounded,
			       .permanent = true };
	return true;
}

/* The recording gives the address of one symbol, which undoes the kernel's random placement. */
static bool find_kernel_bias(struct dso *dso, const struct load_range *range, uint64_t *bias)
{
	if (!dso->symbols_tried)
		load_symbols(dso);
	uint64_t start;
	if (!range->file_offset || !symtab__find_name(&dso->symbols, dso->anchor, &start))
		return false;
	*bias = start - range->file_offset;
	return true;
}

/* How well `segment` explains a map: 0 if it cannot. */
static int score_segment(const GElf_Phdr *segment, const struct load_range *range, uint64_t page,
			 uint64_t image_bias, uint64_t *bias)
{
	uint64_t first = ROUND_DOWN(segment->p_offset, page);
	uint64_t end = segment->p_offset + segment->p_filesz;
	if (range->file_offset >= end || range->file_offset + range->size <= first)
		return 0;
	*bias = segment->p_vaddr - segment->p_offset + range->file_offset - range->start;
	bool executable = range->prot & PROT_EXEC, writable = range->prot & PROT_WRITE;
	bool starts_inside = range->file_offset >= first;
	return 1 + 8 * (executable && segment->p_flags & PF_X) +
	       4 * (starts_inside && *bias == image_bias &&
		    (!writable || segment->p_flags & PF_W)) +
	       2 * (writable == !!(segment->p_flags & PF_W)) + starts_inside;
}

/*
 * Neighbouring segments share a page of the file, and lld may put all of them in one, so the
 * offset alone does not say which segment a map shows.
 */
static bool find_binary_bias(const struct elf_file *file, const struct load_range *range,
			     uint64_t page, uint64_t image_bias, uint64_t *bias)
{
	int best = 0;
	vec__for_each(segment, &file->segments) {
		uint64_t candidate = 0;
		int score = score_segment(segment, range, page, image_bias, &candidate);
		if (score > best) {
			best = score;
			*bias = candidate;
		}
	}
	return best;
}

/* A debug file keeps the segments' addresses but not their offsets. */
static bool find_debug_bias(const struct elf_file *file, const struct load_range *range,
			    uint64_t page, uint64_t image_bias, uint64_t *bias)
{
	vec__for_each(segment, &file->segments) {
		uint64_t start = ROUND_DOWN(segment->p_vaddr, page);
		uint64_t size = ROUND_UP(segment->p_vaddr + segment->p_memsz, page) - start;
		if (range->prot & PROT_EXEC) {
			*bias = start - range->start;
			if (segment->p_flags & PF_X && size == range->size)
				return true;
		} else if (range->prot & PROT_WRITE) {
			*bias = image_bias;
			if (segment->p_flags & PF_W && range->start + image_bias - start < size)
				return true;
		}
	}
	return false;
}

bool dso__find_bias(struct dso *dso, const struct load_range *range, uint64_t *bias)
{
	*bias = 0;
	if (dso->kind == DSO_JIT || dso->kind == DSO_MODULE)
		return true;
	if (dso->kind == DSO_KERNEL)
		return find_kernel_bias(dso, range, bias);
	const struct elf_file *file = any_file(dso);
	if (!file || !file->segments.len)
		return false;

	const GElf_Phdr *last = vec__last(&file->segments);
	dso->end_address = last->p_vaddr + last->p_memsz;
	uint64_t page = env__page_size(dso->owner->env);
	uint64_t image_bias = ROUND_DOWN(file->segments.items->p_vaddr, page) - range->image_start;
	return file == &dso->binary ? find_binary_bias(file, range, page, image_bias, bias)
				    : find_debug_bias(file, range, page, image_bias, bias);
}
