#include "common/data/spe/trace.h"

#include <inttypes.h>

#include "common/base/log.h"
#include "common/base/text.h"
#include "common/data/spe/schedule.h"
#include "common/data/spe/source.h"

enum {
	AUXTRACE_KIND_SPE = 4,
	INFO_V1_SIZE = 2 * sizeof(uint64_t),
	READ_AT_ONCE = 16 * 1024,
	/* The architecture's limit. */
	SPE_RECORD_MAX_SIZE = 2048,
};

/* From the counter of the timestamp packets to nanoseconds; see perf_event_mmap_page. */
struct time_conv {
	uint64_t shift;
	uint64_t mult; /* 0 if there is no conversion */
	uint64_t zero;
	uint64_t cycles;
	uint64_t mask;
};

struct chunk {
	const struct input_file *file;
	struct section data;
	uint64_t aux_offset;
	uint64_t written_ns;
	struct time_conv time_conv;
};

struct queue {
	int32_t cpu; /* -1 if the AUX area follows a thread */
	int32_t tid;
	VEC(struct chunk) chunks;
	const struct event *event;
	const struct source_table *sources;
};

struct spe_cpu {
	int32_t cpu;
	uint64_t midr;
	uint64_t pmu_type;
};

struct spe_trace {
	bool is_spe;
	uint64_t pmu_type;
	VEC(struct spe_cpu) cpus;
	struct time_conv time_conv; /* the latest */
	VEC(struct queue) queues;
	struct hashmap queue_numbers; /* from 1, by CPU and thread */
	struct schedule schedule;
};

struct spe_trace *spe_trace__new(void)
{
	return xcalloc(1, sizeof(struct spe_trace));
}

void spe_trace__free(struct spe_trace *trace)
{
	if (!trace)
		return;
	vec__for_each(queue, &trace->queues)
		vec__exit(&queue->chunks);
	vec__exit(&trace->queues);
	vec__exit(&trace->cpus);
	hashmap__exit(&trace->queue_numbers);
	schedule__exit(&trace->schedule);
	free(trace);
}

static void take_cpu(struct spe_trace *trace, struct cursor *body)
{
	cursor__u64(body); /* a magic number */
	struct spe_cpu cpu = { .cpu = cursor__u64(body) };
	uint64_t nr_words = cursor__u64(body);
	struct cursor words = *body;
	cpu.midr = cursor__u64(&words);
	cpu.pmu_type = cursor__u64(&words);
	if (cursor__take_array(body, nr_words, sizeof(uint64_t)) && nr_words >= 2)
		vec__push(&trace->cpus, cpu);
}

void spe_trace__add_info(struct spe_trace *trace, struct cursor body)
{
	if (trace->is_spe || cursor__u32(&body) != AUXTRACE_KIND_SPE)
		return;
	cursor__u32(&body); /* padding */
	trace->is_spe = true;
	/* The first version has no version number, and leaves the CPU model to the header. */
	if (body.remaining == INFO_V1_SIZE) {
		trace->pmu_type = cursor__u64(&body);
		return;
	}
	struct cursor header = body;
	cursor__u64(&header); /* version */
	cursor__take_array(&body, cursor__u64(&header), sizeof(uint64_t));
	trace->pmu_type = cursor__u64(&header);
	for (uint64_t left = cursor__u64(&header); left && !body.overrun; left--)
		take_cpu(trace, &body);
}

void spe_trace__add_time_conv(struct spe_trace *trace, struct cursor body)
{
	struct time_conv conv = { .shift = cursor__u64(&body) };
	conv.mult = cursor__u64(&body);
	conv.zero = cursor__u64(&body);
	/* Older records end here, and so read as zeroes. */
	conv.cycles = cursor__u64(&body);
	conv.mask = cursor__u64(&body);
	cursor__u8(&body); /* cap_user_time_zero */
	bool counter_is_short = cursor__u8(&body);
	if (!counter_is_short)
		conv.mask = UINT64_MAX;
	if (conv.shift < 64)
		trace->time_conv = conv;
}

static uint64_t time_conv__to_ns(const struct time_conv *conv, uint64_t count)
{
	count = conv->cycles + ((count - conv->cycles) & conv->mask);
	uint64_t fraction = count & ((UINT64_C(1) << conv->shift) - 1);
	return conv->zero + (count >> conv->shift) * conv->mult +
	       (fraction * conv->mult >> conv->shift);
}

