#include "common/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdlib.h>

enum {
	MAX_UTF8_BYTES = 4
};

/* mbrtowc() would follow the locale. This conversion is built into glibc, and needs no module. */
size_t text__decode(const char *text, wchar_t *code)
{
	*code = (unsigned char)*text;
	if (isascii(*code))
		return 1;
	char *in = (char *)text;
	char *out = (char *)code;
	size_t in_size = strnlen(text, MAX_UTF8_BYTES);
	size_t out_size = sizeof(*code);
	iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
	iconv(decoder, &in, &in_size, &out, &out_size);
	iconv_close(decoder);
	return in - text;
}

static bool is_harmless(uint32_t code)
{
	bool control = code < 0x20 || (code >= 0x7f && code < 0xa0);
	bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
	return !control && !reorders && code <= 0x10ffff;
}

void text__sanitize(char *text)
{
	while (*text) {
		wchar_t code;
		size_t length = text__decode(text, &code);
		if (length && is_harmless(code))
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
