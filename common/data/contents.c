#include "common/data/contents.h"

#include <errno.h>
#include <inttypes.h>

#include "common/data/features.h"

struct extent source__extent(const struct source *source, size_t first, size_t end)
{
	bool is_copied = source__is_copied(source, first);
	uint64_t start = source->places.items[first].offset;
	uint64_t stop = source->section.offset + source->section.size;
	if (end < source->places.len)
		stop = source->places.items[end].offset;
	else if (is_copied)
		stop = source->copy.file.size;
	return (struct extent){ is_copied ? &source->copy.file : source->file,
				{ start, stop - start } };
}

void contents__exit(struct contents *contents)
{
	vec__for_each(source, &contents->sources) {
		timeline__exit(&source->timeline);
		vec__exit(&source->places);
		inflated_copy__exit(&source->copy);
	}
	vec__exit(&contents->sources);
	vec__exit(&contents->build_ids);
	hashmap__exit(&contents->known_build_ids);
	strpool__exit(&contents->paths);
	process_notes__exit(&contents->processes);
	deferred_chains__exit(&contents->deferred);
	shared_lines__exit(&contents->shared_lines);
	spe_trace__free(contents->spe);
	codec__free(contents->codec);
	evlist__free(contents->evlist);
	input__exit(&contents->input);
	free(contents->damage);
}

struct error *contents__tolerate(struct contents *contents, struct error *err)
{
	if (!err || err->code == E2BIG)
		return err;
	if (!contents->damage)
		contents->damage = xstrdup(err->message);
	error__free(err);
	return NULL;
}

struct error *contents__add_event(struct contents *contents, const struct perf_event_attr *attr,
				  struct cursor ids)
{
	if (contents->evlist->events.len == EVLIST_MAX_EVENTS)
		return error__new("it has more events than the limit of %d", EVLIST_MAX_EVENTS);
	struct event *event = evlist__add(contents->evlist, attr, NULL);
	while (ids.remaining >= sizeof(uint64_t))
		evlist__add_id(contents->evlist, event, cursor__u64(&ids));
	return NULL;
}

struct error *contents__add_feature(struct contents *contents, uint64_t feature, struct cursor body,
				    uint64_t offset)
{
	/*
	 * In a pipe, an empty feature with a number that depends on perf's version ends the list.
	 */
	if (!feature__is_read(feature) || !body.remaining ||
	    contents->features_read & FEATURE_BIT(feature))
		return NULL;
	contents->features_read |= FEATURE_BIT(feature);
	struct error *err = feature__read(feature, body, contents->evlist);
	return contents__tolerate(contents, error__wrap(err, "at offset 0x%" PRIx64, offset));
}

void contents__add_build_id(struct contents *contents, const struct build_id_record *build_id)
{
	struct build_id_record kept = *build_id;
	kept.path = strpool__intern(&contents->paths, build_id->path);
	union hash_value *known = hashmap__findnew(&contents->known_build_ids, (uintptr_t)kept.path,
						   hash__bytes(&kept.id, sizeof(kept.id)));
	if (!known->number++)
		vec__push(&contents->build_ids, kept);
}
