/*
 * Decoding. A sample is three runs of one-word fields with fields of varying size between them.
 * Where each word lies in its run is worked out once per event, so that the usual sample takes one
 * size check and no branch that depends on its event.
 */
#include "common/event/codec.h"

#include "common/base/cursor.h"
#include "common/event/abi.h"
#include "common/event/sideband.h"

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))

#define RARE_FIELDS                                                            \
	(PERF_SAMPLE_READ | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER | \
	 PERF_SAMPLE_STACK_USER | PERF_SAMPLE_REGS_INTR)

enum {
	WORD = sizeof(uint64_t),
	ID_CACHE_SLOTS = 4096,
	BRANCH_ENTRY_SIZE = 24,
};

/* A word of a sample. An absent one has the mask 0 and the offset of the record's header. */
struct slot {
	ptrdiff_t offset;
	uint64_t mask;
};

/* The offsets are those of a sample whose fields of varying size take no room. */
struct layout {
	const struct event *event;
	uint32_t present;
	bool has_chain;
	bool has_raw;
	bool has_rare_fields; /* of varying size, besides those two */
	bool split_weight;
	size_t head_size; /* up to the first field of varying size */
	size_t body_size; /* up to the interrupt registers */
	size_t fixed_size;
	uint64_t fixed_period;
	struct slot ip, tid, time, addr, cpu, period;
	struct slot weight, data_src;
	struct slot paddr, data_page_size;
};

struct cached_id {
	uint64_t id;
	const struct layout *layout;
};

struct codec {
	const struct evlist *evlist;
	bool swap;
	/* The list may grow, so these are made on first use. */
	VEC(struct layout *) layouts;
	/* Where a sample has its ID, or 0 before the first sample and where it has none. */
	size_t id_offset;
	struct cached_id ids[ID_CACHE_SLOTS];
	/* Copies of arrays that cannot be used in place. */
	struct buffer chain;
	struct buffer regs;
	VEC(struct counter_value) counters;
};

struct codec *codec__new(const struct evlist *evlist, bool swap)
{
	struct codec *codec = xcalloc(1, sizeof(*codec));
	codec->evlist = evlist;
	codec->swap = swap;
	return codec;
}

void codec__free(struct codec *codec)
{
	if (!codec)
		return;
	vec__for_each(layout, &codec->layouts)
		free(*layout);
	vec__exit(&codec->layouts);
	buffer__exit(&codec->chain);
	buffer__exit(&codec->regs);
	vec__exit(&codec->counters);
	free(codec);
}

static size_t size_of_words(uint64_t fields)
{
	return __builtin_popcountll(fields) * WORD;
}

static struct slot place(struct layout *layout, uint64_t field, uint32_t present)
{
	if (!(layout->event->attr.sample_type & field))
		return (struct slot){ 0 };
	layout->present |= present;
	layout->fixed_size += WORD;
	return (struct slot){ .offset = layout->fixed_size - WORD, .mask = UINT64_MAX };
}

