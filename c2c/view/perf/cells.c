#include "c2c/view/perf/cells.h"

#include <math.h>

#include "c2c/view/perf/sections.h"

enum {
	MAX_NUMBER_LENGTH = 24
};

void perf__put_text(struct buffer *out, const char *text)
{
	buffer__put(out, text, strlen(text));
}

void perf__put_repeated(struct buffer *out, char c, int count)
{
	if (count > 0)
		memset(buffer__extend(out, count), c, count);
}

static void put_padded(struct buffer *out, int width, const char *first, const char *end)
{
	int length = end - first;
	int padding = MAX(width - length, 0);
	char *cell = buffer__extend(out, padding + length);
	memset(cell, ' ', padding);
	memcpy(cell + padding, first, length);
}

/* Writes backwards from `end`, and returns the first digit. */
static inline char *write_digits(char *end, uint64_t number, unsigned base)
{
	do {
		*--end = "0123456789abcdef"[number % base];
	} while (number /= base);
	return end;
}

void perf__put_number(struct buffer *out, int width, int64_t number)
{
	char text[MAX_NUMBER_LENGTH];
	char *end = text + sizeof(text);
	char *first = write_digits(end, number < 0 ? -(uint64_t)number : (uint64_t)number, 10);
	if (number < 0)
		*--first = '-';
	put_padded(out, width, first, end);
}

void perf__put_address(struct buffer *out, int width, uint64_t address)
{
	char text[MAX_NUMBER_LENGTH];
	char *end = text + sizeof(text);
	char *first = write_digits(end, address, 16);
	*--first = 'x';
	*--first = '0';
	put_padded(out, width, first, end);
}

void perf__put_percent(struct buffer *out, int width, uint64_t part, uint64_t whole)
{
	/* A long double holds this product exactly, so a half is rounded as printf rounds it. */
	uint64_t hundredths = llrintl(perf__percent(part, whole) * 100.0L);
	char text[MAX_NUMBER_LENGTH];
	char *end = text + sizeof(text);
	char *first = end;
	*--first = '%';
	*--first = '0' + hundredths % 10;
	*--first = '0' + hundredths / 10 % 10;
	*--first = '.';
	put_padded(out, width, write_digits(first, hundredths / 100, 10), end);
}

void perf__put_nodes(struct buffer *out, struct ids nodes)
{
	if (!nodes.len) {
		perf__put_text(out, "N/A");
	} else if (nodes.len == 1) {
		perf__put_number(out, 0, nodes.items[0]);
	} else {
		AUTO_FREE char *list = idset__format(nodes.items, nodes.len);
		perf__put_text(out, list);
	}
}

void perf__align_right(struct buffer *out, size_t start, int width)
{
	int length = out->len - start;
	if (length >= width)
		return;
	buffer__extend(out, width - length);
	memmove(out->bytes + start + width - length, out->bytes + start, length);
	memset(out->bytes + start, ' ', width - length);
}
