/* Finds the program's own line behind an instruction, which may lie deep in a library. */
#include <fnmatch.h>

#include "c2c/analysis/naming.h"
#include "c2c/analysis/naming/namer.h"
#include "common/resolve/naming/spelling.h"

/*
 * What the program called to reach the library's `callee`, or NULL for the mere spelling of an
 * atomic operation. Without inlining, `call` returns from it.
 */
static const char *name_callee(struct namer *namer, const struct source_frame *callee,
			       const struct call_chain *call)
{
	const char *import =
		callee->inlined ? NULL : pointers__find_import(namer->symbolizer->pointers, call);
	const char *name = spell__without_arguments(namer->arena, import ?: callee->function);
	return strstr(name, "atomic") ? NULL : name;
}

/* Also under the prefixes of an allocator's inner functions, as in _int_free. */
static bool keeps_the_heap(const char *function)
{
	static const char *const patterns[] = { "*malloc",	   "*calloc", "*realloc",
						"*memalign",	   "*free",   "operator new*",
						"operator delete*" };
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		if (fnmatch(patterns[i], function, 0) == 0)
			return true;
	}
	return false;
}

const struct code_location *namer__locate(struct namer *namer, const struct site *site)
{
	union hash_value *known = hashmap__findnew(&namer->locations, (uintptr_t)site, 0);
	if (known->pointer)
		return known->pointer;
	struct code_location *code = known->pointer =
		arena__new(namer->arena, struct code_location, 1);
	code->site = site;

	AUTO_VEC(struct source_frame) frames = { 0 };
	size_t own = SIZE_MAX;
	for (size_t i = 0; i <= site->callers.len; i++) {
		struct call_chain at = { .process = site->process,
					 .time_ns = site->time_ns,
					 .ip = i ? site->callers.items[i - 1] : site->ip };
		struct source_frames found = symbolizer__find_frames(
			namer->symbolizer, at.process, i ? at.ip - 1 : at.ip, at.time_ns);
		vec__for_each(frame, &found) {
			if (!frame->system && own == SIZE_MAX) {
				own = frames.len;
				code->through =
					own ? name_callee(namer, vec__last(&frames), &at) : NULL;
			}
			code->in_allocator |= own == SIZE_MAX && keeps_the_heap(frame->function);
			vec__push(&frames, *frame);
		}
	}
	arena__keep(namer->arena, &code->frames, &frames);
	code->own = &code->frames.items[own == SIZE_MAX ? 0 : own];
	return code;
}
