#include "mem/print.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "common/ui/format.h"
#include "common/ui/table.h"

enum {
	INDENT = 2,
};

struct row {
	const struct group *group;
	double share;
	uint32_t cycles[NR_PERCENTILES];
};

static void put_op(const struct cell *cell)
{
	const struct row *row = cell->row;
	cell__printf(cell, row->group->first.op == MEMORY_OP_LOAD ? "load" : "store");
}

static void put_share(const struct cell *cell)
{
	const struct row *row = cell->row;
	const bool *plain = cell->ctx;
	cell__printf(cell, "%.2f%s", row->share * 100, *plain ? "" : "%");
}

static void put_samples(const struct cell *cell)
{
	const struct row *row = cell->row;
	cell__printf(cell, "%" PRIu64, row->group->samples);
}

static void put_percentile(const struct cell *cell)
{
	const struct row *row = cell->row;
	if (row->cycles[cell->arg])
		cell__printf(cell, "%" PRIu32, row->cycles[cell->arg]);
}

static void put_key(const struct cell *cell)
{
	const struct row *row = cell->row;
	cell__printf(cell, "%s", group__cell(row->group, cell->arg));
}

static struct table *new_table(const struct profile *profile, const struct keys *keys,
			       const bool *plain)
{
	static const char *const percentiles[] = { "p50", "p90", "p99" };
	AUTO_VEC(struct column) columns = { 0 };
	if (*plain)
		vec__push(&columns, (struct column){ .title = "Type", .format = put_op });
	vec__push(&columns, (struct column){ .title = profile->timer ? "CPU time" : "Overhead",
					     .format = put_share,
					     .numeric = true });
	vec__push(&columns,
		  (struct column){ .title = "Samples", .format = put_samples, .numeric = true });
	for (size_t i = 0; i < NR_PERCENTILES && !profile->timer; i++)
		vec__push(&columns, (struct column){ .title = percentiles[i],
						     .format = put_percentile,
						     .arg = i,
						     .numeric = true,
						     .optional = true });
	for (size_t i = 0; i < keys->len; i++)
		vec__push(&columns, (struct column){ .title = keys->items[i]->title,
						     .format = put_key,
						     .arg = i,
						     .numeric = keys->items[i]->numeric,
						     .wraps = !keys->items[i]->numeric });
	return table__new(columns.items, columns.len, plain);
}

static double share_of(const struct profile *profile, const struct breakdown *breakdown,
		       const struct group *group)
{
	uint64_t whole =
		profile->timer ? profile->cpu_time_ns : breakdown->totals[group->first.op].weight;
	return whole ? (double)group->weight / whole : 0;
}

static void add_row(struct table *table, struct group *group, double share)
{
	struct row row = { .group = group, .share = share };
	group__percentiles(group, row.cycles);
	table__add_row(table, &row);
}

void print__table(const struct profile *profile, struct breakdown *breakdown, enum memory_op op,
		  const char *subject, struct row_limits limits, FILE *out)
{
	const bool plain = false;
	AUTO(table) *table = new_table(profile, &breakdown->keys, &plain);
	size_t nr_groups = 0;
	vec__for_each(group, &breakdown->groups) {
		double share = share_of(profile, breakdown, group);
		if (group->first.op != op || share < limits.min_share)
			continue;
		if (nr_groups++ < limits.rows || !limits.rows)
			add_row(table, group, share);
	}
	if (!nr_groups)
		return;
	AUTO_FREE char *keys = keys__format(&breakdown->keys);
	fprintf(out, "\n%s by %s\n", op == MEMORY_OP_LOAD ? "Loads" : "Stores", subject ?: keys);
	if (limits.rows)
		table__shorten_cells(table);
	table__print(table, out, INDENT,
		     limits.rows ? wrap__page_width(out) : TABLE_UNLIMITED_WIDTH);
	size_t hidden = nr_groups - table__nr_rows(table);
	if (hidden)
		fprintf(out, "%*sand %s more; list them with -s %s\n", INDENT, "",
			format__count(hidden).text, keys);
}

void print__separated(const struct profile *profile, struct breakdown *breakdown, double min_share,
		      const char *separator, FILE *out)
{
	const bool plain = true;
	AUTO(table) *table = new_table(profile, &breakdown->keys, &plain);
	vec__for_each(group, &breakdown->groups) {
		double share = share_of(profile, breakdown, group);
		if (share >= min_share)
			add_row(table, group, share);
	}
	table__print_separated(table, out, separator);
}

static const char *meaning_of_figures(const struct profile *profile)
{
	if (profile->timer)
		return "A timer gives no memory levels or latencies. CPU time is the share of all "
		       "ticks that waited on a row's accesses.";
	return "Overhead is the share of the summed latency, in which a sample without one counts "
	       "as 1 cycle. p50, p90 and p99 are percentiles of the measured latencies, in cycles.";
}

void print__preamble(const struct profile *profile, const struct breakdown *any, FILE *out)
{
	uint64_t loads = any->totals[MEMORY_OP_LOAD].samples;
	uint64_t stores = any->totals[MEMORY_OP_STORE].samples;
	AUTO_BUFFER text = { 0 };
	buffer__printf(&text, "%s load%s and %s store%s %s", format__count(loads).text,
		       text__plural(loads), format__count(stores).text, text__plural(stores),
		       profile->timer ? "inferred from timer ticks" : "sampled");
	if (profile->other_samples)
		buffer__printf(&text, "; %s other sample%s left out",
			       format__count(profile->other_samples).text,
			       text__plural(profile->other_samples));
	buffer__printf(&text, ".\n%s",
		       loads || stores ? meaning_of_figures(profile)
				       : "Record for longer, or widen -t, -C and -U.");
	wrap__print(out, 0, wrap__page_width(out), "", buffer__text(&text));
}
