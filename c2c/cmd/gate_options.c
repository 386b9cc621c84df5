#include "c2c/cmd/gate_options.h"

#include "c2c/analysis/compare/similarity.h"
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
	{ "min-share", OPTION_MIN_SHARE, "SHARE", 0,
	  "Let findings pass that add up to less, as in 5%", 0 },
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

static void announce(const struct finding *finding)
{
	log__print(LOG_LEVEL_ERROR, "failed on %s (%s) in %s", verdict__key(finding->verdict),
		   format__percent(finding->share).text, finding->title);
	log__note("to accept it, put this in the --accept file: %s %s",
		  verdict__key(finding->verdict), finding->identity);
}

bool gate__announce(const struct gate *gate, struct finding_list *findings)
{
	gate__keep_rejected(gate, findings);
	fflush(stdout);
	size_t nr_small = 0;
	vec__for_each(finding, &findings->all)
		nr_small += (*finding)->share < gate->min_share;
	if (nr_small)
		log__print(LOG_LEVEL_ERROR,
			   "%zu findings are each below --min-share, but add up to more", nr_small);
	vec__for_each(finding, &findings->all)
		announce(*finding);
	return findings->all.len;
}

static bool is_used(const struct accepted_finding *accepted, const struct report *report)
{
	for (size_t i = 0; report && i < report__nr_listed(report); i++)
		if (accepted_finding__matches(accepted, report__listed(report, i)))
			return true;
	return false;
}

void gate__warn_of_unused(const struct gate *gate, const struct report *baseline,
			  const struct report *report)
{
	fflush(stdout);
	vec__for_each(accepted, &gate->accepted) {
		if (is_used(accepted, report) || is_used(accepted, baseline))
			continue;
		log__warn("%s: line %u matches no finding: %s %s", accepted->path, accepted->line,
			  verdict__key(accepted->verdict), accepted->identity);
		vec__for_each(finding, &report->findings)
			if (accepted_finding__resembles(accepted, finding))
				log__note("it may mean: %s %s", verdict__key(finding->verdict),
					  finding->identity);
	}
}

bool gate__announce_report(const struct gate *gate, const struct report *report)
{
	gate__warn_of_unused(gate, NULL, report);
	CLEANUP(finding_list__exit) struct finding_list findings = { 0 };
	vec__for_each(finding, &report->findings)
		vec__push(&findings.all, finding);
	return gate__announce(gate, &findings);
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
