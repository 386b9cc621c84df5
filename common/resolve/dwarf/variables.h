/* A function's parameters and local variables, and where each is kept at an instruction. */
#pragma once

#include "common/base/hashmap.h"
#include "common/resolve/dwarf/types.h"

/* Stand-ins for register numbers. */
enum {
	BASE_CFA = REGS_MAX,
	/* Plus a register's number: the value that it had when the function was entered. */
	BASE_ENTRY,
	NR_BASES = 64,
};

/* A sum of registers and a constant. */
struct sum {
	uint64_t bases; /* a bit for each register that is added once */
	bool varying;	/* there are further terms, such as a scaled index */
	uint64_t constant;
};

/* Where a variable, or one piece of it, is. */
struct storage {
	struct sum sum;
	bool in_memory; /* the sum is its address, not its value */
	uint64_t piece_offset;
};

struct variable {
	Dwarf_Die die;
	Dwarf_Die scope;    /* the block around it */
	Dwarf_Die function; /* that declares it, perhaps inlined */
};

struct function {
	struct dso *dso;
	struct debuginfo *info;
	Dwarf_Die die;
	VEC(struct variable) variables; /* those of inlined calls included */
};

enum {
	VARIABLE_MAX_PIECES = 8
};

struct storages {
	struct storage items[VARIABLE_MAX_PIECES];
	size_t len;
};

/* All zeroes is an empty cache. */
struct function_cache {
	struct hashmap by_die;
};

void function_cache__exit(struct function_cache *functions);

/* The function whose code covers `address`, or NULL without debug information. */
const struct function *function_cache__find(struct function_cache *functions, struct dso *dso,
					    uint64_t address);

bool variable__in_scope(const struct variable *variable, uint64_t address);

/* Empty where the variable has been optimised away. */
void variable__locate(const struct function *function, const struct variable *variable,
		      uint64_t address, struct storages *storages);

/* The addresses in [start, end) at which the variable moves to a new place. Returns how many. */
size_t variable__moves(const struct variable *variable, uint64_t start, uint64_t end,
		       uint64_t *addresses, size_t max_addresses);

/* The canonical frame address at `address`, as a register and an offset. */
bool function__find_cfa(const struct function *function, uint64_t address, struct sum *cfa);
