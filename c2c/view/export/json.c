/*
 * Lists that can be long are streamed an item at a time, so memory does not grow with the report.
 * Keys are a promise: add to them, and to the schema, but never change one.
 */
#include "c2c/view/export/json.h"

#include "common/ui/json.h"

enum {
	SCHEMA_VERSION = 1
};

/* An array of `convert(item)` for each item of a span. */
#define ARRAY_OF(span, convert)                                        \
	({                                                             \
		json_t *array_ = json_array();                         \
		vec__for_each(item_, span)                             \
			json_array_append_new(array_, convert(item_)); \
		array_;                                                \
	})

/* The same, printed as it is made. */
#define STREAM_ARRAY(stream, key, span, convert)                        \
	do {                                                            \
		json_stream__open_array(stream, key);                   \
		vec__for_each(item_, span)                              \
			json_stream__put(stream, NULL, convert(item_)); \
		json_stream__close(stream);                             \
	} while (0)

static json_t *number(uint64_t count)
{
	return json__count(true, count);
}

/* For sizes, line numbers and the like, where 0 stands for unknown. */
static json_t *nonzero(uint64_t count)
{
	return json__count(count != 0, count);
}

static json_t *fraction(double share)
{
	return json__real(true, share);
}

static json_t *metric_json(enum metric metric)
{
	static const char *const keys[] = {
		[METRIC_CPU_TIME] = "cpu-time",
		[METRIC_TRANSFER_CYCLES] = "transfer-cycles",
		[METRIC_TRANSFERS] = "transfers",
		[METRIC_STORES] = "stores",
	};
	return json_string(keys[metric]);
}

static json_t *id_list(struct ids ids)
{
	return json__ids(ids.items, ids.len);
}

static json_t *sentence(const char *const *text)
{
	return json__name(*text);
}

static json_t *timeline(const uint32_t buckets[TIMELINE_BUCKETS])
{
	json_t *array = json_array();
	for (size_t i = 0; i < TIMELINE_BUCKETS; i++)
		json_array_append_new(array, number(buckets[i]));
	return array;
}

static void set(json_t *object, const char *key, json_t *value)
{
	json_object_set_new_nocheck(object, key, value);
}

static void set_transfers(json_t *object, const struct report *report, const uint64_t *transfers)
{
	static const char *const keys[NR_TRANSFERS] = {
		[TRANSFER_LOCAL_HITM] = "local_hitm",
		[TRANSFER_REMOTE_HITM] = "remote_hitm",
		[TRANSFER_LOCAL_PEER] = "local_peer",
		[TRANSFER_REMOTE_PEER] = "remote_peer",
	};
	for (size_t kind = TRANSFER_LOCAL_HITM; kind < NR_TRANSFERS; kind++)
		set(object, keys[kind],
		    json__count(report->engine->measures_transfers, transfers[kind]));
}

/* A watchpoint says who made an access, but nothing of its cost. */
static void set_access(json_t *object, uint8_t flags, uint32_t samples, double share)
{
	bool watched = flags & ACCESS_WATCHED;
	set(object, "read", json_boolean(flags & ACCESS_READ));
	set(object, "write", json_boolean(flags & ACCESS_WRITE));
	set(object, "atomic", json_boolean(flags & ACCESS_LOCKED));
	set(object, "watched", json_boolean(watched));
	set(object, "samples", json__count(!watched, samples));
	set(object, "share", json__real(!watched, share));
}

static json_t *position_json(const struct source_frame *frame)
{
	if (!frame->file)
		return json_null();
	return json_pack("{so so}", "file", json__name(frame->file), "line", nonzero(frame->line));
}

static json_t *frame_json(const struct source_frame *frame)
{
	json_t *json = json_object();
	set(json, "function", json__name(frame->function));
	set(json, "file", json__name(frame->file));
	set(json, "line", nonzero(frame->line));
	set(json, "inlined", json_boolean(frame->inlined));
	set(json, "system", json_boolean(frame->system));
	return json;
}

static json_t *code_json(const struct code_location *code)
{
	json_t *json = json_object();
	set(json, "address", json__hex(code->site->ip));
	set(json, "function", json__name(code->own->function));
	set(json, "file", json__name(code->own->file));
	set(json, "line", nonzero(code->own->line));
	set(json, "through", json__name(code->through));
	return json;
}

