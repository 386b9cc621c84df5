/* Finds the files of exactly the build that was recorded. Each search runs once. */
#pragma once

#include "common/resolve/binary/dsos.h"

/* The binary itself, or NULL. */
const struct elf_file *dso__binary(struct dso *dso);

/* The file with its DWARF or, failing that, its full symbol table. May be the binary, or NULL. */
const struct elf_file *dso__debug_file(struct dso *dso);

/* Opens the dwz file that `debug` names as `name`, with the build ID `id`. */
bool dso__open_alt_file(struct dso *dso, const struct elf_file *debug, const char *name,
			const struct build_id *id, struct elf_file *alt);
