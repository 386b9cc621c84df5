/* How `c2c fix` tells the library that it preloads which heap blocks to set apart. */
#pragma once

/* Pairs of hexadecimal numbers: a return address within its binary, and a size. */
#define ALIGNER_SITES "C2C_ALIGNER_SITES"
/* The alignment. With 0 it finds the blocks at the same cost, but leaves them where they were. */
#define ALIGNER_SPACING "C2C_ALIGNER_SPACING"
/* A file that it creates once it has aligned a block. */
#define ALIGNER_PROOF "C2C_ALIGNER_PROOF"

enum {
	ALIGNER_MAX_SITES = 256
};
