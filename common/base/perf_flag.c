#include "common/base/perf_flag.h"

error_t perf_flag__parse(const struct argp_option *flags, int key, const struct argp_state *state)
{
	const struct argp_option *flag = flags;
	while (flag->name && flag->key != key)
		flag++;
	if (!flag->name)
		return ARGP_ERR_UNKNOWN;
	if (!flag->arg)
		return 0;
	const char *gap = flag->doc ? "; " : "";
	const char *advice = flag->doc ? flag->doc : "";
	if (key < PERF_FLAG_KEY)
		argp_error(state, "perf's -%c (--%s) is not supported%s%s", key, flag->name, gap,
			   advice);
	else
		argp_error(state, "perf's --%s is not supported%s%s", flag->name, gap, advice);
	return 0;
}
