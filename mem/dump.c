#include "mem/dump.h"

#include <inttypes.h>

#include "common/ui/csv.h"
#include "common/ui/format.h"

/* Without a separator, fields are padded to these. */
enum {
	NUMBER_WIDTH = 5,
	ADDRESS_DIGITS = 16,
};

void dump__print_titles(const struct dump *dump)
{
	fprintf(dump->out, "# PID, TID, IP, ADDR, %s%sLOCAL WEIGHT, DSRC, SYMBOL\n",
		dump->paddr ? "PHYS ADDR, " : "", dump->page_size ? "DATA PAGE SIZE, " : "");
}

static void print_symbol(const struct dump *dump, const struct place *code)
{
	AUTO_FREE char *text = xasprintf("%s:%s", code->dso ? dso__path(code->dso) : "???",
					 code->symbol ? symbol__name(code->symbol) : "???");
	if (dump->separator)
		csv__print_field(text, dump->separator, dump->out);
	else
		fputs(text, dump->out);
	fputc('\n', dump->out);
}

void dump__print_access(void *ctx, const struct mem_access *access)
{
	const struct dump *dump = ctx;
	FILE *out = dump->out;
	const char *gap = dump->separator ? dump->separator : " ";
	int width = dump->separator ? 0 : NUMBER_WIDTH;
	int digits = dump->separator ? 0 : ADDRESS_DIGITS;
	fprintf(out, "%*d%s", width, access->thread->process->pid, gap);
	fprintf(out, "%*d%s", width, access->thread->tid, gap);
	fprintf(out, "0x%0*" PRIx64 "%s", digits, access->ip, gap);
	fprintf(out, "0x%0*" PRIx64 "%s", digits, access->vaddr, gap);
	if (dump->paddr)
		fprintf(out, "0x%0*" PRIx64 "%s", ADDRESS_DIGITS, access->paddr, gap);
	if (dump->page_size)
		fprintf(out, "%s%s", format__page_size(access->page_size).text, gap);
	if (access->data_src)
		fprintf(out, "%*" PRIu32 "%s0x%" PRIx64 "%s", width, access->latency, gap,
			access->data_src, gap);
	else
		fprintf(out, "%*s%s%s%s", width, "-", gap,
			access->op == MEMORY_OP_LOAD ? "load" : "store", gap);
	print_symbol(dump, &access->code);
}
