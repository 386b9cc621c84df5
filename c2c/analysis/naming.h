/* Puts a finding into the program's own words. */
#pragma once

#include "c2c/analysis/report.h"

struct namer;

/*
 * Borrows its arguments. `line_size` is that of the report's lines, which may be pairs. Everything
 * that it adds to a finding is allocated in `arena`.
 */
struct namer *namer__new(struct machine *machine, struct object_index *objects,
			 const struct env *env, uint32_t line_size, struct arena *arena);
void namer__free(struct namer *namer);
DEFINE_AUTO(namer)

const struct code_location *namer__locate(struct namer *namer, const struct site *site);

/*
 * From the uses of the finding's lines, fills in its title, identity, objects and fields, each
 * line's pieces, and each use's object and field. Adds notes on missing debug information.
 */
void namer__name(struct namer *namer, struct finding *finding);
