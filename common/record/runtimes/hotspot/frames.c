/*
 * On both architectures a frame ends with the caller's frame pointer and the return address.
 * Compiled code uses the frame pointer for data, but its frames have one size. The interpreter
 * keeps the frame pointer, and below it the caller's stack pointer, the Method and the address of
 * the bytecode.
 */
#include "common/record/runtimes/hotspot/frames.h"

#include "common/base/clock.h"
#include "common/decode/ahead.h"
#include "common/record/runtimes/hotspot/methods.h"

enum {
	/* In words below an interpreted frame's frame pointer. */
	CALLER_SP_SLOT = 1,
	METHOD_SLOT = 3,
	/* The bytecode's slot depends on the version and the architecture. */
	FIRST_BYTECODE_SLOT = 7,
	LAST_BYTECODE_SLOT = 10,
	/* The running method has it in a register. */
	X86_BYTECODE_REGISTER = 13,
	ARM64_BYTECODE_REGISTER = 22,
	ARM64_LINK_REGISTER = 30,
};

struct java_frame {
	uint64_t ip;
	uint64_t sp;
	uint64_t fp;
	bool is_running; /* and not in a call */
};

static bool read_stack(const struct unwinding *unwinding, uint64_t vaddr, uint64_t *word)
{
	const struct thread_state *thread_state = unwinding->thread_state;
	uint64_t sp = thread_state->regs->values[regs__stack_pointer(unwinding->vm->arch)];
	return sample__read_stack(thread_state->sample, vaddr - sp, word, sizeof(*word));
}

/* Steps to the caller of a frame that ends at `end`. */
static bool leave_frame(const struct unwinding *unwinding, uint64_t end, struct java_frame *frame)
{
	frame->sp = end;
	return read_stack(unwinding, end - VM_WORD, &frame->ip) &&
	       read_stack(unwinding, end - 2 * VM_WORD, &frame->fp);
}

/* In an epilogue, part of the frame has gone already. */
static bool leave_by_return(const struct unwinding *unwinding, const struct way_out *way,
			    struct java_frame *frame)
{
	bool is_arm64 = unwinding->vm->arch == ARCH_ARM64;
	uint64_t end = frame->sp + way->nr_popped_bytes + (is_arm64 ? 0 : VM_WORD);
	if (way->restores_frame_pointer)
		return leave_frame(unwinding, end, frame);
	frame->sp = end;
	frame->ip = unwinding->thread_state->regs->values[ARM64_LINK_REGISTER];
	return is_arm64 || read_stack(unwinding, end - VM_WORD, &frame->ip);
}

static bool leave_compiled(struct unwinder *unwinder, const struct unwinding *unwinding,
			   struct java_frame *frame)
{
	const struct thread_state *thread_state = unwinding->thread_state;
	const struct blob *blob =
		blob_cache__find(&unwinder->blobs, unwinding->vm, unwinding->remote,
				 frame->ip - !frame->is_running, thread_state->sample->time_ns);
	if (!blob || !blob->frame_size)
		return false;
	if (frame->is_running) {
		struct way_out way;
		if (!blob->method || frame->ip < blob->frame_complete || !thread_state->code)
			return false;
		if (ahead__find_return(unwinding->decoder, thread_state->code, frame->ip, &way))
			return leave_by_return(unwinding, &way, frame);
	}
	return leave_frame(unwinding, frame->sp + blob->frame_size, frame);
}

static bool leave_interpreted(const struct unwinding *unwinding, struct java_frame *frame)
{
	uint64_t fp = frame->fp;
	return leave_frame(unwinding, fp + 2 * VM_WORD, frame) &&
	       read_stack(unwinding, fp - CALLER_SP_SLOT * VM_WORD, &frame->sp);
}

/* That it lies among the method's bytecodes shows both it and the frame to be real. */
static uint64_t find_position(const struct unwinding *unwinding, const struct java_frame *frame,
			      const struct vm_range *bytecodes)
{
	bool is_arm64 = unwinding->vm->arch == ARCH_ARM64;
	int reg = is_arm64 ? ARM64_BYTECODE_REGISTER : X86_BYTECODE_REGISTER;
	uint64_t vaddr = unwinding->thread_state->regs->values[reg];
	if (frame->is_running && vm_range__holds(bytecodes, vaddr))
		return vaddr;
	for (uint64_t slot = FIRST_BYTECODE_SLOT; slot <= LAST_BYTECODE_SLOT; slot++)
		if (read_stack(unwinding, frame->fp - slot * VM_WORD, &vaddr) &&
		    vm_range__holds(bytecodes, vaddr))
			return vaddr;
	return 0;
}

