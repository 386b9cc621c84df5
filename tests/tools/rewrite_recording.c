/*
 * rewrite_recording IN OUT LEVEL finish|abandon
 *
 * Copies a recording through the reader and the writer, at that level of compression. An abandoned
 * file is left as a killed recorder leaves it.
 */
#include "common/base/text.h"
#include "common/data/reader.h"
#include "common/data/writer.h"
#include "common/event/abi.h"

static struct error *copy_record(void *writer, const struct record *record)
{
	if (record->type == TYPE_FINISHED_ROUND)
		return writer__flush(writer);
	return record->kind == RECORD_OTHER ? NULL : writer__add(writer, record);
}

static struct error *rewrite(const char *from, const struct writer_options *to, bool finish)
{
	AUTO(reader) *reader = NULL;
	AUTO(writer) *writer = NULL;
	struct error *err = reader__open(from, true, &reader);
	if (!err)
		err = writer__open(to, reader__evlist(reader), &writer);
	if (!err)
		err = reader__read(reader, &(struct read_options){ .order = ORDER_FILE },
				   &(struct record_sink){ copy_record, writer });
	if (err)
		return err;
	return finish ? writer__finish(writer) : writer__flush(writer);
}

int main(int argc, char **argv)
{
	uint64_t level;
	if (argc != 5 || !text__to_u64(argv[3], INT8_MAX, &level))
		return error__report(error__new("usage: IN OUT LEVEL finish|abandon"));
	struct writer_options options = { .path = argv[2], .compression_level = level };
	return error__report(rewrite(argv[1], &options, text__equals(argv[4], "finish")));
}
