#include "common/record/pipeline/output.h"

#include <inttypes.h>

#include "common/base/cursor.h"
#include "common/base/file.h"
#include "common/event/tracepoint.h"
#include "common/record/engines/timer.h"
#include "common/record/kernel/attr.h"

/* The kernel counts its IDs up from 1, and never gets this far. */
#define FIRST_OWN_ID (UINT64_C(0xc2c) << 48)

enum {
	NOTE_TYPE = PERF_SAMPLE_IP | PERF_SAMPLE_ADDR | PERF_SAMPLE_RAW,
	TICK_TYPE = PERF_SAMPLE_IP | PERF_SAMPLE_PERIOD | PERF_SAMPLE_RAW,
	ACCESS_TYPE = TICK_TYPE | PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC,
};

static const struct {
	const char *name;
	uint64_t sample_type;
} own_events[NR_OWN_EVENTS] = {
	[OWN_TIMER_LOADS] = { EVENT_TIMER_LOADS, ACCESS_TYPE },
	[OWN_TIMER_STORES] = { EVENT_TIMER_STORES, ACCESS_TYPE },
	[OWN_TIMER_OTHER] = { EVENT_TIMER_OTHER, TICK_TYPE },
	[OWN_INFO] = { EVENT_INFO, NOTE_TYPE },
	[OWN_WATCH_HIT] = { EVENT_WATCH_HIT, NOTE_TYPE },
	[OWN_WATCH_BURST] = { EVENT_WATCH_BURST, NOTE_TYPE },
	[OWN_HEAP_BLOCK] = { EVENT_HEAP_BLOCK, NOTE_TYPE },
	[OWN_HEAP_FREE] = { EVENT_HEAP_FREE, NOTE_TYPE },
	[OWN_PAGE_NODE] = { EVENT_PAGE_NODE, NOTE_TYPE },
	[OWN_THREAD_AREA] = { EVENT_THREAD_AREA, NOTE_TYPE },
	[OWN_STACK_FRAMES] = { EVENT_STACK_FRAMES, NOTE_TYPE },
	[OWN_SERIAL_WINDOW] = { EVENT_SERIAL_WINDOW, NOTE_TYPE },
	[OWN_PROBE] = { EVENT_PROBE, NOTE_TYPE },
	[OWN_LAYOUT] = { EVENT_LAYOUT, NOTE_TYPE },
	[OWN_JIT_CODE] = { EVENT_JIT_CODE, NOTE_TYPE },
	[OWN_THREAD_NAME] = { EVENT_THREAD_NAME, NOTE_TYPE },
	[OWN_ARRAY_SHAPE] = { EVENT_ARRAY_SHAPE, NOTE_TYPE },
};

/* `clock` is the timer's event for those made from its ticks, else NULL. */
static void declare_own(struct output *output, enum own_event which, const struct event *clock)
{
	struct perf_event_attr attr = attr__dummy();
	attr.sample_type |= own_events[which].sample_type;
	if (clock) {
		attr.config = clock->attr.config;
		attr.sample_period = clock->attr.sample_period;
		attr.sample_type |= clock->attr.sample_type & PERF_SAMPLE_CALLCHAIN;
	}
	struct event *event = evlist__add(output->evlist, &attr, own_events[which].name);
	evlist__add_id(output->evlist, event, FIRST_OWN_ID + which);
	output->own[which] = event;
}

static const struct event *declare_copy(struct output *output, const struct event *original)
{
	struct perf_event_attr attr = original->attr;
	/* Registers and stack bytes never reach the file, only the chains made of them. */
	attr.sample_type &= ~(uint64_t)(PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER);
	attr.sample_regs_user = 0;
	attr.sample_stack_user = 0;
	attr.exclude_callchain_user = 0;
	struct event *copy = evlist__add(output->evlist, &attr, original->name);
	vec__for_each(id, &original->ids)
		evlist__add_id(output->evlist, copy, *id);
	if (original->leader)
		copy->leader = output->by_kernel_index.items[original->leader->index];
	return copy;
}

static void read_command_line(struct env *env)
{
	AUTO_CLOSE int fd = file__open_regular("/proc/self/cmdline");
	AUTO_BUFFER words = { 0 };
	error__free(file__read_all(fd, &words));
	for (struct cursor cur = cursor__over(words.bytes, words.len, false); cur.remaining;)
		vec__push(&env->command_line,
			  strpool__intern_name(&env->strings, cursor__string(&cur)));
}

struct error *output__init(struct output *output, const struct evlist *kernel_events)
{
	output->evlist = evlist__new();
	vec__for_each(slot, &kernel_events->events) {
		const struct event *event = *slot;
		const struct event *copy = NULL;
		if (timer__is_clock(&event->attr)) {
			/* The ticks of every clock become samples of the same events. */
			for (int which = OWN_TIMER_LOADS; which <= OWN_TIMER_OTHER; which++)
				if (!output->own[which])
					declare_own(output, which, event);
		} else if (event->ids.len) {
			copy = declare_copy(output, event);
		}
		vec__push(&output->by_kernel_index, copy);
	}
	for (int which = OWN_INFO; which < NR_OWN_EVENTS; which++)
		declare_own(output, which, NULL);
	read_command_line(&output->evlist->env);
	return env__read_system(&output->evlist->env) ?: tracepoints__read_system(output->evlist);
}

