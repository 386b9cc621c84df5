#include "common/resolve/binary/jit_map.h"

#include <fcntl.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/log.h"
#include "common/data/process_notes.h"
#include "common/data/reader.h"
#include "common/resolve/binary/archived.h"
#include "common/resolve/binary/live_map.h"

/* How far a time that is worked out from a recording may be from the wall clock's. */
#define CLOCK_ERROR_SECONDS 2.0

static int open_live(struct dso *dso)
{
	CLEANUP(live_map__exit) struct live_map map;
	live_map__init(&map, dso->pid);
	if (!map.started)
		map.started = timespec__to_seconds(dso->first_seen) - CLOCK_ERROR_SECONDS;
	live_map__look(&map);
	return map.fd < 0 ? -1 : fcntl(map.fd, F_DUPFD_CLOEXEC, 0);
}

/*
 * A recording has no wall-clock times, but its file was last written at its end, and its clock is
 * near ours until a reboot. A copy makes the first estimate of a start too late, and a reboot the
 * second, so the earlier one counts.
 */
static const char *why_not_of_its_time(const struct dso *dso, const struct stat *file)
{
	const struct machine_options *options = dso->owner->options;
	struct stat recording;
	if (!options->reader || !dsos__recorded_here(dso->owner) || !options->recording ||
	    stat(options->recording, &recording) != 0 || !S_ISREG(recording.st_mode))
		return NULL;
	const struct process_note *note = reader__process(options->reader, dso->pid);
	double written = timespec__to_seconds(file->st_mtim);
	double end = timespec__to_seconds(recording.st_mtim);
	if (note->last_exit_ns > note->last_birth_ns && written > end + CLOCK_ERROR_SECONDS)
		return PERF_MAP_TOO_NEW;
	double birth = (double)note->first_birth_ns / NS_PER_SECOND;
	double by_file = end - ((double)reader__end_ns(options->reader) / NS_PER_SECOND - birth);
	double started = MIN(by_file, wall_clock__at(CLOCK_MONOTONIC, birth));
	return birth && written < started - CLOCK_ERROR_SECONDS ? PERF_MAP_TOO_OLD : NULL;
}

static bool is_trusted(const struct dso *dso, uid_t owner)
{
	const struct reader *reader = dso->owner->options->reader;
	return owner == 0 || owner == geteuid() || (reader && reader__is_forced(reader));
}

/* The process has gone, so less is known than live_map__look() asks for. */
static int open_left_behind(struct dso *dso)
{
	struct stat file;
	if (lstat(dso->file_path, &file) != 0)
		return -1;
	/* In /tmp, only the owner of this file or link can put another in its place. */
	dso->refusal = is_trusted(dso, file.st_uid) ? why_not_of_its_time(dso, &file)
						    : PERF_MAP_OF_ANOTHER_USER " (-f reads it)";
	return dso->refusal ? -1 : file__open_regular(dso->file_path);
}

static int open_map(struct dso *dso)
{
	const struct machine_options *options = dso->owner->options;
	if (options->live)
		return open_live(dso);
	int fd = archived__open(dso, ENTRY_PERF_MAP);
	if (fd >= 0)
		return fd;
	if (!options->symfs)
		return dsos__archive(dso->owner) ? -1 : open_left_behind(dso);
	AUTO_FREE char *path = xasprintf("%s%s", options->symfs, dso->file_path);
	return file__open_regular(path);
}

void jit_map__read_file(struct dso *dso, struct buffer *text)
{
	AUTO_CLOSE int fd = open_map(dso);
	if (fd < 0)
		return;
	if (lseek(fd, 0, SEEK_END) > JIT_MAP_MAX_SIZE)
		dso->refusal = JIT_MAP_TOO_LARGE;
	else if (lseek(fd, dso->jit_bytes_read, SEEK_SET) >= 0)
		error__free(file__read_all(fd, text));
}

bool jit_map__is_kept(const struct dso *dso)
{
	const struct reader *reader = dso->owner->options->reader;
	return reader && reader__process(reader, dso->pid)->map_kept;
}

bool jit_map__parse_line(const char *line, struct symtab_entry *entry)
{
	char *size_text, *name;
	uint64_t start = strtoull(line, &size_text, 16);
	uint64_t size = strtoull(size_text, &name, 16);
	if (!size || name[0] != ' ' || !name[1])
		return false;
	*entry = (struct symtab_entry){
		.start = start, .size = size, .name = name + 1, .sized = true
	};
	return true;
}

/* Of two entries for one address, the later wins. */
static void add_line(struct symtab *symtab, const char *line)
{
	struct symtab_entry entry;
	if (!jit_map__parse_line(line, &entry))
		return;
	entry.name = arena__strdup(&symtab->arena, entry.name);
	entry.rank = symtab->entries.len;
	symtab__add(symtab, entry);
}

static void read_lines(struct dso *dso, struct buffer *text)
{
	const struct machine_options *options = dso->owner->options;
	if (jit_map__is_kept(dso)) {
		const struct buffer *kept = &reader__process(options->reader, dso->pid)->map_lines;
		if (kept->len)
			buffer__put(text, kept->bytes, kept->len);
		return;
	}
	jit_map__read_file(dso, text);
	/* A running compiler may be in the middle of its last line. */
	if (options->live)
		return;
	buffer__put(text, "\n", 1);
	if (dso->refusal)
		log__note("%s %s, so it gives no names", dso->path, dso->refusal);
}

void jit_map__load(struct dso *dso)
{
	AUTO_BUFFER text = { 0 };
	read_lines(dso, &text);
	if (!text.len)
		return;
	char *first = (char *)text.bytes, *line = first;
	for (char *end; (end = memchr(line, '\n', first + text.len - line)); line = end + 1) {
		*end = '\0';
		add_line(&dso->symbols, line);
	}
	dso->jit_bytes_read += line - first;
	symtab__sort(&dso->symbols);
}
