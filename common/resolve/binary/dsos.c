#include "common/resolve/binary/dsos.h"

#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>

#include "common/base/text.h"
#include "common/resolve/binary/system_code.h"

#define KERNEL_NAME "[kernel.kallsyms]"
#define DELETED_SUFFIX " (deleted)"

struct dsos *dsos__new(const struct env *env, const struct machine_options *options)
{
	elf_version(EV_CURRENT);
	struct dsos *dsos = xcalloc(1, sizeof(*dsos));
	dsos->env = env;
	dsos->options = options;
	return dsos;
}

static void exit_dso(struct dso *dso)
{
	hashmap__exit(&dso->sources);
	hashmap__exit(&dso->unwind_rules);
	if (dso->eh_frame)
		dwarf_cfi_end(dso->eh_frame);
	debuginfo__free(dso->debuginfo);
	functions__exit(&dso->functions);
	symtab__exit(&dso->symbols);
	symtab__exit(&dso->tls_symbols);
	elf_file__exit(&dso->binary);
	elf_file__exit(&dso->debug);
}

void dsos__free(struct dsos *dsos)
{
	if (!dsos)
		return;
	hashmap__for_each(entry, &dsos->by_identity)
		exit_dso(entry->value.pointer);
	hashmap__exit(&dsos->by_identity);
	hashmap__exit(&dsos->build_ids);
	hashmap__exit(&dsos->mentioned);
	strpool__exit(&dsos->strings);
	arena__exit(&dsos->arena);
	free(dsos->kallsyms);
	free(dsos);
}

static const char *intern_file_path(struct dsos *dsos, const char *path)
{
	size_t length = strlen(path), suffix = strlen(DELETED_SUFFIX);
	if (length <= suffix || !text__equals(path + length - suffix, DELETED_SUFFIX))
		return strpool__intern(&dsos->strings, path);
	AUTO_FREE char *plain = xstrndup(path, length - suffix);
	return strpool__intern(&dsos->strings, plain);
}

static struct dso *findnew(struct dsos *dsos, enum dso_kind kind, const char *path,
			   uint64_t version)
{
	const char *file_path = intern_file_path(dsos, path);
	union hash_value *slot =
		hashmap__findnew(&dsos->by_identity, (uintptr_t)file_path, version + kind);
	if (slot->pointer)
		return slot->pointer;
	struct dso *dso = slot->pointer = arena__new(&dsos->arena, struct dso, 1);
	dso->owner = dsos;
	dso->kind = kind;
	dso->file_path = file_path;
	dso->path = strpool__intern_name(&dsos->strings, file_path);
	dso->system = kind == DSO_FILE ? system_code__is_library(dso__name(dso)) : kind != DSO_JIT;
	clock_gettime(CLOCK_REALTIME, &dso->first_seen);
	return dso;
}

static struct dso *findnew_kernel(struct dsos *dsos, const struct mmap_record *mmap)
{
	if (!text__starts_with(mmap->path, KERNEL_NAME))
		return findnew(dsos, DSO_MODULE, mmap->path, hash__pair(mmap->start, 0));
	dsos->kernel = findnew(dsos, DSO_KERNEL, KERNEL_NAME, 0);
	const char *anchor = mmap->path + strlen(KERNEL_NAME);
	dsos->kernel->anchor = strpool__intern(&dsos->strings, *anchor ? anchor : "_text");
	return dsos->kernel;
}

static struct dso *findnew_file(struct dsos *dsos, const struct mmap_record *mmap)
{
	enum dso_kind kind = text__equals(mmap->path, "[vdso]") ? DSO_VDSO : DSO_FILE;
	if (mmap->build_id.size)
		return findnew(dsos, kind, mmap->path,
			       hash__bytes(mmap->build_id.bytes, mmap->build_id.size));

