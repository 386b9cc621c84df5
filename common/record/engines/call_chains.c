#include "common/record/engines/call_chains.h"

#include "common/decode/regs.h"

void call_chains__request(const struct sampling_options *options, enum arch arch,
			  struct perf_event_attr *attr)
{
	if (!options->call_chains)
		return;
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN;
	attr->exclude_callchain_kernel = attr->exclude_kernel;
	if (!options->unwound_bytes)
		return;
	attr->exclude_callchain_user = 1;
	attr->sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
	attr->sample_regs_user = regs__perf_mask(arch);
	attr->sample_stack_user = MAX(attr->sample_stack_user, options->unwound_bytes);
}
