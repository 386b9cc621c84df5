/* Both tables are caches: a collision forgets an entry, which at worst delays a change of mind. */
#include "common/record/pipeline/focus.h"

#include "common/base/clock.h"

#define RECENT_NS NS_PER_SECOND

enum {
	NR_SITES = 4096,
	LINES_PER_CPU = 4096,
	/* After this many ticks without a shared line, one tick in SPOT_CHECK has its evidence. */
	PRIVATE_TICKS = 16,
	SPOT_CHECK = 16,
};

struct site {
	uint64_t ip;
	uint64_t private_ticks;
};

/* Each time is that until which the fact counts as recent. */
struct line {
	uint32_t tag;
	int32_t tid;
	uint64_t used_until_ns;
	uint64_t written_until_ns;
	uint64_t shared_until_ns;
};

struct focus {
	uint32_t line_size;
	size_t nr_lines;
	struct site sites[NR_SITES];
	struct line lines[];
};

struct focus *focus__new(uint32_t line_size, uint32_t nr_cpus)
{
	size_t nr_lines = (size_t)LINES_PER_CPU * nr_cpus;
	struct focus *focus = xcalloc(1, sizeof(*focus) + nr_lines * sizeof(*focus->lines));
	focus->nr_lines = nr_lines;
	focus->line_size = line_size;
	return focus;
}

void focus__free(struct focus *focus)
{
	free(focus);
}

static struct site *findnew_site(struct focus *focus, uint64_t ip)
{
	struct site *site = &focus->sites[hash__pair(ip, 0) % NR_SITES];
	if (site->ip != ip)
		*site = (struct site){ .ip = ip };
	return site;
}

bool focus__wants_evidence(struct focus *focus, uint64_t ip)
{
	uint64_t ticks = findnew_site(focus, ip)->private_ticks++;
	return ticks < PRIVATE_TICKS || ticks % SPOT_CHECK == 0;
}

bool focus__note_access(struct focus *focus, const struct sample *sample, struct memory_key key,
			bool writes)
{
	uint64_t hash = hash__pair(key.backing, key.offset / focus->line_size);
	struct line *line = &focus->lines[hash % focus->nr_lines];
	if (line->tag != hash >> 32)
		*line = (struct line){ .tag = hash >> 32 };

	uint64_t now_ns = sample->time_ns;
	if (writes)
		line->written_until_ns = now_ns + RECENT_NS;
	if (line->tid != sample->tid && now_ns < MIN(line->used_until_ns, line->written_until_ns))
		line->shared_until_ns = now_ns + RECENT_NS;
	line->tid = sample->tid;
	line->used_until_ns = now_ns + RECENT_NS;
	bool shared = now_ns < line->shared_until_ns;
	if (shared)
		findnew_site(focus, sample->ip)->private_ticks = 0;
	return shared;
}
