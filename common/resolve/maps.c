/*
 * The kernel reports no munmap, and it announces a whole range again whenever that grows, merges
 * with a neighbour or changes its protection. So an announcement alone does not say whether the
 * memory below it is new. Private memory counts as new in two cases only:
 *
 *  - something else was mapped there: another file, or another part of the same file;
 *  - a range that came from one mmap call is announced again, unchanged. Neither growth, merging
 *    nor mprotect leaves both the bounds and the protection as they were.
 *
 * Everything else keeps its backing, since splitting a hot line hides contention. Backings are
 * hashes of what the records say, so every pass over a file gives the same ones.
 */
#include "common/resolve/maps.h"

#include <sys/mman.h>

#include "common/base/text.h"

enum {
	MAX_RENEWED_PIECES = 8,
	/* A linker gives strongly aligned zeroes a segment of their own, after a gap. */
	MAX_GAP_BEFORE_BSS = 2 * 1024 * 1024,
};

void map_store__exit(struct map_store *store)
{
	vec__for_each(mapping, &store->history)
		mapping__release(*mapping);
	vec__exit(&store->history);
	hashmap__exit(&store->generations);
	strpool__exit(&store->names);
	dsos__free(store->dsos);
}

void maps__exit(struct maps *maps)
{
	spans__free(maps->spans);
	free(maps->recent);
	*maps = (struct maps){ 0 };
}

static const struct span *find_span(const struct maps *maps, uint64_t vaddr)
{
	const struct span *span = spans__floor(maps->spans, vaddr);
	return span && vaddr < span->end ? span : NULL;
}

struct mapping *maps__find_for_slot(const struct maps *maps, uint64_t vaddr,
				    struct cached_span *slot)
{
	const struct span *span = find_span(maps, vaddr);
	if (!span)
		return NULL;
	*slot = (struct cached_span){ maps->spans, *span };
	return span->mapping;
}

struct mapping *maps__find_and_remember(struct maps *maps, uint64_t vaddr, enum map_use use)
{
	const struct span *span = find_span(maps, vaddr);
	if (!span)
		return NULL;
	if (!maps->recent)
		maps->recent = xcalloc(NR_MAP_USES, sizeof(*maps->recent));
	maps->recent[use][maps__recent_slot(vaddr)] = *span;
	return span->mapping;
}

static struct mapping *find_replaced(const struct mapping *mapping, uint64_t vaddr)
{
	vec__for_each(span, &mapping->replaced)
		if (span->start <= vaddr && vaddr < span->end)
			return span->mapping;
	return NULL;
}

struct mapping *maps__find_at(const struct maps *maps, uint64_t vaddr, uint64_t time_ns)
{
	const struct span *span = find_span(maps, vaddr);
	if (!span)
		return NULL;
	struct mapping *mapping = span->mapping;
	while (mapping->time_ns > time_ns) {
		struct mapping *earlier = find_replaced(mapping, vaddr);
		if (!earlier)
			break;
		mapping = earlier;
	}
	return mapping;
}

static bool is_system_v(const char *path)
{
	return text__starts_with(path, "/SYSV");
}

static enum map_kind kind_of(const struct mmap_record *mmap)
{
	static const char *const anonymous[] = { "//anon", "/dev/zero", "/anon_hugepage", "[anon" };
	if (mmap_record__is_kernel(mmap))
		return MAP_KIND_KERNEL;
	if (text__equals(mmap->path, "[heap]"))
		return MAP_KIND_HEAP;
	if (text__starts_with(mmap->path, "[stack"))
		return MAP_KIND_STACK;
	for (size_t i = 0; i < ARRAY_SIZE(anonymous); i++)
		if (text__starts_with(mmap->path, anonymous[i]))
			return MAP_KIND_ANONYMOUS;
	return !*mmap->path || is_system_v(mmap->path) ? MAP_KIND_ANONYMOUS : MAP_KIND_FILE;
}

/* A file keeps its identity when it is renamed or deleted. */
static uint64_t file_identity(const struct mmap_record *mmap)
{
	uint64_t device = (uint64_t)mmap->major << 32 | mmap->minor;
	if (mmap->build_id.size)
		return hash__bytes(mmap->build_id.bytes, mmap->build_id.size);
	if (!device && !mmap->inode)
		return hash__text(mmap->path);
	/* A System V segment's inode number is its ID, which other shared memory may have too. */
	return hash__pair(hash__pair(device, is_system_v(mmap->path)), mmap->inode);
}

/* Inode numbers are reused, and generations tell the users apart. Maps from /proc have none. */
static uint64_t shared_backing(struct map_store *store, const struct mmap_record *mmap)
{
	enum {
		FIRST,
		LATEST
	};
	uint64_t file = file_identity(mmap);
	uint64_t generation = mmap->inode_generation;
	if (generation) {
		union hash_value *first = hashmap__findnew(&store->generations, file, FIRST);
		if (!first->number)
			first->number = generation;
		if (first->number == generation)
			generation = 0;
		hashmap__findnew(&store->generations, file, LATEST)->number = generation;
	} else {
		const union hash_value *latest = hashmap__find(&store->generations, file, LATEST);
		generation = latest ? latest->number : 0;
	}
	return hash__pair(file, generation);
}

