/* `c2c report -D`: every record of a file, in the file's order. */
#pragma once

#include "common/data/reader.h"

/* Stops without an error when `out` fails, which the caller finds with ferror(). */
MUST_CHECK struct error *dump__records(struct reader *reader, FILE *out);
