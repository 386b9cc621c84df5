#include "common/data/spe/source.h"

#include <linux/perf_event.h>

#include "common/base/compiler.h"

#define MEM(field, value) PERF_MEM_S(field, value)
#define LEVEL(level, number) (MEM(LVL, level) | MEM(LVLNUM, number))
#define HIT(level, number) (LEVEL(level, number) | MEM(LVL, HIT))
#define NO_SNOOP MEM(SNOOP, NONE)
#define HITM MEM(SNOOP, HITM)
#define REMOTE MEM(REMOTE, REMOTE)
/* Headers before Linux 6.1 lack PERF_MEM_SNOOPX_PEER. */
#define PEER (UINT64_C(2) << PERF_MEM_SNOOPX_SHIFT)
#define SNOOP_BITS (UINT64_C(0x1f) << PERF_MEM_SNOOP_SHIFT | PEER)

#define L1_HIT (HIT(L1, L1) | NO_SNOOP)
#define L2_HIT (HIT(L2, L2) | NO_SNOOP)
#define OTHER_CORE (HIT(L2, L2) | PEER)
#define OTHER_CLUSTER (HIT(L3, L3) | PEER)
#define SYSTEM_CACHE (HIT(L3, L3) | MEM(SNOOP, HIT))
#define OTHER_SOCKET (LEVEL(NA, NA) | REMOTE | PEER)
#define DRAM (HIT(LOC_RAM, RAM) | NO_SNOOP)

enum {
	NR_CODES = 19,
	ARM = 0x41,
	HISILICON = 0x48,
	NVIDIA = 0x4e,
	MICROSOFT = 0x6d,
	AMPERE = 0xc0,
};

struct source_table {
	uint64_t data_src[NR_CODES]; /* 0 for a code without a known meaning */
};

static const struct source_table arm_sources = { {
	[0x0] = L1_HIT,
	[0x8] = L2_HIT,
	[0x9] = OTHER_CORE,
	[0xa] = OTHER_CLUSTER,
	[0xb] = SYSTEM_CACHE,
	[0xc] = OTHER_CLUSTER,
	[0xd] = OTHER_SOCKET,
	[0xe] = DRAM,
} };

static const struct source_table ampere_sources = { {
	[0x0] = OTHER_CORE,
	[0x3] = SYSTEM_CACHE,
	[0x5] = OTHER_SOCKET,
	[0x7] = DRAM,
	[0x8] = L1_HIT,
	[0x9] = L2_HIT,
} };

static const struct source_table hisilicon_sources = { {
	[0] = OTHER_CORE,
	[1] = OTHER_CORE | HITM,
	[2] = SYSTEM_CACHE,
	[3] = HIT(L3, L3) | HITM,
	[4] = HIT(REM_CCE1, L3) | PEER,
	[5] = HIT(REM_CCE1, L3) | PEER | HITM,
	[6] = LEVEL(REM_CCE2, ANY_CACHE) | REMOTE | PEER,
	[7] = LEVEL(REM_CCE2, ANY_CACHE) | REMOTE | PEER | HITM,
	[8] = DRAM,
	[9] = HIT(REM_RAM1, RAM) | REMOTE,
	[13] = HIT(IO, NA),
	[16] = L2_HIT,
	[17] = HIT(L2, L2) | HITM,
	[18] = L1_HIT,
} };

