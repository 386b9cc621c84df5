#include "common/resolve/dwarf/die_index.h"

#include <dwarf.h>

#include "common/base/arena.h"
#include "common/base/hashmap.h"

enum {
	MAX_DEPTH = 48,
	/* A search through a huge binary gives up after this many entries, a second or two. */
	SEARCH_BUDGET = 10 * 1000 * 1000,
};

enum key_kind {
	KEY_UNIT,
	KEY_SCOPE,
	KEY_DEFINITION,
	KEY_ADDRESS,
	KEY_PIECE,
	KEY_TLS_OFFSET,
	KEY_EXTERN,
};

struct name_scope {
	const struct name_scope *parent;
	const char *name;
	uint64_t hash;
};

struct die_index {
	struct debuginfo *info;
	struct arena arena;
	struct hashmap entries; /* by kind and key */
	size_t next_unit;
	uint64_t nr_read;
};

struct die_index *die_index__new(struct debuginfo *info)
{
	struct die_index *index = xcalloc(1, sizeof(*index));
	index->info = info;
	return index;
}

void die_index__free(struct die_index *index)
{
	if (!index)
		return;
	hashmap__exit(&index->entries);
	arena__exit(&index->arena);
	free(index);
}

static uint64_t hash_name(const struct name_scope *scope, const char *name)
{
	return hash__pair(scope ? scope->hash : 0, hash__text(name));
}

static void remember(struct die_index *index, enum key_kind kind, uint64_t key, Dwarf_Die *die)
{
	union hash_value *value = hashmap__findnew(&index->entries, kind, key);
	if (!value->pointer)
		value->pointer = arena__copy(&index->arena, die, sizeof(*die));
}

/* LLVM splits a static struct whose address is never taken into a symbol for each field. */
static void add_pieces(struct die_index *index, Dwarf_Die *die, Dwarf_Attribute *location,
		       Dwarf_Op *ops, size_t nr_ops)
{
	uint64_t offset = 0;
	for (size_t i = 0; i < nr_ops; i++) {
		uint64_t address;
		if (ops[i].atom == DW_OP_piece) {
			offset += ops[i].number;
		} else if (die__op_address(location, &ops[i], &address)) {
			remember(index, KEY_ADDRESS, address, die);
			hashmap__findnew(&index->entries, KEY_PIECE, address)->number = offset;
		}
	}
}

static void add_variable(struct die_index *index, Dwarf_Die *die, const struct name_scope *scope)
{
	Dwarf_Attribute location;
	if (!die__location(die, DW_AT_location, &location)) {
		const char *name = die__string(die, DW_AT_linkage_name);
		if (!name && !scope)
			name = dwarf_diename(die);
		if (name && dwarf_hasattr(die, DW_AT_external))
			remember(index, KEY_EXTERN, hash_name(NULL, name), die);
		return;
	}
	/* libdw keeps every expression that it parses, so pass over the locals' unread. */
	Dwarf_Block block;
	if (dwarf_formblock(&location, &block) || !block.length || block.data[0] == DW_OP_fbreg)
		return;
	Dwarf_Op *ops;
	size_t nr_ops;
	uint64_t address;
	if (dwarf_getlocation(&location, &ops, &nr_ops))
		return;
	if (nr_ops == 1 && die__op_address(&location, ops, &address))
		remember(index, KEY_ADDRESS, address, die);
	else if (nr_ops && ops[nr_ops - 1].atom == DW_OP_piece)
		add_pieces(index, die, &location, ops, nr_ops);
	else if (nr_ops == 2 && (ops[1].atom == DW_OP_form_tls_address ||
				 ops[1].atom == DW_OP_GNU_push_tls_address))
		remember(index, KEY_TLS_OFFSET, ops[0].number, die);
}

/* The block's symbol starts where its first variable does. */
static void add_common_block(struct die_index *index, Dwarf_Die *block)
{
	Dwarf_Die first;
	uint64_t address;
	if (die__first(block, &first) && die__address(&first, &address))
		remember(index, KEY_ADDRESS, address, block);
}

static bool is_aggregate(int tag)
{
	return tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type;
}

static void read_children(struct die_index *index, Dwarf_Die *parent,
			  const struct name_scope *scope, int depth);

static void read_scope(struct die_index *index, Dwarf_Die *die, const struct name_scope *scope,
		       int depth)
{
	const char *name = dwarf_diename(die);
	if (name && dwarf_haschildren(die) > 0) {
		struct name_scope inner = { scope, name, hash_name(scope, name) };
		scope = arena__copy(&index->arena, &inner, sizeof(inner));
	}
	read_children(index, die, scope, depth + 1);
}