static json_t *use_json(const struct use *use)
{
	json_t *json = json_object();
	set(json, "thread", json_integer(use->thread->tid));
	set(json, "offset", number(use->offset));
	set(json, "size", json__count(!(use->flags & ACCESS_SIZE_UNKNOWN), use->size));
	set(json, "field", json__name(use->field ? use->field->path : NULL));
	set(json, "same_bytes", json_boolean(use->same_bytes));
	set_access(json, use->flags, use->samples, use->share);
	set(json, "code", code_json(use->code));
	return json;
}

static json_t *piece_json(const struct line_piece *piece)
{
	json_t *json = json_object();
	set(json, "offset", number(piece->offset));
	set(json, "size", number(piece->size));
	set(json, "label", json__name(piece->label));
	set(json, "readers", id_list(piece->readers));
	set(json, "writers", id_list(piece->writers));
	return json;
}

static json_t *line_json(const struct report *report, const struct contended_line *line)
{
	json_t *json = json_object();
	set(json, "address", json__hex(line->vaddr));
	set(json, "verdict", json_string(verdict__key(line->verdict)));
	set(json, "share", fraction(line->share));
	set_transfers(json, report, line->transfers);
	set(json, "probes", number(line->probes));
	set(json, "probes_moved", number(line->probes_moved));
	set(json, "memory_nodes", id_list(line->memory_nodes));
	set(json, "cpu_nodes", id_list(line->cpu_nodes));
	if (line->uses.len) {
		set(json, "layout", ARRAY_OF(&line->pieces, piece_json));
		set(json, "uses", ARRAY_OF(&line->uses, use_json));
	}
	return json;
}

static json_t *access_json(const struct field_access *access)
{
	json_t *json = json_object();
	set(json, "threads", id_list(access->threads));
	set(json, "goroutines", id_list(access->goroutines));
	set_access(json, access->flags, access->samples, access->share);
	set(json, "code", code_json(access->code));
	set(json, "stack", ARRAY_OF(&access->code->frames, frame_json));
	return json;
}

static json_t *field_json(const struct field *field)
{
	json_t *json = json_object();
	set(json, "path", json__name(field->path));
	set(json, "type", json__name(field->type));
	set(json, "offset", number(field->offset));
	set(json, "size", nonzero(field->size));
	set(json, "declared", position_json(&field->declared));
	set(json, "readers", id_list(field->readers));
	set(json, "writers", id_list(field->writers));
	set(json, "same_bytes", json_boolean(field->same_bytes));
	set(json, "share", fraction(field->share));
	set(json, "accesses", ARRAY_OF(&field->accesses, access_json));
	return json;
}

static void print_object(struct json_stream *stream, const struct object *object)
{
	json_stream__open_object(stream, NULL);
	json_stream__put(stream, "kind", json_string(object_kind__key(object->kind)));
	json_stream__put(stream, "name", json__name(object->name));
	json_stream__put(stream, "type", json__name(object->type));
	json_stream__put(stream, "description", json__name(object->description));
	json_stream__put(stream, "identity", json__name(object->identity));
	json_stream__put(stream, "address", json__hex(object->vaddr));
	json_stream__put(stream, "size", nonzero(object->size));
	json_stream__put(stream, "declared", position_json(&object->declared));
	STREAM_ARRAY(stream, "allocated_by", &object->allocated_by, frame_json);
	STREAM_ARRAY(stream, "fields", &object->fields, field_json);
	json_stream__close(stream);
}

static json_t *party_json(const struct use *use, struct ids threads, struct ids goroutines)
{
	json_t *json = json_object();
	set(json, "threads", id_list(threads));
	set(json, "goroutines", id_list(goroutines));
	set(json, "field", json__name(use->field ? use->field->path : NULL));
	set(json, "offset", number(use->offset));
	set(json, "write", json_boolean(use->flags & ACCESS_WRITE));
	set(json, "code", code_json(use->code));
	return json;
}

static json_t *conflict_json(const struct conflict *conflict)
{
	json_t *json = json_object();
	set(json, "writer",
	    party_json(conflict->writer, conflict->writer_threads, conflict->writer_goroutines));
	set(json, "victim",
	    party_json(conflict->victim, conflict->victim_threads, conflict->victim_goroutines));
	set(json, "same_bytes", json_boolean(conflict->same_bytes));
	set(json, "share", fraction(conflict->share));
	return json;
}

/* Code and advice may span lines, which json__name() would not keep. */
static json_t *lines_of_text(const char *text)
{
	return json_string(text) ?: json__name(text);
}

static json_t *edit_json(const struct edit *edit)
{
	json_t *json = json_object();
	set(json, "file", json__name(edit->file));
	set(json, "line", nonzero(edit->line));
	set(json, "code", lines_of_text(edit->code));
	set(json, "note", json__name(edit->note));
	return json;
}

