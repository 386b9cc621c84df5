/* The files are specified in the kernel's Documentation/ABI, under sysfs-bus-event_source. */
#include "common/record/engines/pmu.h"

#include <inttypes.h>

#include "common/base/file.h"
#include "common/base/text.h"
#include "common/env/sysfs.h"

enum {
	HIGHEST_BIT = 63
};

bool pmu__init(struct pmu *pmu, const struct pmu_mapping *mapping, const struct env *env,
	       const char *root)
{
	*pmu = (struct pmu){
		.name = mapping->name,
		.type = mapping->type,
		.folder = xasprintf("%s/sys/bus/event_source/devices/%s", root, mapping->name),
	};
	/* Hybrid Intel CPUs have the first file, and SPE the second. */
	AUTO_FREE char *list = file__read_text("%s/cpus", pmu->folder);
	if (!list)
		list = file__read_text("%s/cpumask", pmu->folder);
	if (!list)
		return true;
	AUTO_IDSET listed = { 0 };
	error__free(idset__parse(&listed, list, ENV_MAX_CPUS - 1));
	vec__for_each(cpu, &listed)
		if (idset__contains(&env->online_cpus, *cpu))
			idset__add(&pmu->cpus, *cpu);
	return pmu->cpus.len;
}

void pmu__exit(struct pmu *pmu)
{
	free(pmu->folder);
	idset__exit(&pmu->cpus);
}

bool pmu__has(const struct pmu *pmu, const char *file)
{
	AUTO_FREE char *text = file__read_text("%s/%s", pmu->folder, file);
	return text;
}

int64_t pmu__capability(const struct pmu *pmu, const char *name, int64_t fallback)
{
	return sysfs__number(fallback, "%s/caps/%s", pmu->folder, name);
}

static __u64 *find_word(struct perf_event_attr *attr, const char *name)
{
	if (text__equals(name, "config"))
		return &attr->config;
	if (text__equals(name, "config1"))
		return &attr->config1;
	return text__equals(name, "config2") ? &attr->config2 : NULL;
}

/* A format such as "config:0-7,32-35" takes the value's bits from the lowest up. */
static struct error *apply_format(char *format, uint64_t value, struct perf_event_attr *attr)
{
	const char *word_name = strsep(&format, ":");
	__u64 *word = find_word(attr, word_name);
	if (!word || !format)
		return error__new("c2c cannot set %s", word_name);
	AUTO_IDSET bits = { 0 };
	struct error *err = idset__parse(&bits, format, HIGHEST_BIT);
	if (err)
		return err;
	if (bits.len <= HIGHEST_BIT && value >> bits.len)
		return error__new("%" PRIu64 " is above the limit of %" PRIu64, value,
				  (UINT64_C(1) << bits.len) - 1);
	vec__for_each(bit, &bits) {
		*word = (*word & ~(1ULL << *bit)) | (value & 1) << *bit;
		value >>= 1;
	}
	return NULL;
}

static struct error *apply_term(const struct pmu *pmu, char *term, struct perf_event_attr *attr)
{
	const char *name = strsep(&term, "=");
	uint64_t value = 1;
	if (term && !text__to_u64(term, UINT64_MAX, &value))
		return error__new("%s needs a number, not '%s'", name, term);

	if (text__equals(name, "period") || text__equals(name, "freq")) {
		attr->freq = text__equals(name, "freq");
		attr->sample_period = value;
		return value ? NULL : error__new("%s cannot be 0", name);
	}
	__u64 *word = find_word(attr, name);
	if (word) {
		*word = value;
		return NULL;
	}
	AUTO_FREE char *format = file__read_text("%s/format/%s", pmu->folder, name);
	if (!format)
		return error__new("%s has no event or term '%s'; `c2c record -e list` shows them",
				  pmu->name, name);
	return error__wrap(apply_format(format, value, attr), "%s", name);
}

struct error *pmu__apply(const struct pmu *pmu, const char *terms, struct perf_event_attr *attr)
{
	AUTO_BUFFER expanded = { 0 };
	AUTO_FREE char *given = xstrdup(terms);
	for (char *rest = given, *term; (term = strsep(&rest, ","));) {
		AUTO_FREE char *alias = file__read_text("%s/events/%s", pmu->folder, term);
		buffer__printf(&expanded, "%s,", alias ? alias : term);
	}
	AUTO_FREE char *plain = xstrdup(buffer__text(&expanded));
	struct error *err = NULL;
	for (char *rest = plain, *term; !err && (term = strsep(&rest, ","));)
		if (*term)
			err = apply_term(pmu, term, attr);
	return err;
}
