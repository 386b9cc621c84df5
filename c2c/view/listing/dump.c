#include "c2c/view/listing/dump.h"

#include <inttypes.h>
#include <math.h>
#include <sys/mman.h>

#include "c2c/view/listing/dump_rates.h"
#include "common/base/text.h"

enum {
	BYTES_PER_ROW = 16
};

struct dump {
	const struct reader *reader;
	FILE *out;
	struct hashmap counters;
};

/* clang-format off */
static const char *const type_names[] = {
	[1] = "MMAP", "LOST", "COMM", "EXIT", "THROTTLE", "UNTHROTTLE", "FORK", "READ", "SAMPLE",
	"MMAP2", "AUX", "ITRACE_START", "LOST_SAMPLES", "SWITCH", "SWITCH_CPU_WIDE", "NAMESPACES",
	"KSYMBOL", "BPF_EVENT", "CGROUP", "TEXT_POKE", "AUX_OUTPUT_HW_ID", "CALLCHAIN_DEFERRED",
	[64] = "ATTR", "EVENT_TYPE", "TRACING_DATA", "BUILD_ID", "FINISHED_ROUND", "ID_INDEX",
	"AUXTRACE_INFO", "AUXTRACE", "AUXTRACE_ERROR", "THREAD_MAP", "CPU_MAP", "STAT_CONFIG",
	"STAT", "STAT_ROUND", "EVENT_UPDATE", "TIME_CONV", "FEATURE", "COMPRESSED",
	"FINISHED_INIT", "COMPRESSED2", "BPF_METADATA",
};
/* clang-format on */

static void print_heading(const struct dump *dump, const struct record *record)
{
	if (!record->bytes) {
		fputs(record->kind == RECORD_SAMPLE ? "SAMPLE from AUX data" : "BUILD_ID",
		      dump->out);
	} else {
		fprintf(dump->out, "0x%" PRIx64 " [0x%zx] ", reader__offset(dump->reader),
			record->size);
		if (record->type < ARRAY_SIZE(type_names) && type_names[record->type])
			fputs(type_names[record->type], dump->out);
		else
			fprintf(dump->out, "type %u", record->type);
		fprintf(dump->out, " misc=0x%x", record->misc);
	}
	if (record->time_ns)
		fprintf(dump->out, " time=%" PRIu64, record->time_ns);
}

static void print_name(const char *name, FILE *out)
{
	AUTO_FREE char *safe = xstrdup(name);
	text__sanitize(safe);
	fprintf(out, " %s", safe);
}

static void print_build_id(const struct build_id *id, FILE *out)
{
	fputs(" build_id=", out);
	for (size_t i = 0; i < id->size; i++)
		fprintf(out, "%02x", id->bytes[i]);
}

static void print_mmap(const struct mmap_record *mmap, FILE *out)
{
	fprintf(out, " pid=%d tid=%d 0x%" PRIx64 "-0x%" PRIx64 " %c%c%c%c offset=0x%" PRIx64,
		mmap->pid, mmap->tid, mmap->start, mmap->start + mmap->size,
		mmap->prot & PROT_READ ? 'r' : '-', mmap->prot & PROT_WRITE ? 'w' : '-',
		mmap->prot & PROT_EXEC ? 'x' : '-', mmap->flags & MAP_SHARED ? 's' : 'p',
		mmap->file_offset);
	if (mmap->build_id.size)
		print_build_id(&mmap->build_id, out);
	else
		fprintf(out, " device=%u:%u inode=%" PRIu64, mmap->major, mmap->minor, mmap->inode);
	print_name(mmap->path, out);
}

