#include "common/record/runtimes/hotspot/structs.h"

#include "common/base/log.h"
#include "common/record/runtimes/hotspot/tables.h"

struct wanted {
	size_t member;
	const char *names; /* those that it has had, with '|' between */
	bool is_optional;
};

#define NEEDED(member, names)                                     \
	{                                                         \
		offsetof(struct vm_structs, member), names, false \
	}
#define OPTIONAL(member, names)                                  \
	{                                                        \
		offsetof(struct vm_structs, member), names, true \
	}
#define VM_CLASS(name) "vmClasses::_klasses[static_cast<int>(vmClassID::" name "_klass_knum)]"

static const struct wanted all_wanted[] = {
	NEEDED(statics.major_version, "Abstract_VM_Version::_vm_major_version"),
	NEEDED(statics.heap, "Universe::_collectedHeap"),
	NEEDED(statics.flags, "JVMFlag::flags"),
	NEEDED(statics.nr_flags, "JVMFlag::numFlags"),
	NEEDED(statics.threads, "ThreadsSMRSupport::_java_thread_list"),
	NEEDED(statics.code_heaps, "CodeCache::_heaps"),
	NEEDED(statics.interpreter, "AbstractInterpreter::_code"),
	NEEDED(statics.oop_base, "CompressedOops::_base|CompressedOops::_narrow_oop._base"),
	NEEDED(statics.oop_shift, "CompressedOops::_shift|CompressedOops::_narrow_oop._shift"),
	NEEDED(statics.klass_base,
	       "CompressedKlassPointers::_base|CompressedKlassPointers::_narrow_klass._base"),
	NEEDED(statics.klass_shift,
	       "CompressedKlassPointers::_shift|CompressedKlassPointers::_narrow_klass._shift"),
	NEEDED(statics.object_klass, VM_CLASS("Object")),
	NEEDED(statics.class_klass, VM_CLASS("Class")),
	NEEDED(statics.string_klass, VM_CLASS("String")),
	NEEDED(statics.thread_klass, VM_CLASS("Thread")),
	NEEDED(statics.mirror_klass_offset, "java_lang_Class::_klass_offset"),
	NEEDED(statics.mirror_size_offset, "java_lang_Class::_oop_size_offset"),

	NEEDED(flag.size, "sizeof(JVMFlag)"),
	NEEDED(flag.name, "JVMFlag::_name"),
	NEEDED(flag.value, "JVMFlag::_addr"),

	NEEDED(heap.size, "sizeof(CollectedHeap)"),
	NEEDED(heap.start, "MemRegion::_start"),
	NEEDED(heap.nr_words, "MemRegion::_word_size"),
	NEEDED(heap.reserved, "CollectedHeap::_reserved"),
	NEEDED(heap.nr_collections, "CollectedHeap::_total_collections"),
	NEEDED(heap.is_collecting, "CollectedHeap::_is_stw_gc_active|CollectedHeap::_is_gc_active"),

	OPTIONAL(zgc.globals,
		 "XGlobalsForVMStructs::_instance_p|ZGlobalsForVMStructs::_instance_p"),
	OPTIONAL(zgc.offset_mask, "XGlobalsForVMStructs::_XAddressOffsetMask|"
				  "ZGlobalsForVMStructs::_ZAddressOffsetMask"),
	OPTIONAL(zgc.good_mask,
		 "XGlobalsForVMStructs::_XAddressGoodMask|ZGlobalsForVMStructs::_ZAddressGoodMask"),
	OPTIONAL(generational_zgc.globals, "ZGlobalsForVMStructs::_instance_p"),
	OPTIONAL(generational_zgc.offset_mask, "ZGlobalsForVMStructs::_ZAddressOffsetMask"),
	OPTIONAL(generational_zgc.store_good_mask, "ZGlobalsForVMStructs::_ZPointerStoreGoodMask"),
	OPTIONAL(generational_zgc.load_bad_mask, "ZGlobalsForVMStructs::_ZPointerLoadBadMask"),
	OPTIONAL(generational_zgc.load_shift, "ZGlobalsForVMStructs::_ZPointerLoadShift"),

	NEEDED(mark.hash_shift, "markWord::hash_shift"),
	NEEDED(mark.hash_bits, "markWord::hash_bits"),
	OPTIONAL(mark.klass_shift, "markWord::klass_shift"),

	NEEDED(klass.size, "sizeof(Klass)"),
	NEEDED(klass.layout_helper, "Klass::_layout_helper"),
	NEEDED(klass.name, "Klass::_name"),
	NEEDED(klass.super, "Klass::_super"),
	NEEDED(klass.primary_supers, "Klass::_primary_supers[0]"),
	NEEDED(klass.super_check_offset, "Klass::_super_check_offset"),
	NEEDED(klass.secondary_super_cache, "Klass::_secondary_super_cache"),
	NEEDED(klass.loader_data, "Klass::_class_loader_data"),
	NEEDED(klass.loader, "ClassLoaderData::_class_loader"),
	NEEDED(klass.constants, "InstanceKlass::_constants"),
	OPTIONAL(klass.fields, "InstanceKlass::_fields"),
	OPTIONAL(klass.nr_fields, "InstanceKlass::_java_fields_count"),
	OPTIONAL(klass.field_stream, "InstanceKlass::_fieldinfo_stream"),

	NEEDED(symbol.length, "Symbol::_length"),
	NEEDED(symbol.body, "Symbol::_body[0]"),
	NEEDED(array.length, "Array<int>::_length"),
	NEEDED(array.bytes, "Array<u1>::_data"),
	NEEDED(array.shorts, "Array<u2>::_data"),
	NEEDED(pool.size, "sizeof(ConstantPool)"),
	NEEDED(pool.length, "ConstantPool::_length"),
	NEEDED(pool.holder, "ConstantPool::_pool_holder"),
	NEEDED(pool.source_file, "ConstantPool::_source_file_name_index"),

	NEEDED(method.const_method, "Method::_constMethod"),
	NEEDED(method.header_size, "sizeof(ConstMethod)"),
	NEEDED(method.size, "ConstMethod::_constMethod_size"),
	NEEDED(method.constants, "ConstMethod::_constants"),
	NEEDED(method.flags, "ConstMethod::_flags._flags|ConstMethod::_flags"),
	NEEDED(method.code_size, "ConstMethod::_code_size"),
	NEEDED(method.name, "ConstMethod::_name_index"),

	NEEDED(code_cache.nr_heaps, "GrowableArrayBase::_len"),
	NEEDED(code_cache.heaps, "GrowableArray<int>::_data"),
	NEEDED(code_cache.memory, "CodeHeap::_memory"),
	NEEDED(code_cache.segment_map, "CodeHeap::_segmap"),
	NEEDED(code_cache.segment_shift, "CodeHeap::_log2_segment_size"),
	NEEDED(code_cache.low, "VirtualSpace::_low_boundary"),
	NEEDED(code_cache.high, "VirtualSpace::_high_boundary"),
	NEEDED(code_cache.block_size, "sizeof(HeapBlock)"),
	NEEDED(code_cache.block_is_used, "HeapBlock::Header::_used"),
	NEEDED(code_cache.stubs, "StubQueue::_stub_buffer"),
	NEEDED(code_cache.stubs_size, "StubQueue::_buffer_limit"),

	NEEDED(blob.name, "CodeBlob::_name"),
	NEEDED(blob.frame_words, "CodeBlob::_frame_size"),
	NEEDED(blob.frame_complete, "CodeBlob::_frame_complete_offset"),
	OPTIONAL(blob.code_begin, "CodeBlob::_code_begin"),
	OPTIONAL(blob.code_end, "CodeBlob::_code_end"),
	OPTIONAL(blob.code_offset, "CodeBlob::_code_offset"),
	OPTIONAL(blob.data_offset, "CodeBlob::_data_offset"),
	OPTIONAL(blob.mutable_data, "CodeBlob::_mutable_data"),
	OPTIONAL(blob.relocations, "CodeBlob::_relocation_size"),

	NEEDED(nmethod.size, "sizeof(nmethod)"),
	NEEDED(nmethod.method, "nmethod::_method|CompiledMethod::_method"),
	NEEDED(nmethod.compile_id, "nmethod::_compile_id"),
	NEEDED(nmethod.pcs_offset, "nmethod::_scopes_pcs_offset"),
	OPTIONAL(nmethod.scopes, "CompiledMethod::_scopes_data_begin"),
	OPTIONAL(nmethod.metadata_offset, "nmethod::_metadata_offset"),
	OPTIONAL(nmethod.dependencies_offset, "nmethod::_dependencies_offset"),
	OPTIONAL(nmethod.immutable_data, "nmethod::_immutable_data"),
	OPTIONAL(nmethod.scopes_offset, "nmethod::_scopes_data_offset"),
	NEEDED(pc_desc.size, "sizeof(PcDesc)"),
	NEEDED(pc_desc.pc_offset, "PcDesc::_pc_offset"),
	NEEDED(pc_desc.scope, "PcDesc::_scope_decode_offset"),

	NEEDED(thread.count, "ThreadsList::_length"),
	NEEDED(thread.all, "ThreadsList::_threads"),
	NEEDED(thread.object, "JavaThread::_threadObj"),
	NEEDED(thread.os_thread, "Thread::_osthread|JavaThread::_osthread"),
	NEEDED(thread.tid, "OSThread::_thread_id"),
	NEEDED(thread.tlab, "Thread::_tlab"),
	NEEDED(thread.tlab_start, "ThreadLocalAllocBuffer::_start"),
	NEEDED(thread.tlab_end, "ThreadLocalAllocBuffer::_end"),
};

static uint64_t find_any(const struct hashmap *values, const char *names)
{
	uint64_t value = VM_ABSENT;
	while (*names && value == VM_ABSENT) {
		size_t length = strcspn(names, "|");
		value = vm_tables__find(values, names, length);
		names += length + (names[length] == '|');
	}
	return value;
}

bool vm_structs__read(struct vm_structs *structs, struct remote_cursor *remote,
		      const struct vm_symbols *symbols, uint64_t bias)
{
	CLEANUP(hashmap__exit) struct hashmap values = { 0 };
	if (!vm_tables__read(&values, remote, symbols, bias))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(all_wanted); i++) {
		const struct wanted *wanted = &all_wanted[i];
		uint64_t value = find_any(&values, wanted->names);
		if (value == VM_ABSENT && !wanted->is_optional) {
			log__debug("this JVM does not describe %s", wanted->names);
			return false;
		}
		memcpy((uint8_t *)structs + wanted->member, &value, sizeof(value));
	}
	return true;
}
