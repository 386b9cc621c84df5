/*
 * Reads one JSON object a line, each a made-up moment of a process, and prints for each what the
 * decoder makes of it. tests/support/assembly.py writes them.
 */
#include <err.h>
#include <jansson.h>

#include "common/base/alloc.h"
#include "common/base/text.h"
#include "common/decode/emulate.h"
#include "common/decode/flow.h"
#include "common/decode/infer.h"
#include "common/decode/origin.h"

struct moment {
	json_t *functions; /* [start, end] */
	json_t *memory;	   /* [vaddr, word] */
	struct code all;
	struct regs regs;
};

static uint64_t number_at(const json_t *array, size_t index)
{
	return json_integer_value(json_array_get(array, index));
}

static uint64_t number_of(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

static bool read_memory(void *ctx, uint64_t vaddr, void *to, size_t size)
{
	const struct moment *moment = ctx;

	for (size_t i = 0; i < json_array_size(moment->memory); i++) {
		const json_t *pair = json_array_get(moment->memory, i);
		uint64_t word = number_at(pair, 1);
		if (number_at(pair, 0) == vaddr && size <= sizeof(word)) {
			memcpy(to, &word, size);
			return true;
		}
	}
	return false;
}

static bool read_pointer(void *ctx, uint64_t vaddr, uint64_t *pointer)
{
	return read_memory(ctx, vaddr, pointer, sizeof(*pointer));
}

static bool find_code(void *ctx, uint64_t vaddr, struct code *code)
{
	const struct moment *moment = ctx;

	*code = moment->all;
	for (size_t i = 0; i < json_array_size(moment->functions); i++) {
		const json_t *bounds = json_array_get(moment->functions, i);
		uint64_t start = number_at(bounds, 0), end = number_at(bounds, 1);
		if (vaddr >= start && vaddr < end) {
			code->bytes += start - code->vaddr;
			code->vaddr = start;
			code->size = end - start;
			code->starts_function = true;
			break;
		}
	}
	return vaddr - code->vaddr < code->size;
}

static void read_regs(const json_t *input, struct regs *regs)
{
	const json_t *values = json_object_get(input, "regs");

	for (size_t i = 0; i < json_array_size(values); i++) {
		regs->values[i] = number_at(values, i);
		regs->known |= reg_bit(i);
	}
	regs->ip = number_of(input, "ip");
	regs->flags = number_of(input, "flags");
	regs->flags_unknown = !json_is_integer(json_object_get(input, "flags"));
	regs->thread_pointer = number_of(input, "thread_pointer");
}

static json_t *accesses_json(const struct inference *inference)
{
	json_t *list = json_array();

	for (size_t i = 0; i < inference->nr_accesses; i++) {
		const struct inferred_access *access = &inference->accesses[i];
		json_array_append_new(list,
				      json_pack("{sIsIsisisb}", "ip", (json_int_t)access->what.ip,
						"vaddr", (json_int_t)access->vaddr, "size",
						access->what.size, "flags", access->what.flags,
						"own_frame", access->own_frame));
	}
	return list;
}

static json_t *origin_json(struct origin origin)
{
	return json_pack("[iiiiI]", origin.kind, origin.base, origin.index, origin.scale,
			 (json_int_t)origin.offset);
}

/* The registers after the instruction at the tick, null where unknown. */
static json_t *next_regs_json(struct decoder *decoder, const struct code *code,
			      const struct regs *regs)
{
	const struct insn *insn = decoder__insn(decoder, code, regs->ip);
	struct cpu_state cpu = { .known = regs->known, .thread_pointer = regs->thread_pointer };
	json_t *list = json_array();

	memcpy(cpu.values, regs->values, sizeof(regs->values));
	if (insn)
		emulate__run(&cpu, insn, NULL);
	for (unsigned reg = 0; insn && reg < REGS_MAX; reg++)
		json_array_append_new(list, cpu_state__knows(&cpu, reg)
						    ? json_integer(cpu.values[reg])
						    : json_null());
	return list;
}

static json_t *answer(struct decoder *decoder, const json_t *input)
{
	const json_t *bytes = json_object_get(input, "code");
	size_t size = json_array_size(bytes);
	AUTO_FREE uint8_t *text = xmalloc(size);
	for (size_t i = 0; i < size; i++)
		text[i] = number_at(bytes, i);

	struct moment moment = {
		.functions = json_object_get(input, "functions"),
		.memory = json_object_get(input, "memory"),
		.all = { .bytes = text, .size = size, .vaddr = number_of(input, "base") },
	};
	struct code_source source = { find_code, read_pointer, &moment };
	struct memory_reader memory = { read_memory, &moment, true };
	struct inference inference;
	struct code code;

	moment.all.source = &source;
	read_regs(input, &moment.regs);
	uint64_t ip = moment.regs.ip;
	find_code(&moment, ip, &code);
	infer__accesses(decoder, &code, &moment.regs, &memory, &inference);
	return json_pack(
		"{sosbsosososo}", "accesses", accesses_json(&inference), "lost",
		inference.address_lost, "next_regs", next_regs_json(decoder, &code, &moment.regs),
		"origin", origin_json(origin__find(decoder, &code, ip, number_of(input, "follow"))),
		"operand", origin_json(origin__of_operand(decoder, &code, ip)), "result_store",
		origin_json(origin__find_result_store(decoder, &code, ip)));
}

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "usage: decode_cases x86_64|aarch64");
	AUTO(decoder) *decoder =
		decoder__new(text__equals(argv[1], "aarch64") ? ARCH_ARM64 : ARCH_X86_64);
	json_t *input;

	while ((input = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL))) {
		json_t *output = answer(decoder, input);
		json_dumpf(output, stdout, JSON_COMPACT);
		putchar('\n');
		json_decref(output);
		json_decref(input);
	}
	return 0;
}