static void add_type(struct die_index *index, Dwarf_Die *die, const struct name_scope *scope)
{
	if (scope)
		hashmap__findnew(&index->entries, KEY_SCOPE, (uintptr_t)die->addr)->pointer =
			(void *)scope;
	const char *name = dwarf_diename(die);
	if (name && is_aggregate(dwarf_tag(die)) && !dwarf_hasattr(die, DW_AT_declaration))
		remember(index, KEY_DEFINITION, hash_name(scope, name), die);
}

static void read_unit(struct die_index *index, Dwarf_Die *unit, int depth)
{
	union hash_value *done = hashmap__findnew(&index->entries, KEY_UNIT, (uintptr_t)unit->addr);
	if (done->number)
		return;
	done->number = true;
	read_children(index, unit, NULL, depth);
}

static void read_children(struct die_index *index, Dwarf_Die *parent,
			  const struct name_scope *scope, int depth)
{
	if (depth > MAX_DEPTH)
		return;
	die__for_each_child(die, parent) {
		int tag = dwarf_tag(die);
		Dwarf_Die imported;
		index->nr_read++;
		if (is_aggregate(tag) || tag == DW_TAG_typedef || tag == DW_TAG_enumeration_type)
			add_type(index, die, scope);
		if (is_aggregate(tag) || tag == DW_TAG_namespace)
			read_scope(index, die, scope, depth);
		else if (tag == DW_TAG_variable)
			add_variable(index, die, scope);
		else if (tag == DW_TAG_common_block)
			add_common_block(index, die);
		else if (tag == DW_TAG_lexical_block || tag == DW_TAG_module ||
			 (tag == DW_TAG_subprogram && !dwarf_hasattr(die, DW_AT_declaration)))
			read_children(index, die, NULL, depth + 1);
		else if (tag == DW_TAG_imported_unit && die__follow(die, DW_AT_import, &imported))
			read_unit(index, &imported, depth + 1);
	}
}

static bool read_another_unit(struct die_index *index)
{
	struct scopes units = debuginfo__units(index->info);
	if (index->next_unit >= units.len || index->nr_read > SEARCH_BUDGET)
		return false;
	read_unit(index, &units.items[index->next_unit++], 0);
	return true;
}

static bool recall(struct die_index *index, enum key_kind kind, uint64_t key, Dwarf_Die *die)
{
	union hash_value *value = hashmap__find(&index->entries, kind, key);
	if (value)
		*die = *(Dwarf_Die *)value->pointer;
	return value;
}

static const struct name_scope *find_scope(struct die_index *index, Dwarf_Die *type)
{
	/* A definition outside its namespace points at the declaration inside. */
	Dwarf_Die declared;
	if (!die__follow(type, DW_AT_specification, &declared))
		declared = *type;
	Dwarf_Die unit;
	if (dwarf_diecu(&declared, &unit, NULL, NULL))
		read_unit(index, &unit, 0);
	union hash_value *value =
		hashmap__find(&index->entries, KEY_SCOPE, (uintptr_t)declared.addr);
	return value ? value->pointer : NULL;
}

static void put_scope(const struct name_scope *scope, struct buffer *out)
{
	if (!scope)
		return;
	put_scope(scope->parent, out);
	buffer__printf(out, "%s::", scope->name);
}

void die_index__put_scope(struct die_index *index, Dwarf_Die *type, struct buffer *out)
{
	put_scope(find_scope(index, type), out);
}

bool die_index__find_definition(struct die_index *index, Dwarf_Die *declaration,
				Dwarf_Die *definition)
{
	const char *name = dwarf_diename(declaration);
	if (!name)
		return false;
	uint64_t key = hash_name(find_scope(index, declaration), name);
	do {
		if (recall(index, KEY_DEFINITION, key, definition))
			return true;
	} while (read_another_unit(index));
	return false;
}

void die_index__prefer(struct die_index *index, uint64_t address)
{
	Dwarf_Die unit;
	if (debuginfo__find_unit(index->info, address, &unit))
		read_unit(index, &unit, 0);
}

bool die_index__find_variable(struct die_index *index, const struct symbol *symbol,
			      bool thread_local, Dwarf_Die *variable)
{
	do {
		if (recall(index, thread_local ? KEY_TLS_OFFSET : KEY_ADDRESS, symbol->start,
			   variable))
			return true;
	} while (read_another_unit(index));
	return recall(index, KEY_EXTERN, hash_name(NULL, symbol->raw_name), variable);
}

bool die_index__find_piece(const struct die_index *index, const struct symbol *symbol,
			   uint64_t *offset)
{
	union hash_value *value = hashmap__find(&index->entries, KEY_PIECE, symbol->start);
	*offset = value ? value->number : 0;
	return value;
}
