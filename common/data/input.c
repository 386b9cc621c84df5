#include "common/data/input.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <zstd.h>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/data/write_signal.h"

enum {
	MAGIC_SIZE = 8,
	SPOOL_CHUNK = 64 * 1024,
};

bool input_file__is_compressed(const struct input_file *file)
{
	uint32_t magic = 0;
	return pread(file->fd, &magic, sizeof(magic), file->start) == sizeof(magic) &&
	       le32toh(magic) == ZSTD_MAGICNUMBER;
}

struct error *input_file__check_recording(const struct input_file *file)
{
	char magic[MAGIC_SIZE + 1] = "";
	if (pread(file->fd, magic, MIN(file->size, MAGIC_SIZE), file->start) < 0)
		return error__system(errno, "cannot read");
	if (text__equals(magic, "PERFILE2") || text__equals(magic, "2ELIFREP") ||
	    text__equals(magic, "PERFFILE"))
		return NULL;
	if (!file->size)
		return error__new("the file is empty; make a recording with `c2c record ./app`");
	return error__new("not a perf.data file; make one with `c2c record ./app`");
}

static struct error *check_magic(const struct input_file *file)
{
	return input_file__is_compressed(file) ? NULL : input_file__check_recording(file);
}

/* Stops early at a stream that is no recording, since it may never end. */
static struct error *copy_stream(int from, struct input_file *to)
{
	for (;;) {
		char chunk[SPOOL_CHUNK];
		ssize_t got = TEMP_FAILURE_RETRY(read(from, chunk, sizeof(chunk)));
		if (got <= 0)
			return got ? error__system(errno, "cannot read") : NULL;
		struct error *err = file__write_all(to->fd, chunk, got);
		if (err)
			return error__advise(error__wrap(err, "keeping a temporary copy"),
					     "set TMPDIR to a folder with more room");
		bool had_magic = to->size >= MAGIC_SIZE;
		to->size += got;
		err = !had_magic && to->size >= MAGIC_SIZE ? check_magic(to) : NULL;
		if (err)
			return err;
	}
}

struct error *input_file__create_temporary(struct input_file *file)
{
	const char *folder = getenv("TMPDIR");
	AUTO_FREE char *path = xasprintf("%s/c2c-XXXXXX", folder && *folder ? folder : P_tmpdir);
	file->fd = mkostemp(path, O_CLOEXEC);
	if (file->fd < 0)
		return error__advise(error__system(errno, "cannot create %s", path),
				     "set TMPDIR to a folder that you can write to");
	unlink(path);
	write_signal__disarm(SIGXFSZ);
	return NULL;
}

static struct error *spool(struct input_file *file)
{
	if (isatty(file->fd))
		return error__new("it is a terminal; pipe a recording in, or name one with -i");
	AUTO_CLOSE int stream = file->fd;
	struct error *err = input_file__create_temporary(file);
	return err ? err : copy_stream(stream, file);
}

static struct error *add_file(struct input *input, const char *name, int fd, bool force)
{
	int open_error = errno;
	vec__push(&input->files, (struct input_file){ .name = xstrdup(name), .fd = fd });
	if (fd < 0) {
		struct error *err = error__system(open_error, "cannot open");
		if (open_error != ENOENT)
			return err;
		return error__advise(err, "run `c2c record ./app` first, or name a file with -i");
	}
	struct stat status;
	if (fstat(fd, &status) != 0)
		return error__system(errno, "cannot read");
	if (!S_ISREG(status.st_mode))
		return spool(vec__last(&input->files));
	if (!force && status.st_uid != 0 && status.st_uid != geteuid())
		return error__new("it belongs to neither you nor root; use -f to read it anyway");
	vec__last(&input->files)->size = status.st_size;
	return NULL;
}

static struct error *add_directory(struct input *input, const char *path, bool force)
{
	AUTO_FREE char *first = xasprintf("%s/data", path);
	if (access(first, F_OK) != 0 && errno == ENOENT) {
		vec__push(&input->files, (struct input_file){ .name = xstrdup(path), .fd = -1 });
		return error__new("a directory, but not a recording; name a file with -i");
	}
	struct error *err = add_file(input, first, file__open_regular(first), force);
	for (unsigned thread = 0; !err; thread++) {
		AUTO_FREE char *name = xasprintf("%s.%u", first, thread);
		if (access(name, F_OK) != 0)
			break;
		err = add_file(input, name, file__open_regular(name), force);
	}
	return err;
}

struct error *input__init(struct input *input, const char *path, bool force)
{
	*input = (struct input){ 0 };
	struct stat status;
	struct error *err;
	if (text__equals(path, "-"))
		return input__init_open(input, "standard input", STDIN_FILENO);
	if (stat(path, &status) == 0 && S_ISDIR(status.st_mode))
		err = add_directory(input, path, force);
	else
		err = add_file(input, path, open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY), force);
	if (err)
		return error__wrap(err, "%s", vec__last(&input->files)->name);
	return error__wrap(check_magic(input->files.items), "%s", input->files.items->name);
}

struct error *input__init_open(struct input *input, const char *name, int fd)
{
	*input = (struct input){ 0 };
	struct error *err = add_file(input, name, fcntl(fd, F_DUPFD_CLOEXEC, 0), true);
	return error__wrap(err ?: check_magic(input->files.items), "%s", name);
}

void input__exit(struct input *input)
{
	vec__for_each(file, &input->files) {
		if (file->fd >= 0)
			close(file->fd);
		free(file->name);
	}
	vec__exit(&input->files);
}

struct error *input_file__copy(const struct input_file *file, struct section section, int fd)
{
	off_t offset = file->start + section.offset;
	for (uint64_t left = section.size; left;) {
		ssize_t sent =
			TEMP_FAILURE_RETRY(sendfile(fd, file->fd, &offset, MIN(left, INT32_MAX)));
		if (sent <= 0)
			return error__system(sent ? errno : ENODATA, "cannot write");
		left -= sent;
	}
	return NULL;
}

bool input_file__holds(const struct input_file *file, struct section section)
{
	return section.offset <= file->size && section.size <= file->size - section.offset;
}

struct error *input_file__read(const struct input_file *file, struct section section,
			       struct buffer *out)
{
	if (!input_file__holds(file, section))
		return error__new("%" PRIu64 " bytes at offset 0x%" PRIx64
				  " lie past the end of the file",
				  section.size, section.offset);
	uint8_t *to = buffer__extend(out, section.size);
	for (uint64_t done = 0; done < section.size;) {
		uint64_t offset = section.offset + done;
		ssize_t got = TEMP_FAILURE_RETRY(
			pread(file->fd, to + done, section.size - done, file->start + offset));
		if (got <= 0) {
			out->len -= section.size;
			return error__system(got ? errno : ENODATA,
					     "cannot read at offset 0x%" PRIx64, offset);
		}
		done += got;
	}
	return NULL;
}
