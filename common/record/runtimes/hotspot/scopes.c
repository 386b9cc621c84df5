/*
 * An nmethod has a sorted array of PcDescs, each of which leads from a code address to a scope. A
 * scope starts with three packed numbers: the offset of the scope that it was inlined into, the
 * index of its method, and its bytecode index plus one.
 *
 * As a rule only the places where a thread can stop have a PcDesc: the return addresses of calls,
 * and safepoint polls. An access is described by the first of those that the code can reach from
 * it, which is most often in the same statement or at the end of the same loop. With
 * -XX:+DebugNonSafepoints, each PcDesc describes all the code since the one before.
 */
#include "common/record/runtimes/hotspot/scopes.h"

#include "common/base/buffer.h"
#include "common/base/search.h"
#include "common/decode/ahead.h"
#include "common/record/runtimes/hotspot/packed.h"

enum {
	MAX_PCS_BYTES = 1 << 20,
	MAX_CODE_BYTES = 1 << 18,
	MAX_SCOPE_DEPTH = 64,
	SCOPE_HEAD_BYTES = 15,
	/*
	 * In instructions. A PcDesc that is further away may be in any line, or any inlined method.
	 */
	MAX_DISTANCE = 32,
};

struct debug_tables {
	const struct vm *vm;
	const struct blob *blob;
	uint64_t scopes;
	uint64_t metadata;
	struct buffer pcs;
	size_t nr_pcs;
};

struct pc_desc {
	int64_t offset; /* from the start of the code */
	uint32_t scope; /* or 0 */
};

static void debug_tables__exit(struct debug_tables *tables)
{
	buffer__exit(&tables->pcs);
}

static bool locate_tables(struct debug_tables *tables, struct remote_cursor *remote,
			  struct vm_range *pcs)
{
	const struct vm_structs *at = &tables->vm->at;
	uint64_t nmethod = tables->blob->vaddr;
	uint64_t end;
	remote_cursor__prefetch(remote, nmethod, at->nmethod.size);
	pcs->start = remote_cursor__u32(remote, nmethod + at->nmethod.pcs_offset);
	if (at->nmethod.scopes != VM_ABSENT) {
		pcs->start += nmethod;
		end = nmethod +
		      remote_cursor__u32(remote, nmethod + at->nmethod.dependencies_offset);
		tables->scopes = remote_cursor__u64(remote, nmethod + at->nmethod.scopes);
		tables->metadata =
			nmethod + remote_cursor__u32(remote, nmethod + at->nmethod.metadata_offset);
	} else if (at->blob.mutable_data != VM_ABSENT) {
		uint64_t immutable =
			remote_cursor__u64(remote, nmethod + at->nmethod.immutable_data);
		pcs->start += immutable;
		end = immutable + remote_cursor__u32(remote, nmethod + at->nmethod.scopes_offset);
		tables->scopes = end;
		tables->metadata = remote_cursor__u64(remote, nmethod + at->blob.mutable_data) +
				   remote_cursor__u32(remote, nmethod + at->blob.relocations);
	} else {
		return false;
	}
	pcs->size = end - pcs->start;
	return pcs->size && pcs->size <= MAX_PCS_BYTES;
}

static bool read_tables(struct debug_tables *tables, struct remote_cursor *remote)
{
	uint64_t entry_size = tables->vm->at.pc_desc.size;
	struct vm_range pcs;
	if (!entry_size || !locate_tables(tables, remote, &pcs))
		return false;
	tables->nr_pcs = pcs.size / entry_size;
	return remote_cursor__copy(remote, pcs.start, buffer__extend(&tables->pcs, pcs.size),
				   pcs.size);
}

static uint32_t pc_field(const struct debug_tables *tables, size_t index, uint64_t offset)
{
	struct cursor cur = cursor__over(tables->pcs.bytes, tables->pcs.len, false);
	cursor__take(&cur, index * tables->vm->at.pc_desc.size + offset);
	return cursor__u32(&cur);
}

/* The first at or after `vaddr`. */
static struct pc_desc next_pc_desc(const struct debug_tables *tables, uint64_t vaddr)
{
	const struct vm_structs *at = &tables->vm->at;
	int64_t wanted = (int64_t)(vaddr - tables->blob->code.start);
	size_t low = PARTITION_POINT(i, tables->nr_pcs,
				     (int32_t)pc_field(tables, i, at->pc_desc.pc_offset) < wanted);
	return (struct pc_desc){ (int32_t)pc_field(tables, low, at->pc_desc.pc_offset),
				 pc_field(tables, low, at->pc_desc.scope) };
}

