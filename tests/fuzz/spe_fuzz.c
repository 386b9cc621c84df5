/* A CPU model, a time conversion, and then any bytes as the packets of an SPE buffer. */
#include <sys/mman.h>

#include "common/base/file.h"
#include "common/base/log.h"
#include "common/data/spe/trace.h"
#include "common/event/data_src.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
	KIND_SPE = 4,
	PMU_TYPE = 8,
	TIME_CONV_SIZE = 48,
};

static void check_samples(const struct spe_trace *trace, size_t nr_bytes)
{
	AUTO(spe_samples) *samples = spe_samples__new(trace, 0);
	struct record record;
	for (size_t count = 1; spe_samples__next(samples, &record); count++)
		if (count > nr_bytes ||
		    data_src__classify(record.sample.data_src).op == MEMORY_OP_NONE)
			abort();
	error__free(spe_samples__damage(samples));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	log__set_level(LOG_LEVEL_ERROR);
	struct cursor cur = cursor__over(data, size, false);
	uint32_t midr = cursor__u32(&cur);
	uint8_t aux_offset = cursor__u8(&cur);
	const void *time_conv = cursor__take(&cur, TIME_CONV_SIZE);
	if (!time_conv)
		return 0;

	AUTO(evlist) *evlist = evlist__new();
	evlist__add(evlist, &(struct perf_event_attr){ .type = PMU_TYPE }, "arm_spe_0//");
	AUTO_FREE char *cpuid = xasprintf("0x%x", midr);
	evlist->env.cpuid = cpuid;
	AUTO_CLOSE int fd = memfd_create("aux", 0);
	struct input_file file = { .fd = fd, .size = cur.remaining };

	struct spe_trace *trace = spe_trace__new();
	const uint64_t info[] = { KIND_SPE, PMU_TYPE, true };
	const uint64_t chunk[] = { file.size, aux_offset, 0, 0, 0 };
	spe_trace__add_info(trace, cursor__over(info, sizeof(info), false));
	spe_trace__add_time_conv(trace, cursor__over(time_conv, TIME_CONV_SIZE, false));
	if (error__report(file__write_all(fd, cur.next, cur.remaining)) ||
	    error__report(spe_trace__add_data(trace, cursor__over(chunk, sizeof(chunk), false),
					      &file, (struct section){ .size = file.size }, 1)) ||
	    spe_trace__finish(trace, evlist) != 1)
		abort();
	check_samples(trace, file.size);
	spe_trace__free(trace);
	return 0;
}
