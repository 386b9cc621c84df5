/* The names that a JIT compiler writes to /tmp/perf-PID.map, or that a recording kept of them. */
#pragma once

#include "common/resolve/binary/dsos.h"

#define JIT_MAP_MAX_SIZE (INT64_C(2) << 30)
#define JIT_MAP_TOO_LARGE "is larger than the limit of 2 GiB"

/* Adds the lines that have been written since the last call to `dso->symbols`. */
void jit_map__load(struct dso *dso);

/* Parses "START SIZE name", in hexadecimal. The name points into the line. */
bool jit_map__parse_line(const char *line, struct symtab_entry *entry);

/* Whether the recording itself stands for the map, so that no file is read. */
bool jit_map__is_kept(const struct dso *dso);

/* Appends what is new in the map's file. If a file was refused, `dso->refusal` says why. */
void jit_map__read_file(struct dso *dso, struct buffer *text);
