/*
 * Changes to one line of C, C++ or Rust. These know words and brackets, not the grammar, so each
 * returns NULL unless the line is plainly what it expects. The caller frees the result.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/resolve/dwarf/types.h"

/* Where `word` stands alone in `line` before any comment, or NULL. */
const char *line__find_word(const char *line, const char *word);

/* Where the name follows `struct`, `class` or `union` in `line`, or NULL. */
const char *line__find_type(const char *line, const char *tag);

/* Whether `line` has an alignas() and declares a value of the type, not just a pointer to one. */
bool line__aligns_value_of(const char *line, const char *type_name);

/* Aligns the member or variable `name`, in C or C++. */
char *rewrite__align_declaration(const char *line, const char *name, enum language language,
				 uint32_t alignment);

/* Aligns the type that the line starts to define, in C++ or Rust. */
char *rewrite__align_type(const char *line, const char *tag, enum language language,
			  uint32_t alignment);

/* Raises an alignas() of less than `alignment`, which is an error once the type demands more. */
char *rewrite__raise_alignment(const char *line, uint32_t alignment);

/*
 * Makes malloc or one of its kin align the block. With `round_up`, also pads the size; without,
 * the type is about to grow, and the size must follow it.
 */
char *rewrite__align_allocation(const char *line, uint32_t alignment, bool round_up);

/* Makes an OpenMP loop deal out its iterations in one block for each thread. */
char *rewrite__schedule_blocks(const char *line);
