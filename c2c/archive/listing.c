#include "c2c/archive/listing.h"

#include "common/ui/format.h"
#include "common/ui/wrap.h"

static void print_members(const struct archive_index *index, FILE *out)
{
	vec__for_each(entry, &index->entries)
		if (entry->kind != ENTRY_MISSING)
			fprintf(out, "%9s  %-10s  %s\n", format__bytes(entry->size).text,
				entry_kind__name(entry->kind), entry->subject);
}

static void print_missing(const struct archive_index *index, FILE *out)
{
	const char *title = "\nNot in the archive, so these names are lost:\n";
	vec__for_each(entry, &index->entries) {
		if (entry->kind != ENTRY_MISSING)
			continue;
		fprintf(out, "%s  %s\n", title, entry->subject);
		title = "";
	}
}

void listing__print(const struct archive_index *index, FILE *out)
{
	print_members(index, out);
	print_missing(index, out);
	fputc('\n', out);
	wrap__print(
		out, 0, wrap__page_width(out), "",
		"Whoever gets the archive gets these binaries in full. It holds no source files.");
}
