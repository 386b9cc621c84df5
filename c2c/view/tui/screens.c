/* The lists of findings and of code sites, and a finding's details. */
#include "c2c/view/tui/screens.h"

#include "c2c/view/parts/columns.h"
#include "c2c/view/parts/phrase.h"
#include "c2c/view/tui/node_use.h"

enum {
	SUBLINE_INDENT = 6,
	MAX_FINDINGS_ABOVE_FIX = 6,
};

/* A finding or a site, as far as sorting and selecting go. */
struct listed {
	const void *row;
	size_t rank;
	uint64_t key;
	const struct finding *finding;
	const char *name;
};

struct listing {
	struct listed *items;
	size_t len;
	size_t capacity;
};

static int by_share(const void *a, const void *b)
{
	const struct listed *left = a;
	const struct listed *right = b;
	return COMPARE(left->rank, right->rank);
}

static int by_verdict(const void *a, const void *b)
{
	const struct listed *left = a;
	const struct listed *right = b;
	return COMPARE(left->finding->verdict, right->finding->verdict) ?: by_share(a, b);
}

static int by_name(const void *a, const void *b)
{
	const struct listed *left = a;
	const struct listed *right = b;
	return strcasecmp(left->name, right->name) ?: by_share(a, b);
}

/* Sorts the listing, and gives the table a row for each of its items. */
static void fill_table(struct table *table, struct listing *listing, enum sort_order order)
{
	static int (*const comparators[NR_SORT_ORDERS])(const void *, const void *) = {
		[SORT_BY_SHARE] = by_share,
		[SORT_BY_VERDICT] = by_verdict,
		[SORT_BY_NAME] = by_name,
	};
	vec__sort(listing, comparators[order]);
	vec__for_each(item, listing)
		table__add_row(table, item->row);
}

static bool row_matches(const struct table *table, size_t row, const char *filter)
{
	for (size_t column = 0; column < table__nr_columns(table); column++)
		if (strcasestr(table__cell(table, row, column), filter))
			return true;
	return false;
}

/* Writes the rows that pass the filter as entries, and lets `write_below` add to each. */
static void write_listing(struct page *page, struct table *table, struct listing *listing,
			  const struct screen_options *options, const char *filter,
			  void (*write_below)(struct page *, const struct screen_options *,
					      const struct listed *))
{
	static const enum line_style styles[] = {
		[VERDICT_FALSE_SHARING] = STYLE_FALSE_SHARING,
		[VERDICT_TRUE_SHARING] = STYLE_TRUE_SHARING,
		[VERDICT_MIXED] = STYLE_FALSE_SHARING,
		[VERDICT_UNCLEAR] = STYLE_PLAIN,
	};
	fill_table(table, listing, options->order);
	page__start_table(page, table);
	for (size_t row = 0; row < listing->len; row++) {
		const struct listed *item = &listing->items[row];
		if (!row_matches(table, row, filter))
			continue;
		table__print_row(table, row, page->text.out);
		write_below(page, options, item);
		page__flush_entry(page, styles[item->finding->verdict], item->key);
	}
	if (*filter && !page->entries.len)
		document__say(page__document(page), NULL,
			      "Nothing matches the filter; f changes it.");
}

static void write_nodes(struct page *page, const struct screen_options *options,
			const struct listed *item)
{
	if (!options->nodes)
		return;
	AUTO_BUFFER nodes = { 0 };
	phrase__nodes(&nodes, item->finding->memory_nodes, item->finding->cpu_nodes);
	wrap__print(page->text.out, SUBLINE_INDENT, page->text.width, "",
		    nodes.len ? buffer__text(&nodes) : "nodes unknown");
}

static void write_call_chain(struct page *page, const struct screen_options *options,
			     const struct listed *item)
{
	if (!hashmap__find(&options->unfolded, item->key, 0))
		return;
	const struct access_row *site = item->row;
	const struct source_frames *frames = &site->access->code->frames;
	vec__for_each(frame, frames) {
		AUTO_BUFFER text = { 0 };
		phrase__frame(&text, frame);
		buffer__printf(&text, "%s", frame->inlined ? " (inlined)" : "");
		wrap__print(page->text.out, SUBLINE_INDENT, page->text.width,
			    frame == frames->items ? "in   " : "from ", buffer__text(&text));
	}
	if (!site->access->code->site->callers.len)
		wrap__print(page->text.out, SUBLINE_INDENT, page->text.width, "",
			    "(record with -g for the callers)");
}

