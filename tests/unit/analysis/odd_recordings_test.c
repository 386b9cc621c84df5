/* Recordings that are valid but that no recorder writes, as the analysis fuzzer found them. */
#include <sys/mman.h>

#include "c2c/analysis/analysis.h"
#include "common/base/clock.h"
#include "tests/support/specimen.h"
#include "tests/support/unit.h"

static const struct specimen without_binaries = {
	.layout = { .objects[IN_DATA] = 0x700000, .functions[IN_DATA] = { 0x401000, 0x401100 } },
};

static struct analysis *analyse(const struct recording *recording)
{
	static const struct analysis_options options;
	AUTO_CLOSE int fd = memfd_create("perf.data", 0);
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	assert_ok(recording__save(recording, &(struct writer_options){ .path = path }));
	struct analysis *analysis = NULL;
	assert_ok(analysis__from_file(path, &options, &analysis));
	return analysis;
}

TEST(a_probe_never_belongs_to_an_access_that_is_no_tick)
{
	AUTO(recording) *recording =
		specimen__record(&without_binaries, SPECIMEN_TIMER | SPECIMEN_HARDWARE);
	struct specimen_access access =
		specimen__access(&without_binaries, 0, WRITES_FIRST_WORD, IN_DATA, 0);
	access.sample.time_ns = NS_PER_SECOND;
	specimen__add_hardware(recording, access, false);
	access.payload.flags = 0;
	specimen__add_tick(
		recording, access,
		&(struct probe_payload){ .window_ns = 6400, .nr_reads = 8, .nr_changes = 8 });

	AUTO(analysis) *analysis = analyse(recording);
	assert_int_equal(analysis__report(analysis)->totals.probes, 0);
	assert_int_equal(analysis__report(analysis)->findings.len, 0);
}

RUN_TESTS(cmocka_unit_test(a_probe_never_belongs_to_an_access_that_is_no_tick))
