/* The screens of the browser, and where each key leads from them. */
#pragma once

#include "c2c/view/tui/browser.h"

struct screen_ops {
	/* Fills the browser's page. Returns false if `subject` is not in the report. */
	bool (*write)(struct browser *browser, uint64_t subject);
	const char *hint;
	const struct screen_ops *details;    /* d */
	const struct screen_ops *annotation; /* a */
	const struct screen_ops *next_list;  /* Tab */
	bool unfolds;			     /* Enter shows call chains; elsewhere it is like d */
	bool is_annotation;
	bool needs_hardware; /* it is one of perf's tables */
};

/* The first screen. */
extern const struct screen_ops findings_screen;
