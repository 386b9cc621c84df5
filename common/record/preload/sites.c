#include "common/record/preload/sites.h"

/* A report and its release cost about half a microsecond. */
struct allowance {
	uint32_t per_second;
	uint32_t burst;
};

static const struct allowance for_process = { 2000, 8192 };
static const struct allowance for_site = { 10, 32 };
static const struct allowance for_wanted_site = { 50000, 10000 };

enum {
	REST_EPOCHS = 4
};

static APART _Atomic uint64_t process_budget;

struct site *sites__findnew(struct shadow *shadow, const struct allocation *allocation)
{
	union frame_rule rule = stacks__find_rule(allocation->caller.pc);
	uintptr_t outer_caller = frame__return_address(&allocation->caller, rule);
	uint64_t key = site__key(allocation, outer_caller);
	struct site *site = sites__seek(shadow, key);
	if (!site || site->key == key)
		return site;
	uint64_t unused = 0;
	if (!atomic_compare_exchange_strong(&site->key, &unused, key))
		return NULL;
	shadow->site_facts[site - shadow->sites] =
		(struct site_facts){ { allocation->caller.pc, outer_caller },
				     allocation->call,
				     allocation->alignment_log2 };
	return site;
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

bool site__pay(struct site *site, const struct allocation *allocation, uint32_t epoch)
{
	_Atomic uint8_t *nr_reported = site__variant(site, allocation);
	if (*nr_reported < REPORTS_PER_VARIANT) {
		++*nr_reported;
		return true;
	}
	uint64_t now = channel__stamp(&process.settings);
	bool is_wanted = site->wanted_until > epoch;
	if (spend(&site->budget, for_site, now) || spend(&process_budget, for_process, now) ||
	    (is_wanted && spend(&site->wanted_budget, for_wanted_site, now)))
		return true;
	site->rests_until = epoch + (is_wanted ? 1 : REST_EPOCHS);
	return false;
}