static struct layout *layout__new(const struct event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	struct layout *layout = xcalloc(1, sizeof(*layout));
	layout->event = event;
	layout->has_chain = attr->sample_type & PERF_SAMPLE_CALLCHAIN;
	layout->has_raw = attr->sample_type & PERF_SAMPLE_RAW;
	layout->has_rare_fields = attr->sample_type & RARE_FIELDS;
	layout->split_weight = attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT;
	layout->present =
		(layout->has_chain ? SAMPLE_CHAIN : 0) | (layout->has_raw ? SAMPLE_RAW : 0);
	layout->fixed_size = RECORD_HEADER_SIZE;

	place(layout, PERF_SAMPLE_IDENTIFIER, 0);
	layout->ip = place(layout, PERF_SAMPLE_IP, SAMPLE_IP);
	layout->tid = place(layout, PERF_SAMPLE_TID, SAMPLE_TID);
	layout->time = place(layout, PERF_SAMPLE_TIME, SAMPLE_TIME);
	layout->addr = place(layout, PERF_SAMPLE_ADDR, SAMPLE_ADDR);
	place(layout, PERF_SAMPLE_ID, 0);
	place(layout, PERF_SAMPLE_STREAM_ID, 0);
	layout->cpu = place(layout, PERF_SAMPLE_CPU, SAMPLE_CPU);
	layout->period = place(layout, PERF_SAMPLE_PERIOD, SAMPLE_PERIOD);
	layout->head_size = layout->fixed_size;

	layout->weight = place(layout, PERF_SAMPLE_WEIGHT_TYPE, SAMPLE_WEIGHT);
	layout->data_src = place(layout, PERF_SAMPLE_DATA_SRC, SAMPLE_DATA_SRC);
	place(layout, PERF_SAMPLE_TRANSACTION, 0);
	layout->body_size = layout->fixed_size;

	layout->paddr = place(layout, PERF_SAMPLE_PHYS_ADDR, SAMPLE_PADDR);
	place(layout, PERF_SAMPLE_CGROUP, 0);
	layout->data_page_size = place(layout, PERF_SAMPLE_DATA_PAGE_SIZE, SAMPLE_DATA_PAGE_SIZE);

	if (!layout->period.mask && !attr->freq) {
		layout->fixed_period = attr->sample_period;
		layout->present |= SAMPLE_PERIOD;
	}
	return layout;
}

static const struct layout *layout_of(struct codec *codec, const struct event *event)
{
	while (codec->layouts.len <= event->index)
		vec__push(&codec->layouts, NULL);
	struct layout **layout = &codec->layouts.items[event->index];
	if (!*layout)
		*layout = layout__new(event);
	return *layout;
}

/* These are for places that are already known to lie within the record. */
static ALWAYS_INLINE uint64_t load_u64(const uint8_t *at, bool swap)
{
	uint64_t value;
	memcpy(&value, at, sizeof(value));
	return swap ? bswap_64(value) : value;
}

static ALWAYS_INLINE uint32_t load_u32(const uint8_t *at, bool swap)
{
	uint32_t value;
	memcpy(&value, at, sizeof(value));
	return swap ? bswap_32(value) : value;
}

static ALWAYS_INLINE uint16_t load_u16(const uint8_t *at, bool swap)
{
	uint16_t value;
	memcpy(&value, at, sizeof(value));
	return swap ? bswap_16(value) : value;
}

static ALWAYS_INLINE uint64_t slot__word(const struct slot *slot, const uint8_t *bytes, bool swap)
{
	return load_u64(bytes + slot->offset, swap) & slot->mask;
}

/* The first or second 32-bit number in the word. */
static ALWAYS_INLINE uint32_t slot__half(const struct slot *slot, const uint8_t *bytes, int half,
					 bool swap)
{
	return load_u32(bytes + slot->offset + half * sizeof(uint32_t), swap) & slot->mask;
}

/* Every event has its ID in the same place, or the recording could not be read at all. */
static size_t id_offset_in_sample(uint64_t type)
{
	if (type & PERF_SAMPLE_IDENTIFIER)
		return RECORD_HEADER_SIZE;
	if (!(type & PERF_SAMPLE_ID))
		return 0;
	uint64_t before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	return RECORD_HEADER_SIZE + size_of_words(type & before);
}

/* Without IDs the record's header serves as the cache's key, and leads to the first event. */
static ALWAYS_INLINE const struct layout *
cached_layout(const struct codec *codec, const uint8_t *bytes, size_t size, bool swap)
{
	if (size < codec->id_offset + WORD || load_u32(bytes, swap) != PERF_RECORD_SAMPLE)
		return NULL;
	uint64_t id = load_u64(bytes + codec->id_offset, swap);
	const struct cached_id *cached = &codec->ids[id % ID_CACHE_SLOTS];
	return cached->id == id ? cached->layout : NULL;
}

