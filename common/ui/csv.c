#include "common/ui/csv.h"

#include <stdbool.h>
#include <string.h>

void csv__print_field(const char *text, const char *separator, FILE *out)
{
	const char *quote = strchr(text, '"') || strstr(text, separator) ? "\"" : "";
	bool is_formula = strlen(text) > 1 && strchr("=+-@", *text);
	fprintf(out, "%s%s", quote, is_formula ? "'" : "");
	for (const char *mark; (mark = strchr(text, '"')); text = mark + 1)
		fprintf(out, "%.*s\"\"", (int)(mark - text), text);
	fprintf(out, "%s%s", text, quote);
}