/* The start of the run of maps that one load of a binary made. */
static uint64_t image_start(const struct maps *maps, const struct map *map)
{
	const struct span *before = spans__floor(maps->spans, map->start);
	if (!before || before->mapping->map.dso != map->dso)
		return map->start;
	return before->mapping->range.image_start;
}

/* A loader first maps a file over its whole image. This is the part that no segment covered. */
static bool is_left_of_image(const struct span *span)
{
	return !span->mapping->map.file_offset && span->start > span->mapping->map.start;
}

/* The map through which anonymous memory may belong to a binary, or NULL. */
static const struct mapping *binary_before(const struct maps *maps, const struct mapping *mapping)
{
	const struct map *map = &mapping->map;
	const struct span *below = find_span(maps, map->start);
	if (below && below->mapping->after_binary && below->mapping->map.prot != map->prot)
		return below->mapping;

	const struct span *before = spans__floor(maps->spans, map->start - 1);
	if (!before)
		return NULL;
	const struct map *data = &before->mapping->map;
	/* mprotect splits a range, and so does mbind, which shows only in /proc. */
	if (before->mapping->after_binary) {
		bool from_proc = !mapping->time_ns || map->file_offset != map->start;
		bool split = data->prot != map->prot || from_proc;
		return data->end == map->start && split ? before->mapping : NULL;
	}
	bool is_data = data->kind == MAP_KIND_FILE && !data->shared &&
		       (data->prot & PROT_WRITE || is_left_of_image(before));
	return is_data && map->start <= before->end + MAX_GAP_BEFORE_BSS ? before->mapping : NULL;
}

static void attach_dso(const struct maps *maps, struct map_store *store,
		       const struct mmap_record *mmap, struct mapping *mapping)
{
	struct map *map = &mapping->map;
	mapping->range = (struct load_range){ .start = map->start,
					      .size = map->end - map->start,
					      .file_offset = map->file_offset,
					      .prot = map->prot };
	if (map->kind == MAP_KIND_FILE || map->kind == MAP_KIND_KERNEL) {
		map->dso = dsos__findnew(store->dsos, mmap);
		mapping->range.image_start = image_start(maps, map);
		return;
	}
	bool may_be_bss = !map->shared && map->kind != MAP_KIND_STACK;
	const struct mapping *binary = may_be_bss ? binary_before(maps, mapping) : NULL;
	if (binary && !(map->prot & ~binary->map.prot & PROT_EXEC)) {
		map->dso = binary->map.dso;
		mapping->range = binary->range;
		mapping->after_binary = true;
	} else if (map->prot & PROT_EXEC) {
		map->dso = dsos__findnew_jit(store->dsos, mmap->pid);
	}
}

static struct mapping describe(const struct maps *maps, struct map_store *store,
			       const struct mmap_record *mmap, uint64_t time_ns)
{
	struct mapping mapping = { .time_ns = time_ns };
	struct map *map = &mapping.map;
	*map = (struct map){
		.start = mmap->start,
		.end = mmap->start + MIN(mmap->size, UINT64_MAX - mmap->start),
		.file_offset = mmap->file_offset,
		.prot = mmap->prot,
		.kind = kind_of(mmap),
		.shared = mmap->flags & MAP_SHARED,
		.name = strpool__intern_name(&store->names, mmap->path),
	};
	if (map->shared) {
		map->backing = shared_backing(store, mmap);
		map->backing_bias = map->file_offset - map->start;
	}
	if (map->shared || map->kind == MAP_KIND_FILE)
		mapping.identity = hash__pair(file_identity(mmap) + map->shared,
					      map->file_offset - map->start);
	attach_dso(maps, store, mmap, &mapping);
	return mapping;
}

/* A range that was read from /proc may have been merged from any number of calls. */
static bool is_from_kernel(const struct maps *maps, const struct mapping *mapping)
{
	/* /proc shows no offset for anonymous memory, where the kernel gives the address. */
	return mapping->time_ns &&
	       (maps->seen_from_birth || mapping->map.file_offset == mapping->map.start);
}

static bool repeats_call(const struct mapping *mapping, const struct span_list *covered)
{
	uint64_t next = mapping->map.start;
	vec__for_each(span, covered) {
		const struct mapping *old = span->mapping;
		if (span->start != next || !old->single_call ||
		    old->identity != mapping->identity || old->map.start != mapping->map.start ||
		    old->map.end != mapping->map.end || old->map.prot != mapping->map.prot ||
		    old->time_ns == mapping->time_ns)
			return false;
		next = span->end;
	}
	return next == mapping->map.end;
}

static bool overlaps_its_like(const struct mapping *mapping, const struct span_list *covered)
{
	vec__for_each(span, covered)
		if (span->mapping->identity == mapping->identity)
			return true;
	return false;
}

/* A stretch of an announced range that has one backing, and the old spans below it. */
struct piece {
	uint64_t start;
	uint64_t end;
	uint64_t backing;
	size_t first_covered;
	size_t nr_covered;
};

