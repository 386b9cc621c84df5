/* A read-only hash table, for programs whose other work follows pointers. */
#pragma once

#include <stdlib.h>

#include "request.h"

enum {
	DICT_SLOTS = 1024,
	DICT_KEYS = 4096
};
struct dict_node {
	struct dict_node *next;
	uint64_t key, value;
};

static NOINLINE struct dict_node **dict_build(void)
{
	struct dict_node **slots = (struct dict_node **)calloc(DICT_SLOTS, sizeof *slots);
	for (uint64_t k = 0; k < DICT_KEYS; k++) {
		struct dict_node *n = (struct dict_node *)malloc(sizeof *n);
		n->key = k, n->value = k * 2654435761u, n->next = slots[k % DICT_SLOTS];
		slots[k % DICT_SLOTS] = n;
	}
	return slots;
}

static NOINLINE uint64_t dict_find(struct dict_node **slots, uint64_t key)
{
	for (struct dict_node *n = slots[key % DICT_SLOTS]; n; n = n->next)
		if (n->key == key)
			return n->value;
	return 0;
}
