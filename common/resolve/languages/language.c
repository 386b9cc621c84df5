#include "common/resolve/languages/language.h"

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
