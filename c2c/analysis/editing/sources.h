/* The source files of the recorded program, and whether each is the user's to patch. */
#pragma once

#include "c2c/source/file.h"
#include "c2c/source/tokens.h"
#include "common/base/arena.h"
#include "common/base/buffer.h"
#include "common/base/hashmap.h"
#include "common/resolve/dwarf/debuginfo.h"
#include "common/resolve/machine.h"

enum source_state {
	SOURCE_OWN,
	SOURCE_SYSTEM,
	SOURCE_FOREIGN, /* of somebody else's library */
	SOURCE_UNREADABLE,
	SOURCE_CHANGED, /* since the binary was built */
};

struct source {
	const char *path;
	enum source_state state;
	const char *text; /* "" for a file that is not the user's, or cannot be read */
	const char *line_end;
	struct tokens tokens; /* made on demand: use source__tokens() */
};

struct source_list {
	struct source **items;
	size_t len;
	size_t capacity;
};

struct sources;

struct sources *sources__new(struct machine *machine);
void sources__free(struct sources *sources);

/* The file that the binary's debug information calls `path`. Never NULL. */
struct source *sources__find(struct sources *sources, struct debuginfo *info, const char *path);

/* Every readable file of the user's that went into the binary, changed since or not. */
const struct source_list *sources__of_binary(struct sources *sources, struct debuginfo *info);

/* The file that a replacement names. It has been found before. */
const struct source *sources__recall(const struct sources *sources, const char *path);

const struct tokens *source__tokens(struct source *source);

/* Whether the text holds `word` with no letter or digit beside it. It needs no tokens. */
bool source__mentions(const struct source *source, const char *word);

/* Where the line around `at` starts. */
const char *source__line_start(const struct source *source, const char *at);
