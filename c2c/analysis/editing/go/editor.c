/* Go has no alignment beyond a word's, so data is kept apart by blank fields. */
#include "c2c/analysis/editing/go/structs.h"
#include "c2c/analysis/editing/go/variables.h"

#define GAP "`_ [" SPACING_MARK "]byte`"

const struct editor go_editor = {
	.methods = { LAYOUT_PADDED },
	.nr_methods = 1,
	.lay_out = go_structs__lay_out,
	.spread_elements = go_variables__spread,
	.align_variable = go_variables__pad,
	.cannot_align = true,
	.remedies = {
		[REMEDY_SEPARATE_MEMBERS] = "A gap is the field " GAP ".",
		[REMEDY_SEPARATE_STATICS] = "Keep each in a struct, between two fields " GAP ".",
		[REMEDY_SEPARATE_OBJECTS] = "Add the field " GAP " to the struct.",
		[REMEDY_SEPARATE_LIBRARY_OBJECTS] =
			"Allocate each in a struct that ends with the field " GAP ", or make a "
			"slice that much longer.",
		[REMEDY_SHARD_DATA] = "A sync.Pool keeps such copies for each CPU.",
	},
};
