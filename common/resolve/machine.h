/*
 * The processes, threads and mappings of a recording, kept current by its records. Everything here
 * lives as long as the machine, even after it has exited or been unmapped.
 */
#pragma once

#include "common/event/evlist.h"
#include "common/resolve/dso.h"

struct machine;

/* One address space. An exec starts a new one. */
struct process {
	int32_t pid;
	uint32_t id;		      /* unique in the machine */
	const struct process *parent; /* that it was forked from, or NULL */
	uint64_t start_ns;
	struct maps *maps;
};

struct thread {
	int32_t tid;
	uint32_t id;	  /* unique in the machine, and dense from 0 */
	const char *name; /* the latest; never NULL */
	struct process *process;
	bool exited;
};

enum map_kind {
	MAP_KIND_FILE,
	MAP_KIND_ANONYMOUS,
	MAP_KIND_HEAP,
	MAP_KIND_STACK,
	MAP_KIND_KERNEL,
};

struct map {
	uint64_t start;
	uint64_t end;
	uint64_t file_offset;
	uint32_t prot;
	enum map_kind kind;
	bool shared;
	const char *name;
	struct dso *dso; /* also for the zero-filled data after a binary, and for JIT code */
	/* A byte here is the same memory as any other with equal `backing` and vaddr + `bias`. */
	uint64_t backing;
	uint64_t backing_bias;
};

/* Where an address leads. Unknown parts are NULL. */
struct place {
	const struct map *map;
	struct dso *dso;
	const struct symbol *symbol;
};

struct location {
	struct thread *thread;
	struct place code;
	struct place data;
};

/* Names a byte of memory whoever maps it, and wherever. */
struct memory_key {
	uint64_t backing;
	uint64_t offset;
};

struct machine_options {
	const char *symfs;
	const char *vmlinux;
	const char *kallsyms;
	bool debuginfod;
	bool live; /* the processes are running, so their files can be reached through /proc */
};

/* Borrows `env`. */
struct machine *machine__new(const struct env *env, const struct machine_options *options);
void machine__free(struct machine *machine);
DEFINE_AUTO(machine)

/* Applies an mmap, comm, fork, exit or build ID record, and ignores the others. */
void machine__update(struct machine *machine, const struct record *record);

/* Forgets the threads and maps, for another pass over a file. Loaded binaries are kept. */
void machine__rewind(struct machine *machine);

void machine__resolve(struct machine *machine, const struct sample *sample, struct location *loc);

struct thread *machine__findnew_thread(struct machine *machine, int32_t pid, int32_t tid);

/* Resolves a user or kernel address as it was mapped at `time_ns`, which may lie in the past. */
struct place machine__find_place(struct machine *machine, const struct process *process,
				 uint64_t vaddr, uint64_t time_ns);

/* The ELF address of `vaddr` in the map's binary. Fails if the binary is not to be had. */
bool map__to_elf(const struct map *map, uint64_t vaddr, uint64_t *address);

/* The key of a sample's data address, mapped or not. */
struct memory_key location__memory_key(const struct location *loc, uint64_t vaddr);
