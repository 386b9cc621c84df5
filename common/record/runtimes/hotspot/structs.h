/*
 * Where HotSpot keeps things. libjvm describes itself to debuggers in tables: the offsets of
 * fields, the addresses of static fields, the sizes of types, and constants.
 */
#pragma once

#include "common/record/runtimes/remote_cursor.h"
#include "common/resolve/binary/dso.h"

#define VM_ABSENT UINT64_MAX

/* The symbols that lead to the tables. */
enum vm_symbol {
	VM_FIELDS,
	VM_FIELD_STRIDE,
	VM_FIELD_TYPE,
	VM_FIELD_NAME,
	VM_FIELD_IS_STATIC,
	VM_FIELD_OFFSET,
	VM_FIELD_ADDRESS,
	VM_TYPES,
	VM_TYPE_STRIDE,
	VM_TYPE_NAME,
	VM_TYPE_SIZE,
	VM_LONGS,
	VM_LONG_STRIDE,
	VM_LONG_NAME,
	VM_LONG_VALUE,
	NR_VM_SYMBOLS,
};

struct vm_symbols {
	uint64_t addresses[NR_VM_SYMBOLS]; /* in the ELF file */
};

/* Each is an offset, or for a static field its address. Those of some versions may be VM_ABSENT. */
struct vm_structs {
	struct {
		uint64_t major_version, heap, flags, nr_flags, threads, code_heaps, interpreter;
		uint64_t oop_base, oop_shift, klass_base, klass_shift;
		uint64_t object_klass, class_klass, string_klass, thread_klass;
		uint64_t mirror_klass_offset, mirror_size_offset;
	} statics;
	struct {
		uint64_t size, name, value;
	} flag;
	struct {
		uint64_t size, start, nr_words, reserved, nr_collections, is_collecting;
	} heap;
	struct {
		uint64_t globals, offset_mask, good_mask; /* with one generation */
	} zgc;
	struct {
		uint64_t globals, offset_mask, store_good_mask, load_bad_mask, load_shift;
	} generational_zgc;
	struct {
		uint64_t hash_shift, hash_bits, klass_shift;
	} mark;
	struct {
		uint64_t size, layout_helper, name, super, primary_supers, super_check_offset;
		uint64_t secondary_super_cache, loader_data, loader, constants;
		uint64_t fields, nr_fields, field_stream;
	} klass;
	struct {
		uint64_t length, body;
	} symbol;
	struct {
		uint64_t length, bytes, shorts;
	} array;
	struct {
		uint64_t size, length, holder, source_file;
	} pool;
	struct {
		uint64_t const_method, header_size, size, constants, flags, code_size, name;
	} method;
	struct {
		uint64_t nr_heaps, heaps, memory, segment_map, segment_shift, low, high;
		uint64_t block_size, block_is_used, stubs, stubs_size;
	} code_cache;
	struct {
		uint64_t name, frame_words, frame_complete;
		uint64_t code_begin, code_end;	    /* up to 22 */
		uint64_t code_offset, data_offset;  /* from 23 */
		uint64_t mutable_data, relocations; /* from 25 */
	} blob;
	struct {
		uint64_t size, method, compile_id, pcs_offset;
		uint64_t scopes, metadata_offset, dependencies_offset; /* up to 22 */
		uint64_t immutable_data, scopes_offset;		       /* from 23 */
	} nmethod;
	struct {
		uint64_t size, pc_offset, scope;
	} pc_desc;
	struct {
		uint64_t count, all, object, os_thread, tid, tlab, tlab_start, tlab_end;
	} thread;
};

/* Fails for a binary that is not HotSpot. */
bool vm_symbols__load(struct vm_symbols *symbols, struct dso *dso);

/* Fails if the tables lack something that every known version has. */
bool vm_structs__read(struct vm_structs *structs, struct remote_cursor *remote,
		      const struct vm_symbols *symbols, uint64_t bias);
