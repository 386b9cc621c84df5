/* What each screen of the browser holds. */
#pragma once

#include "c2c/view/tui/catalogue.h"
#include "c2c/view/tui/page.h"
#include "common/base/hashmap.h"

enum sort_order {
	SORT_BY_SHARE,
	SORT_BY_VERDICT,
	SORT_BY_NAME,
	NR_SORT_ORDERS,
};

enum {
	MAX_TYPED = 128
};

/* What the screens depend on besides the report: mostly the user's choices. */
struct screen_options {
	enum sort_order order;
	char filter[MAX_TYPED];
	bool nodes;
	bool full_names;
	bool more_to_come;	 /* later reports will follow */
	struct hashmap unfolded; /* the keys of the sites whose call chains are shown */
};

void screen__write_findings(struct page *page, const struct catalogue *catalogue,
			    const struct screen_options *options);
void screen__write_sites(struct page *page, const struct catalogue *catalogue,
			 const struct screen_options *options);
void screen__write_details(struct page *page, const struct catalogue *catalogue,
			   const struct screen_options *options, const struct finding *finding);
void screen__write_code(struct page *page, const struct catalogue *catalogue,
			const struct access_row *row);
/* The same for an instruction that need not belong to a finding. */
void screen__write_instruction(struct page *page, const struct catalogue *catalogue,
			       const struct site *site);
