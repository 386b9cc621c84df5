#include "c2c/view/listing/sample_line.h"

#include <inttypes.h>

#include "common/base/clock.h"
#include "common/event/data_src.h"

/* What a data source word says. Unknown parts are NULL. */
struct source_words {
	const char *op;
	const char *level;
	const char *transfer;
	bool miss;
	bool remote;
	bool locked;
};

static struct source_words describe_source(uint64_t word)
{
	static const char *const ops[] = { [MEMORY_OP_LOAD] = "load", [MEMORY_OP_STORE] = "store" };
	static const char *const transfers[NR_TRANSFERS] = {
		[TRANSFER_LOCAL_HITM] = "local-hitm",
		[TRANSFER_REMOTE_HITM] = "remote-hitm",
		[TRANSFER_LOCAL_PEER] = "local-peer",
		[TRANSFER_REMOTE_PEER] = "remote-peer",
	};
	static const char *const levels[NR_LEVELS] = {
		[LEVEL_L0] = "L0",
		[LEVEL_L1] = "L1",
		[LEVEL_FILL_BUFFER] = "fill-buffer",
		[LEVEL_L2] = "L2",
		[LEVEL_L2_BUFFER] = "L2-buffer",
		[LEVEL_L3] = "L3",
		[LEVEL_L4] = "L4",
		[LEVEL_ANY_CACHE] = "cache",
		[LEVEL_MEMORY_CACHE] = "memory-cache",
		[LEVEL_RAM] = "RAM",
		[LEVEL_PMEM] = "PMEM",
		[LEVEL_CXL] = "CXL",
		[LEVEL_IO] = "IO",
		[LEVEL_UNCACHED] = "uncached",
	};
	struct data_class class = data_src__classify(word);
	struct data_level level = data_src__level(word);
	return (struct source_words){
		.op = ops[class.op],
		.level = levels[level.level],
		.transfer = transfers[class.transfer],
		.miss = level.miss,
		.remote = level.remote,
		.locked = class.locked,
	};
}

static uint64_t offset_in_symbol(const struct place *place, uint64_t vaddr)
{
	uint64_t address;
	return map__to_elf(place->map, vaddr, &address) ? address - place->symbol->start : 0;
}

static const char *map_name(const struct place *place)
{
	if (place->symbol)
		return dso__path(place->symbol->dso ?: place->dso);
	return place->map ? place->map->name : NULL;
}

static struct place find_caller(const struct sample_line *line, uint64_t vaddr)
{
	uint64_t time_ns = line->sample->time_ns ? line->sample->time_ns : UINT64_MAX;
	return machine__find_place(line->machine, line->loc->thread->process, vaddr, time_ns);
}

/* An event that cannot give an address for some sample gives 0. */
static bool has_data_address(const struct sample *sample)
{
	return sample__has(sample, SAMPLE_ADDR) && sample->vaddr;
}

static void print_place(const struct place *place, uint64_t vaddr, FILE *out)
{
	fprintf(out, "0x%" PRIx64, vaddr);
	if (place->symbol)
		fprintf(out, " %s+0x%" PRIx64, symbol__name(place->symbol),
			offset_in_symbol(place, vaddr));
	if (map_name(place))
		fprintf(out, " (%s)", map_name(place));
}

static void print_source(uint64_t word, FILE *out)
{
	struct source_words source = describe_source(word);
	if (source.op)
		fprintf(out, " %s%s", source.locked ? "locked " : "", source.op);
	if (source.level)
		fprintf(out, " %s%s%s", source.remote ? "remote-" : "", source.level,
			source.miss ? "-miss" : "");
	if (source.transfer)
		fprintf(out, " %s", source.transfer);
}

/* A flag is its bare name, and what is false, null or an empty list is left out. */
static void print_field(const char *key, json_t *value, FILE *out)
{
	if (json_is_true(value)) {
		fprintf(out, " %s", key);
	} else if (json_is_string(value)) {
		fprintf(out, " %s=%s", key, json_string_value(value));
	} else if (json_is_integer(value) || json_array_size(value)) {
		fprintf(out, " %s=", key);
		json_dumpf(value, out, JSON_ENCODE_ANY | JSON_COMPACT);
	}
}

static void print_details(const struct sample_line *line, FILE *out)
{
	const struct sample *sample = line->sample;
	if (sample__has(sample, SAMPLE_DATA_SRC))
		print_source(sample->data_src, out);
	if (sample->latency)
		fprintf(out, " latency=%u", sample->latency);
	if (sample->paddr)
		fprintf(out, " physical=0x%" PRIx64, sample->paddr);
	if (sample->period)
		fprintf(out, " period=%" PRIu64, sample->period);
	for (size_t i = 0; i < sample->nr_counters; i++) {
		const struct counter_value *counter = &sample->counters[i];
		const struct event *member = evlist__find_by_id(line->event->evlist, counter->id);
		fprintf(out, " %s=%" PRIu64, member ? member->name : "counter", counter->value);
	}
	const char *key;
	json_t *value;
	json_object_foreach(line->fields, key, value)
	{
		print_field(key, value, out);
	}
}

