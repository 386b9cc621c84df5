#include "common/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

static bool is_harmless(uint32_t code)
{
	bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
	bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
	bool surrogate = code >= 0xd800 && code <= 0xdfff;
	return !control && !reorders && !surrogate && code <= 0x10ffff;
}

/* The length of the harmless character at `bytes`, or 0. */
static size_t harmless_length(const unsigned char *bytes)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	if (bytes[0] < 0x80)
		return is_harmless(bytes[0]);
	if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
		return 0;

	size_t length = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
	uint32_t code = bytes[0] & (0x7f >> length);
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3f);
	}
	return code >= smallest[length] && is_harmless(code) ? length : 0;
}

void text__sanitize(char *text)
{
	while (*text) {
		size_t length = harmless_length((const unsigned char *)text);
		if (length)
			text += length;
		else
			*text++ = '?';
	}
}

bool text__to_u64(const char *text, uint64_t max, uint64_t *value)
{
	if (!isdigit((unsigned char)*text))
		return false;
	char *end;
	errno = 0;
	*value = strtoull(text, &end, text__starts_with(text, "0x") ? 16 : 10);
	return !errno && !*end && *value <= max;
}
