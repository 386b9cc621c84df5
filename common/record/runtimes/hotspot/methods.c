/*
 * A method's line table follows its bytecodes. Each entry steps the bytecode index and the line: by
 * the high five and low three bits of one byte, or by two packed numbers after a byte of 0xff. A
 * zero ends it.
 */
#include "common/record/runtimes/hotspot/methods.h"

#include "common/record/runtimes/hotspot/packed.h"

enum {
	MAX_METHODS = 16384,
	MAX_LINE_TABLE_BYTES = 8192,
	HAS_LINE_TABLE = 1 << 0,
	LONG_STEP = 0xff,
	LINE_STEP_BITS = 3,
};

struct method {
	struct jit_frame frame; /* without a line */
	const uint8_t *lines;
	size_t lines_size;
};

/* A Method leads to its ConstMethod, which leads through the constant pool to the class. */
struct method_parts {
	uint64_t const_method;
	uint64_t pool;
	struct klass holder;
	struct vm_range bytecodes;
};

void methods__exit(struct methods *methods)
{
	hashmap__exit(&methods->by_address);
	arena__exit(&methods->arena);
	*methods = (struct methods){ 0 };
}

void methods__trim(struct methods *methods)
{
	if (methods->by_address.len >= MAX_METHODS)
		methods__exit(methods);
}

static bool find_parts(const struct vm *vm, struct remote_cursor *remote, uint64_t vaddr,
		       struct method_parts *parts)
{
	const struct vm_structs *at = &vm->at;
	uint64_t const_method = remote_cursor__u64(remote, vaddr + at->method.const_method);
	remote_cursor__prefetch(remote, const_method, at->method.header_size);
	parts->const_method = const_method;
	parts->pool = remote_cursor__u64(remote, const_method + at->method.constants);
	parts->bytecodes.start = const_method + at->method.header_size;
	parts->bytecodes.size = remote_cursor__u16(remote, const_method + at->method.code_size);
	uint64_t holder = remote_cursor__u64(remote, parts->pool + at->pool.holder);
	return klass__read(&parts->holder, vm, remote, holder) && !parts->holder.is_array;
}

bool method__locate(const struct vm *vm, struct remote_cursor *remote, uint64_t vaddr,
		    struct vm_range *bytecodes, uint64_t *owner)
{
	struct method_parts parts;
	if (!find_parts(vm, remote, vaddr, &parts))
		return false;
	*bytecodes = parts.bytecodes;
	*owner = hash__pair(parts.const_method, parts.holder.tag);
	return true;
}

static void read_lines(struct method *method, const struct vm *vm, struct remote_cursor *remote,
		       const struct method_parts *parts, struct arena *arena)
{
	const struct vm_structs *at = &vm->at;
	if (!(remote_cursor__u16(remote, parts->const_method + at->method.flags) & HAS_LINE_TABLE))
		return;
	uint64_t nr_words = remote_cursor__u32(remote, parts->const_method + at->method.size);
	uint64_t start = parts->bytecodes.start + parts->bytecodes.size;
	uint64_t end = parts->const_method + nr_words * VM_WORD;
	if (end <= start)
		return;
	method->lines_size = MIN(end - start, MAX_LINE_TABLE_BYTES);
	uint8_t *lines = arena__alloc(arena, method->lines_size);
	remote_cursor__copy(remote, start, lines, method->lines_size);
	method->lines = lines;
}

static const char *source_path(const char *internal_name, const char *file, struct arena *arena)
{
	const char *slash = strrchr(internal_name, '/');
	int folder_length = slash && *file ? (int)(slash + 1 - internal_name) : 0;
	return arena__printf(arena, "%.*s%.*s", MIN(folder_length, RUNTIME_MAX_NAME), internal_name,
			     RUNTIME_MAX_NAME, file);
}

static struct method *read_method(const struct vm *vm, struct remote_cursor *remote, uint64_t vaddr,
				  struct arena *arena)
{
	struct method_parts parts;
	if (!find_parts(vm, remote, vaddr, &parts))
		return NULL;
	CLEANUP(arena__exit) struct arena scratch = { 0 };
	struct constant_pool pool = constant_pool__read(vm, remote, parts.pool);
	uint16_t name_index = remote_cursor__u16(remote, parts.const_method + vm->at.method.name);
	const char *name = constant_pool__text(&pool, vm, remote, name_index, &scratch);
	const char *holder = klass__internal_name(vm, remote, parts.holder.vaddr, &scratch);
	const char *file = constant_pool__source_file(&pool, vm, remote, &scratch);
	/* The class that the JVM makes for a lambda only passes the call on. */
	bool is_library =
		strstr(holder, "$$Lambda") || klass__is_library(vm, remote, parts.holder.vaddr);
	if (remote->failed)
		return NULL;

	struct method *method = arena__new(arena, struct method, 1);
	method->frame = (struct jit_frame){
		.function = arena__printf(arena, "%.*s.%.*s", RUNTIME_MAX_NAME,
					  java_name__of_class(holder, &scratch), RUNTIME_MAX_NAME,
					  name),
		.file = source_path(holder, file, arena),
		.library = is_library,
	};
	read_lines(method, vm, remote, &parts, arena);
	return method;
}

/* The entries need not be in order. Returns 0 if the table is cut short. */
static uint32_t find_line(const struct vm *vm, const struct method *method, uint32_t wanted_bci)
{
	struct cursor cur = cursor__over(method->lines, method->lines_size, false);
	uint32_t bci = 0, line = 0, best_bci = 0, best_line = 0;
	for (uint8_t step; (step = cursor__u8(&cur));) {
		if (step == LONG_STEP) {
			bci += packed__signed(vm, &cur);
			line += packed__signed(vm, &cur);
		} else {
			bci += step >> LINE_STEP_BITS;
			line += step % (1 << LINE_STEP_BITS);
		}
		if (bci <= wanted_bci && bci >= best_bci) {
			best_bci = bci;
			best_line = line;
		}
	}
	return cur.overrun || best_line > UINT16_MAX ? 0 : best_line;
}

bool methods__describe(struct methods *methods, const struct vm *vm, struct remote_cursor *remote,
		       uint64_t vaddr, uint64_t owner, uint32_t bci, struct jit_frame *frame)
{
	union hash_value *slot = hashmap__findnew(&methods->by_address, vaddr, owner);
	if (!slot->pointer)
		slot->pointer = read_method(vm, remote, vaddr, &methods->arena);
	const struct method *method = slot->pointer;
	if (!method)
		return false;
	*frame = method->frame;
	frame->line = bci == NO_BCI ? 0 : find_line(vm, method, bci);
	return true;
}
