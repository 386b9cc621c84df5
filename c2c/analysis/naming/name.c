/* Takes a finding through the stages of naming. */
#include "c2c/analysis/naming.h"
#include "c2c/analysis/naming/describe.h"
#include "c2c/analysis/naming/field_list.h"
#include "c2c/analysis/naming/hot_objects.h"
#include "c2c/analysis/naming/identity.h"
#include "c2c/analysis/naming/pieces.h"
#include "c2c/analysis/naming/placement.h"
#include "c2c/analysis/naming/regions.h"
#include "c2c/analysis/naming/summary.h"

struct namer *namer__new(struct machine *machine, struct object_index *objects,
			 const struct env *env, uint32_t line_size, struct arena *arena)
{
	struct namer *namer = xmalloc(sizeof(*namer));
	*namer = (struct namer){ .symbolizer = symbolizer__new(machine, arena),
				 .objects = objects,
				 .line_size = MIN(line_size, MAX_LINE_SIZE),
				 .arena = arena,
				 .decoder = decoder__new(env->arch) };
	return namer;
}

void namer__free(struct namer *namer)
{
	if (!namer)
		return;
	hashmap__for_each(entry, &namer->attributions)
		attribution__exit(entry->value.pointer);
	hashmap__exit(&namer->attributions);
	hashmap__exit(&namer->allocation_types);
	hashmap__exit(&namer->pointees);
	hashmap__exit(&namer->locations);
	hashmap__exit(&namer->ranks);
	hashmap__exit(&namer->namesakes);
	hashmap__exit(&namer->calls);
	decoder__free(namer->decoder);
	symbolizer__free(namer->symbolizer);
	arena__exit(&namer->scratch);
	free(namer);
}

void namer__name(struct namer *namer, struct finding *finding)
{
	struct attribution *attribution = arena__new(&namer->scratch, struct attribution, 1);
	attribution->finding = finding;
	attribution__find_regions(namer, attribution);
	attribution__place_types(namer, attribution);
	attribution__find_objects(namer, attribution);
	vec__for_each(object, &attribution->objects) {
		hot_object__list_fields(namer, *object);
		hot_object__describe(namer, *object);
		(*object)->reported->identity = hot_object__identify(namer, *object);
	}
	attribution__draw_lines(namer, attribution);
	attribution__summarise(namer, attribution);
	if (finding->objects.len)
		hashmap__findnew(&namer->attributions, (uintptr_t)finding->objects.items, 0)
			->pointer = attribution;
	else
		attribution__exit(attribution);
}
