#include <inttypes.h>

#include "common/base/text.h"
#include "common/resolve/dwarf/fields.h"

/* A block is as large as its size class, which says nothing of a slice's length. */
static void put_array(const struct type *element, struct bounds bounds, struct buffer *out)
{
	if (bounds.count && !bounds.is_inferred)
		buffer__printf(out, "[%" PRIu64 "]%s", bounds.count, element->name);
	else
		buffer__printf(out, "[]%s", element->name);
}

/* Of "example.com/app/cache.shard", source code writes only "cache.shard". */
static void put_short_name(const char *name, struct buffer *out)
{
	size_t word_start = out->len;
	for (const char *c = name; *c; c++) {
		if (*c == '/') {
			out->len = word_start;
			continue;
		}
		buffer__put(out, c, 1);
		if (strchr("[](*, ", *c))
			word_start = out->len;
	}
}

/* By the first part of its import path, which no module can have. Some assembly has no package. */
static bool is_library_name(const char *name)
{
	static const char standard[] =
		" archive bufio bytes cmp compress container context crypto database debug embed "
		"encoding errors expvar flag fmt go hash html image index internal io iter log "
		"maps "
		"math mime net os path plugin reflect regexp runtime slices sort strconv strings "
		"sync "
		"syscall testing text time unicode unique vendor weak ";
	size_t length = strcspn(name, "./");
	/* As in "go.uber.org/zap.New", where a host's name comes first. */
	bool has_host = name[length] == '.' && name[strcspn(name, "/[(")] == '/';
	AUTO_FREE char *word = xasprintf(" %.*s ", (int)length, name);
	return !strchr(name, '.') || (!has_host && strstr(standard, word));
}

static bool is_descriptor(const struct type *type)
{
	return text__starts_with(type->name, "[]");
}

/* The language's own structs count too: those of slices, strings, channels and maps. */
static bool is_library_type(const struct type *type)
{
	if (text__starts_with(type->name, "struct {"))
		return false;
	return is_descriptor(type) || is_library_name(type->name) || strchr(type->name, '<');
}

static bool is_sealed(const struct type *type)
{
	return text__starts_with(type->name, "sync") ||
	       text__starts_with(type->name, "runtime.mutex");
}

const struct language_rules go_rules = {
	.put_array = put_array,
	.put_indices = indices__put_in_brackets,
	.member_mark = ".",
	.has_whole_names = true,
	.how_to_get_types = "This Go program has no debug information, so fields have only "
			    "offsets. `go run` and `go test` leave it out: give them "
			    "-ldflags='-s=false -w=false'. Build without -s and -w.",
	.put_short_name = put_short_name,
	.is_library_type = is_library_type,
	.is_library_name = is_library_name,
	.is_descriptor = is_descriptor,
	.is_sealed = is_sealed,
};
