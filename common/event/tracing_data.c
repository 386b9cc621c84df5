/*
 * The layout is the head of trace-cmd's version 6 file (trace-cmd.dat.v6(5)), in the writer's byte
 * order: magic, version, byte order, size of long, page size, two descriptions of ftrace's buffer,
 * ftrace's own formats, the other formats by system, and three tables that c2c leaves empty.
 */
#include "common/event/tracing_data.h"

#include <mntent.h>

#include "common/base/cursor.h"
#include "common/base/file.h"
#include "common/base/text.h"

#define MAGIC "\027\010Dtracing"
#define VERSION "0.6"
#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static const char *const buffer_headers[] = { "header_page", "header_event" };

/* Goes by the mount table, because a look inside debugfs would mount tracefs there. */
char *tracefs__find(const char *root)
{
	AUTO_FREE char *path = xasprintf("%s/proc/self/mounts", root);
	FILE *mounts = setmntent(path, "re");
	if (!mounts)
		return NULL;
	char *folder = NULL;
	for (const struct mntent *mount; !folder && (mount = getmntent(mounts));)
		if (text__equals(mount->mnt_type, "tracefs"))
			folder = xasprintf("%s%s", root, mount->mnt_dir);
	endmntent(mounts);
	return folder;
}

static void put_string(struct buffer *blob, const char *text)
{
	buffer__put(blob, text, strlen(text) + 1);
}

static struct error *put_file(struct buffer *blob, const char *tracefs, const char *path)
{
	AUTO_FREE char *text = file__read_text("%s/events/%s", tracefs, path);
	if (!text)
		return error__new("cannot read %s/events/%s; use sudo", tracefs, path);
	buffer__put_u64(blob, strlen(text) + 1);
	buffer__printf(blob, "%s\n", text);
	return NULL;
}

static struct error *put_head(struct buffer *blob, const char *tracefs, uint32_t page_size)
{
	buffer__put(blob, MAGIC, strlen(MAGIC));
	put_string(blob, VERSION);
	buffer__put(blob, (uint8_t[]){ HOST_IS_BIG_ENDIAN, sizeof(long) }, 2);
	buffer__put_u32(blob, page_size);
	struct error *err = NULL;
	for (size_t i = 0; !err && i < ARRAY_SIZE(buffer_headers); i++) {
		put_string(blob, buffer_headers[i]);
		err = put_file(blob, tracefs, buffer_headers[i]);
	}
	buffer__put_u32(blob, 0); /* ftrace's own formats */
	return err;
}

/* A system may be listed more than once, so each format gets an entry to itself. */
static struct error *put_system(struct buffer *blob, const char *tracefs, const char *event_name)
{
	AUTO_FREE char *words = xstrdup(event_name);
	char *rest = words;
	const char *system = strsep(&rest, ":");
	const char *name = strsep(&rest, ":");
	put_string(blob, system);
	buffer__put_u32(blob, 1);
	AUTO_FREE char *path = xasprintf("%s/%s/format", system, name ? name : "");
	return put_file(blob, tracefs, path);
}

struct error *tracing_data__build(const struct evlist *evlist, const char *root,
				  struct buffer *blob)
{
	AUTO_VEC(const char *) names = { 0 };
	vec__for_each(event, &evlist->events)
		if ((*event)->attr.type == PERF_TYPE_TRACEPOINT)
			vec__push(&names, (*event)->name);
	if (!names.len)
		return NULL;
	AUTO_FREE char *tracefs = tracefs__find(root);
	if (!tracefs)
		return error__new("tracefs is not mounted; `c2c doctor` shows how to mount it");

	struct error *err = put_head(blob, tracefs, env__page_size(&evlist->env));
	buffer__put_u32(blob, names.len);
	for (size_t i = 0; !err && i < names.len; i++)
		err = put_system(blob, tracefs, names.items[i]);
	buffer__put_u32(blob, 0); /* kernel symbols */
	buffer__put_u32(blob, 0); /* printk formats */
	buffer__put_u64(blob, 0); /* task names */
	return err;
}

static bool skip_head(struct cursor *cur)
{
	const char *magic = cursor__take(cur, strlen(MAGIC));
	if (!magic || memcmp(magic, MAGIC, strlen(MAGIC)) != 0)
		return false;
	cursor__string(cur);
	cur->swap = (cursor__u8(cur) != 0) != HOST_IS_BIG_ENDIAN;
	cursor__take(cur, sizeof(uint8_t) + sizeof(uint32_t));
	for (size_t i = 0; i < ARRAY_SIZE(buffer_headers); i++) {
		if (!text__equals(cursor__string(cur), buffer_headers[i]))
			return false;
		cursor__take(cur, cursor__u64(cur));
	}
	return true;
}

struct error *tracing_data__walk(const void *blob, size_t size,
				 void (*visit)(void *ctx, const char *system, const char *format,
					       size_t size),
				 void *ctx)
{
	struct cursor cur = cursor__over(blob, size, false);
	if (!skip_head(&cur))
		return error__new("the tracepoint formats are damaged");

	/* ftrace's own formats come first, without a name, and the count of the others follows. */
	uint64_t nr_systems = 1;
	for (uint64_t i = 0; i < nr_systems && !cur.overrun; i++) {
		const char *system = i ? cursor__string(&cur) : "ftrace";
		for (uint32_t left = cursor__u32(&cur); left && !cur.overrun; left--) {
			uint64_t length = cursor__u64(&cur);
			const char *format = cursor__take(&cur, length);
			if (!cur.overrun)
				visit(ctx, system, format, length);
		}
		if (i == 0)
			nr_systems += cursor__u32(&cur);
	}
	return cur.overrun ? error__new("the tracepoint formats are cut short") : NULL;
}
