#include "common/record/runtimes/hotspot/hotspot.h"

#include "common/base/text.h"
#include "common/record/runtimes/hotspot/frames.h"
#include "common/record/runtimes/hotspot/heap.h"
#include "common/record/runtimes/hotspot/layouts.h"
#include "common/record/runtimes/hotspot/scopes.h"
#include "common/record/runtimes/hotspot/threads.h"

struct hotspot {
	struct vm vm;
	/* The rest is the writer's. */
	struct decoder *decoder;
	struct unwinder unwinder;
	const struct blob *identified; /* by the latest identify_code() */
	struct methods methods;
	struct java_threads threads;
};

static bool may_be_in(const struct process *process UNUSED, const struct map *map)
{
	return text__equals(dso__name(map->dso), "libjvm.so");
}

static void *load(struct dso *dso)
{
	AUTO_FREE struct vm_symbols *symbols = xmalloc(sizeof(*symbols));
	return vm_symbols__load(symbols, dso) ? TAKE(symbols) : NULL;
}

static void *open_vm(const struct runtime_image *image, struct remote_cursor *remote)
{
	struct vm vm;
	if (!vm__init(&vm, remote, image->binary, image->bias, image->arch))
		return NULL;
	struct hotspot *hotspot = xcalloc(1, sizeof(*hotspot));
	hotspot->vm = vm;
	hotspot->decoder = image->decoder;
	return hotspot;
}

static void close_vm(void *self)
{
	struct hotspot *hotspot = self;
	methods__exit(&hotspot->methods);
	java_threads__exit(&hotspot->threads);
	free(hotspot);
}

static bool may_hold(const void *self, uint64_t vaddr)
{
	const struct hotspot *hotspot = self;
	return vm_range__holds(&hotspot->vm.heap, vaddr);
}

static bool read_epoch(const void *self, struct remote_cursor *remote, uint64_t *epoch)
{
	const struct hotspot *hotspot = self;
	return vm__read_epoch(&hotspot->vm, remote, epoch);
}

static bool find_object(const void *self, void *scratch, struct remote_cursor *remote,
			const struct thread_state *thread_state, uint64_t vaddr,
			struct heap_object *object)
{
	const struct hotspot *hotspot = self;
	return java_heap__find_object(&hotspot->vm, scratch, remote, thread_state, vaddr, object);
}

static bool describe_type(void *self, struct remote_cursor *remote,
			  const struct heap_object *object, struct arena *arena,
			  struct layout_payload *layout)
{
	const struct hotspot *hotspot = self;
	bool statics = object->type & TYPE_IS_MIRROR;
	struct klass klass;
	return klass__read(&klass, &hotspot->vm, remote, object->type - statics) &&
	       klass.tag == object->type_tag &&
	       klass__describe(&klass, &hotspot->vm, remote, statics, arena, layout);
}

static bool bound_code(void *self, struct remote_cursor *remote, uint64_t vaddr, uint64_t time_ns,
		       uint64_t *start, uint64_t *end)
{
	struct hotspot *hotspot = self;
	const struct blob *blob =
		blob_cache__find(&hotspot->unwinder.blobs, &hotspot->vm, remote, vaddr, time_ns);
	if (!blob)
		return false;
	*start = blob->code.start;
	*end = blob->code.start + blob->code.size;
	return true;
}

static uint64_t identify_code(void *self, struct remote_cursor *remote, uint64_t vaddr,
			      uint64_t time_ns)
{
	struct hotspot *hotspot = self;
	const struct bytecode *bytecode = unwinder__find_bytecode(&hotspot->unwinder, vaddr);
	if (bytecode)
		return bytecode->owner | 1;
	hotspot->identified =
		blob_cache__find(&hotspot->unwinder.blobs, &hotspot->vm, remote, vaddr, time_ns);
	return hotspot->identified ? hotspot->identified->identity : 0;
}

static void describe_code(void *self, struct remote_cursor *remote, uint64_t vaddr, bool in_call,
			  struct jit_payload *code)
{
	struct hotspot *hotspot = self;
	const struct vm *vm = &hotspot->vm;
	methods__trim(&hotspot->methods);
	const struct bytecode *bytecode = unwinder__find_bytecode(&hotspot->unwinder, vaddr);
	if (bytecode) {
		code->nr_frames = methods__describe(&hotspot->methods, vm, remote, bytecode->method,
						    bytecode->owner, bytecode->bci, code->frames);
		return;
	}
	const struct blob *blob = hotspot->identified;
	if (blob->method) {
		struct scope_reader reader = { vm, remote, hotspot->decoder, &hotspot->methods };
		scope_reader__describe(&reader, blob, vaddr, in_call, code);
	} else {
		code->frames[code->nr_frames++] =
			(struct jit_frame){ .function = blob->name, .file = "", .library = true };
	}
}

static size_t unwind(void *self, struct remote_cursor *remote,
		     const struct thread_state *thread_state, struct stack_frame *frames,
		     size_t nr_frames, size_t max_frames)
{
	struct hotspot *hotspot = self;
	struct unwinding unwinding = { &hotspot->vm, remote, hotspot->decoder, thread_state };
	return unwinder__unwind(&hotspot->unwinder, &unwinding, frames, nr_frames, max_frames);
}

static bool name_thread(void *self, struct remote_cursor *remote, int32_t tid,
			char name[RUNTIME_MAX_NAME])
{
	struct hotspot *hotspot = self;
	return java_threads__find_name(&hotspot->threads, &hotspot->vm, remote, tid, name);
}

const struct runtime_ops hotspot_ops = {
	.allocator = ALLOCATOR_JVM,
	.moves_objects = true,
	.scratch_size = sizeof(struct klass_cache),
	.may_be_in = may_be_in,
	.load = load,
	.open = open_vm,
	.close = close_vm,
	.may_hold = may_hold,
	.read_epoch = read_epoch,
	.find_object = find_object,
	.describe_type = describe_type,
	.bound_code = bound_code,
	.identify_code = identify_code,
	.describe_code = describe_code,
	.unwind = unwind,
	.name_thread = name_thread,
};
