/* Collects what a test prints. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

/* Runs `statement`, which prints to the stream `out`, and gives the text. The caller frees it. */
#define CAPTURE(statement)                                               \
	({                                                               \
		char *captured_ = NULL;                                  \
		size_t captured_size_;                                   \
		FILE *out = open_memstream(&captured_, &captured_size_); \
		statement;                                               \
		fclose(out);                                             \
		captured_;                                               \
	})
