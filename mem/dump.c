#include "mem/dump.h"

#include <inttypes.h>

void dump__print_titles(const struct dump *dump)
{
	fprintf(dump->out, "# PID, TID, IP, ADDR, %s%sLOCAL WEIGHT, DSRC, SYMBOL\n",
		dump->paddr ? "PHYS ADDR, " : "", dump->page_size ? "DATA PAGE SIZE, " : "");
}

/* A C++ name may hold the separator, so the field is quoted as in CSV where needed. */
static void print_symbol(const struct dump *dump, const struct place *code)
{
	AUTO_FREE char *text = xasprintf("%s:%s", code->dso ? dso__path(code->dso) : "???",
					 code->symbol ? symbol__name(code->symbol) : "???");
	if (!dump->separator || (!strstr(text, dump->separator) && !strchr(text, '"'))) {
		fprintf(dump->out, "%s\n", text);
		return;
	}
	fputc('"', dump->out);
	for (const char *next = text; *next; next++) {
		if (*next == '"')
			fputc('"', dump->out);
		fputc(*next, dump->out);
	}
	fputs("\"\n", dump->out);
}

void dump__print_access(void *ctx, const struct mem_access *access)
{
	const struct dump *dump = ctx;
	FILE *out = dump->out;
	const char *gap = dump->separator ? dump->separator : " ";
	int number = dump->separator ? 0 : 5, address = dump->separator ? 0 : 16;
	fprintf(out, "%*d%s%*d%s0x%0*" PRIx64 "%s0x%0*" PRIx64 "%s", number,
		access->thread->process->pid, gap, number, access->thread->tid, gap, address,
		access->ip, gap, address, access->vaddr, gap);
	if (dump->paddr)
		fprintf(out, "0x%016" PRIx64 "%s", access->paddr, gap);
	if (dump->page_size && access->page_size)
		fprintf(out, "%" PRIu64 "K%s", access->page_size / 1024, gap);
	else if (dump->page_size)
		fprintf(out, "N/A%s", gap);
	if (access->data_src)
		fprintf(out, "%*" PRIu32 "%s0x%" PRIx64 "%s", number, access->latency, gap,
			access->data_src, gap);
	else
		fprintf(out, "%*s%s%s%s", number, "-", gap,
			access->op == MEMORY_OP_LOAD ? "load" : "store", gap);
	print_symbol(dump, &access->code);
}
