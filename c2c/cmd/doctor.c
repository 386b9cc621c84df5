#include <argp.h>

#include "c2c/cmd/commands.h"
#include "c2c/doctor/checks.h"
#include "c2c/doctor/self_test.h"
#include "common/base/log.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/record/engines/plan.h"
#include "common/ui/wrap.h"

enum {
	KEY_SELF_TEST = 0x100,
	KEY_LOOP,
	ROW_INDENT = 2,
};

static const struct argp_option flags[] = {
	{ "self-test", KEY_SELF_TEST,
	  .doc = "Record a built-in contended loop with each usable engine, and check the "
		 "verdict" },
	{ SELF_TEST_LOOP_OPTION, KEY_LOOP, .flags = OPTION_HIDDEN },
	{ 0 },
};

static error_t parse_option(int key, char *arg UNUSED, struct argp_state *state)
{
	if (key != KEY_SELF_TEST && key != KEY_LOOP)
		return ARGP_ERR_UNKNOWN;
	*(int *)state->input = key;
	return 0;
}

static const struct argp argp = {
	.options = flags,
	.parser = parse_option,
	.doc = "Shows what this machine can sample, what blocks the rest, and how to lift it.",
};

/* A remedy starts a line of its own, and a command is never wrapped, so that it can be copied. */
static void print_row(const char *name, const char *answer, const char *text)
{
	AUTO_FREE char *label = xasprintf("%-16s%-8s", name, answer);
	const char *remedy = strstr(text, "; ");
	AUTO_FREE char *cause = xstrndup(text, remedy ? (size_t)(remedy - text) : strlen(text));
	wrap__print(stdout, ROW_INDENT, PAGE_WIDTH, label, cause);
	if (remedy)
		printf("%*s%s\n", (int)(ROW_INDENT + strlen(label)), "", remedy + strlen("; "));
	fflush(stdout);
}

static void print_checks(const char *title, const struct check *checks, const struct env *env)
{
	printf("\n%s\n", title);
	AUTO(error) *previous = NULL;
	for (const struct check *check = checks; check->name; check++) {
		struct error *obstacle = check->run(check, env);
		if (!obstacle)
			print_row(check->name, "yes", check->purpose);
		else if (obstacle->code == CHECK_PARTLY_PASSED)
			print_row(check->name, "partly", obstacle->message);
		else if (previous && text__equals(obstacle->message, previous->message))
			print_row(check->name, "no", "for the same reason");
		else
			print_row(check->name, "no", obstacle->message);
		error__free(previous);
		previous = obstacle;
	}
}

static struct error *examine(const struct env *env)
{
	printf("Linux %s on %s: %u CPU%s, %zu NUMA node%s, %u-byte lines\n", env->os_release,
	       env->cpu_description ? env->cpu_description : env->arch_name, env->nr_cpus_online,
	       text__plural(env->nr_cpus_online), env->nodes.len, text__plural(env->nodes.len),
	       env__line_size(env));
	print_checks("Engines", engine_checks, env);
	print_checks("Extras, which a recording can do without", feature_checks, env);

	CLEANUP(plan__exit) struct plan plan = { 0 };
	struct error *err =
		plan__choose(&plan, &(struct sampling_options){ .load_latency = -1 }, env);
	if (err)
		return error__wrap(err, "no engine works here");
	putchar('\n');
	AUTO_FREE char *choice = xasprintf("`c2c record` uses the %s", plan.reason);
	wrap__print(stdout, 0, PAGE_WIDTH, "", choice);
	return NULL;
}

static struct error *test_engines(const struct env *env)
{
	struct error *err = self_test__check_cores(env);
	if (err)
		return err;
	log__set_level(LOG_LEVEL_WARNING);
	puts("Recording two threads that count in one cacheline, with each usable engine");
	size_t nr_tested = 0;
	size_t nr_failed = 0;
	for (const struct check *check = engine_checks; check->name; check++) {
		AUTO(error) *obstacle = check->run(check, env);
		if (obstacle) {
			print_row(check->name, "skipped", "unavailable, as `c2c doctor` explains");
			continue;
		}
		fflush(stdout);
		AUTO_FREE char *summary = NULL;
		AUTO(error) *failure = self_test__run(check->name, &summary);
		print_row(check->name, failure ? "FAILED" : "passed",
			  failure ? failure->message : summary);
		nr_tested++;
		nr_failed += failure != NULL;
	}
	if (nr_failed)
		return error__new(
			"%zu of %zu engines failed; if the machine was busy, try again when "
			"it is idle, and otherwise choose another with --engine",
			nr_failed, nr_tested);
	return nr_tested ? NULL : error__new("no engine works here; `c2c doctor` says why");
}

int cmd_doctor(int argc, char **argv)
{
	int mode = 0;
	if (argp_parse(&argp, argc, argv, 0, NULL, &mode) != 0)
		return STATUS_USAGE;
	CLEANUP(env__exit) struct env env = { 0 };
	struct error *err = env__read_system(&env);
	if (err)
		return error__report(err);
	if (mode == KEY_LOOP)
		return error__report(self_test__contend(&env));
	return error__report(mode == KEY_SELF_TEST ? test_engines(&env) : examine(&env));
}