static const struct layout *find_layout(struct codec *codec, const uint8_t *bytes, size_t size)
{
	const struct evlist *evlist = codec->evlist;
	const struct layout *layout = cached_layout(codec, bytes, size, codec->swap);
	if (layout || !evlist->events.len)
		return layout;
	const struct event *first = evlist->events.items[0];
	codec->id_offset = id_offset_in_sample(first->attr.sample_type);
	if (size < codec->id_offset + WORD)
		return layout_of(codec, first);

	/* A record that the recording tool made up has the ID 0. */
	uint64_t id = load_u64(bytes + codec->id_offset, codec->swap);
	const struct event *event = first;
	if (codec->id_offset && id) {
		event = evlist__find_by_id(evlist, id);
		if (!event && evlist->events.len > 1)
			return NULL;
	}
	layout = layout_of(codec, event ? event : first);
	codec->ids[id % ID_CACHE_SLOTS] = (struct cached_id){ .id = id, .layout = layout };
	return layout;
}

/* Steps over `count` words, and returns them aligned and in this machine's byte order. */
static const uint64_t *take_words(struct cursor *cur, uint64_t count, struct buffer *copy)
{
	const uint8_t *bytes = cursor__take_array(cur, count, WORD);
	if (!bytes || (!cur->swap && (uintptr_t)bytes % WORD == 0))
		return (const void *)bytes;
	copy->len = 0;
	uint64_t *words = buffer__extend(copy, count * WORD);
	for (size_t i = 0; i < count; i++)
		words[i] = load_u64(bytes + i * WORD, cur->swap);
	return words;
}

static void take_counters(struct codec *codec, struct cursor *cur, uint64_t format,
			  struct sample *sample)
{
	size_t times_size = size_of_words(
		format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	bool group = format & PERF_FORMAT_GROUP;
	uint64_t count = group ? cursor__u64(cur) : 1;
	cursor__take(cur, group ? times_size : 0);

	codec->counters.len = 0;
	for (uint64_t i = 0; i < count && !cur->overrun; i++) {
		struct counter_value *counter = vec__append(&codec->counters);
		counter->value = cursor__u64(cur);
		cursor__take(cur, group ? 0 : times_size);
		counter->id = format & PERF_FORMAT_ID ? cursor__u64(cur) : 0;
		cursor__take(cur, size_of_words(format & READ_FORMAT_LOST));
	}
	sample->counters = codec->counters.items;
	sample->nr_counters = codec->counters.len;
	sample->present |= SAMPLE_COUNTERS;
}

static void skip_branches(struct cursor *cur, uint64_t branch_type)
{
	uint64_t count = cursor__u64(cur);
	cursor__take(cur, size_of_words(branch_type & PERF_SAMPLE_BRANCH_HW_INDEX));
	cursor__take_array(cur, count,
			   BRANCH_ENTRY_SIZE + size_of_words(branch_type & BRANCH_SAMPLE_COUNTERS));
}

static void skip_simd_regs(struct cursor *cur, uint64_t abi)
{
	if (!(abi & REGS_ABI_SIMD))
		return;
	uint64_t nr_vectors = cursor__u64(cur);
	uint64_t vector_words = cursor__u64(cur);
	uint64_t nr_predicates = cursor__u64(cur);
	uint64_t predicate_words = cursor__u64(cur);
	cursor__take_array(cur, nr_vectors * vector_words + nr_predicates * predicate_words, WORD);
}

static void take_user_regs(struct codec *codec, struct cursor *cur, uint64_t mask,
			   struct sample *sample)
{
	uint64_t abi = cursor__u64(cur);
	if (!abi)
		return;
	sample->regs_abi = abi & ~(uint64_t)REGS_ABI_SIMD;
	sample->regs = take_words(cur, __builtin_popcountll(mask), &codec->regs);
	sample->present |= SAMPLE_REGS;
	skip_simd_regs(cur, abi);
}

static void take_user_stack(struct cursor *cur, struct sample *sample)
{
	uint64_t size = cursor__u64(cur);
	if (!size)
		return;
	sample->stack = cursor__take(cur, size);
	uint64_t used = cursor__u64(cur);
	sample->stack_size = MIN(used, size);
	sample->present |= SAMPLE_STACK;
}

static void take_middle_fields(struct codec *codec, struct cursor *cur,
			       const struct perf_event_attr *attr, struct sample *sample)
{
	uint64_t type = attr->sample_type;
	if (type & PERF_SAMPLE_READ)
		take_counters(codec, cur, attr->read_format, sample);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		uint64_t length = cursor__u64(cur);
		sample->chain = take_words(cur, length, &codec->chain);
		sample->chain_len = length;
	}
	if (type & PERF_SAMPLE_RAW) {
		sample->raw_size = cursor__u32(cur);
		sample->raw = cursor__take(cur, sample->raw_size);
	}
	if (type & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(cur, attr->branch_sample_type);
	if (type & PERF_SAMPLE_REGS_USER)
		take_user_regs(codec, cur, attr->sample_regs_user, sample);
	if (type & PERF_SAMPLE_STACK_USER)
		take_user_stack(cur, sample);
}

/* How far the fields of varying size push the second and third run of words. */
struct shifts {
	size_t body;
	size_t tail;
};

static bool take_varying_fields(struct codec *codec, const struct layout *layout,
				struct record *record, struct shifts *shifts)
{
	const struct perf_event_attr *attr = &layout->event->attr;
	struct cursor cur = cursor__over(record->bytes, record->size, codec->swap);
	cursor__take(&cur, layout->head_size);
	take_middle_fields(codec, &cur, attr, &record->sample);
	shifts->body = record->size - cur.remaining - layout->head_size;

