/*
 * Whether a program will take the library, from its file. The recorder asks about the command, and
 * the library about what the command executes. That may be after vfork(), so nothing allocates.
 */
#pragma once

#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/cleanup.h"

#define OWN_PROGRAM "/proc/thread-self/exe"

enum {
	/* What the kernel reads of a script's first line. */
	PROGRAM_PATH_SIZE = 256,
	MAX_NESTED_SCRIPTS = 4,
};

enum program_kind {
	PROGRAM_ORDINARY, /* or not known */
	PROGRAM_STATIC,
	PROGRAM_STATIC_GO,
	PROGRAM_PRIVILEGED,
	/* For another architecture or C library. Its loader would complain, or even give up. */
	PROGRAM_FOREIGN,
};

/* Leaves `loader` alone if the ELF file names none. */
static inline void program__read_loader(int fd, char loader[PROGRAM_PATH_SIZE])
{
	ElfW(Ehdr) header;
	if (pread(fd, &header, sizeof(header), 0) != sizeof(header))
		return;
	for (size_t i = 0; i < header.e_phnum; i++) {
		ElfW(Phdr) segment;
		off_t offset = (off_t)(header.e_phoff + i * sizeof(segment));
		if (pread(fd, &segment, sizeof(segment), offset) != sizeof(segment))
			return;
		if (segment.p_type == PT_INTERP &&
		    pread(fd, loader, PROGRAM_PATH_SIZE - 1, (off_t)segment.p_offset) > 0)
			return;
	}
}

/* Another loader brings another C library: musl, or a glibc that may be too old. */
static inline bool program__is_own_loader(const char *path)
{
	char own_path[PROGRAM_PATH_SIZE] = OWN_PROGRAM;
	AUTO_CLOSE int fd = open(OWN_PROGRAM, O_RDONLY | O_CLOEXEC);
	program__read_loader(fd, own_path);
	struct stat own, other;
	return stat(own_path, &own) == 0 && stat(path, &other) == 0 && own.st_dev == other.st_dev &&
	       own.st_ino == other.st_ino;
}

/* Go's linker starts a segment of notes with its own build ID, which stripping leaves. */
static inline bool program__is_go(int fd, const ElfW(Ehdr) * header)
{
	for (size_t i = 0; i < header->e_phnum; i++) {
		ElfW(Phdr) segment;
		off_t offset = (off_t)(header->e_phoff + i * sizeof(segment));
		if (pread(fd, &segment, sizeof(segment), offset) != sizeof(segment))
			return false;
		char owner[sizeof("Go")];
		offset = (off_t)(segment.p_offset + sizeof(ElfW(Nhdr)));
		if (segment.p_type == PT_NOTE &&
		    pread(fd, owner, sizeof(owner), offset) == sizeof(owner) &&
		    memcmp(owner, "Go", sizeof(owner)) == 0)
			return true;
	}
	return false;
}

extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

static inline enum program_kind program__kind_of_elf(const char *path, int fd)
{
	ElfW(Ehdr) header;
	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return PROGRAM_ORDINARY;
	if (header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
	    header.e_machine != __ehdr_start.e_machine)
		return PROGRAM_FOREIGN;
	char loader[PROGRAM_PATH_SIZE] = "";
	program__read_loader(fd, loader);
	if (*loader)
		return program__is_own_loader(loader) ? PROGRAM_ORDINARY : PROGRAM_FOREIGN;
	if (program__is_own_loader(path))
		return PROGRAM_ORDINARY;
	return program__is_go(fd, &header) ? PROGRAM_STATIC_GO : PROGRAM_STATIC;
}

/* The interpreter that a script names, inside `line`; or NULL, with `line` left alone. */
static inline const char *program__read_interpreter(int fd, char line[PROGRAM_PATH_SIZE])
{
	char magic[2];
	if (pread(fd, magic, sizeof(magic), 0) != sizeof(magic) || memcmp(magic, "#!", 2) != 0)
		return NULL;
	ssize_t length = pread(fd, line, PROGRAM_PATH_SIZE - 1, sizeof(magic));
	line[length > 0 ? length : 0] = '\0';
	char *interpreter = line + strspn(line, " \t");
	interpreter[strcspn(interpreter, " \t\n")] = '\0';
	return interpreter;
}

static inline bool program__changes_identity(const struct stat *status)
{
	return ((status->st_mode & S_ISUID) && status->st_uid != getuid()) ||
	       ((status->st_mode & S_ISGID) && status->st_gid != getgid());
}

/* A script is of its interpreter's kind. */
static inline enum program_kind program__kind_at(const char *path)
{
	char line[PROGRAM_PATH_SIZE];
	for (int depth = 0; depth <= MAX_NESTED_SCRIPTS; depth++) {
		struct stat status;
		if (stat(path, &status) || !S_ISREG(status.st_mode))
			break;
		AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
		const char *interpreter = program__read_interpreter(fd, line);
		if (!interpreter)
			return program__changes_identity(&status) ? PROGRAM_PRIVILEGED
								  : program__kind_of_elf(path, fd);
		path = interpreter;
	}
	return PROGRAM_ORDINARY;
}

/* Looks for `name` as execvp() does. */
static inline enum program_kind program__kind_of_command(const char *name)
{
	const char *folders = getenv("PATH");
	if (!folders || strchr(name, '/'))
		return program__kind_at(name);
	size_t name_size = strlen(name) + 1;
	for (const char *folder = folders; *folder; folder += *folder == ':') {
		size_t length = strcspn(folder, ":");
		char path[PATH_MAX];
		if (length && length + 1 + name_size <= sizeof(path)) {
			char *slash = mempcpy(path, folder, length);
			*slash = '/';
			memcpy(slash + 1, name, name_size);
			if (access(path, X_OK) == 0)
				return program__kind_at(path);
		}
		folder += length;
	}
	return PROGRAM_ORDINARY;
}
