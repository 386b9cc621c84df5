#include "c2c/cache/needs.h"

#include <sys/stat.h>

#include "common/base/file.h"
#include "common/base/log.h"
#include "common/data/reader.h"
#include "common/resolve/binary/build_id_cache.h"
#include "common/resolve/binary/elf_file.h"

void needs__init(struct needs *needs, const struct cached_builds *builds)
{
	*needs = (struct needs){ .builds = builds };
}

void needs__exit(struct needs *needs)
{
	vec__exit(&needs->all);
	paths__exit(&needs->recordings);
	hashmap__exit(&needs->seen);
}

/* For the recording that is being read, whose needs come last. */
static void add_need(struct needs *needs, const struct cached_build *build, const char *listed)
{
	const char *recording = *vec__last(&needs->recordings);
	for (size_t i = needs->all.len; i-- > 0 && needs->all.items[i].recording == recording;)
		if (needs->all.items[i].build == build)
			return;
	AUTO_FREE char *binary = xstrdup(listed);
	char *suffix = strstr(binary, DIGEST_SUFFIX);
	if (suffix)
		*suffix = '\0';
	/* The vDSO has no file, and the running kernel supplies it. */
	bool gone = *binary == '/' && !build_id_cache__is_build(binary, &build->id, build->size);
	vec__push(&needs->all, (struct need){ build, recording, gone });
}

static void note_build(struct needs *needs, const struct build_id *id, const char *binary)
{
	vec__for_each(build, needs->builds)
		if (build->removable && build_id__matches(id, &build->id))
			add_need(needs, build, binary);
}

static struct error *note_record(void *needs, const struct record *record)
{
	if (record->kind == RECORD_BUILD_ID)
		note_build(needs, &record->build_id.id, record->build_id.path);
	else if (record->kind == RECORD_MMAP && record->mmap.build_id.size)
		note_build(needs, &record->mmap.build_id, record->mmap.path);
	return NULL;
}

/* In either byte order. Of a file that may not be read, as after sudo, only the name tells. */
static bool is_recording(const char *path)
{
	AUTO_CLOSE int fd = file__open_regular(path);
	if (fd < 0)
		return strstr(basename(path), ".data") && access(path, R_OK) != 0;
	char magic[8];
	return read(fd, magic, sizeof(magic)) == sizeof(magic) &&
	       (!memcmp(magic, "PERFILE2", sizeof(magic)) ||
		!memcmp(magic, "2ELIFREP", sizeof(magic)));
}

static void search_file(struct needs *needs, const char *path)
{
	struct stat status;
	if (stat(path, &status) != 0 ||
	    hashmap__findnew(&needs->seen, status.st_dev, status.st_ino)->number++ ||
	    !is_recording(path))
		return;
	AUTO(reader) *reader = NULL;
	AUTO(error) *err = reader__open(path, true, &reader);
	if (!err) {
		paths__take(&needs->recordings, xstrdup(path));
		err = reader__read(reader, &(struct read_options){ .order = ORDER_FILE },
				   &(struct record_sink){ note_record, needs });
	}
	if (err)
		log__warn("%s", err->message);
	needs->nr_unread += err != NULL;
}

void needs__search(struct needs *needs, const char *place)
{
	AUTO_PATHS files = { 0 };
	paths__take(&files, xstrdup(place));
	paths__add_entries(&files, place);
	vec__for_each(file, &files)
		search_file(needs, *file);
}

bool needs__include(const struct needs *needs, const struct cached_build *build)
{
	vec__for_each(need, &needs->all)
		if (need->build == build)
			return true;
	return false;
}
