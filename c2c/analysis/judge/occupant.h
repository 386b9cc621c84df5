/*
 * An address holds many objects in turn, and the heap tracker knows only some of the brief ones. So
 * no single moment can say which object was fought over, and several accesses vote on it.
 */
#pragma once

#include "c2c/analysis/access.h"
#include "common/resolve/objects.h"

enum {
	MAX_VOTERS = 16
};

/* An even sample of the accesses that were added. All zeroes is an empty one. */
struct ballot {
	const struct access *voters[MAX_VOTERS];
	size_t len;
	size_t nr_added;
	unsigned int stride_log2;
};

struct occupant {
	const struct access *witness; /* made while the object was there */
	struct data_object object;
};

struct occupants {
	struct occupant *items;
	size_t len;
	size_t capacity;
};

void ballot__add(struct ballot *ballot, const struct access *access);

/* Starts to fetch the voters, which lie scattered, ahead of an election. */
void ballot__prefetch(const struct ballot *ballot);

/*
 * The known object that most voters met, or else what the middle one met. It needs a voter. Those
 * that were `elected` for other accesses of the line are favoured, so that rivals agree.
 */
struct occupant ballot__elect(const struct ballot *ballot, struct object_index *objects,
			      const struct occupants *elected);

bool occupants__contain(const struct occupants *occupants, const struct occupant *occupant);

/* Equal for one object, and 0 for memory of which nothing is known. */
uint64_t occupant__origin(const struct occupant *occupant);
