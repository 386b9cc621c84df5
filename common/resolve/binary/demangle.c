#include "common/resolve/binary/demangle.h"

#include <setjmp.h>

#include "common/base/alloc.h"
#include "common/base/buffer.h"
#include "common/base/text.h"

/* libiberty's header declares its own versions of our allocators and macros, so it stays out. */
typedef void (*demangle_sink)(const char *text, size_t length, void *ctx);
int cplus_demangle_v3_callback(const char *name, int options, demangle_sink sink, void *ctx);
int rust_demangle_callback(const char *name, int options, demangle_sink sink, void *ctx);

enum {
	WITHOUT_PARAMETERS = 0,
	/* Back references let a short symbol expand without bound. */
	MAX_LENGTH = 16 * 1024,
};

struct demangled {
	struct buffer text;
	jmp_buf too_long;
};

static void append(const char *text, size_t length, void *ctx)
{
	struct demangled *output = ctx;
	buffer__put(&output->text, text, length);
	if (output->text.len > MAX_LENGTH)
		longjmp(output->too_long, 1);
}

static bool demangle_into(const char *name, struct demangled *output)
{
	if (setjmp(output->too_long))
		return false;
	/* Rust's older scheme is also valid C++, so it goes first. */
	if (rust_demangle_callback(name, WITHOUT_PARAMETERS, append, output))
		return true;
	output->text.len = 0;
	return cplus_demangle_v3_callback(name, WITHOUT_PARAMETERS, append, output);
}

/* gfortran's "__module_MOD_name". */
static char *demangle_fortran(const char *name)
{
	const char *module = name + strlen("__");
	const char *mark = strstr(module, "_MOD_");
	return mark ? xasprintf("%.*s::%s", (int)(mark - module), module, mark + strlen("_MOD_"))
		    : NULL;
}

char *demangle(const char *name)
{
	if (text__starts_with(name, "__"))
		return demangle_fortran(name);
	if (!text__starts_with(name, "_Z") && !text__starts_with(name, "_R"))
		return NULL;
	struct demangled output = { 0 };
	char *plain = demangle_into(name, &output) ? xstrdup(buffer__text(&output.text)) : NULL;
	buffer__exit(&output.text);
	return plain;
}