static const struct {
	uint8_t implementer;
	uint16_t part;
	const struct source_table *table;
} cpus[] = {
	{ ARM, 0xd0c, &arm_sources },		  /* Neoverse N1 */
	{ ARM, 0xd40, &arm_sources },		  /* Neoverse V1 */
	{ ARM, 0xd44, &arm_sources },		  /* Cortex-X1 */
	{ ARM, 0xd49, &arm_sources },		  /* Neoverse N2 */
	{ ARM, 0xd4b, &arm_sources },		  /* Cortex-A78C */
	{ ARM, 0xd4c, &arm_sources },		  /* Cortex-X1C */
	{ ARM, 0xd4d, &arm_sources },		  /* Cortex-A715 */
	{ ARM, 0xd4e, &arm_sources },		  /* Cortex-X3 */
	{ ARM, 0xd4f, &arm_sources },		  /* Neoverse V2 */
	{ ARM, 0xd81, &arm_sources },		  /* Cortex-A720 */
	{ ARM, 0xd82, &arm_sources },		  /* Cortex-X4 */
	{ ARM, 0xd83, &arm_sources },		  /* Neoverse V3AE */
	{ ARM, 0xd84, &arm_sources },		  /* Neoverse V3 */
	{ ARM, 0xd85, &arm_sources },		  /* Cortex-X925 */
	{ ARM, 0xd87, &arm_sources },		  /* Cortex-A725 */
	{ ARM, 0xd89, &arm_sources },		  /* Cortex-A720AE */
	{ NVIDIA, 0x010, &arm_sources },	  /* Olympus */
	{ MICROSOFT, 0xd49, &arm_sources },	  /* Cobalt 100, which is a Neoverse N2 */
	{ AMPERE, 0xac4, &ampere_sources },	  /* AmpereOne */
	{ HISILICON, 0xd06, &hisilicon_sources }, /* HIP12 */
};

const struct source_table *source_table__find(uint64_t midr)
{
	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++)
		if (cpus[i].implementer == (midr >> 24 & 0xff) &&
		    cpus[i].part == (midr >> 4 & 0xfff))
			return cpus[i].table;
	return NULL;
}

const struct source_table *source_table__of_env(const struct env *env)
{
	return env->cpuid ? source_table__find(strtoull(env->cpuid, NULL, 16)) : NULL;
}

static const struct cache {
	uint64_t access;
	uint64_t miss;
	uint64_t level;
} caches[] = {
	{ SPE_L1_ACCESS, SPE_L1_MISS, LEVEL(L1, L1) },
	{ SPE_L2_ACCESS, SPE_L2_MISS, LEVEL(L2, L2) },
	{ SPE_LLC_ACCESS, SPE_LLC_MISS, LEVEL(L3, L3) },
};

static uint64_t outermost_level(uint64_t events)
{
	for (size_t i = ARRAY_SIZE(caches); i-- > 0;)
		if (events & (caches[i].access | caches[i].miss))
			return caches[i].level |
			       (events & caches[i].miss ? MEM(LVL, MISS) : MEM(LVL, HIT));
	return LEVEL(NA, NA);
}

static uint64_t level_of_load(uint64_t events)
{
	for (size_t i = 0; i < ARRAY_SIZE(caches); i++) {
		if (events & caches[i].access && !(events & caches[i].miss))
			return caches[i].level | MEM(LVL, HIT);
		if (events & SPE_RECENTLY_FETCHED)
			return HIT(LFB, LFB);
	}
	return outermost_level(events);
}

static uint64_t snoop_of(uint64_t events)
{
	if (!(events & SPE_SNOOPED))
		return MEM(SNOOP, NA);
	return events & SPE_MODIFIED ? HITM : MEM(SNOOP, HIT);
}

static uint64_t tlb_of(uint64_t events)
{
	if (!(events & SPE_TLB_ACCESS))
		return MEM(TLB, NA);
	return MEM(TLB, WK) | (events & SPE_TLB_MISS ? MEM(TLB, MISS) : MEM(TLB, HIT));
}

uint64_t spe_record__data_src(const struct spe_record *record, const struct source_table *table)
{
	uint64_t events = record->events;
	uint64_t data_src = 0;
	/* The CPUs in the tables tell nothing of where a store went. */
	if (table && record->is_store)
		data_src = LEVEL(NA, NA);
	else if (table && record->present & SPE_SOURCE && record->source < NR_CODES)
		data_src = table->data_src[record->source];
	if (!data_src)
		data_src = record->is_store ? outermost_level(events) : level_of_load(events);
	if (!(data_src & SNOOP_BITS))
		data_src |= snoop_of(events);
	return data_src | (record->is_store ? MEM(OP, STORE) : MEM(OP, LOAD)) | tlb_of(events) |
	       (events & SPE_REMOTE ? REMOTE : 0) | (record->is_atomic ? MEM(LOCK, LOCKED) : 0);
}
