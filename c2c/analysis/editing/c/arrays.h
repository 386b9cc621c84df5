/* Spreads out an array of numbers, or of a library's types, in C and C++. */
#pragma once

#include "c2c/analysis/editing/editor.h"

/* Every place where one variable or member is named. */
struct occurrences {
	struct source_loc *items;
	size_t len;
	size_t capacity;
};

/* Of what is declared at `declarator`, without that. The caller frees the vector. */
struct occurrences change__find_occurrences(struct change *change, struct source_loc declarator);

/* Where the array is declared, if it is a variable or a member. Refuses otherwise. */
struct source_loc plain_array__find_declarator(struct change *change,
					       const struct plain_array *array);

/* Leaves unused elements between the used ones. Returns the distance between those, in bytes. */
uint64_t arrays__spread(struct change *change, const struct plain_array *array);

/* Refuses if the address of one element is used to reach the others. */
void occurrences__check_addresses(struct change *change, const struct occurrences *uses);

/* The last token of `sums[i]`, `sums.at(i)` or `sums.front()`; NULL if `use` picks no element. */
const struct token *element__end(const struct token *use);
