#include "c2c/cmd/gate_options.h"

#include "common/base/log.h"
#include "common/ui/format.h"
#include "common/ui/usage.h"

enum {
	OPTION_FAIL_ON = 0x2000,
	OPTION_MIN_SHARE,
	OPTION_ACCEPT,
};

static const struct argp_option options[] = {
	{ "fail-on", OPTION_FAIL_ON, "VERDICTS", 0,
	  "Exit with 3 for a finding that is false-sharing, true-sharing, mixed or unclear, "
	  "and with 4 if a recording is too thin to judge",
	  0 },
	{ "min-share", OPTION_MIN_SHARE, "SHARE", 0, "Let findings below this pass, as in 5%", 0 },
	{ "accept", OPTION_ACCEPT, "FILE", 0, "Let the findings listed in FILE pass", 0 },
	{ 0 },
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct gate *gate = state->input;
	switch (key) {
	case OPTION_FAIL_ON:
		return usage__check(state, "--fail-on", gate__add_verdicts(gate, arg));
	case OPTION_MIN_SHARE:
		return usage__check(state, "--min-share", gate__set_min_share(gate, arg));
	case OPTION_ACCEPT:
		if (error__report(gate__accept_file(gate, arg)))
			exit(STATUS_FAILED);
		return 0;
	case ARGP_KEY_END:
		if (!gate->verdicts && (gate->min_share > 0 || gate->accepted.len))
			argp_error(state, "--min-share and --accept need --fail-on");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp gate_options__argp = { .options = options, .parser = parse_option };

bool gate__announce(const struct gate *gate, const struct finding *finding)
{
	if (!gate__rejects(gate, finding))
		return false;
	fflush(stdout);
	log__print(LOG_LEVEL_ERROR, "failed on %s (%s) in %s", verdict__key(finding->verdict),
		   format__percent(finding->share).text, finding->title);
	log__note("to accept it, put this in the --accept file: %s %s",
		  verdict__key(finding->verdict), finding->identity);
	return true;
}

static bool announce_thin(const struct report *report, const char *which)
{
	if (!report || !report->thin)
		return false;
	fflush(stdout);
	log__print(LOG_LEVEL_ERROR, "%s is too thin for --fail-on to judge. %s", which,
		   report->thin_text);
	return true;
}

enum status gate__status(const struct gate *gate, bool rejected, const struct report *baseline,
			 const struct report *report)
{
	if (rejected)
		return STATUS_GATE_MATCHED;
	if (!gate->verdicts)
		return STATUS_DONE;
	bool thin = announce_thin(baseline, "the earlier recording");
	thin |= announce_thin(report, baseline ? "the later recording" : "the recording");
	return thin ? STATUS_TOO_THIN : STATUS_DONE;
}
