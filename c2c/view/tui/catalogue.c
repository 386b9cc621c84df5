#include "c2c/view/tui/catalogue.h"

#include "common/base/hashmap.h"

static uint64_t mix_text(uint64_t key, const char *text)
{
	return text ? hash__pair(key, hash__bytes(text, strlen(text))) : key;
}

/* Things that look alike are told apart by their rank. */
static uint64_t make_unique(struct hashmap *taken, uint64_t key)
{
	return hash__pair(key, ++hashmap__findnew(taken, key, 0)->number);
}

static uint64_t site_key(const struct catalogue *catalogue, const struct access_row *site)
{
	const struct source_frame *frame = site->access->code->own;
	uint64_t key =
		catalogue->finding_keys.items[site->finding - catalogue->report->findings.items];
	key = mix_text(mix_text(key, site->object->identity), frame->function);
	return hash__pair(hash__pair(key, site->field->offset), frame->line);
}

void catalogue__init(struct catalogue *catalogue, const struct report *report)
{
	*catalogue = (struct catalogue){ .report = report };
	CLEANUP(hashmap__exit) struct hashmap taken = { 0 };
	vec__for_each(finding, &report->findings) {
		vec__push(&catalogue->finding_keys,
			  make_unique(&taken, mix_text(0, finding->identity)));
		site_list__add(&catalogue->sites, finding);
	}
	site_list__rank(&catalogue->sites);
	vec__for_each(site, &catalogue->sites)
		vec__push(&catalogue->site_keys, make_unique(&taken, site_key(catalogue, site)));
}

void catalogue__exit(struct catalogue *catalogue)
{
	vec__exit(&catalogue->sites);
	vec__exit(&catalogue->finding_keys);
	vec__exit(&catalogue->site_keys);
}

const struct finding *catalogue__find_finding(const struct catalogue *catalogue, uint64_t key)
{
	for (size_t i = 0; i < catalogue->finding_keys.len; i++)
		if (catalogue->finding_keys.items[i] == key)
			return &catalogue->report->findings.items[i];
	for (size_t i = 0; i < catalogue->site_keys.len; i++)
		if (catalogue->site_keys.items[i] == key)
			return catalogue->sites.items[i].finding;
	return NULL;
}

const struct access_row *catalogue__find_site(const struct catalogue *catalogue, uint64_t key)
{
	for (size_t i = 0; i < catalogue->site_keys.len; i++)
		if (catalogue->site_keys.items[i] == key)
			return &catalogue->sites.items[i];
	const struct finding *finding = catalogue__find_finding(catalogue, key);
	vec__for_each(site, &catalogue->sites)
		if (site->finding == finding)
			return site;
	return NULL;
}
