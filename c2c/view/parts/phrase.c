#include "c2c/view/parts/phrase.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "common/ui/format.h"

enum {
	MAX_THREADS_NAMED = 4,
	MAX_RANGES_LENGTH = 24,
};

static const struct {
	const char *title;
	const char *in_sentence;
} metrics[] = {
	[METRIC_CPU_TIME] = { "CPU time", "CPU time" },
	[METRIC_TRANSFER_CYCLES] = { "Cycles", "the cycles spent on transfers" },
	[METRIC_TRANSFERS] = { "Transfers", "all transfers" },
	[METRIC_STORES] = { "Stores", "the sampled stores" },
};

const char *phrase__metric_title(const struct report *report)
{
	vec__for_each(finding, &report->findings)
		if (finding->metric != report->metric)
			return "Share";
	return metrics[report->metric].title;
}

const char *phrase__metric(enum metric metric)
{
	return metrics[metric].in_sentence;
}

const char *phrase__access(uint8_t flags)
{
	if (flags & ACCESS_LOCKED)
		return "atomic";
	if (flags & ACCESS_WRITE)
		return flags & ACCESS_READ ? "update" : "write";
	return "read";
}

void phrase__count(struct buffer *out, uint64_t count, const char *noun)
{
	buffer__printf(out, "%s %s%s", format__count(count).text, noun, text__plural(count));
}

void phrase__thread(struct buffer *out, const struct report *report, int32_t tid)
{
	const struct thread_summary *thread = report__find_thread(report, tid);
	if (thread)
		buffer__printf(out, "%s", thread->label);
	else
		buffer__printf(out, "%d", tid);
}

static bool are_nameless(const struct report *report, struct ids tids)
{
	vec__for_each(tid, &tids) {
		const struct thread_summary *thread = report__find_thread(report, *tid);
		uint64_t number;
		if (thread &&
		    !(text__to_u64(thread->label, INT32_MAX, &number) && (int32_t)number == *tid))
			return false;
	}
	return true;
}

/* Spares the writing of a long list only to find it too long. Each range takes two columns. */
static bool has_few_ranges(struct ids ids)
{
	size_t nr_ranges = 1;
	for (size_t i = 1; i < ids.len; i++)
		nr_ranges += ids.items[i] - 1 != ids.items[i - 1];
	return nr_ranges <= MAX_RANGES_LENGTH / 2;
}

void phrase__threads(struct buffer *out, const struct report *report, struct ids tids)
{
	if (tids.len > 2 && has_few_ranges(tids) && are_nameless(report, tids)) {
		AUTO_FREE char *ranges = idset__format(tids.items, tids.len);
		if (strlen(ranges) <= MAX_RANGES_LENGTH) {
			buffer__printf(out, "%s", ranges);
			return;
		}
	}
	size_t named = tids.len > MAX_THREADS_NAMED ? MAX_THREADS_NAMED - 1 : tids.len;
	for (size_t i = 0; i < named; i++) {
		buffer__printf(out, "%s", i ? ", " : "");
		phrase__thread(out, report, tids.items[i]);
	}
	if (named < tids.len)
		buffer__printf(out, " and %s more", format__count(tids.len - named).text);
}

void phrase__parties(struct buffer *out, const struct report *report, struct ids tids,
		     struct ids goroutines)
{
	if (!goroutines.len) {
		phrase__threads(out, report, tids);
		return;
	}
	AUTO_FREE char *ranges = idset__format(goroutines.items, goroutines.len);
	if (strlen(ranges) <= MAX_RANGES_LENGTH / 2)
		buffer__printf(out, "goroutine%s %s", text__plural(goroutines.len), ranges);
	else
		phrase__count(out, goroutines.len, "goroutine");
}

void phrase__ids(struct buffer *out, struct ids ids)
{
	AUTO_FREE char *list = idset__format(ids.items, ids.len);
	buffer__printf(out, "%s", list);
}

void phrase__nodes(struct buffer *out, struct ids memory_nodes, struct ids cpu_nodes)
{
	if (memory_nodes.len) {
		buffer__printf(out, "memory on node%s ", text__plural(memory_nodes.len));
		phrase__ids(out, memory_nodes);
	}
	if (cpu_nodes.len) {
		buffer__printf(out, "%sused from node%s ", memory_nodes.len ? ", " : "",
			       text__plural(cpu_nodes.len));
		phrase__ids(out, cpu_nodes);
	}
}

void phrase__position(struct buffer *out, const char *file, uint32_t line)
{
	buffer__printf(out, "%s", basename(file));
	if (line)
		buffer__printf(out, ":%u", line);
}

void phrase__frame(struct buffer *out, const struct source_frame *frame)
{
	buffer__printf(out, "%s", frame->function ? frame->function : "(unknown)");
	if (frame->file) {
		buffer__printf(out, " ");
		phrase__position(out, frame->file, frame->line);
	}
}

void phrase__code(struct buffer *out, const struct code_location *code)
{
	phrase__frame(out, code->own);
	if (code->through)
		buffer__printf(out, " via %s", code->through);
}

static const char *whole_object(const struct object *object)
{
	return object && object->name ? object->name : "(whole object)";
}

void phrase__field(struct buffer *out, const struct object *object, const struct field *field)
{
	if (!field->path)
		buffer__printf(out, "+0x%" PRIx64, field->offset);
	else
		buffer__printf(out, "%s", *field->path ? field->path : whole_object(object));
}

void phrase__used_data(struct buffer *out, const struct use *use)
{
	if (use->field && use->field->path)
		phrase__field(out, use->object, use->field);
	else if (use->size > 1)
		buffer__printf(out, "bytes %d-%d", use->offset, use->offset + use->size - 1);
	else
		buffer__printf(out, "byte %d", use->offset);
}

void phrase__piece(struct buffer *out, const struct line_piece *piece)
{
	if (piece->label)
		buffer__printf(out, "%s",
			       *piece->label ? piece->label : whole_object(piece->object));
	else
		buffer__printf(out, "(unnamed)");
}
