#include "common/event/quirks.h"

#include "common/base/text.h"
#include "common/event/data_src.h"
#include "common/event/ibs.h"

enum {
	FAMILY_OF_ZEN_3_AND_4 = 0x19,
};

/* perf's notation on x86 is "vendor,family,model,stepping", in decimal. */
static unsigned int quirks_of_amd(const char *cpuid)
{
	const char *numbers = strchr(cpuid, ',');
	if (!numbers)
		return 0;
	char *end;
	unsigned long family = strtoul(numbers + 1, &end, 10);
	unsigned long model = *end ? strtoul(end + 1, NULL, 10) : 0;
	if (family < FAMILY_OF_ZEN_3_AND_4)
		return QUIRK_SILENT_FAR_CACHE;
	bool is_zen_3 = family == FAMILY_OF_ZEN_3_AND_4 &&
			(model <= 0x0f || (model >= 0x20 && model <= 0x5f));
	return is_zen_3 ? QUIRK_SILENT_FAR_CACHE | QUIRK_SILENT_NEAR_CACHE : 0;
}

unsigned int event__quirks(const struct event *event)
{
	const char *cpuid = event->evlist->env.cpuid ?: "";
	if (!event__samples_memory(event) || event->attr.type == PERF_TYPE_SOFTWARE)
		return 0;
	if (event__is_ibs(event))
		return QUIRK_NO_HOPS | quirks_of_amd(cpuid);
	bool counts_stores =
		text__starts_with(cpuid, "GenuineIntel") && event__may_mislabel_stores(event);
	return counts_stores ? QUIRK_STORES_AS_LOADS : 0;
}

uint64_t quirks__correct(unsigned int quirks, uint64_t data_src)
{
	struct data_src src = data_src__unpack(data_src);
	if (!(src.op & PERF_MEM_OP_LOAD))
		return data_src;
	if (quirks & QUIRK_STORES_AS_LOADS)
		return (data_src & ~PERF_MEM_S(OP, LOAD)) | PERF_MEM_S(OP, STORE);
	if (quirks & QUIRK_NO_HOPS && src.level_flags & PERF_MEM_LVL_REM_CCE1 && !src.hops)
		return data_src | DATA_SRC_SAME_NODE;
	/* Whether the line was modified there is not known, which is what "peer" means. */
	if (quirks & QUIRK_SILENT_FAR_CACHE && src.level_flags & PERF_MEM_LVL_REM_CCE2)
		return data_src | DATA_SRC_PEER;
	return data_src;
}
