/* The variables in a symbol table, for finding those that share a name. */
#pragma once

#include "common/resolve/binary/dso.h"

/* The strings live as long as the machine, and are not yet safe to show. */
struct data_symbol {
	const char *raw_name;
	const char *unit; /* the source file that a static variable was compiled in, or "" */
	uint64_t start;	  /* for a thread-local, in the binary's TLS block */
	uint64_t size;
	bool thread_local;
};

struct data_symbols {
	VEC(struct data_symbol) all;
};

struct dso_list {
	VEC(struct dso *) all;
};

/* Appends those that can be written to. */
void dso__list_variables(struct dso *dso, struct data_symbols *symbols);

/* Appends the machine's other programs and libraries, but not the system's. */
void dso__list_others(const struct dso *dso, struct dso_list *others);
