#include "common/resolve/binary/kallsyms.h"

#include "common/base/cursor.h"
#include "common/base/file.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/resolve/binary/archived.h"
#include "common/resolve/binary/build_id_cache.h"

enum {
	/* The list has no sizes. A symbol ends at the next, and past this it is only a guess. */
	MAX_SYMBOL_SIZE = 1 << 20,
	NOTE_ALIGNMENT = 4,
	/* Real lists have about 15 MB. */
	MAX_ARCHIVED_SIZE = 256 * 1024 * 1024,
};

struct build_id kallsyms__running_build_id(void)
{
	AUTO_CLOSE int fd = file__open_regular("/sys/kernel/notes");
	AUTO_BUFFER notes = { 0 };
	AUTO(error) *err = fd >= 0 ? file__read_all(fd, &notes) : NULL;
	struct cursor cur = cursor__over(notes.bytes, notes.len, false);
	while (cur.remaining) {
		uint64_t name_size = cursor__u32(&cur), size = cursor__u32(&cur);
		uint32_t type = cursor__u32(&cur);
		const char *name = cursor__take(&cur, ROUND_UP(name_size, NOTE_ALIGNMENT));
		const void *body = cursor__take(&cur, ROUND_UP(size, NOTE_ALIGNMENT));
		if (!cur.overrun && type == NT_GNU_BUILD_ID && name_size == sizeof("GNU") &&
		    memcmp(name, "GNU", name_size) == 0)
			return build_id__from_bytes(body, size);
	}
	return (struct build_id){ 0 };
}

/* Adds a line such as "ffffffffc0a01000 t name\t[module]" if its module is `module`. */
static void add_line(struct symtab *symtab, const char *line, const char *end, const char *module)
{
	char *rest;
	uint64_t address = strtoull(line, &rest, 16);
	/* Addresses read as 0 for a user who may not see them. */
	if (!address || end - rest < 4 || rest[1] == 'a' || rest[1] == 'A')
		return;
	const char *name = rest + 3;
	size_t length = strcspn(name, " \t\n");
	const char *tag = name + length + strspn(name + length, " \t");
	if ((size_t)(end - tag) != strlen(module) || strncmp(tag, module, end - tag) != 0)
		return;

	char *copy = memcpy(arena__alloc(&symtab->arena, length + 1), name, length);
	bool global = rest[1] >= 'A' && rest[1] <= 'Z';
	bool marks_end = text__equals(copy, "_end") || text__equals(copy, "_etext");
	symtab__add(symtab, (struct symtab_entry){ .start = address,
						   .size = marks_end ? 0 : MAX_SYMBOL_SIZE,
						   .name = copy,
						   .rank = symtab__rank(copy, global, false) });
}

static void parse(struct symtab *symtab, const char *text, const char *module)
{
	while (*text) {
		const char *end = strchrnul(text, '\n');
		add_line(symtab, text, end, module);
		text = *end ? end + 1 : end;
	}
	symtab__sort(symtab);
}

static bool is_at_recorded_address(const struct dso *kernel)
{
	uint64_t start;
	return symtab__find_name(&kernel->symbols, kernel->anchor, &start) &&
	       start == kernel->latest.file_offset;
}

static char *read_archived(struct dso *kernel)
{
	AUTO_CLOSE int fd = archived__open(kernel, ENTRY_KALLSYMS);
	struct stat status;
	if (fd < 0 || fstat(fd, &status) != 0 || status.st_size > MAX_ARCHIVED_SIZE)
		return NULL;
	AUTO_BUFFER text = { 0 };
	AUTO(error) *err = file__read_all(fd, &text);
	return err ? NULL : xstrdup(buffer__text(&text));
}

static char *read_list(struct dso *kernel, bool *proven)
{
	const struct dsos *dsos = kernel->owner;
	const struct build_id *id = dso__recorded_build_id(kernel);
	*proven = true;
	if (dsos->options->kallsyms) {
		char *text = file__read_text("%s", dsos->options->kallsyms);
		if (!text)
			log__warn("cannot read %s, so the kernel has no symbols",
				  dsos->options->kallsyms);
		return text;
	}
	AUTO_FREE char *cached = build_id_cache__path(id, "kallsyms");
	char *text = read_archived(kernel);
	if (!text && cached)
		text = file__read_text("%s", cached);
	if (text)
		return text;
	struct build_id running = kallsyms__running_build_id();
	*proven = build_id__matches(id, &running);
	if (*proven || (!id->size && dsos__recorded_here(dsos)))
		return file__read_text("/proc/kallsyms");
	return NULL;
}

void kallsyms__load_kernel(struct dso *kernel)
{
	bool proven;
	AUTO_FREE char *text = read_list(kernel, &proven);
	if (!text)
		return;
	parse(&kernel->symbols, text, "");
	/* After a reboot the kernel can be moved back as a whole, but its modules cannot. */
	kernel->owner->kallsyms_has_modules = is_at_recorded_address(kernel);
	if (kernel->symbols.entries.len && (proven || kernel->owner->kallsyms_has_modules))
		kernel->owner->kallsyms = TAKE(text);
	else
		symtab__exit(&kernel->symbols);
}

/* "[nf_nat]", from that or from "/lib/modules/.../nf-nat.ko.xz". */
static char *module_tag(const struct dso *module)
{
	const char *name = dso__name(module);
	if (*name == '[')
		return xstrdup(name);
	char *tag = xasprintf("[%.*s]", (int)strcspn(name, "."), name);
	for (char *dash = tag; (dash = strchr(dash, '-'));)
		*dash = '_';
	return tag;
}

void kallsyms__load_module(struct dso *module)
{
	struct dsos *dsos = module->owner;
	if (dsos->kernel)
		dso__find_symbol(dsos->kernel, 0);
	if (!dsos->kallsyms_has_modules)
		return;
	AUTO_FREE char *tag = module_tag(module);
	parse(&module->symbols, dsos->kallsyms, tag);

	/* A module that was loaded again has nothing at its old start. */
	uint64_t page = env__page_size(dsos->env);
	vec__for_each(entry, &module->symbols.entries)
		if (entry->start - module->latest.start < page)
			return;
	symtab__exit(&module->symbols);
}
