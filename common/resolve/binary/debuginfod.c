/* libdwfl loads the debuginfod client at run time, so there is nothing more to link. */
#include "common/resolve/binary/debuginfod.h"

#include <elfutils/libdwfl.h>

static int find_file(Dwfl_Module *module, enum debuginfod_file kind)
{
	AUTO_FREE char *name = NULL;
	void *unused = NULL;
	if (kind == DEBUGINFOD_DEBUG_FILE)
		return dwfl_standard_find_debuginfo(module, &unused, "", 0, NULL, NULL, 0, &name);
	Elf *elf = NULL;
	int fd = dwfl_build_id_find_elf(module, &unused, "", 0, &name, &elf);
	elf_end(elf);
	return fd;
}

char *debuginfod__fetch(const struct build_id *id, enum debuginfod_file kind)
{
	static const Dwfl_Callbacks callbacks = { .find_elf = dwfl_build_id_find_elf,
						  .find_debuginfo = dwfl_standard_find_debuginfo };
	Dwfl *session = id->size ? dwfl_begin(&callbacks) : NULL;
	if (!session)
		return NULL;
	Dwfl_Module *module = dwfl_report_module(session, "", 0, 1);
	bool reported = module && dwfl_module_report_build_id(module, id->bytes, id->size, 0) == 0;
	AUTO_CLOSE int fd = reported ? find_file(module, kind) : -1;
	dwfl_end(session);
	if (fd < 0)
		return NULL;
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", fd);
	return realpath(link, NULL);
}
