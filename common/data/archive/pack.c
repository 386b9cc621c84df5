#include "common/data/archive/pack.h"

#include <zstd.h>

#include "common/base/file.h"
#include "common/data/archive/tar.h"

enum {
	CHUNK_SIZE = 128 * 1024
};

struct packer {
	ZSTD_CCtx *zstd;
	int fd;
	time_t modified;
	struct buffer packed;
	uint64_t packed_size;
};

static const uint8_t zeroes[TAR_END_SIZE];

static void packer__exit(struct packer *packer)
{
	ZSTD_freeCCtx(packer->zstd);
	buffer__exit(&packer->packed);
}

static struct error *compress(struct packer *packer, const void *bytes, size_t size,
			      ZSTD_EndDirective directive)
{
	ZSTD_inBuffer in = { .src = bytes, .size = size };
	for (;;) {
		ZSTD_outBuffer out = { .dst = packer->packed.bytes, .size = packer->packed.len };
		size_t left = ZSTD_compressStream2(packer->zstd, &out, &in, directive);
		if (ZSTD_isError(left))
			return error__new("cannot compress: %s", ZSTD_getErrorName(left));
		struct error *err = file__write_all(packer->fd, out.dst, out.pos);
		if (err)
			return error__advise(err,
					     "free some space, or choose another file with -o");
		packer->packed_size += out.pos;
		if (directive == ZSTD_e_end ? !left : in.pos == in.size)
			return NULL;
	}
}

static struct error *put(struct packer *packer, const void *bytes, size_t size)
{
	return compress(packer, bytes, size, ZSTD_e_continue);
}

static struct error *put_contents(struct packer *packer, const struct archive_entry *entry)
{
	if (!entry->file)
		return put(packer, entry->bytes, entry->size);
	AUTO_BUFFER chunk = { 0 };
	struct error *err = NULL;
	for (uint64_t done = 0; !err && done < entry->size; done += CHUNK_SIZE) {
		struct section part = { entry->offset + done, MIN(entry->size - done, CHUNK_SIZE) };
		chunk.len = 0;
		err = error__wrap(input_file__read(entry->file, part, &chunk), "%s", entry->subject)
			      ?: put(packer, chunk.bytes, chunk.len);
	}
	return err;
}

static struct error *put_member(struct packer *packer, const struct archive_entry *entry)
{
	uint8_t header[TAR_BLOCK_SIZE];
	tar__encode(entry->name, entry->size, packer->modified, header);
	struct error *err = put(packer, header, sizeof(header)) ?: put_contents(packer, entry);
	return err ?: put(packer, zeroes, -entry->size % TAR_BLOCK_SIZE);
}

static uint64_t size_in_tar(uint64_t size)
{
	return TAR_BLOCK_SIZE + ROUND_UP(size, TAR_BLOCK_SIZE);
}

static struct error *measure(const struct archive_index *index, size_t index_size, uint64_t *size)
{
	if (index->entries.len > ARCHIVE_MAX_ENTRIES || index_size > ARCHIVE_MAX_INDEX_SIZE)
		return error__new(
			"its list of files passes the limit of %d files or %d MiB; record "
			"fewer processes",
			ARCHIVE_MAX_ENTRIES, ARCHIVE_MAX_INDEX_SIZE >> 20);
	*size = size_in_tar(index_size) + TAR_END_SIZE;
	vec__for_each(entry, &index->entries)
		if (entry->kind != ENTRY_MISSING)
			*size += size_in_tar(entry->size);
	return archive__check_size(*size, UINT64_MAX);
}

struct error *archive__pack(const struct archive_index *index, time_t modified, int fd,
			    uint64_t *packed_size)
{
	AUTO_BUFFER text = { 0 };
	archive_index__encode(index, &text);
	uint64_t size = 0;
	struct error *err = measure(index, text.len, &size);
	if (err)
		return err;

	CLEANUP(packer__exit)
	struct packer packer = { .zstd = ZSTD_createCCtx(), .fd = fd, .modified = modified };
	if (!packer.zstd)
		return error__new("out of memory for compression");
	ZSTD_CCtx_setParameter(packer.zstd, ZSTD_c_checksumFlag, 1);
	buffer__extend(&packer.packed, CHUNK_SIZE);

	struct archive_entry first = { .name = ARCHIVE_INDEX_NAME,
				       .bytes = text.bytes,
				       .size = text.len };
	err = put_member(&packer, &first);
	vec__for_each(entry, &index->entries)
		if (!err && entry->kind != ENTRY_MISSING)
			err = put_member(&packer, entry);
	if (!err)
		err = compress(&packer, zeroes, sizeof(zeroes), ZSTD_e_end);
	*packed_size = packer.packed_size;
	return err ?: archive__check_size(size, packer.packed_size);
}
