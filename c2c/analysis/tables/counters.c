#include "c2c/analysis/tables/counters.h"

#include <linux/perf_event.h>

enum {
	BLOCKED_BY_DATA = 2,
	BLOCKED_BY_ADDRESS = 4,
};

static uint64_t select_level(struct data_level level, const struct data_src *src)
{
	switch (level.level) {
	case LEVEL_L0:
	case LEVEL_L1:
		return COUNTER(L1);
	case LEVEL_FILL_BUFFER:
	case LEVEL_L2_BUFFER:
		return COUNTER(FILL_BUFFER);
	case LEVEL_L2:
		return level.remote ? COUNTER(REMOTE_HIT) : COUNTER(L2);
	case LEVEL_L3:
	case LEVEL_L4:
	case LEVEL_ANY_CACHE:
		return level.remote ? COUNTER(REMOTE_HIT) : COUNTER(LLC);
	case LEVEL_MEMORY_CACHE:
	case LEVEL_RAM:
	case LEVEL_PMEM:
	case LEVEL_CXL:
		return (level.remote ? COUNTER(REMOTE_DRAM) : COUNTER(LOCAL_DRAM)) |
		       (src->snoop & PERF_MEM_SNOOP_HIT ? COUNTER(DRAM_SHARED)
							: COUNTER(DRAM_EXCLUSIVE));
	case LEVEL_IO:
		return COUNTER(LOAD_IO);
	case LEVEL_UNCACHED:
		return COUNTER(LOAD_UNCACHED);
	default:
		return 0;
	}
}

static uint64_t select_load(enum transfer transfer, struct data_level level,
			    const struct data_src *src)
{
	uint64_t source = level.miss ? COUNTER(LOAD_MISS) : select_level(level, src);
	if (transfer == TRANSFER_NONE)
		return source;
	/* In perf's tables a HITM is a source of its own, but a peer load is also a level's hit. */
	uint64_t counter = UINT64_C(1) << transfer;
	return counter & COUNTERS_HITM ? counter : counter | source;
}

static uint64_t select_store(struct data_level level)
{
	if (level.level == LEVEL_UNKNOWN)
		return COUNTER(STORE_NO_LEVEL);
	if (level.level == LEVEL_UNCACHED)
		return COUNTER(STORE_UNCACHED);
	bool in_l1 = level.level == LEVEL_L0 || level.level == LEVEL_L1;
	return in_l1 && !level.miss ? COUNTER(STORE_L1_HIT) : COUNTER(STORE_L1_MISS);
}

uint64_t perf_counters__select(uint64_t data_src, bool has_address, bool mapped)
{
	struct data_src src = data_src__unpack(data_src);
	struct data_class class = data_src__classify(data_src);
	uint64_t selected = COUNTER(RECORDS) | (class.locked ? COUNTER(LOCKED) : 0) |
			    (src.blocked & BLOCKED_BY_DATA ? COUNTER(BLOCKED_BY_DATA) : 0) |
			    (src.blocked & BLOCKED_BY_ADDRESS ? COUNTER(BLOCKED_BY_ADDRESS) : 0);
	if (class.op == MEMORY_OP_NONE)
		return selected | COUNTER(UNPARSED);

	bool is_load = class.op == MEMORY_OP_LOAD;
	selected |= is_load ? COUNTER(LOADS) : COUNTER(STORES);
	if (!has_address)
		return selected | (is_load ? COUNTER(LOAD_NO_ADDRESS) : COUNTER(STORE_NO_ADDRESS));
	if (!mapped)
		selected |= COUNTER(UNMAPPED);
	struct data_level level = data_src__level(data_src);
	if (is_load)
		return selected | select_load(class.transfer, level, &src);
	return selected | select_store(level) | (class.transfer ? COUNTER(STORE_TRANSFERS) : 0);
}

void perf_counters__add(struct perf_counters *counters, uint64_t selected, uint64_t samples)
{
	for (; selected; selected &= selected - 1)
		counters->of[__builtin_ctzll(selected)] += samples;
}

uint64_t perf_counters__sum(const struct perf_counters *counters, uint64_t selected)
{
	uint64_t sum = 0;
	for (; selected; selected &= selected - 1)
		sum += counters->of[__builtin_ctzll(selected)];
	return sum;
}
