/*
 * A recorded build ID or digest settles whether a file is the right one. With neither, as in perf's
 * files, the evidence is weaker, and why_not_recorded() refuses a file on any sign of change.
 *
 * An archive holds the files that passed these checks when it was packed. The paths in it are
 * another machine's, so this one is searched only by build ID, and below --symfs.
 */
#include "common/resolve/binary/locate.h"

#include <elfutils/libdwelf.h>
#include <inttypes.h>
#include <linux/fs.h>
#include <stdarg.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <zlib.h>

#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/paths.h"
#include "common/base/text.h"
#include "common/resolve/binary/archived.h"
#include "common/resolve/binary/build_id_cache.h"
#include "common/resolve/binary/debuginfod.h"

#define DEBUG_FOLDER "/usr/lib/debug"
#define CHANGED "has changed since it was recorded"

/* Adds a path of the recorded system, under each root through which that can be reached. */
PRINTF_LIKE(3, 4)
static void add_rooted(struct paths *paths, const struct dso *dso, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	AUTO_FREE char *path = xvasprintf(format, args);
	va_end(args);

	const struct machine_options *options = dso->owner->options;
	if (options->live && dso->pid > 0)
		paths__take(paths, xasprintf("/proc/%d/root%s", dso->pid, path));
	if (options->symfs)
		paths__take(paths, xasprintf("%s/%s", options->symfs, path));
	if (dsos__archive(dso->owner))
		return;
	/* With --symfs, a file of this system is right only if its build ID proves it. */
	if (!options->symfs || dso__recorded_build_id((struct dso *)dso)->size)
		paths__take(paths, TAKE(path));
}

static void add_by_build_id(struct paths *paths, const struct dso *dso, const struct build_id *id,
			    const char *suffix)
{
	char hex[BUILD_ID_TEXT_SIZE];
	build_id__to_hex(id, hex);
	if (!id->size)
		return;
	AUTO_FREE char *path = xasprintf(DEBUG_FOLDER "/.build-id/%.2s/%s%s", hex, hex + 2, suffix);
	add_rooted(paths, dso, "%s", path);
	if (dsos__archive(dso->owner))
		paths__take(paths, TAKE(path));
}

/* Takes `fd`, which may be -1. The file has no path. */
static bool open_member(struct elf_file *file, int fd)
{
	bool opened = fd >= 0 && elf_file__init(file, fd, "");
	cleanup__close(&fd);
	return opened;
}

static bool find_recording_time(const struct dso *dso, struct timespec *time)
{
	const struct machine_options *options = dso->owner->options;
	struct stat status;
	if (options->live)
		*time = dso->first_seen;
	else if (options->recording && stat(options->recording, &status) == 0 &&
		 S_ISREG(status.st_mode))
		*time = status.st_mtim;
	else
		return false;
	return true;
}

static bool has_other_generation(const struct dso *dso, int fd)
{
	long generation = 0;
	return dso->inode_generation && ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 &&
	       (uint32_t)generation != (uint32_t)dso->inode_generation;
}

/* The recorded code ends where a code segment does, or spans the image as a loader's first map. */
static bool has_recorded_layout(const struct dso *dso, const struct elf_file *file)
{
	uint64_t page = env__page_size(dso->owner->env);
	if (!dso->code.size || !file->segments.len)
		return true;
	vec__for_each(segment, &file->segments)
		if (segment->p_flags & PF_X &&
		    ROUND_UP(segment->p_offset + segment->p_filesz, page) ==
			    dso->code.file_offset + dso->code.size)
			return true;
	const GElf_Phdr *first = file->segments.items, *last = vec__last(&file->segments);
	return dso->code.size ==
	       ROUND_UP(last->p_vaddr + last->p_memsz, page) - ROUND_DOWN(first->p_vaddr, page);
}

/* Every system has its own build under such a path, often with the very same layout. */
static bool is_installed(const char *path)
{
	static const char *const folders[] = { "/usr/", "/lib", "/bin/", "/sbin/", "/opt/" };
	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		if (text__starts_with(path, folders[i]))
			return true;
	return false;
}

/* Judges a file when the recording does not identify it. NULL if nothing speaks against it. */
static const char *why_not_recorded(const struct dso *dso, const struct elf_file *file, int fd)
{
	struct stat status;
	if (fstat(fd, &status) != 0)
		return "cannot be read";
	bool same_inode = status.st_ino == dso->inode;
	/* A tree of copies has inodes and times of its own, and the user vouches for it. */
	if (dso->owner->options->symfs)
		return has_recorded_layout(dso, file) ? NULL : CHANGED;

	struct timespec recorded;
	if (find_recording_time(dso, &recorded) &&
	    timespec__is_later(same_inode ? status.st_mtim : status.st_ctim, recorded))
		return CHANGED;
	if (same_inode)
		return has_other_generation(dso, fd) ? CHANGED : NULL;
	if (dso->inode && status.st_dev == dso->device)
		return CHANGED;
	if (is_installed(dso->file_path) && !dsos__recorded_here(dso->owner))
		return "was recorded on another system, without a build ID";
	return has_recorded_layout(dso, file) ? NULL : "is not the file that was recorded";
}

/* NULL also if the recording does not identify the binary. */
static const char *why_not_identical(struct dso *dso, const struct elf_file *file)
{
	const struct build_id *id = dso__recorded_build_id(dso);
	if (id->size)
		return build_id__matches(id, &file->build_id) ? NULL : "is another build now";
	const struct build_id *digest = dso__recorded_digest(dso);
	if (!digest)
		return NULL;
	struct build_id actual = elf_file__identify(file);
	return build_id__matches(digest, &actual) ? NULL : CHANGED;
}

static const char *why_not(struct dso *dso, const struct elf_file *file, int fd)
{
	if (dso__recorded_build_id(dso)->size || dso__recorded_digest(dso))
		return why_not_identical(dso, file);
	return dso->kind == DSO_KERNEL ? NULL : why_not_recorded(dso, file, fd);
}

static bool try_archived_binary(struct dso *dso)
{
	if (!dsos__archive(dso->owner) || (dso->kind == DSO_KERNEL && dso->owner->options->vmlinux))
		return false;
	if (open_member(&dso->binary, archived__open(dso, ENTRY_BINARY)) &&
	    !why_not_identical(dso, &dso->binary))
		return true;
	dso->refusal = "is not in the archive";
	elf_file__exit(&dso->binary);
	return false;
}

static bool try_binary(struct dso *dso, const char *path)
{
	AUTO_CLOSE int fd = file__open_regular(path);
	if (fd < 0)
		return false;
	const char *refusal = elf_file__init(&dso->binary, fd, path)
				      ? why_not(dso, &dso->binary, fd)
				      : "is not a whole ELF file";
	if (!refusal)
		return true;
	if (!dso->refusal)
		dso->refusal = refusal;
	elf_file__exit(&dso->binary);
	return false;
}

/* These reach a file that has been deleted or replaced. map_files takes privilege. */
static void add_live_paths(struct paths *paths, const struct dso *dso)
{
	const struct load_range *maps[] = { &dso->code, &dso->latest };
	AUTO_PATHS links = { 0 };
	for (size_t i = 0; i < ARRAY_SIZE(maps); i++)
		paths__take(&links, xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, dso->pid,
					      maps[i]->start, maps[i]->start + maps[i]->size));
	paths__take(&links, xasprintf("/proc/%d/exe", dso->pid));
	vec__for_each(link, &links) {
		struct stat status;
		if (dso->build_id.size ||
		    (stat(*link, &status) == 0 && status.st_ino == dso->inode))
			paths__take(paths, TAKE(*link));
	}
}