	/* A 32-bit process has another vDSO under the same name. */
	dev_t device = makedev(mmap->major, mmap->minor);
	uint64_t version = kind == DSO_VDSO ? hash__pair(mmap->start > UINT32_MAX, 0)
					    : hash__pair(device, mmap->inode);
	struct dso *dso = findnew(dsos, kind, mmap->path, version);
	uint64_t generation = mmap->inode_generation;
	if (generation && dso->inode_generation && generation != dso->inode_generation)
		dso = findnew(dsos, kind, mmap->path, hash__pair(version, generation));
	if (!dso->latest.size)
		dso->first_generation = generation;
	dso->device = device;
	dso->inode = mmap->inode;
	if (generation)
		dso->inode_generation = generation;
	return dso;
}

struct dso *dsos__findnew(struct dsos *dsos, const struct mmap_record *mmap)
{
	struct dso *dso = mmap_record__is_kernel(mmap) ? findnew_kernel(dsos, mmap)
						       : findnew_file(dsos, mmap);
	if (!dso->build_id.size)
		dso->build_id = mmap->build_id;
	dso->pid = mmap->pid;
	dso->latest = (struct load_range){ .start = mmap->start,
					   .size = mmap->size,
					   .file_offset = mmap->file_offset,
					   .prot = mmap->prot };
	/* A linker maps its output before it has written it. */
	if (mmap->prot & PROT_EXEC && !dso->code.size)
		clock_gettime(CLOCK_REALTIME, &dso->first_seen);
	if (mmap->prot & PROT_EXEC && mmap->size > dso->code.size)
		dso->code = dso->latest;
	return dso;
}

struct dso *dsos__findnew_jit(struct dsos *dsos, int32_t pid)
{
	char path[32];
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", pid);
	struct dso *dso = findnew(dsos, DSO_JIT, path, 0);
	dso->pid = pid;
	return dso;
}

void dsos__add_build_id(struct dsos *dsos, const struct build_id_record *record)
{
	if (!record->id.size)
		return;
	const char *path = intern_file_path(dsos, record->path);
	/* perf lists the kernel under the path of its vmlinux, if it found one. */
	if (record->cpu_mode == PERF_RECORD_MISC_KERNEL && strstr(path, "vmlinux"))
		path = intern_file_path(dsos, KERNEL_NAME);
	union hash_value *slot = hashmap__findnew(&dsos->build_ids, (uintptr_t)path, 0);
	struct build_id *known = slot->pointer;
	if (!known)
		slot->pointer = arena__copy(&dsos->arena, &record->id, sizeof(record->id));
	/* Of two builds under one path, only the inodes tell which is which. */
	else if (!build_id__matches(known, &record->id))
		known->size = 0;
}

bool dso__can_be_supplied(const struct dso *dso)
{
	return dso->code.size && *dso->file_path == '/' &&
	       !text__starts_with(dso->file_path, "/memfd:") &&
	       !strstr(dso__name(dso), "c2c-preload");
}

const struct build_id *dso__recorded_build_id(struct dso *dso)
{
	if (dso->build_id.size || dso->owner->options->live)
		return &dso->build_id;
	const union hash_value *listed =
		hashmap__find(&dso->owner->build_ids, (uintptr_t)dso->file_path, 0);
	return listed ? listed->pointer : &dso->build_id;
}

const struct build_id *dso__recorded_digest(struct dso *dso)
{
	struct dsos *dsos = dso->owner;
	AUTO_FREE char *name = xasprintf("%s" DIGEST_SUFFIX, dso->file_path);
	const union hash_value *listed = hashmap__find(
		&dsos->build_ids, (uintptr_t)strpool__intern(&dsos->strings, name), 0);
	const struct build_id *digest = listed ? listed->pointer : NULL;
	return digest && digest->size ? digest : NULL;
}

bool dsos__recorded_here(const struct dsos *dsos)
{
	const struct env *env = dsos->env;
	struct utsname host;
	return dsos->options->live || (env->hostname && env->os_release && uname(&host) == 0 &&
				       text__equals(env->hostname, host.nodename) &&
				       text__equals(env->os_release, host.release));
}