/* Source text that is not UTF-8 has no JSON string. */
static json_t *replacement_json(const struct replacement *replacement)
{
	json_t *json = json_object();
	set(json, "file", json__name(replacement->file));
	set(json, "offset", number(replacement->offset));
	set(json, "length", number(strlen(replacement->expected)));
	set(json, "expected", json_string(replacement->expected) ?: json_null());
	set(json, "text", json_string(replacement->text) ?: json_null());
	return json;
}

static json_t *advice_json(const struct advice *advice)
{
	json_t *json = json_object();
	set(json, "kind", json__name(advice->kind));
	set(json, "text", lines_of_text(advice->text));
	set(json, "trial", json_boolean(advice->is_trial));
	set(json, "edits", ARRAY_OF(&advice->edits, edit_json));
	set(json, "size_before", nonzero(advice->size_before));
	set(json, "size_after", nonzero(advice->size_after));
	set(json, "count", nonzero(advice->count));
	set(json, "replacements", ARRAY_OF(&advice->replacements, replacement_json));
	return json;
}

static json_t *estimate_json(const struct estimate *estimate)
{
	if (!estimate->measured)
		return json_null();
	json_t *json = json_object();
	set(json, "serial_share", fraction(estimate->serial_share));
	set(json, "speedup_low", json__real(!estimate->doubt, estimate->speedup_low));
	set(json, "speedup_high", json__real(!estimate->doubt, estimate->speedup_high));
	set(json, "doubt", json__name(estimate->doubt));
	return json;
}

static void print_finding(struct json_stream *stream, const struct report *report,
			  const struct finding *finding)
{
	json_stream__open_object(stream, NULL);
	json_stream__put(stream, "verdict", json_string(verdict__key(finding->verdict)));
	json_stream__put(stream, "confidence", json_string(confidence__key(finding->confidence)));
	json_stream__put(stream, "probability", fraction(finding->probability));
	json_stream__put(stream, "metric", metric_json(finding->metric));
	json_stream__put(stream, "share", fraction(finding->share));
	json_stream__put(stream, "thread_share", fraction(finding->thread_share));
	json_stream__put(stream, "samples", number(finding->samples));
	json_stream__put(stream, "title", json__name(finding->title));
	json_stream__put(stream, "identity", json__name(finding->identity));
	json_stream__put(stream, "evidence", json__name(finding->evidence));
	json_stream__put(stream, "to_settle", json__name(finding->to_settle));
	json_stream__put(stream, "spread", json_boolean(finding->spread));
	json_stream__put(stream, "threads", id_list(finding->threads));
	json_stream__put(stream, "memory_nodes", id_list(finding->memory_nodes));
	json_stream__put(stream, "cpu_nodes", id_list(finding->cpu_nodes));
	json_stream__put(stream, "lock_wait_ns",
			 json__count(report->waits_recorded, finding->lock_wait_ns));
	json_stream__put(stream, "estimate", estimate_json(&finding->estimate));
	STREAM_ARRAY(stream, "advice", &finding->advice, advice_json);
	STREAM_ARRAY(stream, "notes", &finding->notes, sentence);

	json_stream__open_array(stream, "objects");
	vec__for_each(object, &finding->objects)
		print_object(stream, object);
	json_stream__close(stream);

	json_stream__open_array(stream, "lines");
	vec__for_each(line, &finding->lines)
		json_stream__put(stream, NULL, line_json(report, line));
	json_stream__close(stream);

	STREAM_ARRAY(stream, "conflicts", &finding->conflicts, conflict_json);
	json_stream__put(stream, "timeline", timeline(finding->timeline));
	json_stream__close(stream);
}

static json_t *totals_json(const struct report *report)
{
	const struct totals *totals = &report->totals;
	json_t *json = json_object();
	set(json, "samples", number(totals->samples));
	set(json, "ticks", number(totals->ticks));
	set(json, "probes", number(totals->probes));
	set(json, "probes_changed", number(totals->probes_changed));
	set(json, "lost", number(totals->lost));
	set(json, "throttled", number(totals->throttled));
	set(json, "unmatched", number(totals->unmatched));
	set(json, "loads", number(totals->loads));
	set(json, "stores", number(totals->stores));
	set(json, "addresses_lost", number(totals->addresses_lost));
	set_transfers(json, report, totals->transfers);
	set(json, "store_transfers",
	    json__count(report->engine->measures_transfers, totals->store_transfers));
	return json;
}

