/* Which member of an archive holds which file of a binary. */
#pragma once

#include "common/data/archive/archive.h"
#include "common/resolve/binary/dsos.h"

/* The archive that the recording came in, or NULL. */
const struct archive *dsos__archive(const struct dsos *dsos);

/* Archives hold these names, so they must never change. The caller frees them. */
char *archived__name(struct dso *dso, enum entry_kind kind);
char *archived__name_by_id(const struct build_id *id, enum entry_kind kind);

/* A descriptor that reads the member from its start, or -1 if there is no such thing. */
int archived__open(struct dso *dso, enum entry_kind kind);
int archived__open_by_id(const struct dsos *dsos, const struct build_id *id, enum entry_kind kind);
