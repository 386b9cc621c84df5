/*
 * A compiler is known by what it does, or else by its name. It was running when a program's file
 * was written, and was the first to end after that, before that program began. That finds the
 * compiler of any language, but not one that makes a library or class files, and not the driver
 * that waits for the program. Those go by name.
 */
#include "c2c/analysis/collect/toolchain.h"

#include <fnmatch.h>

#include "common/base/clock.h"
#include "common/base/search.h"
#include "common/base/text.h"

/* What runs on for longer after a file was written was only running beside its writer. */
#define WRITER_LINGERS_NS (500 * NS_PER_MS)

/* As the kernel gives them, cut to 15 bytes. Those that a compiler starts need no entry. */
static const char *const compilers[] = {
	"cc",		"c++",	     "gcc",	"g++",	   "gfortran", "clang",	  "clang++",
	"clang-[0-9]*", "clang++-*", "cc1",	"cc1plus", "f951",     "lto1",	  "collect2",
	"as",		"ld",	     "ld.bfd",	"ld.gold", "ld.lld",   "ld.mold", "ar",
	"ranlib",	"strip",     "objcopy", "ccache",  "sccache",  "rustc",	  "javac",
};
/* A build makes these and runs them for its own ends. */
static const char *const built_helpers[] = { "build-script-*", "conftest" };
/* Their names are too plain to go by, unless `go` started them. */
static const char *const go_tools[] = { "compile", "link", "asm", "cgo", "vet", "cover" };
static const char *const drivers[] = {
	"make",	   "gmake", "ninja",  "cmake", "ctest", "meson", "scons", "configure",
	"libtool", "cargo", "rustup", "go",    "zig",	"dub",	 "bazel",
};

static bool matches_any(const char *name, const char *const *patterns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (fnmatch(patterns[i], name, 0) == 0)
			return true;
	return false;
}

#define MATCHES(name, patterns) matches_any(name, patterns, ARRAY_SIZE(patterns))

static const struct image *parent_of(const struct images *images, const struct image *image)
{
	return image->parent ? &images->all.items[image->parent - 1] : NULL;
}

/* `tools` has the verdicts on the earlier images. */
static enum tool classify_by_name(const struct images *images, const struct image *image,
				  const enum tool *tools)
{
	const struct image *parent = parent_of(images, image);
	if (MATCHES(image->name, built_helpers))
		return TOOL_COMPILER;
	if (image->built)
		return TOOL_NONE;
	if (parent && tools[image->parent - 1] == TOOL_COMPILER)
		return TOOL_COMPILER;
	if (parent && text__equals(parent->name, "go") && MATCHES(image->name, go_tools))
		return TOOL_COMPILER;
	/* A user's own ./cc may well find connected components. */
	if (image->home == HOME_ELSEWHERE)
		return TOOL_NONE;
	if (MATCHES(image->name, compilers))
		return TOOL_COMPILER;
	return MATCHES(image->name, drivers) ? TOOL_DRIVER : TOOL_NONE;
}

struct programs {
	struct image *items; /* that were built, by when */
	size_t len;
	size_t capacity;
};

static int compare_written(const void *a, const void *b)
{
	return COMPARE(((const struct image *)a)->written_ns,
		       ((const struct image *)b)->written_ns);
}

static const struct image *last_written_by(const struct programs *programs, uint64_t time_ns)
{
	size_t count = PARTITION_POINT(i, programs->len, programs->items[i].written_ns <= time_ns);
	return count ? &programs->items[count - 1] : NULL;
}

/* The program whose file the image may have written, or NULL. */
static const struct image *find_product(const struct image *image, const struct programs *programs)
{
	const struct image *program = last_written_by(programs, image->end_ns);
	bool fits = program && image->start_ns <= program->written_ns &&
		    image->end_ns - program->written_ns <= WRITER_LINGERS_NS &&
		    image->end_ns <= program->start_ns;
	return fits ? program : NULL;
}

/* Others may have been running beside the writer, such as a benchmark under `make -j`. */
static void elect_writers(const struct images *images, const struct programs *programs,
			  const enum tool *tools, struct hashmap *writers)
{
	const struct image *all = images->all.items;
	vec__for_each(image, &images->all) {
		const struct image *product = find_product(image, programs);
		if (!product)
			continue;
		union hash_value *slot = hashmap__findnew(writers, (uintptr_t)product, 0);
		const struct image *best = slot->pointer;
		int by_name = best ? COMPARE(tools[image - all] == TOOL_COMPILER,
					     tools[best - all] == TOOL_COMPILER)
				   : 1;
		if (by_name > 0 || (!by_name && image->end_ns < best->end_ns))
			slot->pointer = (void *)image;
	}
}

/* Those that started a writer and ended with it count too. So do a writer's earlier runs, which
 * made the object files. */
static void mark_writers(const struct images *images, enum tool *tools)
{
	CLEANUP(vec__cleanup) struct programs programs = { 0 };
	vec__for_each(image, &images->all)
		if (image->written_ns)
			vec__push(&programs, *image);
	vec__sort(&programs, compare_written);

	CLEANUP(hashmap__exit) struct hashmap writers = { 0 }; /* by program */
	elect_writers(images, &programs, tools, &writers);
	CLEANUP(hashmap__exit) struct hashmap last_end = { 0 }; /* by name */
	hashmap__for_each(writer, &writers) {
		for (const struct image *image = writer->value.pointer; image;
		     image = parent_of(images, image)) {
			if (!find_product(image, &programs))
				continue;
			uint64_t *end_ns =
				&hashmap__findnew(&last_end, (uintptr_t)image->name, 0)->number;
			*end_ns = MAX(*end_ns, image->end_ns);
		}
	}
	for (size_t i = 0; i < images->all.len; i++) {
		const struct image *image = &images->all.items[i];
		const union hash_value *end = hashmap__find(&last_end, (uintptr_t)image->name, 0);
		if (tools[i] == TOOL_NONE && !image->built && end && image->end_ns <= end->number)
			tools[i] = TOOL_COMPILER;
	}
}

enum tool *toolchain__classify(const struct images *images)
{
	enum tool *tools = xcalloc(images->all.len, sizeof(*tools));
	for (size_t i = 0; i < images->all.len; i++)
		tools[i] = classify_by_name(images, &images->all.items[i], tools);
	mark_writers(images, tools);
	return tools;
}

bool toolchain__names_tool(const struct images *images, const enum tool *tools, const char *name)
{
	bool has_image = false;
	for (size_t i = 0; i < images->all.len; i++) {
		if (!text__equals(images->all.items[i].name, name))
			continue;
		if (tools[i] == TOOL_NONE)
			return false;
		has_image = true;
	}
	return has_image || MATCHES(name, compilers) || MATCHES(name, built_helpers) ||
	       MATCHES(name, go_tools) || MATCHES(name, drivers);
}
