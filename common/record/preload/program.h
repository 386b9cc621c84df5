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

enum program_kind {
	PROGRAM_ORDINARY, /* or a script, or not known */
	PROGRAM_STATIC,
	PROGRAM_PRIVILEGED,
	/* For another architecture or C library. Its loader would complain, or even give up. */
	PROGRAM_FOREIGN,
};

extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden")));

static inline enum program_kind program__kind_of_elf(int fd)
{
	ElfW(Ehdr) header;
	if (pread(fd, &header, sizeof(header), 0) != sizeof(header) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return PROGRAM_ORDINARY;
	if (header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
	    header.e_machine != __ehdr_start.e_machine)
		return PROGRAM_FOREIGN;
	for (size_t i = 0; i < header.e_phnum; i++) {
		ElfW(Phdr) segment;
		off_t offset = (off_t)(header.e_phoff + i * sizeof(segment));
		if (pread(fd, &segment, sizeof(segment), offset) != sizeof(segment))
			return PROGRAM_ORDINARY;
		if (segment.p_type != PT_INTERP)
			continue;
		char loader[NAME_MAX + 1] = "";
		bool is_musl = pread(fd, loader, NAME_MAX, (off_t)segment.p_offset) > 0 &&
			       strstr(loader, "ld-musl");
		return is_musl ? PROGRAM_FOREIGN : PROGRAM_ORDINARY;
	}
	return PROGRAM_STATIC;
}

static inline enum program_kind program__kind_at(const char *path)
{
	struct stat status;
	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return PROGRAM_ORDINARY;
	if (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
	    ((status.st_mode & S_ISGID) && status.st_gid != getgid()))
		return PROGRAM_PRIVILEGED;
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd < 0 ? PROGRAM_ORDINARY : program__kind_of_elf(fd);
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
