/* The parts of a file around its records: the header, the events and the feature sections. */
#include <inttypes.h>

#include "common/data/attr.h"
#include "common/data/contents.h"
#include "common/data/features.h"

static struct section take_section(struct cursor *cur)
{
	struct section section = { .offset = cursor__u64(cur) };
	section.size = cursor__u64(cur);
	return section;
}

/* Points `cur` at a section of the first file, which it reads into `bytes`. */
static struct error *load(const struct contents *contents, struct section section,
			  struct buffer *bytes, struct cursor *cur)
{
	bytes->len = 0;
	struct error *err = input_file__read(contents->input.files.items, section, bytes);
	*cur = cursor__over(bytes->bytes, bytes->len, contents->swap);
	return err;
}

/*
 * The bits are in words of the writer's `long`, whose size matters only in the other byte order.
 * Every perf sets the bit of the host name, which tells the two sizes apart.
 */
static uint64_t take_feature_bits(struct cursor *cur)
{
	struct cursor narrow = *cur;
	uint64_t low = cursor__u32(&narrow);
	uint64_t in_halves = low | (uint64_t)cursor__u32(&narrow) << 32;
	uint64_t whole = cursor__u64(cur);
	return in_halves & ~whole & FEATURE_BIT(FEATURE_HOSTNAME) ? in_halves : whole;
}

static struct error *read_fixed_header(struct contents *contents, struct file_header *header)
{
	AUTO_BUFFER bytes = { 0 };
	struct cursor cur;
	struct section start = { .size = MIN(contents->input.files.items->size, sizeof(*header)) };
	struct error *err = load(contents, start, &bytes, &cur);
	if (err)
		return err;

	/* The oldest magic number reads the same in both byte orders, but the size never does. */
	header->magic = cursor__u64(&cur);
	header->size = cursor__u64(&cur);
	cur.swap = contents->swap = header->size > UINT32_MAX;
	if (cur.swap)
		header->size = bswap_64(header->size);
	if (header->size == PIPE_HEADER_SIZE)
		return NULL;

	header->attr_entry_size = cursor__u64(&cur);
	header->attrs = take_section(&cur);
	header->data = take_section(&cur);
	header->unused = take_section(&cur);
	if (cur.overrun)
		return error__new("the file ends at offset 0x%zx, within its header", bytes.len);
	if (header->size >= sizeof(*header))
		header->features[0] = take_feature_bits(&cur);
	return NULL;
}

/* `budget` keeps entries that share their IDs from costing more than the file's size. */
static struct error *read_event(struct contents *contents, struct cursor entry, uint64_t *budget)
{
	struct cursor attr_bytes = entry;
	attr_bytes.remaining -= sizeof(struct section);
	cursor__take(&entry, attr_bytes.remaining);
	struct section id_section = take_section(&entry);
	struct perf_event_attr attr;
	if (!attr__take(&attr_bytes, &attr) || id_section.size > *budget)
		return error__new("its description is damaged");
	*budget -= id_section.size;

	AUTO_BUFFER bytes = { 0 };
	struct cursor ids;
	struct error *err = load(contents, id_section, &bytes, &ids);
	return err ? err : contents__add_event(contents, &attr, ids);
}

static struct error *read_events(struct contents *contents, const struct file_header *header)
{
	uint64_t entry_size = header->attr_entry_size;
	if (entry_size < PERF_ATTR_SIZE_VER0 + sizeof(struct section) ||
	    entry_size > header->attrs.size)
		return error__new("the header at offset 0x0 lists no events that can be read");
	AUTO_BUFFER bytes = { 0 };
	struct cursor cur;
	struct error *err = load(contents, header->attrs, &bytes, &cur);
	if (err)
		return error__wrap(err, "the list of events is missing");

