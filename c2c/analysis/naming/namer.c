#include "c2c/analysis/naming/namer.h"

struct pointee_list namer__find_pointees(struct namer *namer, const struct site *site,
					 size_t *budget)
{
	union hash_value *known = hashmap__findnew(&namer->pointees, (uintptr_t)site, 0);
	if (!known->pointer && *budget) {
		--*budget;
		struct call_chain chain = site__chain(site);
		struct pointee recorded = { .offset = site->displacement,
					    .indexed = site->indexed,
					    .exact = true };
		struct pointees found = { 0 };
		pointers__of_access(namer->symbolizer->pointers, &chain, &recorded,
				    site->base_register, &found);
		struct pointee_list *list = arena__new(&namer->scratch, struct pointee_list, 1);
		arena__keep(&namer->scratch, list, &found.all);
		vec__exit(&found.all);
		known->pointer = list;
	}
	return known->pointer ? *(struct pointee_list *)known->pointer : (struct pointee_list){ 0 };
}

struct ids namer__keep_ids(struct namer *namer, const struct idset *set)
{
	struct ids ids;
	arena__keep(namer->arena, &ids, set);
	return ids;
}

const struct attribution *namer__find_attribution(struct namer *namer,
						  const struct finding *finding)
{
	union hash_value *value =
		hashmap__find(&namer->attributions, (uintptr_t)finding->objects.items, 0);
	return value ? value->pointer : NULL;
}
