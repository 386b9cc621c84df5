#include "c2c/analysis/editing/sources.h"

#include <ctype.h>
#include <fnmatch.h>

#include "c2c/source/suffixes.h"
#include "common/base/paths.h"
#include "common/base/text.h"
#include "common/resolve/binary/system_code.h"
#include "common/resolve/dwarf/die.h"

struct sources {
	struct machine *machine;
	struct arena arena;
	struct hashmap by_name; /* under each spelling of a path */
	struct hashmap lists;	/* by binary */
	struct source_list all;
};

struct sources *sources__new(struct machine *machine)
{
	struct sources *sources = xcalloc(1, sizeof(*sources));
	sources->machine = machine;
	return sources;
}

void sources__free(struct sources *sources)
{
	if (!sources)
		return;
	vec__for_each(source, &sources->all)
		tokens__exit(&(*source)->tokens);
	hashmap__for_each(entry, &sources->lists)
		vec__exit((struct source_list *)entry->value.pointer);
	vec__exit(&sources->all);
	hashmap__exit(&sources->by_name);
	hashmap__exit(&sources->lists);
	arena__exit(&sources->arena);
	free(sources);
}

/* The folders that it shares with the binary do not count, so one can work in such a library. */
static bool is_foreign(const char *path, const char *binary)
{
	/* clang-format off */
	static const char *const patterns[] = {
		"*/third[_-]party/*", "*/thirdparty/*", "*/3rd[_-]party/*", "*/3rdparty/*",
		"*/vendor/*", "*/external/*", "*/extern/*", "*/deps/*", "*/_deps/*", "*/subprojects/*",
		"*/node_modules/*", "*/pkg/mod/*", "*/.cargo/*", "*/.conan*/*", "*/vcpkg*/*",
		"/nix/store/*", "/usr/*", "/opt/*",
	};
	/* clang-format on */
	size_t shared = 0;
	for (size_t i = 0; path[i] && path[i] == binary[i]; i++) {
		if (path[i] == '/')
			shared = i;
	}
	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		if (fnmatch(patterns[i], patterns[i][0] == '/' && shared ? "" : path + shared,
			    FNM_CASEFOLD) == 0)
			return true;
	}
	return false;
}

static enum source_state read_source(struct sources *sources, struct dso *dso,
				     struct source *source)
{
	if (dso__is_system(dso) || system_code__is_source_file(source->path))
		return SOURCE_SYSTEM;
	if (is_foreign(source->path, dso__path(dso)))
		return SOURCE_FOREIGN;
	struct timespec modified;
	AUTO_FREE char *text = source_file__read(source->path, &modified);
	if (!text)
		return SOURCE_UNREADABLE;
	source->text = arena__strdup(&sources->arena, text);
	const char *newline = strchr(source->text, '\n');
	if (newline && newline > source->text && newline[-1] == '\r')
		source->line_end = "\r\n";
	bool changed = dso__is_older_than(dso, modified) ||
		       machine__is_source_newer(sources->machine, source->path);
	return changed ? SOURCE_CHANGED : SOURCE_OWN;
}

static union hash_value *entry_of(struct sources *sources, const char *path)
{
	return hashmap__findnew(&sources->by_name, hash__bytes(path, strlen(path)), strlen(path));
}

struct source *sources__find(struct sources *sources, struct debuginfo *info, const char *path)
{
	struct source *source = entry_of(sources, path)->pointer;
	if (source)
		return source;
	AUTO_FREE char *real = realpath(path, NULL);
	source = entry_of(sources, real ?: path)->pointer;
	if (!source) {
		source = arena__new(&sources->arena, struct source, 1);
		*source = (struct source){ .path = arena__strdup(&sources->arena, real ?: path),
					   .text = "",
					   .line_end = "\n" };
		source->state = read_source(sources, debuginfo__dso(info), source);
		vec__push(&sources->all, source);
		entry_of(sources, source->path)->pointer = source;
	}
	return entry_of(sources, path)->pointer = source;
}

const struct source *sources__recall(const struct sources *sources, const char *path)
{
	const union hash_value *entry =
		hashmap__find(&sources->by_name, hash__bytes(path, strlen(path)), strlen(path));
	assert(entry);
	return entry->pointer;
}

struct listing {
	struct sources *sources;
	struct debuginfo *info;
	struct source_list *list;
	struct hashmap seen; /* sources, and the hashes of folders */
};

static const struct source *list_file(struct listing *listing, const char *path)
{
	struct source *source = sources__find(listing->sources, listing->info, path);
	if (source->text[0] && !hashmap__findnew(&listing->seen, (uintptr_t)source, 0)->number++)
		vec__push(listing->list, source);
	return source;
}

/* Go lists only the files that have code, but a package is all the files of its folder. */
static void list_package(struct listing *listing, const struct source *source)
{
	AUTO_FREE char *folder = path__folder(source->path);
	if (!source->text[0] ||
	    hashmap__findnew(&listing->seen, hash__bytes(folder, strlen(folder)), 1)->number++)
		return;
	AUTO_PATHS paths = { 0 };
	paths__add_entries(&paths, folder);
	vec__for_each(path, &paths) {
		if (text__matches(*path, "*.go"))
			list_file(listing, *path);
	}
}

/* The table of a Go unit also has the files of whatever was inlined into it. */
static void list_go_unit(struct listing *listing, Dwarf_Die *unit)
{
	die__for_each_child(die, unit) {
		struct source_frame declared = dwarf_tag(die) == DW_TAG_subprogram
						       ? debuginfo__declaration(listing->info, die)
						       : (struct source_frame){ 0 };
		if (declared.file && !declared.system)
			list_package(listing, list_file(listing, declared.file));
	}
}

const struct source_list *sources__of_binary(struct sources *sources, struct debuginfo *info)
{
	union hash_value *known = hashmap__findnew(&sources->lists, (uintptr_t)info, 0);
	if (known->pointer)
		return known->pointer;
	struct listing listing = { .sources = sources,
				   .info = info,
				   .list = arena__new(&sources->arena, struct source_list, 1) };
	known->pointer = listing.list;
	struct scopes units = debuginfo__units(info);
	vec__for_each(unit, &units) {
		const char *path;
		if (die__language(unit) == LANGUAGE_GO) {
			list_go_unit(&listing, unit);
			continue;
		}
		for (size_t i = 0; debuginfo__unit_file(info, unit, i, &path); i++) {
			if (path)
				list_file(&listing, path);
		}
	}
	hashmap__exit(&listing.seen);
	return listing.list;
}

const struct tokens *source__tokens(struct source *source)
{
	if (!source->tokens.first)
		tokens__init(&source->tokens, source->text, text__matches(source->path, "*.rs"));
	return &source->tokens;
}

bool source__mentions(const struct source *source, const char *word)
{
	for (const char *at = source->text; *word && (at = strstr(at, word)); at++) {
		if ((at == source->text || !is_word_character(at[-1])) &&
		    !is_word_character(at[strlen(word)]))
			return true;
	}
	return false;
}

const char *source__line_start(const struct source *source, const char *at)
{
	const char *newline = memrchr(source->text, '\n', at - source->text);
	return newline ? newline + 1 : source->tokens.all.items->text;
}
