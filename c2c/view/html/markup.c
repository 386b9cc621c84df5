#include "c2c/view/html/markup.h"

#include <string.h>

void markup__text(FILE *out, const char *text)
{
	for (; *text; text++) {
		if (strchr("<>&\"'", *text))
			fprintf(out, "&#%d;", *text);
		else
			fputc(*text, out);
	}
}

void markup__between(FILE *out, const char *open, const char *text, const char *close)
{
	fputs(open, out);
	markup__text(out, text);
	fputs(close, out);
}
