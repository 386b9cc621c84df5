/* The text of a source file that debug information names, made safe to show. */
#pragma once

#include <stdint.h>

#include "common/base/cleanup.h"

struct source_file;

/* NULL unless `path` is a readable regular file of at most 16 MiB. `path` may be NULL. */
struct source_file *source_file__new(const char *path);
void source_file__free(struct source_file *file);
DEFINE_AUTO(source_file)

/* Lines count from 1. The result has no tabs and lasts until the next call; NULL past the end. */
const char *source_file__line(struct source_file *file, uint32_t number);