/* One reading serves all the samples before it. If the process has gone, the last one stands. */
static const struct interpreted_method *
find_method(struct unwinder *unwinder, const struct unwinding *unwinding, uint64_t vaddr)
{
	struct interpreted_method *known =
		&unwinder->methods[hash__bits(vaddr, INTERPRETED_CACHE_BITS)];
	if (known->vaddr == vaddr && known->read_ns >= unwinding->thread_state->sample->time_ns)
		return known;
	struct interpreted_method method = { .vaddr = vaddr, .read_ns = clock__now_ns() };
	if (method__locate(unwinding->vm, unwinding->remote, vaddr, &method.bytecodes,
			   &method.owner))
		*known = method;
	else if (!unwinding->remote->failed || known->vaddr != vaddr)
		return NULL;
	unwinding->remote->failed = false;
	return known;
}

/* Returns the bytecode's address, or 0. */
static uint64_t note_bytecode(struct unwinder *unwinder, const struct unwinding *unwinding,
			      const struct java_frame *frame)
{
	uint64_t method_vaddr;
	if (unwinder->nr_bytecodes == NR_RECENT_BYTECODES ||
	    !read_stack(unwinding, frame->fp - METHOD_SLOT * VM_WORD, &method_vaddr))
		return 0;
	const struct interpreted_method *method = find_method(unwinder, unwinding, method_vaddr);
	uint64_t vaddr = method ? find_position(unwinding, frame, &method->bytecodes) : 0;
	if (vaddr)
		unwinder->bytecodes[unwinder->nr_bytecodes++] =
			(struct bytecode){ vaddr, method->vaddr, method->owner,
					   vaddr - method->bytecodes.start };
	return vaddr;
}

const struct bytecode *unwinder__find_bytecode(const struct unwinder *unwinder, uint64_t vaddr)
{
	for (size_t i = 0; i < unwinder->nr_bytecodes; i++)
		if (unwinder->bytecodes[i].vaddr == vaddr)
			return &unwinder->bytecodes[i];
	return NULL;
}

/*
 * Adds `frame` and its callers after the first `len`. The running one's address is there already.
 */
static size_t walk(struct unwinder *unwinder, const struct unwinding *unwinding,
		   struct java_frame frame, struct stack_frame *frames, size_t len,
		   size_t max_frames)
{
	const struct vm *vm = unwinding->vm;
	while (len < max_frames && vm__find_code_heap(vm, frame.ip)) {
		bool is_interpreted = vm_range__holds(&vm->interpreter, frame.ip);
		if (is_interpreted) {
			uint64_t bytecode = note_bytecode(unwinder, unwinding, &frame);
			if (!bytecode)
				break;
			frames[len++] = (struct stack_frame){ .ip = bytecode + 1 };
		} else if (!frame.is_running) {
			frames[len++] = (struct stack_frame){ .ip = frame.ip };
		}
		if (is_interpreted ? !leave_interpreted(unwinding, &frame)
				   : !leave_compiled(unwinder, unwinding, &frame))
			break;
		frame.ip = regs__strip_pointer(vm->arch, frame.ip);
		frame.is_running = false;
	}
	return len;
}

size_t unwinder__unwind(struct unwinder *unwinder, const struct unwinding *unwinding,
			struct stack_frame *frames, size_t nr_frames, size_t max_frames)
{
	const struct vm *vm = unwinding->vm;
	size_t first = 0;
	while (first < nr_frames && !vm__find_code_heap(vm, frames[first].ip))
		first++;
	unwinder->nr_bytecodes = 0;
	if (first == nr_frames)
		return nr_frames;
	struct java_frame frame = { frames[first].ip, frames[first].sp, frames[first].frame_pointer,
				    .is_running = !first };
	if (frame.is_running)
		frame.fp = unwinding->thread_state->regs->values[regs__frame_pointer(vm->arch)];
	return walk(unwinder, unwinding, frame, frames, MAX(first, 1), max_frames);
}
