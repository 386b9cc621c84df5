#include "c2c/view/tui/viewport.h"

static size_t last_top(const struct viewport *viewport, const struct page *page)
{
	return page->lines.len - MIN(page->lines.len, viewport->height);
}

static bool is_in_sight(const struct viewport *viewport, const struct page_entry *entry)
{
	return entry->first_line + entry->nr_lines > viewport->top &&
	       entry->first_line < viewport->top + viewport->height;
}

static void show_lines(struct viewport *viewport, size_t first, size_t count)
{
	if (first + count > viewport->top + viewport->height)
		viewport->top = first + count - viewport->height;
	viewport->top = MIN(viewport->top, first);
}

void viewport__settle(struct viewport *viewport, const struct page *page)
{
	viewport->top = MIN(viewport->top, last_top(viewport, page));
	if (page->entries.len && !page__find_entry(page, viewport->selected))
		viewport->selected = page->entries.items[0].key;
}

void viewport__reveal(struct viewport *viewport, const struct page *page)
{
	const struct page_entry *entry = page__find_entry(page, viewport->selected);
	if (entry)
		show_lines(viewport, entry->first_line, entry->nr_lines);
}

static void move_top(struct viewport *viewport, const struct page *page, long nr_lines)
{
	long top = MAX((long)viewport->top + nr_lines, 0);
	viewport->top = MIN((size_t)top, last_top(viewport, page));
}

void viewport__step(struct viewport *viewport, const struct page *page, int direction)
{
	struct viewport scrolled = *viewport;
	move_top(&scrolled, page, direction);

	const struct page_entry *entry = page__find_entry(page, viewport->selected);
	const struct page_entry *next = NULL;
	if (entry && entry != (direction > 0 ? vec__last(&page->entries) : page->entries.items))
		next = entry + direction;
	if (next && (is_in_sight(viewport, next) || is_in_sight(&scrolled, next))) {
		viewport->selected = next->key;
		viewport__reveal(viewport, page);
	} else {
		*viewport = scrolled;
	}
}

void viewport__scroll(struct viewport *viewport, const struct page *page, long nr_lines)
{
	move_top(viewport, page, nr_lines);
	const struct page_entry *selected = page__find_entry(page, viewport->selected);
	if (!selected)
		return;
	/* The entry in sight that is nearest to where the selection would have moved. */
	long wanted = (long)selected->first_line + nr_lines;
	vec__for_each(entry, &page->entries) {
		bool nearer = labs((long)entry->first_line - wanted) <
			      labs((long)selected->first_line - wanted);
		if (is_in_sight(viewport, entry) && (nearer || !is_in_sight(viewport, selected)))
			selected = entry;
	}
	viewport->selected = selected->key;
}

void viewport__go_to(struct viewport *viewport, const struct page *page, size_t line)
{
	show_lines(viewport, line, 1);
	vec__for_each(entry, &page->entries)
		if (line >= entry->first_line && line < entry->first_line + entry->nr_lines)
			viewport->selected = entry->key;
}
