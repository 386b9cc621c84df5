#include "common/resolve/binary/jit_map.h"

#include "common/base/file.h"

/* A process in a container names the file by the pid that it sees itself. */
static long innermost_pid(int32_t pid)
{
	AUTO_FREE char *status = file__read_text("/proc/%d/status", pid);
	char *line = status ? strstr(status, "\nNSpid:") : NULL;
	if (!line)
		return pid;
	*strchrnul(line + 1, '\n') = '\0';
	const char *last = strrchr(line, '\t');
	return last ? strtol(last, NULL, 10) : pid;
}

static int open_map(const struct dso *dso)
{
	const struct machine_options *options = dso->owner->options;
	if (options->live) {
		AUTO_FREE char *path = xasprintf("/proc/%d/root/tmp/perf-%ld.map", dso->pid,
						 innermost_pid(dso->pid));
		int fd = file__open_regular(path);
		if (fd >= 0)
			return fd;
	}
	AUTO_FREE char *path =
		xasprintf("%s%s", options->symfs ? options->symfs : "", dso->file_path);
	return file__open_regular(path);
}

/* "START SIZE name", in hexadecimal. Of two entries for one address, the later wins. */
static void add_line(struct symtab *symtab, const char *line)
{
	char *size_text, *name;
	uint64_t start = strtoull(line, &size_text, 16);
	uint64_t size = strtoull(size_text, &name, 16);
	if (!size || name[0] != ' ' || !name[1])
		return;
	symtab__add(symtab, (struct symtab_entry){ .start = start,
						   .size = size,
						   .name = arena__strdup(&symtab->arena, name + 1),
						   .rank = symtab->entries.len,
						   .sized = true });
}

void jit_map__load(struct dso *dso)
{
	AUTO_CLOSE int fd = open_map(dso);
	if (fd < 0 || lseek(fd, dso->jit_bytes_read, SEEK_SET) < 0)
		return;
	AUTO_BUFFER text = { 0 };
	AUTO(error) *err = file__read_all(fd, &text);
	if (err || !text.len)
		return;
	/* A running compiler may be in the middle of its last line. */
	if (!dso->owner->options->live)
		buffer__put(&text, "\n", 1);
	char *first = (char *)text.bytes, *line = first;
	for (char *end; (end = memchr(line, '\n', first + text.len - line)); line = end + 1) {
		*end = '\0';
		add_line(&dso->symbols, line);
	}
	dso->jit_bytes_read += line - first;
	symtab__sort(&dso->symbols);
}
