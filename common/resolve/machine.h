/*
 * The processes, threads and mappings of a recording, kept current by its records. Everything here
 * lives as long as the machine, even after it has exited or been unmapped.
 */
#pragma once

#include "common/event/evlist.h"
#include "common/resolve/binary/dso.h"

struct machine;
struct machine_view;
struct reader;

/* One address space. An exec starts a new one. */
struct process {
	int32_t pid;
	uint32_t id;		      /* unique in the machine */
	const struct process *parent; /* that it was forked from, or NULL */
	uint64_t start_ns;
	uint64_t backing;	/* of its private memory */
	struct dso *executable; /* the main program, or NULL */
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

/* A range as the kernel announced it. Later maps may cover parts of it. */
struct map {
	uint64_t start;
	uint64_t end;
	uint64_t file_offset;
	uint32_t prot;
	enum map_kind kind;
	bool shared;
	const char *name;
	struct dso *dso; /* also for JIT code, and for what may be a binary's zero-filled data */
	/* For process__memory_key(). A private map is shared with forked children, so its
	 * `backing` means something only together with the process's. */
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
	/* The file being read. A binary without a build ID is refused if it is newer than this. */
	const char *recording;
	const struct reader *reader; /* of that file, for the names that it carries; or NULL */
	/* The missing binaries that the user was told of, where the file is read twice; or NULL. */
	struct hashmap *mentioned;
	/*
	 * Bounds the memory of a long recording: no past lookups, a map is freed once it is
	 * covered, and a thread and its process some time after their exit. Keep no pointer to
	 * them.
	 */
	bool forgetful;
	bool skip_symbols; /* leave `symbol` NULL in every place, and read no symbol table for it */
};

/* Borrows `env` and the strings of `options`. */
struct machine *machine__new(const struct env *env, const struct machine_options *options);
void machine__free(struct machine *machine);
DEFINE_AUTO(machine)

/* Applies an mmap, comm, fork, exit or build ID record, and ignores the others. */
void machine__update(struct machine *machine, const struct record *record);

const struct env *machine__env(const struct machine *machine);

/* Its users add the recording's samples to it. */
struct runtime_names *machine__runtime_names(const struct machine *machine);

/* Whether a source file was written after the recording, so that its lines may have moved. */
bool machine__is_source_newer(const struct machine *machine, const char *path);

void machine__resolve(struct machine *machine, const struct sample *sample, struct location *loc);

/* The same without symbols, so it reads no binary. */
void machine__resolve_maps(struct machine *machine, const struct sample *sample,
			   struct location *loc);

/*
 * Lets another thread resolve samples while the machine does. It lasts until machine__update() is
 * given a record that it does not ignore.
 */
struct machine_view *machine_view__new(const struct machine *machine);
void machine_view__free(struct machine_view *view);

/* Fails for a thread that the machine had not met lately when the view was made. */
bool machine_view__resolve_maps(struct machine_view *view, const struct sample *sample,
				struct location *loc);

/* The latest thread with that tid, or NULL. */
struct thread *machine__find_thread(const struct machine *machine, int32_t tid);
struct thread *machine__findnew_thread(struct machine *machine, int32_t pid, int32_t tid);

/* Resolves a user or kernel address as it was mapped at `time_ns`, which may lie in the past. */
struct place machine__find_place(struct machine *machine, const struct process *process,
				 uint64_t vaddr, uint64_t time_ns);

/* The ELF address of `vaddr` in the map's binary. Fails if the binary is not to be had. */
bool map__to_elf(const struct map *map, uint64_t vaddr, uint64_t *address);

enum {
	KERNEL_BACKING = 1
};

static inline bool vaddr__is_kernel(uint64_t vaddr)
{
	return vaddr >> 63;
}

/* The key of an address in `map`, which is NULL if it is not mapped. */
static inline struct memory_key process__memory_key(const struct process *process,
						    const struct map *map, uint64_t vaddr)
{
	if (vaddr__is_kernel(vaddr) || (map && map->kind == MAP_KIND_KERNEL))
		return (struct memory_key){ KERNEL_BACKING, vaddr };
	if (map && map->shared)
		return (struct memory_key){ map->backing, vaddr + map->backing_bias };
	return (struct memory_key){ process->backing + (map ? map->backing : 0), vaddr };
}

/* The key of a sample's data address, mapped or not. */
static inline struct memory_key location__memory_key(const struct location *loc, uint64_t vaddr)
{
	return process__memory_key(loc->thread->process, loc->data.map, vaddr);
}

/* Where `process` now maps the byte with that key. Visits every map. */
bool process__find_vaddr(const struct process *process, struct memory_key key, uint64_t *vaddr);

/* The user map that is now at `vaddr`, or NULL. Reads no binary. */
const struct map *process__find_map(const struct process *process, uint64_t vaddr);

/* An address as perf shows it without a symbol: the offset in a file, else `vaddr` itself. */
static inline uint64_t map__relative_address(const struct map *map, uint64_t vaddr)
{
	return map && map->kind == MAP_KIND_FILE ? vaddr - map->start + map->file_offset : vaddr;
}

/* The binary's name, or else the map's without its folder, or "[unknown]". */
const char *place__object_name(const struct place *place);
