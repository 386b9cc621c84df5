/* A made-up JVM with compressed pointers. Its offsets are those of no real version. */
#pragma once

#include "common/base/buffer.h"
#include "common/record/runtimes/hotspot/vm.h"
#include "tests/unit/record/runtimes/fake_memory.h"

#define HEAP_START (MEMORY_START + 0x20000)
#define CODE_START (MEMORY_START + 0x38000)

enum {
	HEAP_SIZE = 0x18000,
	CODE_SIZE = 0x4000,
	SEGMENT_SHIFT = 7,
	KLASS_BYTES = 160,
	POOL_LENGTH = 32,
	FIELD_STATIC = 0x08,
	FIELD_VOLATILE = 0x40,
};

static struct vm vm;

static const struct vm_structs fake_structs = {
	.heap = { .size = 16, .is_collecting = 0, .nr_collections = 8 },
	.mark = { .hash_shift = 8, .hash_bits = 31, .klass_shift = 42 },
	.klass = { .size = 120,
		   .layout_helper = 8,
		   .super_check_offset = 12,
		   .name = 16,
		   .secondary_super_cache = 24,
		   .primary_supers = 32,
		   .super = 96,
		   .loader_data = 104,
		   .loader = 0,
		   .constants = 120,
		   .fields = 128,
		   .nr_fields = 136,
		   .field_stream = 144 },
	.symbol = { .length = 0, .body = 2 },
	.array = { .length = 0, .bytes = 4, .shorts = 4 },
	.pool = { .size = 16, .holder = 0, .length = 8, .source_file = 12 },
	.method = { .const_method = 0,
		    .header_size = 24,
		    .constants = 0,
		    .size = 8,
		    .flags = 12,
		    .code_size = 14,
		    .name = 16 },
	.code_cache = { .block_size = 8, .block_is_used = 0 },
	.blob = { .name = 0,
		  .frame_words = 8,
		  .frame_complete = 12,
		  .code_begin = 16,
		  .code_end = 24 },
	.nmethod = { .size = 72,
		     .method = 32,
		     .compile_id = 40,
		     .pcs_offset = 44,
		     .scopes = 48,
		     .metadata_offset = 56,
		     .dependencies_offset = 60 },
	.pc_desc = { .size = 8, .pc_offset = 0, .scope = 4 },
	.thread = { .count = 0,
		    .all = 8,
		    .object = 0,
		    .os_thread = 8,
		    .tid = 0,
		    .tlab = 16,
		    .tlab_start = 0,
		    .tlab_end = 8 },
};

/* Ends with one that has no name. */
struct fake_field {
	const char *name;
	const char *descriptor;
	uint32_t offset;
	uint16_t access;
};

static inline uint64_t jvm__add_symbol(const char *text)
{
	uint64_t symbol = memory__alloc(vm.at.symbol.body + strlen(text));
	memory__put(symbol + vm.at.symbol.length, 2, strlen(text));
	memory__write(symbol + vm.at.symbol.body, text, strlen(text));
	return symbol;
}

static inline uint64_t jvm__word(uint64_t vaddr)
{
	return remote_cursor__u64(memory__cursor(), vaddr);
}

/* Returns its index. */
static inline uint16_t jvm__add_constant(uint64_t klass, const char *text)
{
	uint64_t slots = jvm__word(klass + vm.at.klass.constants) + vm.at.pool.size;
	uint16_t index = 1;
	while (jvm__word(slots + index * VM_WORD))
		index++;
	memory__put(slots + index * VM_WORD, VM_WORD, jvm__add_symbol(text));
	return index;
}

static inline void jvm__pack(struct buffer *out, uint32_t number)
{
	uint32_t least = vm.version > 17, nr_final = 192 - least;
	for (; number >= nr_final; number = (number - nr_final) / 64)
		buffer__put(out, &(uint8_t){ 192 + (number - nr_final) % 64 }, 1);
	buffer__put(out, &(uint8_t){ number + least }, 1);
}

static inline void jvm__put_field(struct buffer *out, uint64_t klass,
				  const struct fake_field *field)
{
	uint16_t name = jvm__add_constant(klass, field->name);
	uint16_t type = jvm__add_constant(klass, field->descriptor);
	if (vm.version == 17) {
		buffer__put(out, (uint16_t[]){ field->access, name, type, 0 }, 8);
		buffer__put_u32(out, field->offset << 2 | 1);
		return;
	}
	const uint32_t has_generic_type = 4;
	uint32_t numbers[] = { name, type, field->offset, field->access, has_generic_type, 1000 };
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		jvm__pack(out, numbers[i]);
}

static inline void jvm__add_fields(uint64_t klass, const struct fake_field *fields)
{
	AUTO_BUFFER table = { 0 };
	size_t count = 0;
	while (fields && fields[count].name)
		count++;
	buffer__put_u32(&table, 0);
	if (vm.version > 17) {
		jvm__pack(&table, count);
		jvm__pack(&table, 0);
	}
	for (size_t i = 0; i < count; i++)
		jvm__put_field(&table, klass, &fields[i]);
	uint64_t vaddr = memory__add(table.bytes, table.len);
	memory__put(vaddr, 4, (table.len - 4) / (vm.version > 17 ? 1 : 2));
	memory__put(klass + fake_structs.klass.fields, VM_WORD, vaddr);
	memory__put(klass + fake_structs.klass.field_stream, VM_WORD, vaddr);
	memory__put(klass + fake_structs.klass.nr_fields, 2, count);
}

static inline uint64_t jvm__add_class(const char *name, uint64_t super, uint32_t layout_helper,
				      const struct fake_field *fields)
{
	const struct vm_structs *at = &vm.at;
	uint64_t klass = memory__alloc(KLASS_BYTES);
	uint64_t own_slot = at->klass.primary_supers + (super ? VM_WORD : 0);
	memory__put(klass + at->klass.primary_supers, VM_WORD, vm.object_klass);
	memory__put(klass + own_slot, VM_WORD, klass);
	memory__put(klass + at->klass.super_check_offset, 4, own_slot);
	memory__put(klass + at->klass.super, VM_WORD, super);
	memory__put(klass + at->klass.layout_helper, 4, layout_helper);
	memory__put(klass + at->klass.name, VM_WORD, jvm__add_symbol(name));
	memory__put(klass + at->klass.loader_data, VM_WORD, memory__alloc(VM_WORD));

	uint64_t pool = memory__alloc(at->pool.size + POOL_LENGTH * VM_WORD);
	memory__put(klass + at->klass.constants, VM_WORD, pool);
	memory__put(pool + at->pool.holder, VM_WORD, klass);
	memory__put(pool + at->pool.length, 4, POOL_LENGTH);
	memory__put(pool + at->pool.source_file, 2, jvm__add_constant(klass, "Source.java"));
	jvm__add_fields(klass, fields);
	return klass;
}

static inline uint64_t jvm__add_array_class(const char *name, uint32_t element_shift)
{
	return jvm__add_class(name, vm.object_klass, 0xc0100000 | element_shift, NULL);
}

/* An array's length is the caller's to add. */
static inline void jvm__put_header(uint64_t vaddr, uint64_t klass)
{
	memory__put(vaddr, VM_WORD, 1);
	memory__put(vaddr + VM_WORD, 4, klass - vm.klasses.base);
}

static inline uint32_t jvm__narrow(uint64_t object)
{
	return object >> vm.oops.shift;
}

static inline void jvm__start(uint32_t version)
{
	memory__reset();
	vm = (struct vm){
		.at = fake_structs,
		.arch = ARCH_X86_64,
		.version = version,
		.collector = COLLECTOR_PAUSING,
		.collected_heap = memory__alloc(fake_structs.heap.size),
		.heap = { HEAP_START, HEAP_SIZE },
		.oops = { .is_on = true, .shift = 3 },
		.klasses = { .is_on = true, .base = MEMORY_START },
		.alignment = VM_WORD,
		.header_size = 12,
		.mirror_klass_offset = 16,
		.mirror_size_offset = 12,
		.nr_code_heaps = 1,
		.code_heaps = { { { CODE_START, CODE_SIZE }, 0, SEGMENT_SHIFT } },
	};
	vm.code_heaps[0].segment_map = memory__alloc(CODE_SIZE >> SEGMENT_SHIFT);
	if (version == 17)
		vm.at.klass.field_stream = VM_ABSENT;
	vm.object_klass = jvm__add_class("java/lang/Object", 0, 16, NULL);
	vm.class_klass = jvm__add_class("java/lang/Class", vm.object_klass, 24, NULL);
}

/*
 * Runs `check` many times, each on memory with a few more bytes between the two addresses spoilt.
 */
static inline void jvm__damage(uint64_t start, uint64_t end, void (*check)(void))
{
	static const uint8_t likely[] = { 0, 0xff, 0x80, 0x10 };
	static uint8_t intact[MEMORY_SIZE];
	memcpy(intact, memory.bytes, sizeof(intact));
	unsigned int seed = 1;
	for (int round = 0; round < 4000; round++) {
		if (round % 16 == 0)
			memcpy(memory.bytes, intact, sizeof(intact));
		for (int i = 0; i < 2; i++) {
			int value = rand_r(&seed);
			memory__put(start + rand_r(&seed) % (end - start), 1,
				    value % 2 ? value / 2 : likely[value / 2 % ARRAY_SIZE(likely)]);
		}
		check();
	}
	memcpy(memory.bytes, intact, sizeof(intact));
}