static void write_finding_list(struct page *page, const struct catalogue *catalogue,
			       const struct screen_options *options)
{
	const struct report *report = catalogue->report;
	CLEANUP(vec__cleanup) struct listing listing = { 0 };
	for (size_t i = 0; i < report->findings.len; i++) {
		const struct finding *finding = &report->findings.items[i];
		vec__push(&listing, (struct listed){ finding, i, catalogue->finding_keys.items[i],
						     finding, finding->title });
	}
	AUTO(table) *table = columns__findings(report);
	write_listing(page, table, &listing, options, options->filter, write_nodes);
}

/* So that the first screen has the answer. Below a long list it would be out of sight. */
static void write_first_fix(struct page *page, const struct catalogue *catalogue)
{
	if (!page->entries.len || page->entries.len > MAX_FINDINGS_ABOVE_FIX)
		return;
	const struct finding *first = catalogue__find_finding(catalogue, page->entries.items->key);
	AUTO_FREE char *title = document__finding_title(catalogue->report, first);
	fputc('\n', page->text.out);
	page__heading(page, title);
	document__write_advice(page__document(page), first);
}

void screen__write_findings(struct page *page, const struct catalogue *catalogue,
			    const struct screen_options *options)
{
	const struct report *report = catalogue->report;
	struct document *doc = page__document(page);
	document__write_sampling(doc);
	if (report->findings.len) {
		doc->ops->group(doc, NULL);
		write_finding_list(page, catalogue, options);
		write_first_fix(page, catalogue);
	} else if (options->more_to_come && report->silence == SILENCE_TOO_FEW_SAMPLES) {
		doc->ops->group(doc, NULL);
		document__say(doc, NULL, "No findings yet. Waiting for samples of busy threads.");
	} else {
		document__write_findings(doc, 0);
	}
	document__write_appendix(doc);
}

/* Those of one finding, or with NULL all that pass the filter. */
static void write_sites(struct page *page, const struct catalogue *catalogue,
			const struct screen_options *options, const struct finding *only)
{
	CLEANUP(vec__cleanup) struct listing listing = { 0 };
	for (size_t i = 0; i < catalogue->sites.len; i++) {
		const struct access_row *site = &catalogue->sites.items[i];
		if (!only || site->finding == only)
			vec__push(&listing, (struct listed){ site, i, catalogue->site_keys.items[i],
							     site->finding,
							     site->access->code->own->function });
	}
	AUTO(table) *table = columns__sites(catalogue->report, !options->full_names, !only);
	if (!options->full_names)
		table__shorten_cells(table);
	write_listing(page, table, &listing, options, only ? "" : options->filter,
		      write_call_chain);
}

void screen__write_sites(struct page *page, const struct catalogue *catalogue,
			 const struct screen_options *options)
{
	page__heading(page, "The code behind all findings:");
	write_sites(page, catalogue, options, NULL);
}

/* The busiest line and the code come first, so that both show on a small screen. */
void screen__write_details(struct page *page, const struct catalogue *catalogue,
			   const struct screen_options *options, const struct finding *finding)
{
	struct document *doc = page__document(page);
	AUTO_FREE char *title = document__finding_title(catalogue->report, finding);
	page__heading(page, title);
	document__write_verdict(doc, finding);
	if (options->nodes)
		node_use__write(doc, finding);
	if (finding->lines.len && finding->lines.items[0].uses.len)
		document__write_line(doc, &finding->lines.items[0]);
	doc->ops->group(doc, NULL);
	write_sites(page, catalogue, options, finding);
	document__write_advice(doc, finding);
	document__write_objects(doc, finding);
	document__write_conflicts(doc, finding);
	document__write_line_list(doc, finding);
	for (size_t i = 1; i < finding->lines.len; i++)
		if (finding->lines.items[i].uses.len)
			document__write_line(doc, &finding->lines.items[i]);
}
