/* Downloads from the servers in $DEBUGINFOD_URLS, into the client's own cache. */
#pragma once

#include "common/event/record.h"

enum debuginfod_file {
	DEBUGINFOD_EXECUTABLE,
	DEBUGINFOD_DEBUG_FILE,
};

/* The path of the downloaded file, or NULL. The caller frees it. */
char *debuginfod__fetch(const struct build_id *id, enum debuginfod_file kind);
