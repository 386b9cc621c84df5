#include "common/data/inflated.h"

#include "common/base/file.h"

enum {
	WRITE_AT_ONCE = 256 * 1024,
	/* Samples shrink about five times. What shrinks far more is also quick to inflate. */
	MAX_RATIO = 32,
};

void inflated_copy__start(struct inflated_copy *copy, size_t first_block, uint64_t stored_size)
{
	AUTO(error) *err = input_file__create_temporary(&copy->file);
	if (err)
		return;
	copy->file.name = xstrdup("the inflated records");
	copy->first_block = first_block;
	copy->max_size = stored_size * MAX_RATIO;
}

void inflated_copy__add(struct inflated_copy *copy, const struct raw_record *record)
{
	uint8_t *bytes =
		memcpy(buffer__extend(&copy->pending, record->size), record->bytes, record->size);
	/* The payload stays behind, so the record must not announce one. */
	if (raw_record__has_payload(record))
		memset(bytes + RECORD_HEADER_SIZE, 0, record->size - RECORD_HEADER_SIZE);
	if (copy->pending.len >= WRITE_AT_ONCE)
		inflated_copy__flush(copy);
}

void inflated_copy__flush(struct inflated_copy *copy)
{
	if (!copy->first_block)
		return;
	AUTO(error) *err = file__write_all(copy->file.fd, copy->pending.bytes, copy->pending.len);
	copy->file.size += copy->pending.len;
	copy->pending.len = 0;
	if (err || copy->file.size > copy->max_size)
		inflated_copy__exit(copy);
}

void inflated_copy__exit(struct inflated_copy *copy)
{
	if (copy->first_block)
		close(copy->file.fd);
	free(copy->file.name);
	buffer__exit(&copy->pending);
	*copy = (struct inflated_copy){ 0 };
}