	uint64_t budget = contents->input.files.items->size;
	while (!err && cur.remaining >= entry_size) {
		uint64_t offset = header->attrs.offset + bytes.len - cur.remaining;
		struct cursor entry =
			cursor__over(cursor__take(&cur, entry_size), entry_size, cur.swap);
		err = error__wrap(read_event(contents, entry, &budget),
				  "the event at offset 0x%" PRIx64, offset);
	}
	return err;
}

static struct error *read_build_ids(struct contents *contents, struct cursor cur, uint64_t offset)
{
	while (cur.remaining) {
		struct cursor header = cur;
		cursor__take(&header, offsetof(struct perf_event_header, size));
		uint16_t size = cursor__u16(&header);
		const void *entry = cursor__take(&cur, size);
		struct build_id_record build_id;
		if (!entry || !codec__decode_build_id(entry, size, cur.swap, &build_id))
			return error__new("the build ID at offset 0x%" PRIx64 " is damaged",
					  offset);
		contents__add_build_id(contents, &build_id);
		offset += size;
	}
	return NULL;
}

static struct error *read_feature(struct contents *contents, unsigned feature,
				  uint64_t entry_offset)
{
	AUTO_BUFFER bytes = { 0 };
	struct cursor cur;
	struct section entry = { entry_offset, sizeof(entry) };
	struct error *err = load(contents, entry, &bytes, &cur);
	struct section body = take_section(&cur);
	if (!err)
		err = load(contents, body, &bytes, &cur);
	if (err)
		return error__wrap(err, "the description of the recording is cut short");
	if (feature == FEATURE_BUILD_ID)
		return read_build_ids(contents, cur, body.offset);
	return contents__add_feature(contents, feature, cur, body.offset);
}

static struct error *read_features(struct contents *contents, const struct file_header *header)
{
	uint64_t entry_offset = header->data.offset + header->data.size;
	struct error *err = NULL;
	for (unsigned feature = 0; feature < NR_FEATURES && !err; feature++) {
		if (!(header->features[0] & FEATURE_BIT(feature)))
			continue;
		if (feature == FEATURE_BUILD_ID || feature__is_read(feature))
			err = contents__tolerate(contents,
						 read_feature(contents, feature, entry_offset));
		entry_offset += sizeof(struct section);
	}
	return err;
}

static void add_source(struct contents *contents, const struct input_file *file, uint64_t offset,
		       uint64_t size)
{
	struct section section = { offset, MIN(size, file->size - offset) };
	vec__push(&contents->sources, (struct source){ .file = file, .section = section });
}

static struct error *read_sections(struct contents *contents, const struct file_header *header)
{
	const struct input_file *file = contents->input.files.items;
	struct section data = header->data;
	struct error *err = read_events(contents, header);
	if (err)
		return err;
	if (data.offset > file->size)
		return error__new("the file ends before its records at offset 0x%" PRIx64,
				  data.offset);

	/* perf sets the size only at the end; c2c sets it as it goes, and the features at the end.
	 */
	add_source(contents, file, data.offset, data.size ? data.size : UINT64_MAX);
	if (!input_file__holds(file, data))
		return contents__tolerate(
			contents,
			error__new("the file is cut short at offset 0x%" PRIx64, file->size));
	contents->lacks_features = !(header->features[0] & ~FEATURE_BIT(FEATURE_TRACING_DATA));
	if (!data.size)
		return contents__tolerate(contents, error__new(UNFINISHED_MESSAGE));
	return read_features(contents, header);
}

struct error *contents__read_header(struct contents *contents)
{
	const struct input_file *files = contents->input.files.items;
	struct file_header header = { 0 };
	struct error *err = read_fixed_header(contents, &header);
	if (err)
		return err;
	if (header.size == PIPE_HEADER_SIZE)
		add_source(contents, files, PIPE_HEADER_SIZE, UINT64_MAX);
	else
		err = read_sections(contents, &header);
	for (size_t i = 1; i < contents->input.files.len; i++)
		add_source(contents, &files[i], 0, UINT64_MAX);
	return err;
}
