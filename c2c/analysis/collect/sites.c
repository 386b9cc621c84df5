#include "c2c/analysis/collect/sites.h"

#include "common/decode/nil_check.h"

struct callers {
	const uint64_t *items;
	size_t len;
};

void site_table__exit(struct site_table *table)
{
	arena__exit(&table->arena);
	hashmap__exit(&table->index);
	decoder__free(table->decoder);
	table->decoder = NULL;
}

/* A chain starts with a context marker and the sampled instruction itself. */
static struct callers callers_in_chain(const struct sample *sample)
{
	if (!sample__has(sample, SAMPLE_CHAIN))
		return (struct callers){ 0 };
	size_t first = 0;
	while (first < sample->chain_len && sample__is_chain_marker(sample->chain[first]))
		first++;
	first = MIN(first + 1, sample->chain_len);
	return (struct callers){ sample->chain + first, sample->chain_len - first };
}

static union hash_value *find_slot(struct site_table *table, const struct location *loc,
				   uint64_t ip, struct callers callers)
{
	/* The map tells apart two libraries that were loaded at one address in turn. */
	uint64_t context = hash__pair(loc->thread->process->id, (uintptr_t)loc->code.dso);
	if (loc->code.symbol && !loc->code.symbol->dso)
		context ^= hash__pair((uintptr_t)loc->code.symbol, 0);
	if (callers.len)
		context ^= hash__bytes(callers.items, callers.len * sizeof(*callers.items));
	return hashmap__findnew(&table->index, ip, context);
}

static struct decoded_site *add_site(struct site_table *table, const struct sample *sample,
				     const struct location *loc, struct callers callers)
{
	uint64_t *kept = arena__new(&table->arena, uint64_t, callers.len);
	size_t nr_kept = 0;
	vec__for_each(caller, &callers)
		if (!sample__is_chain_marker(*caller))
			kept[nr_kept++] = *caller;

	struct decoded_site *added = arena__new(&table->arena, struct decoded_site, 1);
	added->site = (struct site){
		.id = table->index.len - 1,
		.process = loc->thread->process,
		.ip = sample->ip,
		.time_ns = sample->time_ns,
		.place = loc->code,
		.base_register = REGISTER_NONE,
		.callers = { kept, nr_kept },
	};
	return added;
}

static uint64_t code_key_of(const struct site *site)
{
	const struct map *map = site->place.map;
	if (!map)
		return hash__pair(site->ip, 0);
	uint64_t key = hash__pair(site->ip - map->start + map->file_offset,
				  hash__bytes(map->name, strlen(map->name)));
	/* One instruction in libc serves every lock of a program; its callers tell them apart. */
	if (site->callers.len && site->place.dso && dso__is_system(site->place.dso))
		key = hash__pair(key, site->callers.items[0]);
	return key;
}

static bool find_code(const struct site *site, uint64_t *address, struct code *code)
{
	const struct place *place = &site->place;
	return place->dso && map__to_elf(place->map, site->ip, address) &&
	       dso__find_code(place->dso, *address, code);
}

static void set_operand(struct site *site, enum arch arch, const struct access_payload *operand)
{
	site->base_register = operand->base_register;
	site->displacement = operand->displacement;
	site->indexed = operand->flags & ACCESS_INDEXED;
	uint64_t address;
	struct code code;
	site->is_nil_check = operand->size == 1 && site->place.dso &&
			     dso__pclntab(site->place.dso) && find_code(site, &address, &code) &&
			     code__is_nil_check(&code, arch, address);
}

const struct site *site_table__findnew_inferred(struct site_table *table, struct machine *machine,
						const struct sample *sample,
						const struct location *loc,
						const struct access_payload *payload)
{
	struct callers callers = callers_in_chain(sample);
	if (callers.len <= payload->nr_callers)
		callers = (struct callers){ payload->callers, payload->nr_callers };

	/* A compiler may put other code in the same place. */
	struct location at = *loc;
	if (loc->code.dso && dso__is_jit(loc->code.dso))
		at.code = machine__find_place(machine, loc->thread->process, payload->ip,
					      sample->time_ns);
	union hash_value *slot = find_slot(table, &at, payload->ip, callers);
	if (!slot->pointer) {
		struct site *site = &add_site(table, sample, loc, callers)->site;
		site->ip = payload->ip;
		site->place = machine__find_place(machine, site->process, site->ip, site->time_ns);
		site->code_key = code_key_of(site);
		set_operand(site, machine__env(machine)->arch, payload);
		slot->pointer = site;
	}
	return slot->pointer;
}

static void decode_site(struct site_table *table, enum arch arch, struct decoded_site *decoded)
{
	uint64_t address;
	struct code code;
	if (!find_code(&decoded->site, &address, &code))
		return;
	if (!table->decoder)
		table->decoder = decoder__new(arch);

	struct access_payload operand;
	if (!table->decoder || !decoder__describe(table->decoder, &code, address, &operand))
		return;
	set_operand(&decoded->site, arch, &operand);
	decoded->size = operand.size;
	decoded->flags = operand.flags & (ACCESS_READ | ACCESS_WRITE | ACCESS_LOCKED);
}

const struct decoded_site *site_table__findnew_sampled(struct site_table *table, enum arch arch,
						       const struct sample *sample,
						       const struct location *loc)
{
	struct callers callers = callers_in_chain(sample);
	union hash_value *slot = find_slot(table, loc, sample->ip, callers);
	if (!slot->pointer) {
		struct decoded_site *added = slot->pointer = add_site(table, sample, loc, callers);
		added->site.code_key = code_key_of(&added->site);
		/* An x86 sample that is not exact points past the accessing instruction. */
		if (sample->exact_ip || arch != ARCH_X86_64)
			decode_site(table, arch, added);
	}
	return slot->pointer;
}
