/* Fortran cannot align its data, but OpenMP gives each thread a copy for the asking. */
#include "c2c/analysis/editing/editor.h"

#define PRIVATE_COPY \
	"Or let each thread work on a private copy, with a private or reduction clause."

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): each remedy has its designator */
const struct editor fortran_editor = {
	.methods = { LAYOUT_PADDED },
	.nr_methods = 1,
	.cannot_align = true,
	.remedies = {
		[REMEDY_SEPARATE_MEMBERS] =
			"The gap can be `character(len=" SPACING_MARK ") :: pad`, in every "
			"declaration of a COMMON block. " PRIVATE_COPY,
		[REMEDY_SEPARATE_STATICS] =
			"Put them in one derived type, with `character(len=" SPACING_MARK ") :: "
			"pad` between them. " PRIVATE_COPY,
		[REMEDY_SEPARATE_OBJECTS] =
			"End the type with `character(len=" SPACING_MARK ") :: pad`. " PRIVATE_COPY,
		[REMEDY_SEPARATE_LIBRARY_OBJECTS] =
			"Allocate each array " SPACING_MARK " bytes longer than it is used. "
			PRIVATE_COPY,
		[REMEDY_SPREAD_ELEMENTS] =
			"If they are partial results, a reduction clause, as in "
			"`reduction(+:total)`, needs no such array. Otherwise let each thread "
			"work on a private copy, or give the array a leading dimension of "
			STRIDE_MARK " and use only its first index.",
		[REMEDY_SPREAD_ROWS] =
			"Make the leading dimension " STRIDE_MARK " longer than it is used. "
			PRIVATE_COPY,
		[REMEDY_DEAL_IN_BLOCKS] =
			"Use `schedule(static)` without a chunk size, on the loop over the last "
			"index.",
		[REMEDY_SHARD_COUNTER] =
			"A reduction clause, as in `reduction(+:total)`, does just that.",
		[REMEDY_SHARD_DATA] = "A reduction clause does just that, for whole arrays too.",
		[REMEDY_SPLIT_LOCK] = "A reduction clause often replaces a critical section.",
	},
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */
