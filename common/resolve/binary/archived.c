#include "common/resolve/binary/archived.h"

#include <inttypes.h>
#include <zlib.h>

#include "common/data/reader.h"

const struct archive *dsos__archive(const struct dsos *dsos)
{
	return dsos->options->reader ? reader__archive(dsos->options->reader) : NULL;
}

static char *name_by_key(const char *key, enum entry_kind kind)
{
	static const char *const files[NR_ENTRY_KINDS] = {
		[ENTRY_BINARY] = "elf",
		[ENTRY_DEBUG] = "debug",
		[ENTRY_KALLSYMS] = "kallsyms",
	};
	return xasprintf("builds/%s/%s", key, files[kind]);
}

char *archived__name_by_id(const struct build_id *id, enum entry_kind kind)
{
	char hex[BUILD_ID_TEXT_SIZE];
	build_id__to_hex(id, hex);
	return name_by_key(hex, kind);
}

/* Without an ID, a binary goes by all that tells it from the others in its recording. */
static char *name_by_inode(const struct dso *dso, enum entry_kind kind)
{
	uint64_t path = crc32_z(0, (const uint8_t *)dso->file_path, strlen(dso->file_path));
	uint64_t version =
		dso->kind == DSO_VDSO ? dso->latest.start > UINT32_MAX : dso->first_generation;
	AUTO_FREE char *key = xasprintf("%08" PRIx64 "-%" PRIx64 "-%" PRIx64 "-%" PRIx64, path,
					(uint64_t)dso->device, dso->inode, version);
	return name_by_key(key, kind);
}

char *archived__name(struct dso *dso, enum entry_kind kind)
{
	if (kind == ENTRY_PERF_MAP)
		return xasprintf("maps/perf-%d.map", dso->pid);
	const struct build_id *id = dso__recorded_build_id(dso);
	if (!id->size)
		id = dso__recorded_digest(dso);
	return id ? archived__name_by_id(id, kind) : name_by_inode(dso, kind);
}

int archived__open(struct dso *dso, enum entry_kind kind)
{
	const struct archive *archive = dsos__archive(dso->owner);
	if (!archive)
		return -1;
	AUTO_FREE char *name = archived__name(dso, kind);
	return archive__open_member(archive, name);
}

int archived__open_by_id(const struct dsos *dsos, const struct build_id *id, enum entry_kind kind)
{
	AUTO_FREE char *name = archived__name_by_id(id, kind);
	return archive__open_member(dsos__archive(dsos), name);
}
