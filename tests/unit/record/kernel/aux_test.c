/* Drains a made-up AUX area into a file, and reads the file's samples back. */
#include "common/record/kernel/aux.h"

#include <sys/mman.h>

#include "common/base/clock.h"
#include "common/data/reader.h"
#include "tests/support/fake_host.h"
#include "tests/support/unit.h"

enum {
	AUX_PAGES = 4,
	RECORD_BYTES = 32,
	SPE_TYPE = 8,
};

/* The kernel's side of an event. */
struct driver {
	int fd;
	struct perf_event_mmap_page *control;
	size_t size;
	uint64_t nr_records;
};

static struct driver new_driver(void)
{
	struct driver driver = { .fd = memfd_create("aux", 0), .size = AUX_PAGES * getpagesize() };
	size_t total = getpagesize() + driver.size;
	require(ftruncate(driver.fd, total) == 0);
	driver.control = mmap(NULL, total, PROT_READ | PROT_WRITE, MAP_SHARED, driver.fd, 0);
	require(driver.control != MAP_FAILED);
	driver.control->time_mult = 40;
	return driver;
}

static uint8_t *put_packet(uint8_t *next, uint8_t header, uint64_t payload)
{
	payload = htole64(payload);
	*next = header;
	memcpy(next + 1, &payload, sizeof(payload));
	return next + 1 + sizeof(payload);
}

/* Each record is a load whose address and timestamp are its number, from 1. */
static void produce(struct driver *driver, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		uint8_t *area = (uint8_t *)driver->control + driver->control->aux_offset;
		uint8_t *next = area + driver->control->aux_head % driver->size;
		driver->nr_records++;
		next = put_packet(next, 0xb0, 0x400000);
		*next++ = 0x49;
		*next++ = 0;
		next = put_packet(next, 0xb2, driver->nr_records);
		put_packet(next, 0x71, driver->nr_records);
		driver->control->aux_head += RECORD_BYTES;
	}
}

struct tally {
	uint64_t count;
	uint64_t earliest_ns;
};

static struct error *check_sample(void *ctx, const struct record *record)
{
	struct tally *tally = ctx;
	if (record->kind == RECORD_SAMPLE) {
		assert_int_equal(record->sample.vaddr, ++tally->count);
		assert_int_equal(record->sample.cpu, 3);
		assert_true(record->sample.time_ns >= tally->earliest_ns);
	}
	return NULL;
}

static struct evlist *new_spe_list(void)
{
	struct evlist *evlist = evlist__new();
	env__set_arch(&evlist->env, "aarch64");
	evlist->env.cpuid = "0x00000000410fd0c0";
	evlist->env.page_size = getpagesize();
	vec__push(&evlist->env.pmus, (struct pmu_mapping){ SPE_TYPE, "arm_spe_test" });
	struct perf_event_attr attr = {
		.type = SPE_TYPE,
		.size = sizeof(attr),
		.sample_period = 1024,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TIME,
		.sample_id_all = 1,
	};
	evlist__add_id(evlist, evlist__add(evlist, &attr, "arm_spe_test//"), 1);
	return evlist;
}

TEST(every_packet_arrives_once_across_wraps_and_overflows)
{
	AUTO(fake_host) *host = fake_host__new("aarch64", "");
	AUTO_FREE char *path = xasprintf("%s/perf.data", host->root);
	AUTO(evlist) *evlist = new_spe_list();
	AUTO(writer) *writer = NULL;
	assert_ok(writer__open(&(struct writer_options){ .path = path }, evlist, &writer));
	struct driver driver = new_driver();
	AUTO(aux) *aux = aux__new(&evlist->env);
	assert_ok(aux__attach(aux, driver.fd, 3, driver.size));
	assert_int_equal(driver.control->aux_size, driver.size);

	/* Only on arm64 is there a counter, which these timestamps do not follow. */
	struct tally tally = { .earliest_ns = clock__now_ns() };
#ifdef __aarch64__
	driver.control->time_mult = 0;
	tally.earliest_ns = 0;
#endif
	size_t capacity = driver.size / RECORD_BYTES;
	const size_t batches[] = { 0, capacity / 2, capacity / 2 + 7, capacity };
	for (size_t i = 0; i < ARRAY_SIZE(batches); i++) {
		produce(&driver, batches[i]);
		assert_int_equal(aux__has_packets(aux), batches[i] != 0);
		assert_ok(aux__drain(aux, writer, true));
		assert_ok(writer__flush(writer));
		assert_int_equal(driver.control->aux_tail, driver.control->aux_head);
		assert_int_equal(aux__nr_overflows(aux), batches[i] == capacity);
	}
	assert_ok(writer__finish(writer));

	AUTO(reader) *reader = NULL;
	assert_ok(reader__open(path, false, &reader));
	assert_ok(reader__read(reader, &(struct read_options){ .order = ORDER_TIME },
			       &(struct record_sink){ check_sample, &tally }));
	assert_int_equal(tally.count, driver.nr_records);
	munmap(driver.control, getpagesize() + driver.size);
	close(driver.fd);
}

RUN_TESTS(cmocka_unit_test(every_packet_arrives_once_across_wraps_and_overflows))
