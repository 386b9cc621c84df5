/* The instructions of a stretch of code and the jumps between them. Private to this folder. */
#pragma once

#include "common/base/arena.h"
#include "common/base/hashmap.h"
#include "common/base/vec.h"
#include "common/decode/decoder.h"
#include "common/decode/insn.h"

/* Offsets from the start of a flow_graph. */
struct jump {
	uint32_t from;
	uint32_t to;
};

struct flow_graph {
	uint64_t vaddr;
	size_t size;
	/* Otherwise it is a window, which jumps from outside may enter unseen. */
	bool is_function;
	bool sets_frame_pointer;
	bool jumps_out;
	bool makes_calls;
	bool jumps_through_table; /* straight from memory, so that no register shows where to */
	uint64_t jump_registers;  /* that its indirect jumps take their targets from */
	uint64_t changed;	  /* the registers that any of its instructions changes */
	uint8_t *lengths;	  /* by offset, of the instruction that ends with that byte, or 0 */
	VEC(struct jump) jumps;	  /* sorted by `to` */
	VEC(uint32_t) indirect_jumps;
	VEC(uint32_t) returns;
};

/* A function, or a window of code. */
struct code_region {
	struct code code;
	const struct flow_graph *graph;
};

struct decoder {
	const struct backend *backend;
	struct arena insn_arena;
	struct hashmap insns; /* by address */
	struct hashmap graphs;
	struct hashmap loops;
	size_t insn_bytes;
	size_t graph_bytes;
	size_t max_cached_bytes;
};

/* Instructions and graphs last until this is called, as each entry point of the folder does first.
 */
void decoder__trim_caches(struct decoder *decoder);

/* NULL if `code` has no instruction at `ip`. */
const struct insn *decoder__insn(struct decoder *decoder, const struct code *code, uint64_t ip);

/* Fills in everything but the callers. */
void memory_operand__describe(const struct memory_operand *operand, uint64_t ip,
			      struct access_payload *access);

/* A graph in which an instruction starts or ends at `ip`, or NULL. */
const struct flow_graph *flow_graph__findnew(struct decoder *decoder, const struct code *code,
					     uint64_t ip);

/* Finds the instruction that ends at `ip`. */
bool flow_graph__previous(const struct flow_graph *graph, uint64_t ip, uint64_t *previous_ip);

/* Returns how many direct jumps lead to `ip`, and the first of them. */
size_t flow_graph__jumps_to(const struct flow_graph *graph, uint64_t ip, const struct jump **first);

/* The same as flow_graph__previous(), if execution can run on from there into `ip`. */
bool flow_graph__runs_into(const struct flow_graph *graph, struct decoder *decoder,
			   const struct code *code, uint64_t ip, uint64_t *previous_ip);
