/* The part of the codec that encodes. */
#include <assert.h>
#include <sys/mman.h>

#include "common/event/abi.h"
#include "common/event/codec.h"

enum {
	WORD = sizeof(uint64_t)
};

static uint64_t first_id(const struct event *event)
{
	return event && event->ids.len ? event->ids.items[0] : 0;
}

static void put_if(struct buffer *out, uint64_t wanted, uint64_t word)
{
	if (wanted)
		buffer__put_u64(out, word);
}

static void put_pair_if(struct buffer *out, uint64_t wanted, uint32_t first, uint32_t second)
{
	if (!wanted)
		return;
	buffer__put_u32(out, first);
	buffer__put_u32(out, second);
}

/* Pads with zeroes so that `before` bytes and these together fill whole words. */
static void put_padded(struct buffer *out, size_t before, const void *bytes, size_t size)
{
	buffer__put(out, bytes, size);
	buffer__put_zeroes(out, ROUND_UP(before + size, WORD) - before - size);
}

static void put_string(struct buffer *out, size_t before, const char *text)
{
	put_padded(out, before, text, strlen(text) + 1);
}

static void put_times(struct buffer *out, uint64_t format)
{
	put_if(out, format & PERF_FORMAT_TOTAL_TIME_ENABLED, 0);
	put_if(out, format & PERF_FORMAT_TOTAL_TIME_RUNNING, 0);
}

static void put_counters(struct buffer *out, uint64_t format, const struct sample *sample)
{
	bool group = format & PERF_FORMAT_GROUP;
	if (group) {
		buffer__put_u64(out, sample->nr_counters);
		put_times(out, format);
	}
	for (size_t i = 0; i < (group ? sample->nr_counters : 1); i++) {
		struct counter_value counter = { 0 };
		if (i < sample->nr_counters)
			counter = sample->counters[i];
		buffer__put_u64(out, counter.value);
		put_times(out, group ? 0 : format);
		put_if(out, format & PERF_FORMAT_ID, counter.id);
		put_if(out, format & READ_FORMAT_LOST, 0);
	}
}

static void put_varying_fields(struct buffer *out, const struct perf_event_attr *attr,
			       const struct sample *sample)
{
	uint64_t type = attr->sample_type;
	if (type & PERF_SAMPLE_READ)
		put_counters(out, attr->read_format, sample);
	if (type & PERF_SAMPLE_CALLCHAIN) {
		buffer__put_u64(out, sample->chain_len);
		buffer__put(out, sample->chain, sample->chain_len * WORD);
	}
	if (type & PERF_SAMPLE_RAW) {
		const size_t prefix = sizeof(uint32_t);
		buffer__put_u32(out, ROUND_UP(prefix + sample->raw_size, WORD) - prefix);
		put_padded(out, prefix, sample->raw, sample->raw_size);
	}
	if (type & PERF_SAMPLE_BRANCH_STACK) {
		buffer__put_u64(out, 0);
		put_if(out, attr->branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX, 0);
	}
	if (type & PERF_SAMPLE_REGS_USER) {
		size_t count = sample->regs_abi ? __builtin_popcountll(attr->sample_regs_user) : 0;
		buffer__put_u64(out, sample->regs_abi);
		buffer__put(out, sample->regs, count * WORD);
	}
	if (type & PERF_SAMPLE_STACK_USER) {
		buffer__put_u64(out, ROUND_UP(sample->stack_size, WORD));
		put_padded(out, 0, sample->stack, sample->stack_size);
		put_if(out, sample->stack_size, sample->stack_size);
	}
}

static void put_sample(struct buffer *out, const struct event *event, const struct sample *sample)
{
	uint64_t type = event->attr.sample_type;
	put_if(out, type & PERF_SAMPLE_IDENTIFIER, first_id(event));
	put_if(out, type & PERF_SAMPLE_IP, sample->ip);
	put_pair_if(out, type & PERF_SAMPLE_TID, sample->pid, sample->tid);
	put_if(out, type & PERF_SAMPLE_TIME, sample->time_ns);
	put_if(out, type & PERF_SAMPLE_ADDR, sample->vaddr);
	put_if(out, type & PERF_SAMPLE_ID, first_id(event));
	put_if(out, type & PERF_SAMPLE_STREAM_ID, first_id(event));
	put_pair_if(out, type & PERF_SAMPLE_CPU, sample->cpu, 0);
	put_if(out, type & PERF_SAMPLE_PERIOD, sample->period);
	put_varying_fields(out, &event->attr, sample);

	uint64_t weight = sample->latency;
	if (type & PERF_SAMPLE_WEIGHT_STRUCT)
		weight |= (uint64_t)sample->instruction_latency << 32 |
			  (uint64_t)sample->pipeline_cycles << 48;
	put_if(out, type & PERF_SAMPLE_WEIGHT_TYPE, weight);
	put_if(out, type & PERF_SAMPLE_DATA_SRC, sample->data_src);
	put_if(out, type & PERF_SAMPLE_TRANSACTION, 0);
	put_if(out, type & PERF_SAMPLE_REGS_INTR, PERF_SAMPLE_REGS_ABI_NONE);
	put_if(out, type & PERF_SAMPLE_PHYS_ADDR, sample->paddr);
	put_if(out, type & PERF_SAMPLE_CGROUP, 0);
	put_if(out, type & PERF_SAMPLE_DATA_PAGE_SIZE, sample->data_page_size);
	put_if(out, type & PERF_SAMPLE_CODE_PAGE_SIZE, 0);
	put_if(out, type & PERF_SAMPLE_AUX, 0);
}

