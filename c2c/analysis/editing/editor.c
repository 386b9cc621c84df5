#include "c2c/analysis/editing/editor.h"

static const struct editor words_only = { .methods = { LAYOUT_ALIGNED }, .nr_methods = 1 };

const struct editor *hot_object__editor(const struct hot_object *object)
{
	static const struct editor *const editors[NR_LANGUAGES] = {
		[LANGUAGE_C] = &c_editor,	[LANGUAGE_CXX] = &cxx_editor,
		[LANGUAGE_RUST] = &rust_editor, [LANGUAGE_GO] = &go_editor,
		[LANGUAGE_JAVA] = &java_editor, [LANGUAGE_FORTRAN] = &fortran_editor,
	};
	return editors[hot_object__language(object)] ?: &words_only;
}
