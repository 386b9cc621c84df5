#include "c2c/analysis/findings/waits.h"

enum {
	MAX_LISTED_WAITS = 10
};

static struct memory_key line_key_of(const struct builder *builder, const struct futex_wait *wait)
{
	struct place place = machine__find_place(builder->collector->machine, wait->process,
						 wait->vaddr, wait->time_ns);
	struct memory_key key = process__memory_key(wait->process, place.map, wait->vaddr);
	key.offset = ROUND_DOWN(key.offset, builder->scale->line_size);
	return key;
}

/* The name of the field at `vaddr`, if the finding has one there. */
static const char *describe_field(const struct builder *builder, const struct finding *finding,
				  uint64_t vaddr)
{
	vec__for_each(line, &finding->lines) {
		vec__for_each(use, &line->uses) {
			if (use->vaddr != vaddr || !use->object)
				continue;
			if (!use->field || !use->field->path || !*use->field->path)
				return use->object->description;
			return arena__printf(builder->arena, "%s in %s", use->field->path,
					     use->object->description);
		}
	}
	return finding->title;
}

static const char *describe_address(const struct builder *builder, const struct futex_wait *wait)
{
	struct data_object object = object_index__find(builder->collector->objects, wait->process,
						       wait->vaddr, wait->time_ns);
	if (object.place.symbol)
		return symbol__name(object.place.symbol);
	return arena__printf(builder->arena, "%s memory", object_kind__key(object.kind));
}

void waits__attach(const struct builder *builder)
{
	struct report *report = builder->report;
	const struct kernel_summary *summary =
		kernel_events__summary(builder->collector->kernel_events);
	report->waits_recorded = summary->waits_recorded;
	report->migrations_recorded = summary->migrations_recorded;
	report->migrations = summary->migrations;
	if (!summary->waits.len)
		return;

	struct hashmap findings_by_line = { 0 };
	vec__for_each(finding, &report->findings)
		vec__for_each(line, &finding->lines)
			hashmap__findnew(&findings_by_line, line->line->key.offset,
					 line->line->key.backing)
				->pointer = finding;

	AUTO_VEC(struct lock_wait) listed = { 0 };
	vec__for_each(wait, &summary->waits) {
		struct memory_key key = line_key_of(builder, wait);
		const union hash_value *found =
			hashmap__find(&findings_by_line, key.offset, key.backing);
		struct finding *finding = found ? found->pointer : NULL;
		if (finding)
			finding->lock_wait_ns += wait->slept_ns;
		if (listed.len == MAX_LISTED_WAITS)
			continue;
		*vec__append(&listed) = (struct lock_wait){
			.vaddr = wait->vaddr,
			.description = finding ? describe_field(builder, finding, wait->vaddr)
					       : describe_address(builder, wait),
			.calls = wait->calls,
			.slept_ns = wait->slept_ns,
		};
	}
	hashmap__exit(&findings_by_line);
	arena__keep(builder->arena, &report->lock_waits, &listed);
}
