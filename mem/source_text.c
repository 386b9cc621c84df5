#include "mem/source_text.h"

#include <linux/perf_event.h>

#include "common/event/data_src.h"

void source_text__level(uint64_t data_src, struct buffer *out)
{
	static const char *const names[NR_LEVELS] = {
		[LEVEL_L0] = "L0",
		[LEVEL_L1] = "L1",
		[LEVEL_FILL_BUFFER] = "LFB/MAB",
		[LEVEL_L2] = "L2",
		[LEVEL_L2_BUFFER] = "L2 MHB",
		[LEVEL_L3] = "L3",
		[LEVEL_L4] = "L4",
		[LEVEL_ANY_CACHE] = "Any cache",
		[LEVEL_MEMORY_CACHE] = "Memory-side Cache",
		[LEVEL_RAM] = "RAM",
		[LEVEL_PMEM] = "PMEM",
		[LEVEL_CXL] = "CXL",
		[LEVEL_IO] = "I/O",
		[LEVEL_UNCACHED] = "Uncached",
	};
	struct data_level level = data_src__level(data_src);
	if (level.level == LEVEL_UNKNOWN)
		buffer__printf(out, "N/A");
	else
		buffer__printf(out, "%s%s %s", level.remote ? "Remote " : "", names[level.level],
			       level.miss ? "miss" : "hit");
}

/* The names of the set bits, joined by "or", or "N/A". `names` is indexed by bit. */
static void put_flags(unsigned flags, const char *const *names, size_t nr_names, struct buffer *out)
{
	size_t start = out->len;
	for (size_t bit = 0; bit < nr_names; bit++)
		if (flags >> bit & 1 && names[bit])
			buffer__printf(out, "%s%s", out->len > start ? " or " : "", names[bit]);
	if (out->len == start)
		buffer__printf(out, "N/A");
}

void source_text__snoop(uint64_t data_src, struct buffer *out)
{
	enum {
		SNOOP_BITS = 5
	};
	static const char *const names[] = { NULL, "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };
	struct data_src src = data_src__unpack(data_src);
	put_flags(src.snoop | src.snoopx << SNOOP_BITS, names, ARRAY_SIZE(names), out);
}

void source_text__tlb(uint64_t data_src, struct buffer *out)
{
	static const char *const names[] = { [3] = "L1", "L2", "Walker", "Fault" };
	unsigned tlb = data_src__unpack(data_src).tlb;
	put_flags(tlb, names, ARRAY_SIZE(names), out);
	if (tlb & (PERF_MEM_TLB_HIT | PERF_MEM_TLB_MISS))
		buffer__printf(out, tlb & PERF_MEM_TLB_HIT ? " hit" : " miss");
}

void source_text__blocked(uint64_t data_src, struct buffer *out)
{
	static const char *const names[] = { NULL, "Data", "Addr" };
	put_flags(data_src__unpack(data_src).blocked, names, ARRAY_SIZE(names), out);
}
