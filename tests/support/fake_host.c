#include "tests/support/fake_host.h"

#include <ftw.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/base/buffer.h"
#include "common/base/file.h"
#include "common/env/system.h"
#include "tests/support/unit.h"

enum {
	RING_PAGES = 64
};

struct fake_host *fake_host__new(const char *arch, const char *cpuinfo)
{
	struct fake_host *host = xcalloc(1, sizeof(*host));
	host->root = xstrdup(P_tmpdir "/c2c-host-XXXXXX");
	require(mkdtemp(host->root));
	host->options.load_latency = -1;
	host->data_src = PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, L3) | PERF_MEM_S(LVL, HIT) |
			 PERF_MEM_S(SNOOP, HITM);
	host->spe_source = 0x9;
	host->lockable_bytes = SIZE_MAX;
	fake_host__write(host, "arch", arch);
	fake_host__write(host, "proc/cpuinfo", cpuinfo);
	fake_host__write(host, "proc/self/status", "CapEff:\t000001ffffffffff\nSeccomp:\t0");
	fake_host__write(host, "proc/sys/kernel/perf_event_paranoid", "2");
	fake_host__write(host, "sys/devices/system/cpu/online", "0-3");
	return host;
}

static int remove_entry(const char *path, const struct stat *status UNUSED, int kind UNUSED,
			struct FTW *place UNUSED)
{
	return remove(path);
}

void fake_host__free(struct fake_host *host)
{
	nftw(host->root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
	free(host->root);
	env__exit(&host->env);
	plan__exit(&host->plan);
	vec__exit(&host->options.events);
	vec__exit(&host->calls);
	hashmap__exit(&host->configs);
	free(host);
}

void fake_host__write(struct fake_host *host, const char *path, const char *text)
{
	AUTO_FREE char *whole = xasprintf("%s/%s", host->root, path);
	for (char *slash = whole + strlen(host->root); (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(whole, 0700);
		*slash = '/';
	}
	AUTO_FCLOSE FILE *file = fopen(whole, "w");
	require(file);
	fprintf(file, "%s\n", text);
}

void fake_host__add_pmu(struct fake_host *host, const char *name, const char *files)
{
	AUTO_FREE char *copy = xstrdup(files);
	for (char *rest = copy, *text; (text = strsep(&rest, ";"));) {
		const char *file = strsep(&text, " ");
		AUTO_FREE char *path = xasprintf("sys/bus/event_source/devices/%s/%s", name, file);
		fake_host__write(host, path, text);
	}
}

void fake_host__drop_privileges(struct fake_host *host)
{
	fake_host__write(host, "proc/self/status", "CapEff:\t0000000000000000\nSeccomp:\t0");
}

void fake_host__boot(struct fake_host *host)
{
	env__exit(&host->env);
	AUTO_FREE char *arch = file__read_text("%s/arch", host->root);
	env__set_arch(&host->env, arch);
	host->env.page_size = sysconf(_SC_PAGESIZE);
	assert_ok(env__read_tree(&host->env, host->root));
}

static void put_sample(const struct fake_host *host, uint64_t vaddr, struct buffer *out)
{
	struct perf_event_header header = { PERF_RECORD_SAMPLE, 0, 3 * sizeof(uint64_t) };
	buffer__put(out, &header, sizeof(header));
	buffer__put_u64(out, vaddr);
	buffer__put_u64(out, host->data_src);
}

static void put_packet(struct buffer *out, uint8_t header, uint64_t payload)
{
	payload = htole64(payload);
	buffer__put(out, &header, 1);
	buffer__put(out, &payload, 1U << (header >> 4 & 3));
}

/* The packets of one load: its operation, address, events, data source and time. */
static void put_packets(const struct fake_host *host, uint64_t vaddr, struct buffer *out)
{
	put_packet(out, 0x49, 0);
	put_packet(out, 0xb2, vaddr);
	put_packet(out, 0x62, host->spe_events);
	put_packet(out, 0x43, host->spe_source);
	put_packet(out, 0x71, 1);
}

/* A file that maps like an event's ring or AUX area, and holds one sample. */
static int make_ring(const struct fake_host *host)
{
	AUTO_BUFFER sample = { 0 };
	uint64_t vaddr = host->barren ? 0 : 0x1000;
	if (host->env.arch == ARCH_ARM64)
		put_packets(host, vaddr, &sample);
	else
		put_sample(host, vaddr, &sample);
	struct perf_event_mmap_page control = { .data_head = sample.len, .aux_head = sample.len };

	off_t page_size = host->env.page_size;
	int fd = memfd_create("ring", MFD_CLOEXEC);
	require(fd >= 0 && ftruncate(fd, RING_PAGES * page_size) == 0);
	require(pwrite(fd, &control, sizeof(control), 0) == sizeof(control));
	require(pwrite(fd, sample.bytes, sample.len, page_size) == (ssize_t)sample.len);
	return fd;
}

static bool can_lock(void *ctx, size_t pages)
{
	const struct fake_host *host = ctx;
	return pages * host->env.page_size <= host->lockable_bytes;
}

static int open_event(void *ctx, const struct perf_event_attr *attr, int pid, int cpu, int group_fd)
{
	struct fake_host *host = ctx;
	struct open_call call = { *attr, pid, cpu, -1, 0 };
	if (group_fd >= 0)
		call.leader_config = hashmap__findnew(&host->configs, group_fd, 0)->number;
	call.code = host->rule ? host->rule(&call) : 0;
	vec__push(&host->calls, call);
	if (call.code)
		return -call.code;
	int fd = make_ring(host);
	hashmap__findnew(&host->configs, fd, 0)->number = attr->config;
	return fd;
}

struct error *fake_host__plan(struct fake_host *host)
{
	fake_host__boot(host);
	plan__exit(&host->plan);
	host->calls.len = 0;
	struct host system = {
		.root = host->root, .open = open_event, .can_lock = can_lock, .ctx = host
	};
	return plan__choose_on(&host->plan, &host->options, &host->env, &system);
}
