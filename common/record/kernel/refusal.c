#include "common/record/kernel/refusal.h"

#include <errno.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <sys/resource.h>

#include "common/base/file.h"
#include "common/env/sysfs.h"

enum {
	BYTES_PER_KB = 1024
};

/* The kernel honours only the capabilities of the first user namespace, which maps every ID. */
static bool in_user_namespace(const char *root)
{
	AUTO_FREE char *map = file__read_text("%s/proc/self/uid_map", root);
	return map && !strstr(map, "4294967295");
}

struct privileges privileges__read(const char *root)
{
	AUTO_FREE char *status = file__read_text("%s/proc/self/status", root);
	AUTO_FREE char *effective = sysfs__find_value(status, "CapEff");
	AUTO_FREE char *seccomp = sysfs__find_value(status, "Seccomp");
	uint64_t capabilities =
		effective && !in_user_namespace(root) ? strtoull(effective, NULL, 16) : 0;
	bool admin = capabilities & 1ULL << CAP_SYS_ADMIN;
	return (struct privileges){
		.paranoid = sysfs__number(PARANOID_USER, "%s/proc/sys/kernel/perf_event_paranoid",
					  root),
		.perfmon = admin || (capabilities & 1ULL << CAP_PERFMON),
		.admin = admin,
		.locks_freely = capabilities & 1ULL << CAP_IPC_LOCK,
		.seccomp = seccomp && strtol(seccomp, NULL, 10) == SECCOMP_MODE_FILTER,
	};
}

struct need {
	enum paranoid_level level;
	const char *what;
};

static struct need greatest_need(const struct perf_event_attr *attr, int pid)
{
	if (attr->type == PERF_TYPE_TRACEPOINT && pid == -1)
		return (struct need){ PARANOID_TRACEPOINTS, "tracing whole CPUs" };
	if (pid == -1)
		return (struct need){ PARANOID_CPUS, "sampling whole CPUs" };
	if (!attr->exclude_kernel)
		return (struct need){ PARANOID_KERNEL, "sampling in the kernel" };
	if (attr->sample_type & PERF_SAMPLE_PHYS_ADDR)
		return (struct need){ PARANOID_KERNEL, "sampling physical addresses" };
	return (struct need){ PARANOID_USER, "sampling" };
}

static struct error *blame_seccomp(void)
{
	return error__new("a seccomp filter, such as a container's, blocks perf_event_open; "
			  "start the container with `--cap-add PERFMON`, or failing that with "
			  "`--security-opt seccomp=unconfined`");
}

static struct error *explain_denial(const struct privileges *privileges, int code,
				    const struct perf_event_attr *attr, int pid)
{
	/* The paranoid level gives EACCES, and only after a filter has let the call through. */
	if (code == EPERM && privileges->seccomp)
		return blame_seccomp();
	struct need need = greatest_need(attr, pid);
	if (!privileges__allow(privileges, need.level))
		return error__new("kernel.perf_event_paranoid is %d, which forbids %s; use sudo, "
				  "or run `sudo sysctl kernel.perf_event_paranoid=%d`",
				  privileges->paranoid, need.what, need.level);
	/* The levels above 2 are Debian's and Ubuntu's, and older than CAP_PERFMON. */
	if (privileges->paranoid > PARANOID_USER && !privileges->admin)
		return error__new(
			"kernel.perf_event_paranoid is %d, at which CAP_PERFMON is not "
			"enough; run `sudo sysctl kernel.perf_event_paranoid=%d` on the host",
			privileges->paranoid, PARANOID_USER);
	if (!privileges->perfmon && pid > 0)
		return error__new("process %d belongs to another user or forbids tracing; use sudo",
				  pid);
	if (privileges->seccomp)
		return blame_seccomp();
	if (!privileges->perfmon)
		return error__new("the event needs CAP_PERFMON; use sudo");
	return error__new("the kernel's lockdown or a security module forbids the event; "
			  "`sudo dmesg` may say which");
}

static struct error *explain_descriptors(void)
{
	struct rlimit limit = { 0 };
	getrlimit(RLIMIT_NOFILE, &limit);
	unsigned long long allowed = limit.rlim_cur;
	return error__new("only %llu descriptors are allowed, which is too few; raise the limit, "
			  "as with `ulimit -n %llu`",
			  allowed, MAX(allowed * 4, 65536));
}

static struct error *explain(const struct privileges *privileges, int code,
			     const struct perf_event_attr *attr, int pid)
{
	if (attr->type == PERF_TYPE_BREAKPOINT && (code == ENOSPC || code == ENOENT))
		return error__new("the machine has no debug registers, or a debugger or profiler "
				  "holds them all");
	switch (code) {
	case EACCES:
	case EPERM:
		return explain_denial(privileges, code, attr, pid);
	case ENOSYS:
		if (privileges->seccomp)
			return blame_seccomp();
		return error__new("this kernel has no perf_event_open; "
				  "boot one built with CONFIG_PERF_EVENTS");
	case EMFILE:
		return explain_descriptors();
	case ESRCH:
		return error__new("there is no process or thread %d", pid);
	case EBUSY:
		return error__new("another profiler has the PMU to itself; stop it first");
	case ENOENT:
	case ENODEV:
	case EOPNOTSUPP:
		return error__system(code, "this CPU or kernel does not support the event");
	default:
		break;
	}
	return error__system(code, "the kernel refused the event");
}

struct error *refusal__explain(const struct privileges *privileges, int code,
			       const struct perf_event_attr *attr, int pid)
{
	struct error *err = explain(privileges, code, attr, pid);
	err->code = code;
	return err;
}

struct error *refusal__of_open(int code, const struct perf_event_attr *attr, int pid)
{
	struct privileges privileges = privileges__read("");
	return refusal__explain(&privileges, code, attr, pid);
}

struct error *refusal__of_mmap(int code, size_t total_bytes)
{
	size_t kb = ROUND_UP(total_bytes, BYTES_PER_KB) / BYTES_PER_KB;
	if (code != EPERM)
		return error__advise(error__system(code, "buffers of %zu KiB were refused", kb),
				     "try smaller ones with -m");
	struct error *err = error__new(
		"buffers of %zu KiB exceed the locked-memory limit, which all of a user's "
		"recordings share; try smaller ones with -m, or run `ulimit -l %zu` or "
		"`sudo sysctl kernel.perf_event_mlock_kb=%zu`",
		kb, kb, kb);
	err->code = code;
	return err;
}
