/* Machine code to memory accesses, for x86-64 and arm64 on any host. */
#pragma once

#include "common/base/cleanup.h"
#include "common/decode/regs.h"
#include "common/event/payload.h"

struct code;

/* The rest of a process, which lets inference cross a call or a return. */
struct code_source {
	/* Finds the code around `vaddr`. Its bytes must last until inference returns. */
	bool (*find)(void *ctx, uint64_t vaddr, struct code *code);
	/* Optional. Reads a slot of a vtable or the like, at any time after the tick. */
	bool (*read_pointer)(void *ctx, uint64_t vaddr, uint64_t *pointer);
	void *ctx;
};

/* Code around an address: the whole function where its bounds are known. */
struct code {
	const uint8_t *bytes;
	size_t size;
	uint64_t vaddr; /* of the first byte */
	bool starts_function;
	/* The bytes stay at this pointer, unchanged, so what is learnt of them can be cached. */
	bool permanent;
	const struct code_source *source; /* or NULL */
};

struct decoder;

/* Returns NULL for an architecture that has no decoder. */
struct decoder *decoder__new(enum arch arch);
void decoder__free(struct decoder *decoder);
DEFINE_AUTO(decoder)

/* Lowers the memory that it keeps between calls, from 16 MiB. */
void decoder__limit_caches(struct decoder *decoder, size_t max_bytes);

/*
 * Describes the memory operand of the instruction at `ip`: everything in `access` but the callers.
 * Returns false if it has none.
 */
bool decoder__describe(struct decoder *decoder, const struct code *code, uint64_t ip,
		       struct access_payload *access);

/* Finds the start of the instruction that ends at `ip`. */
bool decoder__previous(struct decoder *decoder, const struct code *code, uint64_t ip,
		       uint64_t *previous_ip);

/* Writes the instruction at `ip` as text. Returns its length in bytes, or 0. */
size_t decoder__disassemble(struct decoder *decoder, const struct code *code, uint64_t ip,
			    char *text, size_t text_size);