void sample_line__print_text(const struct sample_line *line, FILE *out)
{
	const struct sample *sample = line->sample;
	fprintf(out, "%s:", line->event->name);
	if (sample__has(sample, SAMPLE_TID))
		fprintf(out, " %s %d/%d", line->loc->thread->name, sample->pid, sample->tid);
	if (sample__has(sample, SAMPLE_CPU))
		fprintf(out, " [%03d]", sample->cpu);
	if (sample__has(sample, SAMPLE_TIME))
		fprintf(out, " %" PRIu64 ".%09" PRIu64, sample->time_ns / NS_PER_SECOND,
			sample->time_ns % NS_PER_SECOND);
	if (sample->ip) {
		fputs(" code ", out);
		print_place(&line->loc->code, sample->ip, out);
	}
	if (has_data_address(sample)) {
		fputs(" data ", out);
		print_place(&line->loc->data, sample->vaddr, out);
	}
	print_details(line, out);

	for (size_t i = 0; i < sample->chain_len; i++) {
		if (sample__is_chain_marker(sample->chain[i]))
			continue;
		struct place place = find_caller(line, sample->chain[i]);
		fputs("\n\t", out);
		print_place(&place, sample->chain[i], out);
	}
	fputc('\n', out);
}

static json_t *place_json(const struct place *place, uint64_t vaddr)
{
	const struct symbol *symbol = place->symbol;
	return json_pack("{so so so so}", "address", json__hex(vaddr), "symbol",
			 json__name(symbol ? symbol__name(symbol) : NULL), "offset",
			 json__count(symbol, symbol ? offset_in_symbol(place, vaddr) : 0), "map",
			 json__name(map_name(place)));
}

static json_t *source_json(uint64_t word)
{
	struct source_words source = describe_source(word);
	return json_pack("{so ss? ss? sb sb ss? sb}", "word", json__hex(word), "op", source.op,
			 "level", source.level, "miss", source.miss, "remote", source.remote,
			 "transfer", source.transfer, "locked", source.locked);
}

static json_t *chain_json(const struct sample_line *line)
{
	json_t *chain = json_array();
	for (size_t i = 0; i < line->sample->chain_len; i++) {
		uint64_t vaddr = line->sample->chain[i];
		if (sample__is_chain_marker(vaddr))
			continue;
		struct place place = find_caller(line, vaddr);
		json_array_append_new(chain, place_json(&place, vaddr));
	}
	return chain;
}

static json_t *counters_json(const struct evlist *evlist, const struct sample *sample)
{
	json_t *counters = json_array();
	for (size_t i = 0; i < sample->nr_counters; i++) {
		const struct event *member = evlist__find_by_id(evlist, sample->counters[i].id);
		json_array_append_new(counters,
				      json_pack("{so so}", "event",
						json__name(member ? member->name : NULL), "value",
						json__count(true, sample->counters[i].value)));
	}
	return counters;
}

static void put(json_t *object, const char *key, json_t *value_or_null)
{
	json_object_set_new_nocheck(object, key, value_or_null ? value_or_null : json_null());
}

void sample_line__print_json(const struct sample_line *line, FILE *out)
{
	const struct sample *sample = line->sample;
	const struct location *loc = line->loc;
	bool has_thread = sample__has(sample, SAMPLE_TID);
	json_t *json = json_object();
	put(json, "event", json__name(line->event->name));
	put(json, "thread", json__name(has_thread ? loc->thread->name : NULL));
	put(json, "pid", has_thread ? json_integer(sample->pid) : NULL);
	put(json, "tid", has_thread ? json_integer(sample->tid) : NULL);
	put(json, "cpu", sample__has(sample, SAMPLE_CPU) ? json_integer(sample->cpu) : NULL);
	put(json, "time_ns", json__count(sample__has(sample, SAMPLE_TIME), sample->time_ns));
	put(json, "period", json__count(sample__has(sample, SAMPLE_PERIOD), sample->period));
	put(json, "code", sample->ip ? place_json(&loc->code, sample->ip) : NULL);
	put(json, "data", has_data_address(sample) ? place_json(&loc->data, sample->vaddr) : NULL);
	put(json, "physical_address", sample->paddr ? json__hex(sample->paddr) : NULL);
	put(json, "data_source",
	    sample__has(sample, SAMPLE_DATA_SRC) ? source_json(sample->data_src) : NULL);
	put(json, "latency", json__count(sample->latency, sample->latency));
	put(json, "call_chain", sample__has(sample, SAMPLE_CHAIN) ? chain_json(line) : NULL);
	put(json, "counters",
	    sample->nr_counters ? counters_json(line->event->evlist, sample) : NULL);
	put(json, "fields", json_incref(line->fields));
	json__print_line(json, out);
}