static void print_fields(const struct sample *sample, FILE *out)
{
	if (sample__has(sample, SAMPLE_TID))
		fprintf(out, " pid=%d tid=%d", sample->pid, sample->tid);
	if (sample__has(sample, SAMPLE_CPU))
		fprintf(out, " cpu=%d", sample->cpu);
	if (sample__has(sample, SAMPLE_IP))
		fprintf(out, " ip=0x%" PRIx64, sample->ip);
	if (sample__has(sample, SAMPLE_PERIOD))
		fprintf(out, " period=%" PRIu64, sample->period);
	if (sample__has(sample, SAMPLE_ADDR))
		fprintf(out, " addr=0x%" PRIx64, sample->vaddr);
	if (sample__has(sample, SAMPLE_PADDR))
		fprintf(out, " phys_addr=0x%" PRIx64, sample->paddr);
	if (sample__has(sample, SAMPLE_WEIGHT))
		fprintf(out, " weight=%u", sample->latency);
	if (sample__has(sample, SAMPLE_DATA_SRC))
		fprintf(out, " data_src=0x%" PRIx64, sample->data_src);
	if (sample__has(sample, SAMPLE_CHAIN))
		fputs("\n  chain:", out);
	for (size_t i = 0; i < sample->chain_len; i++)
		fprintf(out, " 0x%" PRIx64, sample->chain[i]);
}

static void print_counters(struct dump *dump, const struct event *event,
			   const struct sample *sample)
{
	for (size_t i = 0; i < sample->nr_counters; i++) {
		const struct counter_value *counter = &sample->counters[i];
		const struct event *member = evlist__find_by_id(event->evlist, counter->id);
		fprintf(dump->out, "\n  counter %s: id=%" PRIu64 " value=%" PRIu64,
			member ? member->name : "?", counter->id, counter->value);
	}
	struct rates rates = rates__measure(&dump->counters, event, sample);
	if (!isnan(rates.frequency_mhz))
		fprintf(dump->out, "\n  frequency: %.0f MHz", rates.frequency_mhz);
	if (!isnan(rates.cpu_percent))
		fprintf(dump->out, "\n  CPU%%: %.1f", rates.cpu_percent);
	if (!isnan(rates.core_busy_percent))
		fprintf(dump->out, "\n  core-busy%%: %.1f", rates.core_busy_percent);
}

static void print_body(struct dump *dump, const struct record *record)
{
	FILE *out = dump->out;
	switch (record->kind) {
	case RECORD_SAMPLE:
		fprintf(out, " event=%s", record->event->name);
		print_fields(&record->sample, out);
		print_counters(dump, record->event, &record->sample);
		break;
	case RECORD_MMAP:
		print_mmap(&record->mmap, out);
		break;
	case RECORD_COMM:
		fprintf(out, " pid=%d tid=%d exec=%d", record->comm.pid, record->comm.tid,
			record->comm.exec);
		print_name(record->comm.name, out);
		break;
	case RECORD_FORK:
	case RECORD_EXIT:
		fprintf(out, " pid=%d tid=%d parent_pid=%d parent_tid=%d", record->task.pid,
			record->task.tid, record->task.parent_pid, record->task.parent_tid);
		break;
	case RECORD_LOST:
		fprintf(out, " lost=%" PRIu64, record->nr_lost);
		break;
	case RECORD_BUILD_ID:
		print_build_id(&record->build_id.id, out);
		print_name(record->build_id.path, out);
		break;
	case RECORD_OTHER:
		print_fields(&record->sample, out);
		break;
	case RECORD_THROTTLE:
		break;
	}
}

static void print_bytes(const uint8_t *bytes, size_t size, FILE *out)
{
	static const char digits[] = "0123456789abcdef";
	for (size_t row = 0; row < size; row += BYTES_PER_ROW) {
		char text[3 * BYTES_PER_ROW + 1] = "";
		for (size_t i = 0; i < MIN(size - row, BYTES_PER_ROW); i++) {
			text[3 * i] = ' ';
			text[3 * i + 1] = digits[bytes[row + i] >> 4];
			text[3 * i + 2] = digits[bytes[row + i] & 0xf];
		}
		fprintf(out, "  %04zx:%s\n", row, text);
	}
}

static struct error *print_record(void *ctx, const struct record *record)
{
	struct dump *dump = ctx;
	print_heading(dump, record);
	print_body(dump, record);
	fputc('\n', dump->out);
	print_bytes(record->bytes, record->size, dump->out);
	return ferror(dump->out) ? error__new("cannot print") : NULL;
}

struct error *dump__records(struct reader *reader, FILE *out)
{
	struct dump dump = { .reader = reader, .out = out };
	AUTO(error) *err = reader__read(reader, &(struct read_options){ .order = ORDER_FILE },
					&(struct record_sink){ print_record, &dump });
	hashmap__exit(&dump.counters);
	return ferror(out) ? NULL : TAKE(err);
}