static json_t *machine_json(const struct report *report)
{
	const struct env *env = report->env;
	json_t *json = json_object();
	set(json, "arch", json__name(env->arch_name));
	set(json, "cpu", json__name(env->cpu_description));
	set(json, "cpus_online", nonzero(env->nr_cpus_online));
	set(json, "cpus_sampled", nonzero(report->nr_cpus));
	set(json, "nodes", nonzero(env->nodes.len));
	return json;
}

static json_t *silence_json(enum silence silence, const char *text)
{
	if (silence == SILENCE_NONE)
		return json_null();
	return json_pack("{ss so}", "reason", silence__key(silence), "text", json__name(text));
}

static json_t *ending_json(const struct ending *ending)
{
	if (!ending->how)
		return json_null();
	return json_pack("{so so}", "how", json__name(ending->how), "code",
			 json__count(ending->has_code, ending->code));
}

static json_t *thread_json(const struct thread_summary *thread)
{
	json_t *json = json_object();
	set(json, "pid", json_integer(thread->pid));
	set(json, "tid", json_integer(thread->tid));
	set(json, "name", json__name(thread->name));
	set(json, "label", json__name(thread->label));
	set(json, "samples", number(thread->samples));
	return json;
}

static json_t *node_json(int32_t node)
{
	return json__count(node != NODE_UNKNOWN, node);
}

static json_t *node_traffic_json(const struct node_traffic *traffic)
{
	return json_pack("{so so so}", "cpu_node", node_json(traffic->cpu_node), "memory_node",
			 node_json(traffic->memory_node), "samples", number(traffic->samples));
}

static json_t *thread_traffic_json(const struct thread_traffic *traffic)
{
	return json_pack("{si si so}", "writer", traffic->writer_tid, "victim", traffic->victim_tid,
			 "share", fraction(traffic->share));
}

static json_t *lock_wait_json(const struct lock_wait *wait)
{
	json_t *json = json_object();
	set(json, "address", json__hex(wait->vaddr));
	set(json, "description", json__name(wait->description));
	set(json, "calls", number(wait->calls));
	set(json, "slept_ns", number(wait->slept_ns));
	return json;
}

static json_t *migrations_json(const struct report *report)
{
	if (!report->migrations_recorded)
		return json_null();
	return json_pack("{so so}", "total", number(report->migrations.total), "across_nodes",
			 number(report->migrations.across_nodes));
}

void json_view__print(const struct report *report, FILE *out)
{
	struct json_stream *stream = &(struct json_stream){ .out = out };
	json_stream__open_object(stream, NULL);
	json_stream__put(stream, "schema", number(SCHEMA_VERSION));
	json_stream__put(stream, "engine", json__name(report->engine->name));
	json_stream__put(stream, "sampler", json__name(report->sampler));
	json_stream__put(stream, "tick_hz", nonzero(report->tick_hz));
	json_stream__put(stream, "metric", metric_json(report->metric));
	json_stream__put(stream, "target", json__name(report->target));
	json_stream__put(stream, "duration_ns", number(report->duration_ns));
	json_stream__put(stream, "line_size", number(report->line_size));
	json_stream__put(stream, "machine", machine_json(report));
	json_stream__put(stream, "totals", totals_json(report));

	json_stream__open_array(stream, "findings");
	vec__for_each(finding, &report->findings)
		print_finding(stream, report, finding);
	json_stream__close(stream);
	json_stream__open_array(stream, "suspects");
	vec__for_each(suspect, &report->suspects)
		print_finding(stream, report, suspect);
	json_stream__close(stream);
	json_stream__put(stream, "detection_limit",
			 json__real(report->detection_limit > 0, report->detection_limit));
	json_stream__put(stream, "no_findings",
			 silence_json(report->silence, report->silence_text));
	json_stream__put(stream, "thin", json_boolean(report->thin));
	json_stream__put(stream, "why_thin", silence_json(report->thin_reason, report->thin_text));
	json_stream__put(stream, "ending", ending_json(&report->ending));

	STREAM_ARRAY(stream, "notes", &report->notes, sentence);
	STREAM_ARRAY(stream, "threads", &report->threads, thread_json);
	STREAM_ARRAY(stream, "thread_traffic", &report->thread_traffic, thread_traffic_json);
	STREAM_ARRAY(stream, "node_traffic", &report->node_traffic, node_traffic_json);
	if (report->waits_recorded)
		STREAM_ARRAY(stream, "lock_waits", &report->lock_waits, lock_wait_json);
	else
		json_stream__put(stream, "lock_waits", json_null());
	json_stream__put(stream, "migrations", migrations_json(report));
	json_stream__put(stream, "timeline", timeline(report->timeline));
	json_stream__close(stream);
}
