/* What several languages share. */
#include <inttypes.h>

#include "common/resolve/dwarf/fields.h"

void indices__put_in_brackets(const struct step *steps, size_t count, uint32_t folded,
			      struct buffer *out)
{
	for (size_t i = 0; i < count; i++) {
		const struct step *step = &steps[i];
		if (folded >> i & 1)
			buffer__printf(out, "[*]");
		else if (step->count > 1)
			buffer__printf(out, "[%" PRIu64 "..%" PRIu64 "]", step->index,
				       step->index + step->count - 1);
		else
			buffer__printf(out, "[%" PRIu64 "]", step->index);
	}
}
