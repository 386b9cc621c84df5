/*
 * Works out a new layout for a struct, which keeps interfering members on different lines wherever
 * the struct is put. Two members interfere if one thread writes one while another uses the other.
 */
#pragma once

#include "common/base/arena.h"
#include "common/resolve/dwarf/types.h"

enum layout_method {
	LAYOUT_GROUPED, /* members are sorted by who writes them, and then aligned */
	LAYOUT_ALIGNED, /* a member starts a line, which raises the alignment of the type */
	LAYOUT_PADDED,	/* a gap comes before a member, so the type can lie wherever it did */
	LAYOUT_WRAPPED, /* a member gets a type that fills whole lines */
	NR_LAYOUT_METHODS,
};

/* Two members, by index, and the size of the aligned blocks that they must not share. */
struct interference {
	size_t writer;
	size_t victim;
	uint32_t block_size;
};

/* The bytes of a member that are used. */
struct member_span {
	uint64_t start;
	uint64_t end;
};

struct layout_problem {
	const struct type *type;
	const struct member_span *spans; /* for each member; NULL if there are no interferences */
	VEC(struct interference) interferences;
	uint32_t spacing;
	bool among_others; /* instances of the type must not share lines with each other either */
};

struct placed_member {
	const struct member *member;
	uint64_t offset;
	bool apart; /* the method is applied to it */
	bool moved; /* to the end of the type */
};

struct planned_layout {
	const struct type *type;
	enum layout_method method;
	SPAN(struct placed_member) members; /* in their new order */
	bool whole_apart;		    /* the type itself is aligned, or ends in a gap */
	uint64_t size;
	uint64_t align;
};

/* Fails if the method does not apply, or if a replay of the accesses still finds a victim. */
bool layout__plan(const struct layout_problem *problem, enum layout_method method,
		  struct arena *arena, struct planned_layout *layout);
