/* The JVM lays objects out by itself and moves them, so nothing in Java can be aligned. */
#include "c2c/analysis/editing/editor.h"

#define CONTENDED "@jdk.internal.vm.annotation.Contended"
#define CONTENDED_FLAGS                                                                           \
	"That needs `javac --add-exports java.base/jdk.internal.vm.annotation=ALL-UNNAMED`, and " \
	"does nothing without `java -XX:-RestrictContended`."

/* NOLINTBEGIN(bugprone-suspicious-missing-comma): each remedy has its designator */
const struct editor java_editor = {
	.methods = { LAYOUT_PADDED },
	.nr_methods = 1,
	.cannot_align = true,
	.remedies = {
		[REMEDY_SEPARATE_MEMBERS] =
			"Mark the written fields " CONTENDED ". " CONTENDED_FLAGS " The JVM "
			"reorders a class's fields, so padding by hand takes a chain of classes: "
			"one for the first field, a subclass with " SPACING_MARK " fields of type "
			"byte, and a subclass of that for the next field.",
		[REMEDY_SEPARATE_STATICS] =
			"@Contended does not apply to static fields, and the JVM reorders them. "
			"Move each into an object of its own, whose class is " CONTENDED ". "
			CONTENDED_FLAGS " For a counter, a LongAdder needs no flag.",
		[REMEDY_SEPARATE_OBJECTS] =
			"Mark the class " CONTENDED ". " CONTENDED_FLAGS " Or create a subclass "
			"that adds " SPACING_MARK " bytes of fields of type long.",
		[REMEDY_SEPARATE_LIBRARY_OBJECTS] =
			"An array can leave " SPACING_MARK " bytes unused at each end. A class "
			"can have a subclass that adds " SPACING_MARK " bytes of fields of type "
			"long. For a counter, use a LongAdder.",
		[REMEDY_SPREAD_ELEMENTS] =
			"Use only one slot in " STRIDE_MARK " of a longer array, and leave the "
			"first " STRIDE_MARK " unused, since every access reads the length before "
			"them. If the slots are only summed, use one LongAdder instead.",
		[REMEDY_SHARD_COUNTER] = "java.util.concurrent.atomic.LongAdder does just that.",
		[REMEDY_SHARD_DATA] =
			"A ThreadLocal holds such a copy. For a sum or a maximum, use a LongAdder "
			"or a LongAccumulator.",
		[REMEDY_SPLIT_LOCK] = "ConcurrentHashMap and LongAdder need no lock of yours.",
	},
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */
