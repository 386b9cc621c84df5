#include "c2c/analysis/findings/evidence.h"

#include <inttypes.h>

#include "c2c/analysis/judge/model.h"
#include "common/base/text.h"

#define HIGH_PROBABILITY 0.98

enum {
	MAX_CHANGED_NAMES = 4
};

static const char *bytes_clause(enum verdict verdict)
{
	static const char *const clauses[] = {
		[VERDICT_FALSE_SHARING] = "the threads keep to different bytes",
		[VERDICT_TRUE_SHARING] = "the threads use the same bytes",
		[VERDICT_MIXED] = "the threads share some bytes, and others only lie beside them",
		[VERDICT_UNCLEAR] = "too few samples show which threads use which bytes",
	};
	return clauses[verdict];
}

/* A change is a measurement, and a slow read only a sign, so the two are told apart. */
static void describe_probes(const struct support *support, struct buffer *text)
{
	uint64_t slow = support->moved - support->changed;
	buffer__printf(
		text,
		"In %" PRIu64 " of %" PRIu64 " probe%s, %s while the sampled thread was paused",
		support->changed ?: slow, support->probes, text__plural(support->probes),
		support->changed ? "another CPU changed the line"
				 : "the line was slow to read, as after another CPU's write,");
	if (support->changed && slow)
		buffer__printf(text, ", and in %" PRIu64 " more it was slow to read", slow);
}

static void describe_coincidence(const struct support *support, struct buffer *text)
{
	if (support->moved) {
		describe_probes(support, text);
		buffer__printf(text, ". Probes miss some writes, so the share is inferred from the "
				     "time spent on the line");
		return;
	}
	buffer__printf(text, "The line was not seen to move, so this is inferred from timing: ");
	if (support->crowded) {
		buffer__printf(text, "the threads spent more time on it between them than passed, "
				     "so they cannot have taken turns");
		return;
	}
	if (support->pairs)
		buffer__printf(
			text,
			"%" PRIu64
			" time%s, ticks of two CPUs fell on one line within half a millisecond%s",
			support->pairs, text__plural(support->pairs),
			support->hits ? ", and " : "");
	if (support->hits)
		buffer__printf(text,
			       "%" PRIu64 " watchpoint hit%s came amid another thread's use of it",
			       support->hits, text__plural(support->hits));
	if (!support->pairs && !support->hits)
		buffer__printf(text, "several threads use and write these lines, but no two ticks "
				     "on one line came close together");
}

static void describe_stores(const struct group *group, const struct finding *finding,
			    struct buffer *text)
{
	buffer__printf(text,
		       "This CPU does not say where a store's line came from, so this is inferred: "
		       "%" PRIu64 " sampled stores %s within a millisecond of another CPU's store "
		       "to their line",
		       finding->samples,
		       group->basis == BASIS_STORE_MISSES ? "missed the cache" : "came");
}

static const char *describe_basis(const struct builder *builder, const struct group *group,
				  const struct finding *finding)
{
	const struct support *support = &group->support;
	AUTO_BUFFER text = { 0 };
	switch (group->basis) {
	case BASIS_TRANSFERS:
		buffer__printf(&text,
			       "Hardware sampled %" PRIu64 " transfer%s from another core's cache",
			       finding->samples, text__plural(finding->samples));
		break;
	case BASIS_STORE_MISSES:
	case BASIS_STORES:
		describe_stores(group, finding, &text);
		break;
	case BASIS_PROBES:
		describe_probes(support, &text);
		break;
	default:
		describe_coincidence(support, &text);
	}
	return arena__printf(builder->arena, "%s; %s.", buffer__text(&text),
			     bytes_clause(finding->verdict));
}

