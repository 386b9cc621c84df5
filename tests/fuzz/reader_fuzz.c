/* Any bytes as a perf.data. What opens must give the same records in any order, and be analysed. */
#include <sys/mman.h>

#include "c2c/analysis/analysis.h"
#include "common/base/file.h"
#include "common/base/log.h"
#include "common/data/reader.h"
#include "common/event/tracepoint.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static uint64_t hash_text(const char *text)
{
	return hash__bytes(text, strlen(text));
}

static void put_field(void *ctx, const struct field_value *value)
{
	buffer__printf(ctx, "%s%s", value->name, value->text);
}

/* Reads everything that the sample points at, so that ASan checks it. */
static uint64_t hash_sample(const struct event *event, const struct sample *sample)
{
	AUTO_BUFFER all = { 0 };
	buffer__put(&all, sample->chain, sample->chain_len * sizeof(*sample->chain));
	buffer__put(&all, sample->counters, sample->nr_counters * sizeof(*sample->counters));
	buffer__put(&all, sample->raw, sample->raw_size);
	buffer__put(&all, sample->stack, sample->stack_size);
	if (sample__has(sample, SAMPLE_REGS))
		buffer__put(&all, sample->regs,
			    __builtin_popcountll(event->attr.sample_regs_user) * sizeof(uint64_t));
	tracepoint__for_each_field(event, sample, put_field, &all);
	buffer__put_u64(&all, sample->vaddr);
	return hash__bytes(all.bytes, all.len) + hash_text(event->name);
}

static struct error *add_record(void *ctx, const struct record *record)
{
	uint64_t *sum = ctx;
	*sum += hash__pair(record->time_ns, record->kind);
	if (record->kind == RECORD_SAMPLE)
		*sum += hash_sample(record->event, &record->sample);
	else if (record->kind == RECORD_MMAP)
		*sum += hash_text(record->mmap.path);
	else if (record->kind == RECORD_COMM)
		*sum += hash_text(record->comm.name);
	else if (record->kind == RECORD_BUILD_ID)
		*sum += hash_text(record->build_id.path);
	return NULL;
}

static bool is_at_odd_time(void *ctx UNUSED, const struct record *sample)
{
	return sample->time_ns % 2;
}

static uint64_t sum_records(struct reader *reader, struct read_options options)
{
	uint64_t sum = 0;
	struct error *err =
		reader__read(reader, &options, &(struct record_sink){ add_record, &sum });
	if (error__report(err))
		abort();
	return sum;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	log__set_level(LOG_LEVEL_ERROR);
	AUTO_CLOSE int fd = memfd_create("perf.data", 0);
	if (error__report(file__write_all(fd, data, size)))
		abort();
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	AUTO(reader) *reader = NULL;
	AUTO(error) *err = reader__open(path, true, &reader);
	if (err)
		return 0;
	uint64_t sum = sum_records(reader, (struct read_options){ .order = ORDER_FILE });
	if (sum_records(reader, (struct read_options){ .order = ORDER_TIME }) != sum ||
	    sum_records(reader, (struct read_options){ .may_overtake = is_at_odd_time }) != sum)
		abort();

	/* The paths in a made-up recording must lead nowhere. */
	const struct analysis_options options = { .machine.symfs = "/dev/null", .force = true };
	AUTO(analysis) *analysis = NULL;
	error__free(analysis__from_file(path, &options, &analysis));
	return 0;
}
