/*
 * An archive is a tar file compressed with zstd. It is inflated into one temporary file without a
 * name, and a member is a section of that. Names serve only as keys and never reach the file
 * system, so no archive can write or read elsewhere, and nothing remains however c2c ends.
 *
 * Each header is checked as soon as it is inflated, so that a size past a limit costs no time.
 */
#include "common/data/archive/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <zstd.h>

#include "common/base/file.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/data/archive/tar.h"

#define FETCH_AGAIN "copy it again, or pack it again with `c2c archive`"

enum {
	CHUNK_SIZE = 128 * 1024
};

struct archive {
	struct input_file tar;
	struct archive_index index;
};

struct unpacking {
	struct archive *archive;
	const struct input_file *packed;
	ZSTD_DCtx *zstd;
	bool frame_is_whole;
	struct buffer inflated;
	uint64_t next_header;
	struct section index_text;
	size_t nr_members;
	bool ended;
};

static void unpacking__exit(struct unpacking *job)
{
	ZSTD_freeDCtx(job->zstd);
	buffer__exit(&job->inflated);
}

void archive__free(struct archive *archive)
{
	if (!archive)
		return;
	if (archive->tar.fd >= 0)
		close(archive->tar.fd);
	archive_index__exit(&archive->index);
	free(archive);
}

static struct error *damaged(struct error *err)
{
	if (!err || err->code == E2BIG)
		return err;
	return error__advise(error__wrap(err, "the archive is damaged"), FETCH_AGAIN);
}

static struct error *refuse_member(const struct tar_member *member, const char *fault)
{
	return error__new("its member '%s' %s, which c2c never packs; get the file that `c2c "
			  "archive` wrote",
			  member->name, fault);
}

static struct error *refuse_other_format(void)
{
	return error__new("it is compressed with zstd, but does not start as an archive of c2c; if "
			  "it holds a recording, unpack that, and otherwise " FETCH_AGAIN);
}

static bool leaves_folder(const char *name)
{
	AUTO_FREE char *enclosed = xasprintf("/%s/", name);
	return *name == '/' || strstr(enclosed, "/../");
}

/* Such members would do no harm here, but somebody may go on to unpack the archive with tar. */
static struct error *check_member(const struct unpacking *job, const struct tar_member *member)
{
	if (leaves_folder(member->name))
		return refuse_member(member, "leads out of the archive's folder");
	if (member->type == TAR_OTHER)
		return refuse_member(member, "is a link or another special entry");
	if (job->nr_members > ARCHIVE_MAX_ENTRIES)
		return error__new("it has more files than the limit of %d; get the file that `c2c "
				  "archive` wrote",
				  ARCHIVE_MAX_ENTRIES);
	uint64_t end;
	if (__builtin_add_overflow(job->next_header, member->size, &end))
		end = UINT64_MAX;
	return archive__check_size(end, job->packed->size);
}

static struct error *read_index(struct unpacking *job)
{
	AUTO_BUFFER text = { 0 };
	struct error *err = input_file__read(&job->archive->tar, job->index_text, &text);
	buffer__put_zeroes(&text, 1);
	return err ?: damaged(archive_index__decode(&job->archive->index, (char *)text.bytes));
}

static struct error *place_member(struct unpacking *job, const char *name, struct section contents)
{
	struct archive_entry *entry = archive_index__find(&job->archive->index, name);
	if (!entry || entry->file)
		return damaged(error__new("its member '%s' is %s", name,
					  entry ? "there twice" : "not in its index"));
	entry->file = &job->archive->tar;
	entry->offset = contents.offset;
	entry->size = contents.size;
	return NULL;
}

static struct error *take_member(struct unpacking *job, const struct tar_member *member)
{
	struct section contents = { job->next_header + TAR_BLOCK_SIZE, member->size };
	job->next_header = contents.offset + ROUND_UP(contents.size, TAR_BLOCK_SIZE);
	if (job->nr_members++)
		return member->type == TAR_FILE ? place_member(job, member->name, contents) : NULL;
	if (!text__equals(member->name, ARCHIVE_INDEX_NAME))
		return refuse_other_format();
	job->index_text = contents;
	if (contents.size > ARCHIVE_MAX_INDEX_SIZE)
		return damaged(error__new("its index is larger than the limit of %d MiB",
					  ARCHIVE_MAX_INDEX_SIZE >> 20));
	return NULL;
}

static struct error *read_header(struct unpacking *job)
{
	AUTO_BUFFER block = { 0 };
	struct section section = { job->next_header, TAR_BLOCK_SIZE };
	struct error *err = input_file__read(&job->archive->tar, section, &block);
	if (!err && job->nr_members == 1)
		err = read_index(job);
	if (err)
		return err;
	struct tar_member member;
	bool intact = tar__decode(block.bytes, &member);
	job->ended = member.type == TAR_END;
	if (!job->nr_members && (!intact || job->ended))
		return refuse_other_format();
	if (!intact)
		return damaged(error__new("member %zu has no valid header", job->nr_members + 1));
	return job->ended ? NULL : check_member(job, &member) ?: take_member(job, &member);
}

