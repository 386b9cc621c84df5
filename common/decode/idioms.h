/* What an access does to its word, as far as that tells a lock from a counter or a barrier. */
#pragma once

#include "common/decode/decoder.h"

enum update {
	UPDATE_UNKNOWN, /* also none, or a plain store */
	UPDATE_ADD,
	UPDATE_SUBTRACT,
	UPDATE_SWAP,
	UPDATE_COMPARE_AND_SWAP,
};

struct idiom {
	enum update update; /* of an atomic instruction */
	int64_t amount;	    /* that it adds, or 0 if that is not a constant */
	bool spins;	    /* in a short loop that touches no other memory */
};

struct idiom decoder__find_idiom(struct decoder *decoder, const struct code *code, uint64_t ip);