struct error *spe_trace__add_data(struct spe_trace *trace, struct cursor body,
				  const struct input_file *file, struct section data,
				  uint64_t written_ns)
{
	if (!trace->is_spe)
		return NULL;
	struct chunk chunk = { file, data, .written_ns = written_ns,
			       .time_conv = trace->time_conv };
	cursor__u64(&body); /* size */
	chunk.aux_offset = cursor__u64(&body);
	cursor__u64(&body); /* reference */
	cursor__u32(&body); /* the AUX area's number */
	int32_t tid = cursor__u32(&body);
	int32_t cpu = cursor__u32(&body);

	union hash_value *number = hashmap__findnew(&trace->queue_numbers, cpu, tid);
	if (!number->number) {
		if (trace->queues.len == ENV_MAX_CPUS)
			return error__new("it has more SPE buffers than the limit of %d",
					  ENV_MAX_CPUS);
		vec__push(&trace->queues, (struct queue){ .cpu = cpu, .tid = tid });
		number->number = trace->queues.len;
	}
	vec__push(&trace->queues.items[number->number - 1].chunks, chunk);
	return NULL;
}

void spe_trace__add_record(struct spe_trace *trace, const struct record *record, bool swap)
{
	if (trace->is_spe)
		schedule__add(&trace->schedule, record, swap);
}

static struct spe_cpu describe_cpu(const struct spe_trace *trace, const struct env *env,
				   int32_t cpu)
{
	vec__for_each(known, &trace->cpus)
		if (known->cpu == cpu || cpu < 0)
			return *known;
	uint64_t midr = env->cpuid ? strtoull(env->cpuid, NULL, 16) : 0;
	return (struct spe_cpu){ .cpu = cpu, .midr = midr, .pmu_type = trace->pmu_type };
}

static struct event *find_event(const struct evlist *evlist, uint64_t pmu_type)
{
	vec__for_each(event, &evlist->events)
		if ((*event)->attr.type == pmu_type)
			return *event;
	return NULL;
}

size_t spe_trace__finish(struct spe_trace *trace, struct evlist *evlist)
{
	struct event *usual = find_event(evlist, trace->pmu_type);
	if (!usual)
		return 0;
	schedule__finish(&trace->schedule);
	bool warned = false;
	vec__for_each(queue, &trace->queues) {
		struct spe_cpu cpu = describe_cpu(trace, &evlist->env, queue->cpu);
		struct event *own = find_event(evlist, cpu.pmu_type);
		struct event *event = own ? own : usual;
		/* None of these is in the trailer, the only part of this event that the codec
		 * reads. */
		event->attr.sample_type |=
			PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_WEIGHT;
		queue->event = event;
		queue->sources = source_table__find(cpu.midr);
		event->lacks_sources |= !queue->sources;
		if (!queue->sources && !warned) {
			log__warn("the SPE data sources of CPU model 0x%" PRIx64 " are unknown, "
				  "so loads from another core's cache may go unseen",
				  cpu.midr);
			warned = true;
		}
	}
	return trace->queues.len;
}

struct spe_samples {
	const struct spe_trace *trace;
	const struct queue *queue;
	size_t nr_chunks_begun;
	const struct chunk *chunk;
	struct section unread; /* of the chunk */
	struct buffer bytes;
	struct cursor cur; /* within `bytes` */
	uint64_t nr_damaged;
	uint64_t first_damaged;
};

struct spe_samples *spe_samples__new(const struct spe_trace *trace, size_t queue)
{
	struct spe_samples *samples = xcalloc(1, sizeof(*samples));
	samples->trace = trace;
	samples->queue = &trace->queues.items[queue];
	return samples;
}

void spe_samples__free(struct spe_samples *samples)
{
	if (!samples)
		return;
	buffer__exit(&samples->bytes);
	free(samples);
}

static uint64_t file_offset(const struct spe_samples *samples)
{
	return samples->unread.offset - samples->cur.remaining;
}

static void note_damage(struct spe_samples *samples)
{
	if (!samples->nr_damaged++)
		samples->first_damaged = file_offset(samples);
}

