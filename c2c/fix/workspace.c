#include "c2c/fix/workspace.h"

#include <errno.h>
#include <fcntl.h>

#include "c2c/fix/copy.h"
#include "c2c/source/suffixes.h"
#include "common/base/clock.h"
#include "common/base/file.h"
#include "common/base/text.h"
#include "common/resolve/binary/elf_file.h"

/* Longer than a tick of the clock by which files get their times. */
#define FILE_CLOCK_TICK_US 20000

static struct job move_job(const struct path_map *map, const char *inside, char *const *words)
{
	struct job job = { .folder = xasprintf("%s%s", map->to, inside) };
	for (; *words; words++)
		paths__take(&job.words, path_map__redirect(map, *words));
	for (char **setting = environ; *setting; setting++) {
		if (!text__starts_with(*setting, "TMPDIR="))
			paths__take(&job.environment, path_map__redirect(map, *setting));
	}
	paths__take(&job.environment, xasprintf("PWD=%s", job.folder));
	return job;
}

/* Their paths are equally long, since that moves the stack and the strings in a program. */
void workspace__init(struct workspace *workspace, const struct project *project,
		     const char *scratch, const struct fix_options *options)
{
	*workspace = (struct workspace){ .project = project, .scratch = scratch };
	paths__take(&workspace->folders, xstrdup(project->root));
	for (size_t i = 0; i < NR_VERSIONS; i++) {
		paths__take(&workspace->folders,
			    xasprintf("%s/%zu/%s", scratch, i, basename(project->root)));
		struct path_map map = { project->root, project->alias,
					*vec__last(&workspace->folders) };
		workspace->versions[i] = (struct version){
			.folder = map.to,
			.build = move_job(
				&map, project->inside,
				(char *[]){ "/bin/sh", "-c", (char *)options->build, NULL }),
			.command = move_job(&map, project->inside, options->command),
		};
	}
}

void workspace__exit(struct workspace *workspace)
{
	for (size_t i = 0; i < NR_VERSIONS; i++) {
		job__exit(&workspace->versions[i].build);
		job__exit(&workspace->versions[i].command);
	}
	paths__exit(&workspace->folders);
}

struct error *workspace__build_original(struct workspace *workspace)
{
	const struct project *project = workspace->project;
	const struct version *original = &workspace->versions[ORIGINAL];
	CLEANUP(job_result__exit) struct job_result built = { 0 };
	struct path_map map = { project->root, project->alias, original->folder };
	struct error *err = copy__check_size(project->root, workspace->scratch, NR_VERSIONS);
	if (err || (err = copy__make(&map, workspace->scratch)))
		return err;
	/* An earlier build may have had other flags, and holds the real project's paths. */
	usleep(FILE_CLOCK_TICK_US);
	copy__touch_sources(original->folder);
	err = job__run(&original->build, &built);
	if (err || !built.status)
		return err;
	job_result__print_failure(&built);
	return error__new("the build fails with status %d before any change. It ran in a copy of "
			  "%s; if it needs files from above there, name a wider folder with --root",
			  built.status, project->root);
}

static struct error *write_if_different(const char *path, const char *text, bool *was_written)
{
	AUTO_CLOSE int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW);
	if (fd < 0)
		return error__system(errno, "%s", path);
	AUTO_BUFFER present = { 0 };
	struct error *err = file__read_all(fd, &present);
	*was_written = !err && !text__equals(buffer__text(&present), text);
	if (*was_written && (ftruncate(fd, 0) != 0 || lseek(fd, 0, SEEK_SET) != 0))
		return error__system(errno, "%s", path);
	return *was_written ? file__write_all(fd, text, strlen(text)) : err;
}

struct error *workspace__build(struct workspace *workspace, size_t index,
			       const struct fix_result *result, struct job_result *built)
{
	struct version *version = &workspace->versions[index];
	struct path_map map = { .from = workspace->versions[ORIGINAL].folder,
				.to = version->folder };
	struct error *err = version->exists ? NULL : copy__make(&map, "");
	version->exists = true;
	usleep(FILE_CLOCK_TICK_US);
	bool header_changed = false;
	vec__for_each(file, &result->files) {
		AUTO_FREE char *path = xasprintf("%s/%s", version->folder, file->path);
		bool was_written = false;
		err = err ?: write_if_different(path, file->after, &was_written);
		header_changed |= was_written && !path__is_unit(path);
	}
	/* Objects that disagree on a layout would link, and then mislead or crash. */
	if (header_changed)
		copy__touch_sources(version->folder);
	return err ?: job__run(&version->build, built);
}

/* Strings and the build ID differ between copies, so only the code and the layout count. */
static uint64_t fingerprint(const char *folder, const char *path)
{
	AUTO_FREE char *full = xasprintf("%s/%s", folder, path);
	struct elf_file file = { 0 };
	uint64_t hash = 0;
	if (!elf_file__open(&file, full))
		return 0;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file.elf, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header) ||
		    !(header.sh_flags & (SHF_WRITE | SHF_EXECINSTR)))
			continue;
		const Elf_Data *code =
			header.sh_flags & SHF_EXECINSTR ? elf_rawdata(section, NULL) : NULL;
		hash = hash__pair(hash__pair(hash, header.sh_size), header.sh_addralign);
		if (code && code->d_buf)
			hash = hash__pair(hash, hash__bytes(code->d_buf, code->d_size));
	}
	elf_file__exit(&file);
	return hash;
}

bool workspace__differs(const struct workspace *workspace, size_t index, const char *path)
{
	return fingerprint(workspace->versions[index].folder, path) !=
	       fingerprint(workspace->versions[ORIGINAL].folder, path);
}
