#include "c2c/analysis/collect/collector.h"

#include "common/base/text.h"

enum {
	MAX_LINE_SIZE = 256,
	MAX_ACCESS_SIZE = 128,
};

struct error *collector__init(struct collector *collector, const struct evlist *evlist,
			      struct machine *machine, const struct analysis_options *options)
{
	*collector = (struct collector){
		.evlist = evlist,
		.machine = machine,
		.options = options,
		.line_size = env__line_size(&evlist->env) << options->double_lines,
		.filtering = sample_filter__is_set(&options->filter),
		.has_ibs_registers = xcalloc(EVLIST_MAX_EVENTS, sizeof(bool)),
		.objects = object_index__new(machine),
	};
	collector->kernel_events = kernel_events__new(evlist, machine, collector->objects);
	if (collector->line_size > MAX_LINE_SIZE || !powerof2(collector->line_size))
		return error__new("a line size of %u bytes is not a power of two up to %d",
				  collector->line_size, MAX_LINE_SIZE);
	return NULL;
}

void collector__exit(struct collector *collector)
{
	free(collector->has_ibs_registers);
	tally__exit(&collector->of_hardware);
	tally__exit(&collector->of_ticks);
	site_table__exit(&collector->sites);
	line_store__exit(&collector->store);
	vec__exit(&collector->ticks);
	vec__exit(&collector->lost_ticks);
	vec__exit(&collector->stretches);
	vec__exit(&collector->unsampled_names);
	vec__exit(&collector->serial_windows);
	page_nodes__exit(&collector->page_nodes);
	kernel_events__free(collector->kernel_events);
	object_index__free(collector->objects);
	strpool__exit(&collector->info_strings);
	hashmap__exit(&collector->info);
}

void collector__keep(struct collector *collector, const struct sample *sample,
		     const struct location *loc, uint32_t size, struct access *access)
{
	uint64_t offset_mask = collector->line_size - 1;
	uint32_t room = collector->line_size - (sample->vaddr & offset_mask);
	access->time_ns = sample->time_ns;
	access->vaddr = sample->vaddr;
	access->thread = loc->thread;
	access->cpu = sample__cpu(sample);
	access->memory_node = collector__nodes(collector, sample, loc).memory;
	access->size = MIN(MAX(size, 1), MIN(room, MAX_ACCESS_SIZE));

	struct memory_key key = location__memory_key(loc, sample->vaddr);
	key.offset &= ~offset_mask;
	line_store__add(&collector->store, key, &loc->data, access);
}

void collector__set_info(struct collector *collector, const char *key, const char *value)
{
	const char *interned = strpool__intern(&collector->info_strings, key);
	hashmap__findnew(&collector->info, (uintptr_t)interned, 0)->pointer =
		(void *)strpool__intern_name(&collector->info_strings, value);
}

const char *collector__info(struct collector *collector, const char *key)
{
	const char *interned = strpool__intern(&collector->info_strings, key);
	const union hash_value *value = hashmap__find(&collector->info, (uintptr_t)interned, 0);
	return value ? value->pointer : NULL;
}

bool collector__number(struct collector *collector, const char *key, uint64_t *number)
{
	const char *text = collector__info(collector, key);
	return text && text__to_u64(text, INT64_MAX, number);
}
