#include "common/event/name.h"

#include <inttypes.h>
#include <linux/hw_breakpoint.h>

#include "common/base/buffer.h"

#define MODIFIER_LETTERS "ukhpPGHSDIWebRX"
#define NAME_IN(names, index) ((index) < ARRAY_SIZE(names) ? (names)[index] : NULL)

static const char *const hardware_names[] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};

static const char *const software_names[] = {
	"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
	"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
	"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
};

static bool put_known(struct buffer *name, const char *known)
{
	if (known)
		buffer__printf(name, "%s", known);
	return known;
}

static bool put_cache_name(struct buffer *name, uint32_t config)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",	   "branch",	"node" };
	static const char *const accesses[] = { "loads", "stores", "prefetches" };
	static const char *const misses[] = { "load-misses", "store-misses", "prefetch-misses" };
	const char *cache = NAME_IN(caches, config & 0xff);
	uint32_t operation = config >> 8 & 0xff;
	uint32_t result = config >> 16;
	if (!cache || operation >= ARRAY_SIZE(accesses) || result > PERF_COUNT_HW_CACHE_RESULT_MISS)
		return false;
	buffer__printf(name, "%s-%s", cache, result ? misses[operation] : accesses[operation]);
	return true;
}

/* Returns false for an event that only its PMU could name. */
static bool put_base_name(struct buffer *name, const struct perf_event_attr *attr)
{
	/* On a hybrid CPU the upper half of a generic event's config selects the PMU. */
	uint32_t generic = attr->config;
	switch (attr->type) {
	case PERF_TYPE_HARDWARE:
		return put_known(name, NAME_IN(hardware_names, generic));
	case PERF_TYPE_SOFTWARE:
		return put_known(name, NAME_IN(software_names, attr->config));
	case PERF_TYPE_HW_CACHE:
		return put_cache_name(name, generic);
	case PERF_TYPE_RAW:
		buffer__printf(name, "raw 0x%" PRIx64, (uint64_t)attr->config);
		return true;
	case PERF_TYPE_BREAKPOINT:
		buffer__printf(name, "mem:0x%" PRIx64 ":%s%s%s", (uint64_t)attr->bp_addr,
			       attr->bp_type & HW_BREAKPOINT_R ? "r" : "",
			       attr->bp_type & HW_BREAKPOINT_W ? "w" : "",
			       attr->bp_type & HW_BREAKPOINT_X ? "x" : "");
		return true;
	default:
		return false;
	}
}

static void put_modifiers(struct buffer *name, const struct perf_event_attr *attr)
{
	AUTO_BUFFER letters = { 0 };
	if (attr->exclude_kernel || attr->exclude_user || attr->exclude_hv)
		buffer__printf(&letters, "%s%s%s", attr->exclude_kernel ? "" : "k",
			       attr->exclude_user ? "" : "u", attr->exclude_hv ? "" : "h");
	buffer__put(&letters, "ppp", attr->precise_ip);
	if (attr->exclude_host != attr->exclude_guest)
		buffer__put(&letters, attr->exclude_host ? "G" : "H", 1);
	if (letters.len)
		buffer__printf(name, ":%s", buffer__text(&letters));
}

char *event_name__from_attr(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return xasprintf("unknown tracepoint id=0x%" PRIx64, (uint64_t)attr->config);
	AUTO_BUFFER name = { 0 };
	if (!put_base_name(&name, attr))
		buffer__printf(&name, "unknown event PMU=%u config=0x%" PRIx64, attr->type,
			       (uint64_t)attr->config);
	put_modifiers(&name, attr);
	return xstrdup(buffer__text(&name));
}

size_t event_name__base_length(const struct event *event)
{
	const char *name = event->name;
	size_t length = strlen(name);
	size_t start = length;
	while (start && strchr(MODIFIER_LETTERS, name[start - 1]))
		start--;
	if (!start)
		return length;
	if (name[start - 1] == '/')
		return start;
	if (name[start - 1] != ':')
		return length;
	/* A tracepoint's first colon is part of its name, whatever letters follow it. */
	bool names_system =
		event->attr.type == PERF_TYPE_TRACEPOINT && !memchr(name, ':', start - 1);
	return names_system ? length : start - 1;
}
