#include "c2c/analysis/lookup/disassembly.h"

#include "c2c/analysis/lookup/lookup.h"

static uint64_t step_back(struct decoder *decoder, const struct code *code, uint64_t address,
			  size_t steps)
{
	uint64_t previous;
	for (; steps && decoder__previous(decoder, code, address, &previous); steps--)
		address = previous;
	return address;
}

struct disassembly disassembly__read(const struct report *report, const struct site *site,
				     size_t before, size_t count)
{
	struct dso *dso = site->place.dso;
	struct disassembly disassembly = { .binary = dso ? dso__name(dso) : NULL };
	AUTO(decoder) *decoder = decoder__new(report->env->arch);
	uint64_t centre;
	struct code code;
	if (!decoder || !site__find_elf_address(site, &centre) ||
	    !dso__find_code(dso, centre, &code))
		return disassembly;

	uint64_t address = step_back(decoder, &code, centre, before);
	while (disassembly.instructions.len < count) {
		struct listed_instruction each = { .address = address,
						   .is_site = address == centre };
		size_t length =
			decoder__disassemble(decoder, &code, address, each.text, sizeof(each.text));
		if (!length)
			break;
		each.frame = dso__find_source(dso, address).items[0];
		vec__push(&disassembly.instructions, each);
		address += length;
	}
	return disassembly;
}

void disassembly__exit(struct disassembly *disassembly)
{
	vec__exit(&disassembly->instructions);
}

struct source_frame site__innermost_frame(const struct site *site)
{
	uint64_t address;
	if (!site__find_elf_address(site, &address))
		return (struct source_frame){ 0 };
	return dso__find_source(site->place.dso, address).items[0];
}
