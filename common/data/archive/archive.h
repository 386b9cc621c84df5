/* Reads what `c2c archive` packs: a recording, with the files that give its names. */
#pragma once

#include "common/data/archive/index.h"

struct archive;

/*
 * If the input is an archive, checks all of it, and puts the files of the recording inside in its
 * place. Otherwise `archive` is left alone.
 */
MUST_CHECK struct error *archive__unwrap(struct input *input, struct archive **archive);
void archive__free(struct archive *archive);
DEFINE_AUTO(archive)

const struct archive_index *archive__index(const struct archive *archive);

/* A copy of that member in a file without a name, or -1. `archive` may be NULL. */
int archive__open_member(const struct archive *archive, const char *name);
