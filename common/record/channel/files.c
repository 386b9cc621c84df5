#include "common/record/channel/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "common/base/embed.h"
#include "common/base/file.h"
#include "common/base/text.h"
#include "common/record/preload/channel.h"

#define PRELOAD_FILE_NAME "c2c-preload"

EMBED(library_image, BUILD_DIR "/libc2c-preload.so");

static struct error *create_file(const char *name, int *fd, char **path)
{
	*fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (*fd < 0)
		return error__system(errno, "creating a file in memory");
	*path = xasprintf("/proc/%d/fd/%d", getpid(), *fd);
	return NULL;
}

static struct error *create_library(struct preload_files *files)
{
	struct error *err =
		create_file(PRELOAD_FILE_NAME ".so", &files->library_fd, &files->library_path);
	if (!err)
		err = file__write_all(files->library_fd, library_image,
				      library_image_end - library_image);
	if (!err &&
	    fcntl(files->library_fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		return error__system(errno, "sealing the library");
	return err;
}

static struct error *create_channel(struct preload_files *files)
{
	struct error *err =
		create_file(PRELOAD_FILE_NAME ".reports", &files->channel_fd, &files->channel_path);
	if (err)
		return err;
	/* If the program could shrink the file, the recorder would die of SIGBUS. */
	if (ftruncate(files->channel_fd, sizeof(struct channel)) ||
	    fcntl(files->channel_fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL))
		return error__system(errno, "sizing the shared memory");
	void *memory = mmap(NULL, sizeof(struct channel), PROT_READ | PROT_WRITE, MAP_SHARED,
			    files->channel_fd, 0);
	if (memory == MAP_FAILED)
		return error__system(errno, "mapping the shared memory");
	files->channel = memory;
	return NULL;
}

static bool proc_is_ours(void)
{
	char number[16] = "";
	return readlink("/proc/self", number, sizeof(number) - 1) > 0 &&
	       strtol(number, NULL, 10) == getpid();
}

struct error *preload_files__init(struct preload_files *files)
{
	*files = (struct preload_files){ .library_fd = -1, .channel_fd = -1 };
	if (prctl(PR_GET_DUMPABLE) != 1)
		return error__new("c2c runs with file capabilities or a set ID, so the command "
				  "cannot open its files");
	if (!proc_is_ours())
		return error__new("/proc is missing or shows another PID namespace; mount it anew");
	struct rlimit limit;
	if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < sizeof(struct channel))
		return error__new(
			"its shared memory exceeds the limit on file size; raise ulimit -f");
	struct error *err = create_library(files);
	return err ? err : create_channel(files);
}

void preload_files__exit(struct preload_files *files)
{
	if (files->channel)
		munmap(files->channel, sizeof(struct channel));
	cleanup__close(&files->library_fd);
	cleanup__close(&files->channel_fd);
	free(files->library_path);
	free(files->channel_path);
}

static void prepend_to_variable(const char *name, const char *item)
{
	const char *old = getenv(name);
	AUTO_FREE char *value = old && *old ? xasprintf("%s:%s", item, old) : xstrdup(item);
	setenv(name, value, true);
}

/* Two copies of the library in one process would both report, and take each other's signals. */
static void drop_outer_recorders_library(void)
{
	const char *list = getenv("LD_PRELOAD") ?: "";
	size_t length = strcspn(list, ":");
	AUTO_FREE char *first = xstrndup(list, length);
	char target[NAME_MAX] = "";
	if (readlink(first, target, sizeof(target) - 1) > 0 && preload_files__own_path(target))
		setenv("LD_PRELOAD", list + length + (list[length] == ':'), true);
}

void preload_files__export(const struct preload_files *files)
{
	drop_outer_recorders_library();
	/* First, so that it forwards to an allocator that is itself preloaded. */
	prepend_to_variable("LD_PRELOAD", files->library_path);
	/* AddressSanitizer otherwise insists on being first. */
	prepend_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
	setenv(CHANNEL_VARIABLE, files->channel_path, true);
}

bool preload_files__own_path(const char *path)
{
	return text__starts_with(path, "/memfd:" PRELOAD_FILE_NAME);
}