	cursor__take(&cur, layout->body_size - layout->head_size);
	uint64_t abi = attr->sample_type & PERF_SAMPLE_REGS_INTR ? cursor__u64(&cur) : 0;
	if (abi) {
		cursor__take(&cur, size_of_words(attr->sample_regs_intr));
		skip_simd_regs(&cur, abi);
	}
	shifts->tail = record->size - cur.remaining - layout->body_size;
	cursor__take(&cur, layout->fixed_size - layout->body_size);
	return !cur.overrun;
}

static ALWAYS_INLINE void set_weight(struct sample *sample, uint64_t weight, bool split)
{
	if (!split)
		weight = MIN(weight, UINT32_MAX);
	sample->latency = weight;
	sample->instruction_latency = weight >> 32;
	sample->pipeline_cycles = weight >> 48;
}

static ALWAYS_INLINE void start_record(struct record *record, const uint8_t *bytes, size_t size,
				       bool swap)
{
	record->type = load_u32(bytes, swap);
	record->misc = load_u16(bytes + offsetof(struct perf_event_header, misc), swap);
	record->bytes = bytes;
	record->size = size;
}

static ALWAYS_INLINE void start_sample(const struct layout *layout, struct record *record,
				       bool swap)
{
	struct sample *sample = &record->sample;
	record->kind = RECORD_SAMPLE;
	record->event = layout->event;
	sample->present = layout->present;
	sample->cpu_mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	sample->exact_ip = record->misc & PERF_RECORD_MISC_EXACT_IP;
	sample->swapped = swap;
	/* Clearing all of the sample would cost as much as decoding it. */
	const size_t varying = offsetof(struct sample, chain);
	memset((char *)sample + varying, 0, sizeof(*sample) - varying);
}

static ALWAYS_INLINE void take_fixed_fields(const struct layout *layout, struct shifts shifts,
					    struct record *record, bool swap)
{
	struct sample *sample = &record->sample;
	const uint8_t *head = record->bytes;
	const uint8_t *body = head + shifts.body;
	const uint8_t *tail = head + shifts.tail;
	sample->ip = slot__word(&layout->ip, head, swap);
	sample->pid = slot__half(&layout->tid, head, 0, swap);
	sample->tid = slot__half(&layout->tid, head, 1, swap);
	sample->time_ns = record->time_ns = slot__word(&layout->time, head, swap);
	sample->vaddr = slot__word(&layout->addr, head, swap);
	sample->cpu = slot__half(&layout->cpu, head, 0, swap);
	sample->period = slot__word(&layout->period, head, swap) | layout->fixed_period;
	set_weight(sample, slot__word(&layout->weight, body, swap), layout->split_weight);
	sample->data_src = slot__word(&layout->data_src, body, swap);
	sample->paddr = slot__word(&layout->paddr, tail, swap);
	sample->data_page_size = slot__word(&layout->data_page_size, tail, swap);
}

static bool decode_sample(struct codec *codec, const struct layout *layout, struct record *record)
{
	struct shifts shifts;
	start_sample(layout, record, codec->swap);
	if (!take_varying_fields(codec, layout, record, &shifts))
		return false;
	take_fixed_fields(layout, shifts, record, codec->swap);
	return true;
}

static NEVER_INLINE struct error *decode_any(struct codec *codec, const void *bytes, size_t size,
					     struct record *record)
{
	if (size < RECORD_HEADER_SIZE)
		return error__new("a record of %zu bytes has no header", size);
	start_record(record, bytes, size, codec->swap);
	const struct layout *layout =
		record->type == PERF_RECORD_SAMPLE ? find_layout(codec, bytes, size) : NULL;
	if (layout ? decode_sample(codec, layout, record)
		   : sideband__decode(codec->evlist, codec->swap, record))
		return NULL;
	return error__new("a record of type %u is too short for its fields", record->type);
}

/* A sample of a known ID, aligned, in this machine's byte order and without rare fields. */
struct usual {
	const struct layout *layout;
	size_t chain_len;
	size_t raw_size;
	size_t shift; /* the room that the chain and the raw data take */
};

static ALWAYS_INLINE bool measure_usual(const struct codec *codec, const uint8_t *bytes,
					size_t size, struct usual *usual)
{
	const struct layout *layout = codec->swap ? NULL : cached_layout(codec, bytes, size, false);
	if (!layout || layout->has_rare_fields || size < layout->fixed_size)
		return false;
	*usual = (struct usual){ .layout = layout };
	const uint8_t *middle = bytes + layout->head_size;
	size_t room = size - layout->fixed_size;
	if (layout->has_chain) {
		if (room < WORD || (uintptr_t)bytes % WORD ||
		    load_u64(middle, false) >= room / WORD)
			return false;
		usual->chain_len = load_u64(middle, false);
		usual->shift = (1 + usual->chain_len) * WORD;
	}
	if (layout->has_raw) {
		if (room - usual->shift < sizeof(uint32_t))
			return false;
		usual->raw_size = load_u32(middle + usual->shift, false);
		usual->shift += sizeof(uint32_t) + usual->raw_size;
	}
	return usual->shift <= room;
}

struct error *codec__decode(struct codec *codec, const void *bytes, size_t size,
			    struct record *record)
{
	struct usual usual;
	if (!measure_usual(codec, bytes, size, &usual))
		return decode_any(codec, bytes, size, record);
	const struct layout *layout = usual.layout;
	start_record(record, bytes, size, false);
	start_sample(layout, record, false);
	take_fixed_fields(layout, (struct shifts){ usual.shift, usual.shift }, record, false);

