#include "c2c/analysis/editing/editor.h"
#include "c2c/source/suffixes.h"

static const struct editor words_only = { .methods = { LAYOUT_ALIGNED }, .nr_methods = 1 };

static const struct {
	enum language language;
	const char *files;
	const struct editor *editor;
} languages[] = {
	{ LANGUAGE_C, WITH_SUFFIX(C_UNITS), &c_editor },
	{ LANGUAGE_CXX, WITH_SUFFIX(CXX_UNITS "|" CXX_HEADERS), &cxx_editor },
	{ LANGUAGE_RUST, WITH_SUFFIX(RUST_UNITS), &rust_editor },
};

const struct editor *subject__editor(const struct subject *subject)
{
	enum language language =
		subject->placement ? subject->placement->type->language : LANGUAGE_OTHER;
	const char *file = subject__busiest_use(subject)->code->own->file;
	for (size_t i = 0; i < ARRAY_SIZE(languages); i++) {
		if (language == languages[i].language ||
		    (language == LANGUAGE_OTHER && file && path__matches(file, languages[i].files)))
			return languages[i].editor;
	}
	return &words_only;
}