static void add_kernel_paths(struct paths *paths, struct dso *dso)
{
	const struct dsos *dsos = dso->owner;
	const char *release = dsos->env->os_release;
	if (dsos->options->vmlinux)
		paths__take(paths, xstrdup(dsos->options->vmlinux));
	if (!release || !dso__recorded_build_id(dso)->size)
		return;
	add_rooted(paths, dso, DEBUG_FOLDER "/boot/vmlinux-%s", release);
	add_rooted(paths, dso, DEBUG_FOLDER "/lib/modules/%s/vmlinux", release);
	add_rooted(paths, dso, "/lib/modules/%s/build/vmlinux", release);
	add_rooted(paths, dso, "/boot/vmlinux-%s", release);
}

/* Every process of one word size under a kernel has the same vDSO, so ours may serve. */
static bool try_own_vdso(struct dso *dso)
{
	const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
	if (!header || header->e_ident[EI_CLASS] != ELFCLASS64 ||
	    !elf_file__init_from_memory(&dso->binary, header,
					header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr)))
		return false;
	const struct build_id *id = dso__recorded_build_id(dso);
	if (id->size ? build_id__matches(id, &dso->binary.build_id)
		     : dsos__recorded_here(dso->owner) && dso->latest.start > UINT32_MAX)
		return true;
	elf_file__exit(&dso->binary);
	return false;
}

static void find_binary(struct dso *dso)
{
	if (dso->kind == DSO_JIT || dso->kind == DSO_MODULE)
		return;
	if (try_archived_binary(dso) || (dso->kind == DSO_VDSO && try_own_vdso(dso)))
		return;

	const struct build_id *id = dso__recorded_build_id(dso);
	AUTO_PATHS paths = { 0 };
	if (dso->kind == DSO_KERNEL)
		add_kernel_paths(&paths, dso);
	if (*dso->file_path == '/')
		add_rooted(&paths, dso, "%s", dso->file_path);
	if (*dso->file_path == '/' && dso->owner->options->live)
		add_live_paths(&paths, dso);
	paths__take(&paths, build_id_cache__path(id, dso->kind == DSO_VDSO ? "vdso" : "elf"));
	const struct build_id *digest = id->size ? NULL : dso__recorded_digest(dso);
	if (digest)
		paths__take(&paths, build_id_cache__path(digest, "elf"));
	add_by_build_id(&paths, dso, id, "");
	vec__for_each(path, &paths)
		if (try_binary(dso, *path))
			return;

	if (dso->owner->options->debuginfod) {
		AUTO_FREE char *fetched = debuginfod__fetch(id, DEBUGINFOD_EXECUTABLE);
		if (fetched)
			try_binary(dso, fetched);
	}
}

const struct elf_file *dso__binary(struct dso *dso)
{
	if (!dso->binary_tried) {
		dso->binary_tried = true;
		find_binary(dso);
	}
	return dso->binary.elf ? &dso->binary : NULL;
}

static void add_debuglink_paths(struct paths *paths, const struct dso *dso, const char *link)
{
	AUTO_FREE char *folder = path__folder(dso->file_path);
	add_rooted(paths, dso, "%s/%s", folder, link);
	add_rooted(paths, dso, "%s/.debug/%s", folder, link);
	add_rooted(paths, dso, DEBUG_FOLDER "%s/%s", folder, link);
}

enum detail {
	DETAIL_NONE,
	DETAIL_SYMBOLS,
	DETAIL_DWARF,
};

static enum detail detail_of(const struct elf_file *file)
{
	if (elf_file__has_dwarf(file))
		return DETAIL_DWARF;
	return elf_file__find_section(file, ".symtab") ? DETAIL_SYMBOLS : DETAIL_NONE;
}

/* Takes the file, and keeps it if it is of this build and says more than the best so far. */
static void offer_debug_file(struct dso *dso, struct elf_file file, const struct build_id *id,
			     uint32_t link_crc, enum detail *best)
{
	if (detail_of(&file) > *best &&
	    (id->size ? build_id__matches(id, &file.build_id)
		      : link_crc && crc32_z(0, file.bytes, file.size) == link_crc)) {
		*best = detail_of(&file);
		elf_file__exit(&dso->debug);
		dso->debug = file;
		return;
	}
	elf_file__exit(&file);
}

