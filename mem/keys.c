#include "mem/keys.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "common/ui/format.h"
#include "mem/object_text.h"
#include "mem/source_text.h"

#define DEFINE_VALUE(name, expression)                             \
	static uint64_t name(const struct profile *profile UNUSED, \
			     const struct mem_access *access)      \
	{                                                          \
		return (expression);                               \
	}

#define DEFINE_TEXT(name, call)                                                                 \
	static void name(const struct profile *profile UNUSED, const struct mem_access *access, \
			 struct buffer *out)                                                    \
	{                                                                                       \
		call;                                                                           \
	}

/* Equal for one address of one binary, in whichever process. */
static uint64_t place_value(const struct place *place, uint64_t vaddr)
{
	return hash__pair((uintptr_t)place->dso, map__relative_address(place->map, vaddr));
}

static uint64_t map_value(const struct place *place)
{
	return (uintptr_t)place->dso ^ (uintptr_t)(place->map ? place->map->name : NULL);
}

static void put_symbol(const struct place *place, uint64_t vaddr, bool with_offset,
		       struct buffer *out)
{
	buffer__printf(out, "[%c] ", vaddr__is_kernel(vaddr) ? 'k' : '.');
	if (!place->symbol) {
		buffer__printf(out, "0x%016" PRIx64, map__relative_address(place->map, vaddr));
		return;
	}
	buffer__printf(out, "%s", symbol__name(place->symbol));
	uint64_t address;
	if (with_offset && map__to_elf(place->map, vaddr, &address))
		buffer__printf(out, "+0x%" PRIx64, address - place->symbol->start);
}

static void put_source(const struct mem_access *access, bool with_line, struct buffer *out)
{
	uint64_t address;
	const struct source_frame *frame = NULL;
	if (access->code.dso && map__to_elf(access->code.map, access->ip, &address))
		frame = dso__find_source(access->code.dso, address).items;
	buffer__printf(out, "%s", frame && frame->file ? basename(frame->file) : "??");
	if (with_line)
		buffer__printf(out, ":%" PRIu32, frame ? frame->line : 0);
}

static void put_id(int32_t id, struct buffer *out)
{
	if (id < 0)
		buffer__printf(out, "N/A");
	else
		buffer__printf(out, "%" PRId32, id);
}

static void put_address(uint64_t address, struct buffer *out)
{
	if (address)
		buffer__printf(out, "0x%016" PRIx64, address);
	else
		buffer__printf(out, "N/A");
}

static uint64_t line_of(const struct profile *profile, const struct mem_access *access)
{
	return ROUND_DOWN(access->vaddr, env__line_size(profile->env));
}

DEFINE_VALUE(by_source, access->data_src)
DEFINE_VALUE(by_locked, access->locked)
DEFINE_VALUE(by_ip, place_value(&access->code, access->ip))
DEFINE_VALUE(by_symbol,
	     access->code.symbol ? (uintptr_t)access->code.symbol : by_ip(profile, access))
DEFINE_VALUE(by_dso, map_value(&access->code))
DEFINE_VALUE(by_vaddr, place_value(&access->data, access->vaddr))
DEFINE_VALUE(by_mapping, map_value(&access->data))
DEFINE_VALUE(by_paddr, access->paddr)
DEFINE_VALUE(by_page_size, access->page_size)
DEFINE_VALUE(by_latency, access->latency)
DEFINE_VALUE(by_instruction_latency, access->instruction_latency)
DEFINE_VALUE(by_pipeline_cycles, access->pipeline_cycles)
DEFINE_VALUE(by_thread, access->thread->id)
DEFINE_VALUE(by_cpu, access->cpu)
DEFINE_VALUE(by_socket, env__package_of_cpu(profile->env, access->cpu))
DEFINE_VALUE(by_cpu_node, env__node_of_cpu(profile->env, access->cpu))
DEFINE_VALUE(by_memory_node, access->memory_node)

DEFINE_TEXT(put_level, source_text__level(access->data_src, out))
DEFINE_TEXT(put_snoop, source_text__snoop(access->data_src, out))
DEFINE_TEXT(put_tlb, source_text__tlb(access->data_src, out))
DEFINE_TEXT(put_blocked, source_text__blocked(access->data_src, out))
DEFINE_TEXT(put_locked, buffer__printf(out, access->locked ? "Yes" : "No"))
DEFINE_TEXT(put_function, put_symbol(&access->code, access->ip, false, out))
DEFINE_TEXT(put_instruction, put_symbol(&access->code, access->ip, true, out))
DEFINE_TEXT(put_dso, buffer__printf(out, "%s", place__object_name(&access->code)))
DEFINE_TEXT(put_line, put_source(access, true, out))
DEFINE_TEXT(put_file, put_source(access, false, out))
DEFINE_TEXT(put_data_symbol, put_symbol(&access->data, access->vaddr, true, out))
DEFINE_TEXT(put_mapping, buffer__printf(out, "%s", place__object_name(&access->data)))
DEFINE_TEXT(put_cacheline, put_address(line_of(profile, access), out))
DEFINE_TEXT(put_paddr, put_address(access->paddr, out))
DEFINE_TEXT(put_page, buffer__printf(out, "%s", format__page_size(access->page_size).text))
DEFINE_TEXT(put_latency, buffer__printf(out, "%" PRIu32, access->latency))
DEFINE_TEXT(put_instruction_latency, buffer__printf(out, "%u", access->instruction_latency))
DEFINE_TEXT(put_pipeline_cycles, buffer__printf(out, "%u", access->pipeline_cycles))
DEFINE_TEXT(put_thread, buffer__printf(out, "%d:%s", access->thread->tid, access->thread->name))
DEFINE_TEXT(put_process, put_id(access->thread->process->pid, out))
DEFINE_TEXT(put_command, buffer__printf(out, "%s", access->thread->name))
DEFINE_TEXT(put_cpu, put_id(access->cpu, out))
DEFINE_TEXT(put_socket, put_id(env__package_of_cpu(profile->env, access->cpu), out))
DEFINE_TEXT(put_cpu_node, put_id(env__node_of_cpu(profile->env, access->cpu), out))
DEFINE_TEXT(put_memory_node, put_id(access->memory_node, out))

