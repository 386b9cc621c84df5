#include "common/record/preload/sites.h"

/* A report and its release cost about half a microsecond. */
struct allowance {
	uint32_t per_second;
	uint32_t burst;
};

static const struct allowance for_process = { 2000, 4096 };
static const struct allowance for_site = { 4, 16 };
static const struct allowance for_wanted_sites = { 10000, 4096 };

enum {
	REST_EPOCHS = 4,
	REPORTS_PER_DEPTH = 4,
	/* With more, the site is in a recursion, where a new depth means nothing. */
	MAX_DEPTHS = 4,
	MAX_PROBES = 16,
};

_Atomic uint64_t sites__callers[1 << CALLER_BITS];

static APART _Atomic uint64_t process_budget, wanted_budget;

void sites__forget_code(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(sites__callers); i++) {
		if (sites__callers[i])
			sites__callers[i] = 0;
	}
}

/* The caller has made a real call, so its rule can be followed without a check. */
uintptr_t sites__find_outer_caller(const struct allocation *allocation)
{
	const struct frame *caller = &allocation->caller;
	union frame_rule rule = stacks__find_rule(caller->pc);
	if (!rule.bits)
		return 0;
	bool from_fp = rule.cfa & RULE_FROM_FP;
	uintptr_t offset = (rule.cfa & ~RULE_FLAGS) + rule.return_address * sizeof(uintptr_t);
	_Atomic uint64_t *entry = &sites__callers[hash__bits(caller->pc, CALLER_BITS)];
	if (!*entry && offset < UINT16_MAX)
		*entry = caller->pc << 16 | offset | (from_fp ? CALLER_FROM_FP : 0);
	return frame__code_address(
		*(const uintptr_t *)((from_fp ? caller->fp : caller->sp) + offset));
}

static void describe_site(struct shadow *shadow, uint32_t index,
			  const struct allocation *allocation, uintptr_t outer_caller)
{
	struct site_facts *facts = &shadow->site_facts[index];
	facts->frames[0] = allocation->caller.pc;
	facts->frames[1] = outer_caller;
	facts->call = allocation->call;
	facts->alignment_log2 = allocation->alignment_log2;
}

struct site *sites__findnew(struct shadow *shadow, const struct allocation *allocation,
			    uintptr_t outer_caller)
{
	uint64_t key = site__key(allocation, outer_caller);
	for (uint32_t probe = 0; probe < MAX_PROBES; probe++) {
		uint32_t index = (hash__bits(key, SITE_BITS) + probe) % (1 << SITE_BITS);
		struct site *site = &shadow->sites[index];
		uint64_t found = site->key;
		if (!found)
			site->word = index << SHADOW_SITE_SHIFT | SHADOW_WRITTEN | SHADOW_LIVE;
		if (!found && atomic_compare_exchange_strong(&site->key, &found, key)) {
			describe_site(shadow, index, allocation, outer_caller);
			return site;
		}
		if (found == key)
			return site;
	}
	return NULL;
}

/* A budget is the time by which all that was spent will have been earned. A race overspends. */
static bool spend(_Atomic uint64_t *budget, struct allowance allowance, uint64_t now)
{
	uint64_t price = process.settings.stamps_per_ms * 1000 / allowance.per_second;
	uint64_t earned_at = MAX(atomic_load_explicit(budget, memory_order_relaxed), now) + price;
	if (earned_at - now > price * allowance.burst)
		return false;
	atomic_store_explicit(budget, earned_at, memory_order_relaxed);
	return true;
}

bool sites__pay(struct shadow *shadow, struct site *site, const struct allocation *allocation)
{
	struct site_facts *facts = &shadow->site_facts[site - shadow->sites];
	unsigned depth = site__depth(allocation);
	if (!(site->known_depths >> depth & 1)) {
		if (++facts->nr_reported[depth] >= REPORTS_PER_DEPTH)
			site->known_depths |= UINT64_C(1) << depth;
		if (++facts->nr_for_depths >= MAX_DEPTHS * REPORTS_PER_DEPTH)
			site->known_depths = UINT64_MAX;
		return true;
	}
	uint64_t now = channel__stamp(&process.settings);
	uint32_t epoch = shadow->epoch;
	bool is_wanted = site->wanted_until > epoch;
	if (spend(&facts->budget, for_site, now) || spend(&process_budget, for_process, now) ||
	    (is_wanted && spend(&wanted_budget, for_wanted_sites, now)))
		return true;
	site->rests_until = epoch + (is_wanted ? 1 : REST_EPOCHS);
	return false;
}
