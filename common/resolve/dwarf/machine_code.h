/* Two questions about a function's instructions, whose answers lead to a name or a type. */
#pragma once

#include "common/decode/origin.h"
#include "common/resolve/binary/dso.h"

/*
 * The store of a register that alone fills the place which `load` reads, as when unoptimised code
 * keeps a parameter in its frame. It is an ORIGIN_COPY of that register, or else ORIGIN_UNKNOWN.
 */
struct origin code__find_only_store(struct decoder *decoder, const struct code *code,
				    const struct origin *load);

/* The symbol of another binary that the call at `ip` asks for, not yet safe to show; or NULL. */
const char *code__find_import(struct decoder *decoder, struct dso *dso, const struct code *code,
			      uint64_t ip);