static void put_trailer(struct buffer *out, const struct record *record, int32_t pid, int32_t tid)
{
	const struct event *event = record->event;
	uint64_t type = event && event->attr.sample_id_all ? event->attr.sample_type : 0;
	put_pair_if(out, type & PERF_SAMPLE_TID, pid, tid);
	put_if(out, type & PERF_SAMPLE_TIME, record->time_ns);
	put_if(out, type & PERF_SAMPLE_ID, first_id(event));
	put_if(out, type & PERF_SAMPLE_STREAM_ID, first_id(event));
	put_if(out, type & PERF_SAMPLE_CPU, 0);
	put_if(out, type & PERF_SAMPLE_IDENTIFIER, first_id(event));
}

/* Returns the header's misc. */
static uint16_t put_mmap(struct buffer *out, const struct mmap_record *mmap)
{
	put_pair_if(out, true, mmap->pid, mmap->tid);
	buffer__put_u64(out, mmap->start);
	buffer__put_u64(out, mmap->size);
	buffer__put_u64(out, mmap->file_offset);
	if (mmap->build_id.size) {
		buffer__put(out, (uint8_t[4]){ mmap->build_id.size }, 4);
		buffer__put(out, mmap->build_id.bytes, BUILD_ID_MAX_SIZE);
	} else {
		put_pair_if(out, true, mmap->major, mmap->minor);
		buffer__put_u64(out, mmap->inode);
		buffer__put_u64(out, mmap->inode_generation);
	}
	put_pair_if(out, true, mmap->prot, mmap->flags);
	put_string(out, 0, mmap->path);
	return mmap->cpu_mode | (mmap->prot & PROT_EXEC ? 0 : PERF_RECORD_MISC_MMAP_DATA) |
	       (mmap->build_id.size ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0);
}

static void put_build_id(struct buffer *out, const struct build_id_record *build_id)
{
	const int32_t host_pid = -1;
	buffer__put_u32(out, host_pid);
	buffer__put(out, build_id->id.bytes, BUILD_ID_MAX_SIZE);
	buffer__put(out, (uint8_t[4]){ build_id->id.size }, 4);
	put_string(out, sizeof(host_pid), build_id->path);
}

/* Returns the header, but for its size. */
static struct perf_event_header put_body(struct buffer *out, const struct record *record)
{
	struct perf_event_header header = { 0 };
	switch (record->kind) {
	case RECORD_SAMPLE:
		header.type = PERF_RECORD_SAMPLE;
		header.misc = record->sample.cpu_mode |
			      (record->sample.exact_ip ? PERF_RECORD_MISC_EXACT_IP : 0);
		put_sample(out, record->event, &record->sample);
		break;
	case RECORD_MMAP:
		header.type = PERF_RECORD_MMAP2;
		header.misc = put_mmap(out, &record->mmap);
		put_trailer(out, record, record->mmap.pid, record->mmap.tid);
		break;
	case RECORD_COMM:
		header.type = PERF_RECORD_COMM;
		header.misc = record->comm.exec ? PERF_RECORD_MISC_COMM_EXEC : 0;
		put_pair_if(out, true, record->comm.pid, record->comm.tid);
		put_string(out, 0, record->comm.name);
		put_trailer(out, record, record->comm.pid, record->comm.tid);
		break;
	case RECORD_FORK:
	case RECORD_EXIT:
		header.type = record->kind == RECORD_FORK ? PERF_RECORD_FORK : PERF_RECORD_EXIT;
		put_pair_if(out, true, record->task.pid, record->task.parent_pid);
		put_pair_if(out, true, record->task.tid, record->task.parent_tid);
		buffer__put_u64(out, record->time_ns);
		put_trailer(out, record, record->task.pid, record->task.tid);
		break;
	case RECORD_LOST:
		header.type = PERF_RECORD_LOST;
		buffer__put_u64(out, first_id(record->event));
		buffer__put_u64(out, record->nr_lost);
		put_trailer(out, record, -1, -1);
		break;
	case RECORD_THROTTLE:
		header.type = PERF_RECORD_THROTTLE;
		buffer__put_u64(out, record->time_ns);
		buffer__put_u64(out, first_id(record->event));
		buffer__put_u64(out, first_id(record->event)); /* as the stream's ID */
		put_trailer(out, record, -1, -1);
		break;
	case RECORD_BUILD_ID:
		header.type = TYPE_BUILD_ID;
		header.misc = record->build_id.cpu_mode | MISC_BUILD_ID_HAS_SIZE;
		put_build_id(out, &record->build_id);
		break;
	case RECORD_OTHER:
		break;
	}
	return header;
}

void codec__encode(const struct record *record, struct buffer *out)
{
	size_t start = out->len;
	buffer__extend(out, RECORD_HEADER_SIZE);
	struct perf_event_header header = put_body(out, record);
	assert(header.type && out->len - start <= RECORD_MAX_SIZE);
	header.size = out->len - start;
	memcpy(out->bytes + start, &header, sizeof(header));
}