/* A probe shows which bytes were written, but not by which thread or code. */
static void note_unseen_writes(const struct builder *builder, struct finding *finding)
{
	const struct contended_line *line = finding->lines.items;
	byte_mask changed = 0;
	vec__for_each(access, &line->line->accesses)
		if (access->probe)
			changed |= access__probed_bytes(
				access, builder->lines->probes.items[access->probe - 1].changed,
				builder->scale);
	AUTO_BUFFER names = { 0 };
	size_t count = 0;
	vec__for_each(piece, &line->pieces) {
		if (piece->writers.len ||
		    !(changed & line__bytes(piece->offset, piece->size, builder->scale)) ||
		    count++ >= MAX_CHANGED_NAMES)
			continue;
		buffer__printf(&names, "%s", names.len ? ", " : "");
		if (piece->label && *piece->label)
			buffer__printf(&names, "%s", piece->label);
		else
			buffer__printf(&names, "the bytes from offset 0x%x", piece->offset);
	}
	if (count)
		notes__add(builder->arena, &finding->notes,
			   "Probes saw %s%s change on line 0x%" PRIx64
			   ", but the code that writes there was not sampled.",
			   buffer__text(&names), count > MAX_CHANGED_NAMES ? " and more" : "",
			   line->vaddr);
}

static bool stays_on_one_core(const struct env *env, const struct line *line)
{
	const struct cpu_place *first = NULL;
	bool several_cpus = false;
	vec__for_each(access, &line->accesses) {
		if (access->cpu < 0 || (size_t)access->cpu >= env->cpu_places.len)
			return false;
		const struct cpu_place *place = &env->cpu_places.items[access->cpu];
		first = first ?: place;
		if (place->core < 0 || place->core != first->core ||
		    place->package != first->package)
			return false;
		several_cpus |= place != first;
	}
	return several_cpus;
}

static void add_notes(const struct builder *builder, const struct group *group,
		      struct finding *finding)
{
	struct arena *arena = builder->arena;
	note_unseen_writes(builder, finding);
	if (group->support.unseen_cost > group->support.cost / 2)
		notes__add(arena, &finding->notes,
			   "Each of these lines moves too seldom for a probe to catch it often. "
			   "The share is extrapolated from the few that were caught, and may be "
			   "far too low.");
	if (group->scattered)
		notes__add(arena, &finding->notes,
			   "This adds up contention on many objects, none of which is large enough "
			   "to be listed by itself.");
	if (group->lines.items[0]->tasks_move)
		notes__add(
			arena, &finding->notes,
			"Several threads appear on one field because work moves between them. They "
			"were not seen on it at the same time.");
	if (group->basis != BASIS_TRANSFERS &&
	    stays_on_one_core(builder->report->env, finding->lines.items->line))
		notes__add(arena, &finding->notes,
			   "These threads ran on hyperthreads of one core, which share its caches. "
			   "They disturb each other less there than they would on separate cores.");
}

static const char *how_to_settle(const struct builder *builder, const struct group *group)
{
	if (group->basis == BASIS_TRANSFERS)
		return "Record a longer run: too few transfers were sampled to tell whether it "
		       "matters.";
	if (group->basis == BASIS_STORES || group->basis == BASIS_STORE_MISSES)
		return "Record it again with `c2c record`, whose probes see stores too.";
	if (group->lines.items[0]->may_be_turns)
		return "Pad the data and time the program: if its threads take turns by the clock, "
		       "it was the pause for each probe that made them meet.";
	if (group->lines.items[0]->rivals_wait)
		return "Record a longer run: the other threads soon wait for one that is paused, "
		       "so only many ticks can tell contention from turns.";
	if (group->basis == BASIS_PROBES)
		return "Record a longer run: it was seen to move, but too few times to tell "
		       "whether it matters.";
	if (!activity__is_probed(builder->activity))
		return "Record it again with probes, which show whether the threads contend or "
		       "take turns.";
	return "Record a longer run with -F 4000, or pad the data and time the program: probes saw "
	       "too little.";
}

void evidence__explain(const struct builder *builder, const struct group *group,
		       struct finding *finding)
{
	finding->probability = group->probability;
	finding->confidence = group->probability >= HIGH_PROBABILITY	  ? CONFIDENCE_HIGH
			      : group->probability >= FINDING_PROBABILITY ? CONFIDENCE_MEDIUM
									  : CONFIDENCE_LOW;
	finding->needs_ticks = group->lines.items[0]->needs_ticks;
	finding->evidence = describe_basis(builder, group, finding);
	if (group->contention_probability < FINDING_PROBABILITY)
		finding->to_settle = how_to_settle(builder, group);
	add_notes(builder, group, finding);
}
