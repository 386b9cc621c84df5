#include <inttypes.h>

#include "c2c/analysis/advice.h"
#include "c2c/analysis/advice/false_sharing.h"
#include "c2c/analysis/advice/true_sharing.h"
#include "common/base/text.h"

struct advisor *advisor__new(struct namer *namer)
{
	struct advisor *advisor = xmalloc(sizeof(*advisor));
	*advisor = (struct advisor){ .namer = namer,
				     .sources = sources__new(namer->symbolizer->machine),
				     .spacing = advice__spacing(namer->line_size) };
	return advisor;
}

void advisor__free(struct advisor *advisor)
{
	if (!advisor)
		return;
	sources__free(advisor->sources);
	hashmap__exit(&advisor->line_index);
	free(advisor);
}

void advisor__set_lines(struct advisor *advisor, const struct line *lines, size_t count)
{
	advisor->lines.items = lines;
	advisor->lines.len = count;
	hashmap__exit(&advisor->line_index);
}

static void advise_placement(struct advisor *advisor)
{
	const struct finding *finding = advisor->finding;
	struct ids cpus = finding->cpu_nodes;
	struct ids memory = finding->memory_nodes;
	AUTO_FREE char *used_from = idset__format(cpus.items, cpus.len);
	AUTO_FREE char *held_on = idset__format(memory.items, memory.len);
	if (cpus.len && memory.len && !ids__overlap(cpus, memory))
		advisor__add(advisor, "place-memory",
			     "The memory is on node%s %s but is used only from node%s %s. Let a "
			     "thread that uses it write it first, allocate it on node %" PRId32
			     ", or run under numactl --membind=%s.",
			     text__plural(memory.len), held_on, text__plural(cpus.len), used_from,
			     cpus.items[0], used_from);
	if (cpus.len > 1 && finding->verdict != VERDICT_FALSE_SHARING) {
		int32_t node = memory.len == 1 && ids__overlap(cpus, memory) ? memory.items[0]
									     : cpus.items[0];
		advisor__add(advisor, "place-threads",
			     "The line travels between nodes %s, which costs more than within one. "
			     "Keep one copy for each node, or keep these threads together, as with "
			     "numactl --cpunodebind=%" PRId32 " --membind=%" PRId32 ".",
			     used_from, node, node);
	}
}

static void begin(struct advisor *advisor, struct finding *finding)
{
	advisor->finding = finding;
	advisor->attribution = namer__find_attribution(advisor->namer, finding);
}

static void end(struct advisor *advisor)
{
	arena__keep(advisor->namer->arena, &advisor->finding->advice, &advisor->advice);
	vec__exit(&advisor->advice);
	vec__exit(&advisor->replacements);
	vec__exit(&advisor->dealt_with);
	hashmap__exit(&advisor->aligned);
	hashmap__exit(&advisor->usages);
	hashmap__exit(&advisor->dialects);
}

void advisor__advise(struct advisor *advisor, struct finding *finding)
{
	begin(advisor, finding);
	if (finding->verdict == VERDICT_UNCLEAR) {
		advisor__add(advisor, "record-longer",
			     "Too few samples fell on this memory to tell false sharing from true. "
			     "Record for longer before changing anything.");
	} else if (advisor->attribution) {
		if (finding->verdict == VERDICT_TRUE_SHARING)
			advise__trial_layout(advisor);
		else
			advise__false_sharing(advisor);
		if (finding->verdict != VERDICT_FALSE_SHARING)
			advise__true_sharing(advisor);
	}
	advise_placement(advisor);
	end(advisor);
}

void advisor__advise_layout(struct advisor *advisor, struct finding *finding)
{
	begin(advisor, finding);
	if (advisor->attribution && finding->verdict != VERDICT_TRUE_SHARING)
		advise__false_sharing(advisor);
	end(advisor);
}
