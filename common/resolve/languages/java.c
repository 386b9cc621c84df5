#include "common/resolve/dwarf/fields.h"

static void put_array(const struct type *element, struct bounds bounds UNUSED, struct buffer *out)
{
	buffer__printf(out, "%s[]", element->name);
}

/* Without its package. */
static void put_short_name(const char *name, struct buffer *out)
{
	const char *dot = strrchr(name, '.');
	buffer__printf(out, "%s", dot ? dot + 1 : name);
}

const struct language_rules java_rules = {
	.put_array = put_array,
	.put_indices = indices__put_in_brackets,
	.member_mark = ".",
	.how_to_get_types = "The class of this object could not be read from the JVM, so fields "
			    "have only offsets. Record a longer run with -XX:+UseG1GC, "
			    "-XX:+UseParallelGC or -XX:+UseSerialGC.",
	.put_short_name = put_short_name,
};