#define KEY(word, heading, by, text) \
	.name = (word), .title = (heading), .value = (by), .put = (text)
#define MEASURED .needs_hardware = true

static const struct key all_keys[] = {
	{ KEY("mem", "Memory access", by_source, put_level), MEASURED },
	{ KEY("snoop", "Snoop", by_source, put_snoop), MEASURED },
	{ KEY("tlb", "TLB access", by_source, put_tlb), MEASURED },
	{ KEY("blocked", "Blocked", by_source, put_blocked), MEASURED },
	{ KEY("locked", "Locked", by_locked, put_locked) },
	{ KEY("sym", "Symbol", by_symbol, put_function) },
	{ KEY("symbol_iaddr", "Code Symbol", by_ip, put_instruction) },
	{ KEY("dso", "Shared Object", by_dso, put_dso) },
	{ KEY("srcline", "Source:Line", by_ip, put_line) },
	{ KEY("srcfile", "Source File", by_ip, put_file) },
	{ KEY("object", "Data", object_text__value, object_text__put) },
	{ KEY("symbol_daddr", "Data Symbol", by_vaddr, put_data_symbol) },
	{ KEY("dso_daddr", "Data Object", by_mapping, put_mapping) },
	{ KEY("dcacheline", "Data Cacheline", line_of, put_cacheline) },
	{ KEY("phys_daddr", "Data Physical Address", by_paddr, put_paddr) },
	{ KEY("data_page_size", "Data Page Size", by_page_size, put_page) },
	{ KEY("local_weight", "Local Weight", by_latency, put_latency), MEASURED, .numeric = true },
	{ KEY("local_ins_lat", "Local INSTR Latency", by_instruction_latency,
	      put_instruction_latency),
	  MEASURED, .numeric = true },
	{ KEY("local_p_stage_cyc", "Local Pipeline Stage Cycle", by_pipeline_cycles,
	      put_pipeline_cycles),
	  MEASURED, .numeric = true },
	{ KEY("pid", "Pid:Command", by_thread, put_thread) },
	{ KEY("tgid", "Tgid", by_thread, put_process), .numeric = true },
	{ KEY("comm", "Command", by_thread, put_command) },
	{ KEY("cpu", "CPU", by_cpu, put_cpu), .numeric = true },
	{ KEY("socket", "Socket", by_socket, put_socket), .numeric = true },
	{ KEY("cpu_node", "CPU node", by_cpu_node, put_cpu_node), .numeric = true },
	{ KEY("node", "Memory node", by_memory_node, put_memory_node), .numeric = true },
};

_Static_assert(ARRAY_SIZE(all_keys) <= MAX_KEYS, "a list may hold every key");

static const struct key *find_key(const char *name)
{
	static const struct {
		const char *alias;
		const char *name;
	} aliases[] = {
		{ "symbol", "sym" },
		{ "symoff", "symbol_iaddr" },
		{ "tid", "pid" },
		{ "mapping", "dso_daddr" },
		{ "weight", "local_weight" },
		{ "ins_lat", "local_ins_lat" },
		{ "p_stage_cyc", "local_p_stage_cyc" },
	};
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (text__equals(name, aliases[i].alias))
			name = aliases[i].name;
	for (size_t i = 0; i < ARRAY_SIZE(all_keys); i++)
		if (text__equals(name, all_keys[i].name))
			return &all_keys[i];
	return NULL;
}

char *keys__format(const struct keys *keys)
{
	AUTO_BUFFER names = { 0 };
	for (size_t i = 0; i < keys->len; i++)
		buffer__printf(&names, "%s%s", i ? "," : "", keys->items[i]->name);
	return xstrdup(buffer__text(&names));
}

static struct error *refuse_key(const char *name)
{
	AUTO_BUFFER names = { 0 };
	for (size_t i = 0; i < ARRAY_SIZE(all_keys); i++)
		buffer__printf(&names, "%s%s", i ? ", " : "", all_keys[i].name);
	return error__new("the sort key '%s' is not supported; the keys are %s", name,
			  buffer__text(&names));
}

struct error *keys__parse(struct keys *keys, const char *list)
{
	AUTO_FREE char *copy = xstrdup(list);
	for (char *rest = copy, *name; (name = strsep(&rest, ","));) {
		const struct key *key = find_key(name);
		if (!key)
			return refuse_key(name);
		size_t at = 0;
		while (at < keys->len && keys->items[at] != key)
			at++;
		if (at == keys->len)
			keys->items[keys->len++] = key;
	}
	return NULL;
}