static void try_debug_file(struct dso *dso, const char *path, const struct build_id *id,
			   uint32_t link_crc, enum detail *best)
{
	struct elf_file file;
	if (*best != DETAIL_DWARF && elf_file__open(&file, path))
		offer_debug_file(dso, file, id, link_crc, best);
}

static void find_debug_file(struct dso *dso)
{
	const struct elf_file *binary = dso__binary(dso);
	enum detail best = binary ? detail_of(binary) : DETAIL_NONE;
	if (best == DETAIL_DWARF || dso->kind == DSO_JIT || dso->kind == DSO_MODULE)
		return;

	const struct build_id *id = binary ? &binary->build_id : dso__recorded_build_id(dso);
	GElf_Word crc = 0;
	const char *link = binary ? dwelf_elf_gnu_debuglink(binary->elf, &crc) : NULL;
	struct elf_file member;
	if (open_member(&member, archived__open(dso, ENTRY_DEBUG)))
		offer_debug_file(dso, member, id, crc, &best);

	AUTO_PATHS paths = { 0 };
	add_by_build_id(&paths, dso, id, ".debug");
	if (link)
		add_debuglink_paths(&paths, dso, link);
	if (*dso->file_path == '/') {
		add_rooted(&paths, dso, "%s.debug", dso->file_path);
		add_rooted(&paths, dso, DEBUG_FOLDER "%s.debug", dso->file_path);
		add_rooted(&paths, dso, DEBUG_FOLDER "%s", dso->file_path);
	}
	paths__take(&paths, build_id_cache__path(id, "debug"));
	/* The binary may have been stripped since it was cached. */
	paths__take(&paths, build_id_cache__path(id, "elf"));
	vec__for_each(path, &paths)
		try_debug_file(dso, *path, id, crc, &best);

	if (best != DETAIL_DWARF && dso->owner->options->debuginfod) {
		AUTO_FREE char *fetched = debuginfod__fetch(id, DEBUGINFOD_DEBUG_FILE);
		try_debug_file(dso, fetched, id, crc, &best);
	}
}

const struct elf_file *dso__debug_file(struct dso *dso)
{
	if (!dso->debug_tried) {
		dso->debug_tried = true;
		find_debug_file(dso);
	}
	return dso->debug.elf ? &dso->debug : dso__binary(dso);
}

static bool try_alt_file(struct elf_file *alt, const char *path, const struct build_id *id)
{
	if (elf_file__open(alt, path) && build_id__matches(id, &alt->build_id))
		return true;
	elf_file__exit(alt);
	return false;
}

bool dso__open_alt_file(struct dso *dso, const struct elf_file *debug, const char *name,
			const struct build_id *id, struct elf_file *alt)
{
	if (open_member(alt, archived__open_by_id(dso->owner, id, ENTRY_DEBUG)) &&
	    build_id__matches(id, &alt->build_id))
		return true;
	elf_file__exit(alt);

	AUTO_PATHS paths = { 0 };
	if (*name == '/') {
		add_rooted(&paths, dso, "%s", name);
	} else {
		/* The name is relative to the debug file itself, and not to a link or a copy. */
		AUTO_FREE char *real = debug->path ? realpath(debug->path, NULL) : NULL;
		AUTO_FREE char *found_in = real ? path__folder(real) : NULL;
		AUTO_FREE char *recorded_in = path__folder(dso->file_path);
		if (found_in)
			paths__take(&paths, xasprintf("%s/%s", found_in, name));
		add_rooted(&paths, dso, "%s/%s", recorded_in, name);
	}
	add_by_build_id(&paths, dso, id, ".debug");
	vec__for_each(path, &paths)
		if (try_alt_file(alt, *path, id))
			return true;
	AUTO_FREE char *fetched = dso->owner->options->debuginfod
					  ? debuginfod__fetch(id, DEBUGINFOD_DEBUG_FILE)
					  : NULL;
	return try_alt_file(alt, fetched, id);
}