	const uint8_t *middle = (const uint8_t *)bytes + layout->head_size;
	if (layout->has_chain) {
		record->sample.chain = (const void *)(middle + WORD);
		record->sample.chain_len = usual.chain_len;
	}
	if (layout->has_raw) {
		record->sample.raw = middle + usual.shift - usual.raw_size;
		record->sample.raw_size = usual.raw_size;
	}
	return NULL;
}

static NEVER_INLINE struct record_peek peek_any(struct codec *codec, const void *bytes, size_t size)
{
	struct record record = { 0 };
	AUTO(error) *err = decode_any(codec, bytes, size, &record);
	if (err)
		return (struct record_peek){ 0 };
	struct record_peek peek = { .event = record.event, .time_ns = record.time_ns };
	if (record.kind == RECORD_SAMPLE) {
		peek.vaddr = record.sample.vaddr;
		peek.data_src = record.sample.data_src;
		peek.tid = record.sample.tid;
	}
	return peek;
}

struct record_peek codec__peek(struct codec *codec, const void *bytes, size_t size)
{
	struct usual usual;
	if (!measure_usual(codec, bytes, size, &usual))
		return peek_any(codec, bytes, size);
	const struct layout *layout = usual.layout;
	return (struct record_peek){
		.event = layout->event,
		.time_ns = slot__word(&layout->time, bytes, false),
		.vaddr = slot__word(&layout->addr, bytes, false),
		.data_src =
			slot__word(&layout->data_src, (const uint8_t *)bytes + usual.shift, false),
		.tid = slot__half(&layout->tid, bytes, 1, false),
	};
}