void output__exit(struct output *output)
{
	writer__free(output->writer);
	evlist__free(output->evlist);
	error__free(output->error);
	vec__exit(&output->by_kernel_index);
	buffer__exit(&output->payload);
}

static struct error *deliver(void *ctx, const struct record *record)
{
	struct output *output = ctx;
	output->now_ns = MAX(output->now_ns, record->time_ns);
	if (!output->error && output->writer)
		output->error = writer__add(output->writer, record);
	if (!output->error && output->client.deliver)
		output->error = record_sink__deliver(&output->client, record);
	return NULL;
}

struct record_sink output__sink(struct output *output)
{
	return (struct record_sink){ deliver, output };
}

/* An event opened after the file was begun, on a CPU that came online, has an ID that it lacks. */
static bool has_declared_id(const struct output *output, const struct record *record)
{
	struct cursor cur = cursor__over(record->bytes, record->size, false);
	cursor__take(&cur, record->kind == RECORD_SAMPLE ? sizeof(struct perf_event_header)
							 : record->size - sizeof(uint64_t));
	return evlist__find_by_id(output->evlist, cursor__u64(&cur));
}

void output__forward(struct output *output, const struct record *record)
{
	struct record copy = *record;
	if (record->event)
		copy.event = output->by_kernel_index.items[record->event->index];
	if (record->event && record->bytes && !has_declared_id(output, record)) {
		if (record->kind == RECORD_OTHER)
			return;
		copy.bytes = NULL;
		copy.size = 0;
	}
	deliver(output, &copy);
}

struct buffer *output__begin_payload(struct output *output)
{
	output->payload.len = 0;
	return &output->payload;
}

static uint32_t fields_of(uint64_t sample_type)
{
	return SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU | SAMPLE_RAW |
	       (sample_type & PERF_SAMPLE_ADDR ? SAMPLE_ADDR : 0) |
	       (sample_type & PERF_SAMPLE_PERIOD ? SAMPLE_PERIOD : 0) |
	       (sample_type & PERF_SAMPLE_DATA_SRC ? SAMPLE_DATA_SRC : 0) |
	       (sample_type & PERF_SAMPLE_CALLCHAIN ? SAMPLE_CHAIN : 0);
}

void output__send(struct output *output, enum own_event which, const struct sample *fields)
{
	const struct event *event = output->own[which];
	/* Field by field, so that registers and stack bytes stay behind. */
	struct record record = {
		.kind = RECORD_SAMPLE,
		.event = event,
		.time_ns = fields->time_ns,
		.sample = {
			.present = fields_of(event->attr.sample_type),
			.cpu_mode = PERF_RECORD_MISC_USER,
			.pid = fields->pid,
			.tid = fields->tid,
			.cpu = fields->cpu,
			.ip = fields->ip,
			.time_ns = fields->time_ns,
			.vaddr = fields->vaddr,
			.period = fields->period,
			.data_src = fields->data_src,
			.chain = fields->chain,
			.chain_len = fields->chain_len,
			.raw = output->payload.bytes,
			.raw_size = output->payload.len,
		},
	};
	deliver(output, &record);
}

void output__note(struct output *output, enum own_event which, int32_t pid, int32_t tid,
		  uint64_t vaddr)
{
	struct sample fields = {
		.pid = pid, .tid = tid, .vaddr = vaddr, .time_ns = output->now_ns
	};
	output__send(output, which, &fields);
}

void output__precede(struct output *output, enum own_event which, const struct sample *cause,
		     uint64_t vaddr)
{
	struct sample fields = {
		.pid = cause->pid, .tid = cause->tid, .vaddr = vaddr, .time_ns = cause->time_ns
	};
	output__send(output, which, &fields);
}

void output__send_access(struct output *output, enum own_event which, const struct sample *fields,
			 const struct access_payload *access)
{
	access_payload__encode(access, output__begin_payload(output));
	output__send(output, which, fields);
}

void output__send_info(struct output *output, const char *key, const char *value)
{
	struct info_payload info = { key, value };
	info_payload__encode(&info, output__begin_payload(output));
	output__note(output, OWN_INFO, 0, 0, 0);
}

void output__send_number(struct output *output, const char *key, uint64_t number)
{
	AUTO_FREE char *text = xasprintf("%" PRIu64, number);
	output__send_info(output, key, text);
}

struct error *output__flush(struct output *output)
{
	if (output->error)
		return TAKE(output->error);
	return output->writer ? writer__flush(output->writer) : NULL;
}
