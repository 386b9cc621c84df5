/*
 * Resolves addresses as a report would. Standard input has addresses, one to a line, and lines of
 * /proc/PID/maps, or "kernel START SIZE PATH". Prints each address's symbol and source frames.
 *
 * Usage: resolve [NAME=VALUE...], with the names id, symfs, kallsyms, recording, cache, debuginfod.
 */
#include <inttypes.h>
#include <sys/mman.h>

#include "common/base/text.h"
#include "common/resolve/binary/build_id_cache.h"
#include "common/resolve/machine.h"

enum {
	PID = 4194305 /* above any real one, so that no real JIT map has its name */
};

static const char *find_option(char **argv, const char *prefix)
{
	for (; *argv; argv++)
		if (text__starts_with(*argv, prefix))
			return *argv + strlen(prefix);
	return NULL;
}

static struct build_id parse_id(const char *hex)
{
	struct build_id id = { 0 };
	for (; hex && strlen(hex) >= 2 && id.size < BUILD_ID_MAX_SIZE; hex += 2)
		id.bytes[id.size++] = strtoul((char[]){ hex[0], hex[1], 0 }, NULL, 16);
	return id;
}

static struct mmap_record parse_map(char *line, const struct build_id *id)
{
	struct mmap_record map = { .pid = PID, .flags = MAP_PRIVATE };
	if (text__starts_with(line, "kernel ")) {
		map.pid = -1;
		map.start = map.file_offset = strtoull(line + strlen("kernel "), &line, 16);
		map.size = strtoull(line, &line, 16);
		map.path = line + 1;
		return map;
	}
	map.start = strtoull(line, &line, 16);
	map.size = strtoull(line + 1, &line, 16) - map.start;
	map.prot = PROT_READ | (line[2] == 'w' ? PROT_WRITE : 0) | (line[3] == 'x' ? PROT_EXEC : 0);
	map.file_offset = strtoull(line + strlen(" rwxp"), &line, 16);
	map.major = strtoul(line, &line, 16);
	map.minor = strtoul(line + 1, &line, 16);
	map.inode = strtoull(line, &line, 10);
	map.path = line + strspn(line, " ");
	if (*map.path == '/')
		map.build_id = *id;
	return map;
}

static void print_place(struct place place, uint64_t vaddr)
{
	printf("%s", place.symbol ? symbol__name(place.symbol) : "?");
	uint64_t address;
	struct source_frames frames = { 0 };
	if (place.dso && map__to_elf(place.map, vaddr, &address))
		frames = dso__find_source(place.dso, address);
	vec__for_each(frame, &frames)
		if (frame->file)
			printf("\t%s %s:%" PRIu32 "%s", frame->function, frame->file, frame->line,
			       frame->system ? " system" : "");
	putchar('\n');
}

int main(int argc UNUSED, char **argv)
{
	const struct env env = { .page_size = getpagesize() };
	struct machine_options options = { .symfs = find_option(argv, "symfs="),
					   .kallsyms = find_option(argv, "kallsyms="),
					   .recording = find_option(argv, "recording="),
					   .debuginfod = find_option(argv, "debuginfod=") };
	struct build_id id = parse_id(find_option(argv, "id="));
	AUTO(machine) *machine = machine__new(&env, &options);
	AUTO_VEC(uint64_t) addresses = { 0 };
	for (char line[4096]; fgets(line, sizeof(line), stdin);) {
		*strchrnul(line, '\n') = '\0';
		if (text__starts_with(line, "0x"))
			vec__push(&addresses, strtoull(line, NULL, 16));
		else
			machine__update(machine, &(struct record){ .kind = RECORD_MMAP,
								   .mmap = parse_map(line, &id) });
	}
	const struct process *process = machine__findnew_thread(machine, PID, PID)->process;
	vec__for_each(vaddr, &addresses)
		print_place(machine__find_place(machine, process, *vaddr, 0), *vaddr);
	if (!find_option(argv, "cache="))
		return 0;
	bool grew = false;
	return error__report(build_id_cache__add(process->executable, &id, &grew));
}