struct pieces {
	struct piece *items;
	size_t len;
	size_t capacity;
};

static void extend_pieces(struct pieces *pieces, struct piece piece)
{
	if (piece.start == piece.end)
		return;
	if (!pieces->len || vec__last(pieces)->backing != piece.backing) {
		vec__push(pieces, piece);
		return;
	}
	vec__last(pieces)->end = piece.end;
	vec__last(pieces)->nr_covered += piece.nr_covered;
}

static void cut_pieces(const struct mapping *mapping, const struct span_list *covered, bool all_new,
		       struct pieces *pieces)
{
	const struct map *map = &mapping->map;
	bool is_private = !map->shared && map->kind != MAP_KIND_KERNEL;
	uint64_t fresh = hash__pair(hash__pair(mapping->time_ns, map->start), mapping->identity);
	uint64_t next = map->start;
	for (size_t i = 0; i < covered->len; i++) {
		const struct span *span = &covered->items[i];
		const struct mapping *old = span->mapping;
		uint64_t backing = map->backing;
		if (is_private)
			backing = all_new || old->identity != mapping->identity ? fresh
										: old->map.backing;
		/* Where nothing was mapped, memory that was used unannounced keeps its key. */
		extend_pieces(pieces, (struct piece){ next, span->start, map->backing, i, 0 });
		extend_pieces(pieces, (struct piece){ span->start, span->end, backing, i, 1 });
		next = span->end;
	}
	extend_pieces(pieces, (struct piece){ next, map->end, map->backing, covered->len, 0 });
}

static bool is_unchanged(const struct mapping *mapping, const struct piece *piece,
			 const struct span_list *covered)
{
	if (piece->nr_covered != 1)
		return false;
	const struct span *span = &covered->items[piece->first_covered];
	const struct map *old = &span->mapping->map;
	return span->start == piece->start && span->end == piece->end &&
	       old->backing == piece->backing && old->prot == mapping->map.prot &&
	       old->name == mapping->map.name;
}

static void put_piece(struct maps *maps, struct map_store *store, const struct mapping *whole,
		      const struct piece *piece, const struct span_list *covered)
{
	struct mapping *mapping = xmalloc(sizeof(*mapping));
	*mapping = *whole;
	mapping->map.backing = piece->backing;
	if (store->keep_history) {
		mapping__hold(mapping);
		vec__push(&store->history, mapping);
	}
	if (store->keep_history && piece->nr_covered) {
		size_t size = piece->nr_covered * sizeof(struct span);
		mapping->replaced.items =
			memcpy(xmalloc(size), &covered->items[piece->first_covered], size);
		mapping->replaced.len = piece->nr_covered;
	}
	spans__put(&maps->spans, (struct span){ piece->start, piece->end, mapping });
}

void maps__add(struct maps *maps, struct map_store *store, const struct mmap_record *mmap,
	       uint64_t time_ns)
{
	struct mapping mapping = describe(maps, store, mmap, time_ns);
	const struct map *map = &mapping.map;
	if (map->start == map->end)
		return;

	struct span_list covered = { 0 };
	spans__collect(maps->spans, map->start, map->end, &covered);
	/* The heap and the main stack shrink unannounced, and then grow to their old bounds. */
	bool by_mmap = (map->kind == MAP_KIND_ANONYMOUS || map->kind == MAP_KIND_FILE) &&
		       is_from_kernel(maps, &mapping);
	bool all_new = by_mmap && repeats_call(&mapping, &covered);
	mapping.single_call = all_new || (by_mmap && !overlaps_its_like(&mapping, &covered));

	struct pieces pieces = { 0 };
	cut_pieces(&mapping, &covered, all_new, &pieces);
	/* A growing range of many pieces would cost quadratic memory if each were renewed. */
	vec__for_each(piece, &pieces)
		if (pieces.len <= MAX_RENEWED_PIECES || !is_unchanged(&mapping, piece, &covered))
			put_piece(maps, store, &mapping, piece, &covered);
	vec__exit(&pieces);
	vec__exit(&covered);
	if (maps->recent)
		memset(maps->recent, 0, NR_MAP_USES * sizeof(*maps->recent));
}

bool process__find_vaddr(const struct process *process, struct memory_key key, uint64_t *vaddr)
{
	struct span_list all = { 0 };
	spans__collect(process->maps->spans, 0, UINT64_MAX, &all);
	bool found = false;
	for (size_t i = 0; i < all.len && !found; i++) {
		const struct span *span = &all.items[i];
		const struct map *map = &span->mapping->map;
		*vaddr = key.offset - map->backing_bias;
		found = span->start <= *vaddr && *vaddr < span->end &&
			process__memory_key(process, map, *vaddr).backing == key.backing;
	}
	vec__exit(&all);
	return found;
}

const struct map *process__find_map(const struct process *process, uint64_t vaddr)
{
	const struct mapping *mapping = maps__find(process->maps, vaddr, MAP_USE_CODE);
	return mapping ? &mapping->map : NULL;
}