static struct error *keep_inflated(struct unpacking *job, const void *bytes, size_t size)
{
	struct input_file *tar = &job->archive->tar;
	struct error *err = file__write_all(tar->fd, bytes, size);
	if (err)
		return error__advise(error__wrap(err, "unpacking the archive"),
				     "set TMPDIR to a folder with more room");
	tar->size += size;
	while (!err && !job->ended && job->next_header + TAR_BLOCK_SIZE <= tar->size)
		err = read_header(job);
	return err ?: archive__check_size(tar->size, job->packed->size);
}

static struct error *inflate_chunk(struct unpacking *job, const struct buffer *chunk)
{
	ZSTD_inBuffer in = { .src = chunk->bytes, .size = chunk->len };
	for (;;) {
		ZSTD_outBuffer out = { .dst = job->inflated.bytes, .size = job->inflated.len };
		size_t result = ZSTD_decompressStream(job->zstd, &out, &in);
		if (ZSTD_isError(result))
			return damaged(error__new("%s", ZSTD_getErrorName(result)));
		job->frame_is_whole = !result;
		struct error *err = keep_inflated(job, out.dst, out.pos);
		if (err || (in.pos == in.size && (job->frame_is_whole || out.pos < out.size)))
			return err;
	}
}

/* Goes on past the last member, since zstd's checksum comes at the very end. */
static struct error *inflate_all(struct unpacking *job)
{
	uint64_t size = job->packed->size;
	buffer__extend(&job->inflated, CHUNK_SIZE);
	AUTO_BUFFER chunk = { 0 };
	for (uint64_t offset = 0; offset < size; offset += CHUNK_SIZE) {
		chunk.len = 0;
		struct section part = { offset, MIN(size - offset, CHUNK_SIZE) };
		struct error *err =
			input_file__read(job->packed, part, &chunk) ?: inflate_chunk(job, &chunk);
		if (err)
			return err;
	}
	if (job->frame_is_whole && !job->nr_members)
		return refuse_other_format();
	if (!job->frame_is_whole || !job->ended)
		return error__new("the archive is cut short after %" PRIu64 " bytes; " FETCH_AGAIN,
				  size);
	return NULL;
}

static struct error *check_complete(const struct archive_index *index)
{
	bool has_recording = false;
	vec__for_each(entry, &index->entries) {
		if (entry->kind != ENTRY_MISSING && !entry->file)
			return damaged(error__new("its member '%s' is missing", entry->name));
		has_recording |= entry->kind == ENTRY_RECORDING;
	}
	return has_recording ? NULL : damaged(error__new("it holds no recording"));
}

static struct error *unpack(struct archive *archive, const struct input_file *packed)
{
	CLEANUP(unpacking__exit)
	struct unpacking job = { .archive = archive, .packed = packed, .zstd = ZSTD_createDCtx() };
	if (!job.zstd)
		return error__new("out of memory for unpacking");
	struct error *err = input_file__create_temporary(&archive->tar) ?: inflate_all(&job);
	return err ?: check_complete(&archive->index);
}

static struct error *list_recording(const struct archive *archive, const char *name,
				    struct input *input)
{
	vec__for_each(entry, &archive->index.entries) {
		if (entry->kind != ENTRY_RECORDING)
			continue;
		int fd = fcntl(archive->tar.fd, F_DUPFD_CLOEXEC, 0);
		if (fd < 0)
			return error__system(errno, "cannot open its recording");
		vec__push(&input->files, (struct input_file){ .name = xstrdup(name),
							      .fd = fd,
							      .start = entry->offset,
							      .size = entry->size });
	}
	return damaged(input_file__check_recording(input->files.items));
}

struct error *archive__unwrap(struct input *input, struct archive **result)
{
	if (!input_file__is_compressed(input->files.items))
		return NULL;
	CLEANUP(input__exit) struct input outer = *input;
	*input = (struct input){ 0 };
	const struct input_file *packed = outer.files.items;
	AUTO(archive) *archive = xcalloc(1, sizeof(*archive));
	archive->tar.fd = -1;
	struct error *err = unpack(archive, packed) ?: list_recording(archive, packed->name, input);
	if (!err)
		*result = TAKE(archive);
	return error__wrap(err, "%s", packed->name);
}

const struct archive_index *archive__index(const struct archive *archive)
{
	return &archive->index;
}

int archive__open_member(const struct archive *archive, const char *name)
{
	const struct archive_entry *entry =
		archive ? archive_index__find(&archive->index, name) : NULL;
	if (!entry)
		return -1;
	struct input_file copy = { .fd = -1 };
	struct section contents = { entry->offset, entry->size };
	AUTO(error) *err = input_file__create_temporary(&copy)
				   ?: input_file__copy(entry->file, contents, copy.fd);
	if (!err) {
		lseek(copy.fd, 0, SEEK_SET);
		return copy.fd;
	}
	log__warn("unpacking %s: %s; set TMPDIR to a folder with more room", entry->subject,
		  err->message);
	cleanup__close(&copy.fd);
	return -1;
}
