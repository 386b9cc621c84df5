#include "common/data/archive/index.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>

#include "common/base/text.h"

#define SIGNATURE "c2c archive "

enum {
	VERSION = 1,
	MAX_GIB = 64,
	/*
	 * Real archives shrink about five times. One that shrinks far more is made to fill a disk.
	 */
	MAX_EXPANSION = 1024,
	FREE_EXPANSION = 64 * 1024 * 1024,
};

static const char *const kind_names[NR_ENTRY_KINDS] = {
	[ENTRY_RECORDING] = "recording", [ENTRY_BINARY] = "binary",
	[ENTRY_DEBUG] = "debug file",	 [ENTRY_KALLSYMS] = "kallsyms",
	[ENTRY_PERF_MAP] = "perf map",	 [ENTRY_MISSING] = "missing",
};

const char *entry_kind__name(enum entry_kind kind)
{
	return kind_names[kind];
}

void archive_index__exit(struct archive_index *index)
{
	vec__exit(&index->entries);
	hashmap__exit(&index->known);
	strpool__exit(&index->strings);
	arena__exit(&index->copies);
}

static uint64_t hash_of(const char *text)
{
	return hash__bytes(text, strlen(text));
}

void archive_index__add(struct archive_index *index, struct archive_entry entry)
{
	bool missing = entry.kind == ENTRY_MISSING;
	union hash_value *position = hashmap__findnew(
		&index->known, hash_of(missing ? entry.subject : entry.name), missing);
	if (position->number)
		return;
	entry.name = strpool__intern_name(&index->strings, missing ? "" : entry.name);
	entry.subject = strpool__intern_name(&index->strings, entry.subject);
	vec__push(&index->entries, entry);
	position->number = index->entries.len;
}

void archive_index__add_missing(struct archive_index *index, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	AUTO_FREE char *sentence = xvasprintf(format, args);
	va_end(args);
	archive_index__add(index,
			   (struct archive_entry){ .kind = ENTRY_MISSING, .subject = sentence });
}

struct archive_entry *archive_index__find(const struct archive_index *index, const char *name)
{
	const union hash_value *position = hashmap__find(&index->known, hash_of(name), false);
	if (!position)
		return NULL;
	struct archive_entry *entry = vec__at(&index->entries, position->number - 1);
	return text__equals(entry->name, name) ? entry : NULL;
}

void archive_index__encode(const struct archive_index *index, struct buffer *text)
{
	buffer__printf(text, SIGNATURE "%d\n", VERSION);
	vec__for_each(entry, &index->entries)
		buffer__printf(text, "%s\t%s\t%s\n", kind_names[entry->kind], entry->name,
			       entry->subject);
}

static struct error *past_limit(struct error *err)
{
	err->code = E2BIG;
	return err;
}

static bool decode_entry(struct archive_index *index, char *line)
{
	const char *kind_name = strsep(&line, "\t");
	const char *name = strsep(&line, "\t");
	for (enum entry_kind kind = 0; line && kind < NR_ENTRY_KINDS; kind++) {
		if (text__equals(kind_name, kind_names[kind])) {
			archive_index__add(index, (struct archive_entry){ .kind = kind,
									  .name = name,
									  .subject = line });
			return true;
		}
	}
	return false;
}

struct error *archive_index__decode(struct archive_index *index, char *text)
{
	const char *first = strsep(&text, "\n");
	uint64_t version;
	if (!text__starts_with(first, SIGNATURE) ||
	    !text__to_u64(first + strlen(SIGNATURE), UINT32_MAX, &version))
		return error__new("its index has no version");
	if (version > VERSION)
		return past_limit(error__new("a newer c2c packed it, in format %" PRIu64
					     ", and this one reads up to %d; upgrade c2c",
					     version, VERSION));
	for (size_t count = 1; text && *text; count++) {
		if (count > ARCHIVE_MAX_ENTRIES)
			return past_limit(error__new("it lists more files than the limit of %d; "
						     "get the file that `c2c archive` wrote",
						     ARCHIVE_MAX_ENTRIES));
		if (!decode_entry(index, strsep(&text, "\n")))
			return error__new("entry %zu of its index cannot be read", count);
	}
	return NULL;
}

struct error *archive__check_size(uint64_t size, uint64_t packed_size)
{
	if (size > (uint64_t)MAX_GIB << 30)
		return past_limit(
			error__new("its contents pass the limit of %d GiB; make a shorter "
				   "recording",
				   MAX_GIB));
	if (size > FREE_EXPANSION && (size - FREE_EXPANSION) / MAX_EXPANSION > packed_size)
		return past_limit(error__new("it would unpack to more than the limit of %d times "
					     "its size; copy it again if it is cut short, or else "
					     "copy the recording and its binaries, and use --symfs",
					     MAX_EXPANSION));
	return NULL;
}
