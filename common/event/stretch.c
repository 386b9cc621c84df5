#include "common/event/stretch.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/base/alloc.h"

#define LAYOUT(u64)                                                                             \
	"from-ns=%" u64 " until-ns=%" u64 " cpus=%" u64 " running-ns=%" u64 " waiting-ns=%" u64 \
	" unsampled-ns=%" u64

enum {
	NR_FIELDS = 6
};

char *stretch__format(const struct stretch *stretch)
{
	return xasprintf(LAYOUT(PRIu64), stretch->from_ns, stretch->until_ns, stretch->nr_cpus,
			 stretch->running_ns, stretch->waiting_ns, stretch->unsampled_ns);
}

bool stretch__parse(const char *text, struct stretch *stretch)
{
	return sscanf(text, LAYOUT(SCNu64), &stretch->from_ns, &stretch->until_ns,
		      &stretch->nr_cpus, &stretch->running_ns, &stretch->waiting_ns,
		      &stretch->unsampled_ns) == NR_FIELDS &&
	       stretch->from_ns < stretch->until_ns;
}