/* A chunk may end in part of a record when the buffer filled up. That is not damage. */
static bool read_more(struct spe_samples *samples)
{
	struct section *unread = &samples->unread;
	size_t kept = unread->size ? samples->cur.remaining : 0;
	if (kept > SPE_RECORD_MAX_SIZE) {
		note_damage(samples);
		kept = 0;
	}
	if (!samples->chunk || !unread->size) {
		if (samples->nr_chunks_begun == samples->queue->chunks.len)
			return false;
		samples->chunk = &samples->queue->chunks.items[samples->nr_chunks_begun++];
		*unread = samples->chunk->data;
	}
	size_t fresh = MIN(unread->size, READ_AT_ONCE);
	struct section part = { unread->offset - kept, kept + fresh };
	unread->offset += fresh;
	unread->size -= fresh;
	samples->bytes.len = 0;
	AUTO(error) *err = input_file__read(samples->chunk->file, part, &samples->bytes);
	samples->cur = cursor__over(samples->bytes.bytes, samples->bytes.len, false);
	if (err)
		note_damage(samples);
	return !err;
}

static int32_t find_tid(const struct spe_samples *samples, const struct spe_record *spe,
			const struct sample *sample)
{
	const struct queue *queue = samples->queue;
	if (spe->present & SPE_CONTEXT)
		return spe->context;
	int32_t tid = -1;
	if (sample__has(sample, SAMPLE_CPU | SAMPLE_TIME))
		tid = schedule__find_tid(&samples->trace->schedule, queue->cpu, sample->time_ns);
	return tid >= 0 ? tid : queue->tid;
}

static void make_sample(const struct spe_samples *samples, const struct spe_record *spe,
			struct record *record)
{
	const struct queue *queue = samples->queue;
	const struct chunk *chunk = samples->chunk;
	bool timed = spe->present & SPE_TIMESTAMP && chunk->time_conv.mult;
	struct sample sample = {
		.present = SAMPLE_IP | SAMPLE_TID | SAMPLE_PERIOD | SAMPLE_DATA_SRC |
			   (timed ? SAMPLE_TIME : 0) | (queue->cpu >= 0 ? SAMPLE_CPU : 0) |
			   (spe->present & SPE_VADDR ? SAMPLE_ADDR : 0) |
			   (spe->present & SPE_PADDR ? SAMPLE_PADDR : 0) |
			   (spe->present & SPE_LATENCY ? SAMPLE_WEIGHT : 0),
		.cpu_mode = spe->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
		.exact_ip = true,
		.cpu = MAX(queue->cpu, 0),
		.ip = spe->pc,
		.time_ns = timed ? time_conv__to_ns(&chunk->time_conv, spe->timestamp)
				 : chunk->written_ns,
		.vaddr = spe->vaddr,
		.paddr = spe->paddr,
		.period = queue->event->attr.sample_period,
		.data_src = spe_record__data_src(spe, queue->sources),
		.latency = spe->latency,
	};
	sample.tid = find_tid(samples, spe, &sample);
	sample.pid = schedule__find_pid(&samples->trace->schedule, sample.tid);
	*record = (struct record){
		.kind = RECORD_SAMPLE,
		.event = queue->event,
		.time_ns = sample.time_ns,
		.sample = sample,
	};
}

bool spe_samples__next(struct spe_samples *samples, struct record *record)
{
	if (!samples->chunk && !read_more(samples))
		return false;
	for (;;) {
		const struct chunk *chunk = samples->chunk;
		uint64_t aux_offset = chunk->aux_offset + file_offset(samples) - chunk->data.offset;
		struct spe_record spe;
		enum spe_result result = spe_record__take(&samples->cur, aux_offset, &spe);
		if (result == SPE_NEEDS_MORE && !read_more(samples))
			return false;
		if (result == SPE_DAMAGED)
			note_damage(samples);
		if (result == SPE_RECORD && spe.present & SPE_ACCESS && spe.present & SPE_PC) {
			make_sample(samples, &spe, record);
			return true;
		}
	}
}

struct error *spe_samples__damage(const struct spe_samples *samples)
{
	if (!samples->nr_damaged)
		return NULL;
	return error__new(
		"skipped %" PRIu64 " damaged SPE record%s, the first near offset 0x%" PRIx64,
		samples->nr_damaged, text__plural(samples->nr_damaged), samples->first_damaged);
}
