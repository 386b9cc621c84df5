/* What an address points into, going by the program's variables and machine code. */
#pragma once

#include "common/resolve/dwarf/variables.h"
#include "common/resolve/machine.h"

/* The variable or member that describes an array, and so is the program's name for it. */
struct array_holder {
	const char *variable; /* NULL if it is a member, or there is none */
	const struct member *member;
	const struct type *owner; /* of that member */
};

static inline bool array_holder__exists(const struct array_holder *holder)
{
	return holder->variable || holder->member;
}

/* The address lies `offset` bytes from the start of a `type`, which may be outside it. */
struct pointee {
	const struct type *type;
	int64_t offset;
	bool indexed; /* plus a multiple of something, which the code computed */
	bool exact; /* a variable says so at the very instruction, so no loop has moved on since */
	bool own;   /* the variable is in the user's code, not in a library's */
	const char *variable; /* that is the `type` itself, or NULL */
	struct array_holder holder;
};

struct pointees {
	VEC(struct pointee) all;
};

/* An instruction and the calls that led to it. */
struct call_chain {
	const struct process *process;
	uint64_t time_ns;
	uint64_t ip;
	const uint64_t *callers; /* return addresses, innermost first */
	size_t nr_callers;
};

struct pointers;

/* Borrows its arguments. Without a decoder for `arch`, only variables' own locations are used. */
struct pointers *pointers__new(struct machine *machine, struct types *types, enum arch arch);
void pointers__free(struct pointers *pointers);

/* The function around a run-time address, and that address in its binary; or NULL. */
const struct function *pointers__find_function(struct pointers *pointers,
					       const struct process *process, uint64_t ip,
					       uint64_t time_ns, uint64_t *address);

/*
 * Recovers a frame that a tail call has removed from a stack. `chain->ip` is a return address, and
 * `inner_ip` the one before it on the stack, or 0. Gives the run-time address of the tail call.
 */
bool pointers__find_tail_call(struct pointers *pointers, const struct call_chain *chain,
			      uint64_t inner_ip, uint64_t *ip);

/*
 * The name by which the call that returns to `chain->ip` asks for a function of another binary, or
 * NULL. The code that runs may have another: pthread_mutex_unlock jumps on, and memcpy is chosen
 * to suit the CPU.
 */
const char *pointers__find_import(struct pointers *pointers, const struct call_chain *chain);

/* The following functions append to `found`. */

/* What the memory operand points into. `recorded` describes it where the code is not to be had. */
void pointers__of_access(struct pointers *pointers, const struct call_chain *chain,
			 const struct pointee *recorded, uint8_t base_register,
			 struct pointees *found);

/* What the receivers of a call's result point to. `chain->ip` is the call's return address. */
void pointers__of_result(struct pointers *pointers, const struct call_chain *chain,
			 struct pointees *found);

/* What any variable in scope at `chain->ip` points to, wherever it is kept. */
void pointers__in_scope(struct pointers *pointers, const struct call_chain *chain,
			struct pointees *found);
