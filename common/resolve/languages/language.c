#include "common/resolve/languages/language.h"

#include <inttypes.h>

#include "common/resolve/dwarf/fields.h"

const struct language_rules *language__rules(enum language language)
{
	static const struct language_rules *const table[NR_LANGUAGES] = {
		[LANGUAGE_RUST] = &rust_rules,
		[LANGUAGE_GO] = &go_rules,
		[LANGUAGE_JAVA] = &java_rules,
		[LANGUAGE_FORTRAN] = &fortran_rules,
	};
	return table[language] ?: &c_rules;
}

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