static uint32_t scope_at(const struct debug_tables *tables, uint64_t vaddr)
{
	struct pc_desc desc = next_pc_desc(tables, vaddr);
	return tables->blob->code.start + desc.offset == vaddr ? desc.scope : 0;
}

static bool has_scope(void *tables, uint64_t vaddr)
{
	return scope_at(tables, vaddr);
}

static uint32_t nearest_scope(const struct scope_reader *reader, struct debug_tables *tables,
			      uint64_t vaddr)
{
	const struct vm_range *range = &tables->blob->code;
	uint64_t start = vaddr - MIN(vaddr - range->start, MAX_CODE_BYTES / 2);
	size_t size = MIN(range->start + range->size - start, MAX_CODE_BYTES);
	AUTO_FREE uint8_t *bytes = xmalloc(size);
	struct code code = { .bytes = bytes, .size = size, .vaddr = start };
	struct goal goal = { has_scope, tables, MAX_DISTANCE };
	uint64_t found;
	if (!remote_cursor__copy(reader->remote, start, bytes, size) ||
	    !ahead__find_goal(reader->decoder, &code, vaddr, &goal, &found))
		return 0;
	return scope_at(tables, found);
}

/* Of too many frames, the outermost are kept. Fails unless the last is the nmethod's own. */
static bool read_scopes(const struct scope_reader *reader, const struct debug_tables *tables,
			uint32_t scope, struct jit_payload *code)
{
	struct jit_frame frames[MAX_SCOPE_DEPTH];
	size_t depth = 0;
	uint64_t method = 0;
	for (; scope && depth < MAX_SCOPE_DEPTH; depth++) {
		uint8_t head[SCOPE_HEAD_BYTES];
		remote_cursor__copy(reader->remote, tables->scopes + scope, head, sizeof(head));
		struct cursor cur = cursor__over(head, sizeof(head), false);
		scope = packed__unsigned(reader->vm, &cur);
		uint64_t index = packed__unsigned(reader->vm, &cur);
		/* The method's entry comes before its first bytecode. */
		uint32_t bci = packed__unsigned(reader->vm, &cur);
		bci -= bci > 0;
		method = remote_cursor__u64(reader->remote,
					    tables->metadata + (index - 1) * VM_WORD);
		if (cur.overrun || !index ||
		    !methods__describe(reader->methods, reader->vm, reader->remote, method,
				       tables->blob->identity, bci, &frames[depth]))
			return false;
		frames[depth].inlined = scope;
	}
	if (scope || method != tables->blob->method)
		return false;
	code->nr_frames = MIN(depth, JIT_MAX_FRAMES);
	memcpy(code->frames, frames + depth - code->nr_frames, code->nr_frames * sizeof(*frames));
	return true;
}

/* A nearby place in the JDK, such as a range check, says nothing of which part an access is in. */
static void drop_inlined_library(struct jit_payload *code)
{
	size_t count = 0;
	while (code->frames[count].inlined && code->frames[count].library)
		count++;
	code->nr_frames -= count;
	memmove(code->frames, code->frames + count, code->nr_frames * sizeof(*code->frames));
}

static bool describe_scope(const struct scope_reader *reader, struct debug_tables *tables,
			   uint64_t vaddr, bool in_call, struct jit_payload *code)
{
	if (in_call)
		return read_scopes(reader, tables, scope_at(tables, vaddr + 1), code);
	if (reader->vm->describes_all_code)
		return read_scopes(reader, tables, next_pc_desc(tables, vaddr + 1).scope, code);
	if (!read_scopes(reader, tables, nearest_scope(reader, tables, vaddr), code))
		return false;
	drop_inlined_library(code);
	for (size_t i = 0; i < code->nr_frames; i++)
		code->frames[i].nearby = true;
	return true;
}

void scope_reader__describe(const struct scope_reader *reader, const struct blob *blob,
			    uint64_t vaddr, bool in_call, struct jit_payload *code)
{
	CLEANUP(debug_tables__exit) struct debug_tables tables = { .vm = reader->vm, .blob = blob };
	if (read_tables(&tables, reader->remote) &&
	    describe_scope(reader, &tables, vaddr, in_call, code))
		return;
	/* Every call from compiled code has a scope, so that address was no return address. */
	if (in_call && !blob->is_native)
		return;
	remote_cursor__init(reader->remote, reader->remote->memory, reader->remote->reads_left);
	code->nr_frames = methods__describe(reader->methods, reader->vm, reader->remote,
					    blob->method, blob->identity, NO_BCI, code->frames);
}
