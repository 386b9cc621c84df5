#include "c2c/analysis/editing/c/allocations.h"

#include <inttypes.h>

#include "c2c/analysis/editing/c/declarations.h"

#define LIBC_ALLOCATORS "malloc calloc aligned_alloc memalign posix_memalign"
#define PAGE_ALLOCATORS "mmap valloc pvalloc numa_alloc_onnode numa_alloc_local"
#define HARMLESS_CALLS "memset memcpy memmove memcmp bzero qsort bsearch munmap madvise ftruncate"
#define ZEROING_HELPER "calloc_aligned"
#define ZEROING_COMMENT "/* As calloc, but the block shares no cacheline with another. */"

const struct token *call__argument(const struct token *name, size_t index)
{
	const struct token *at = name + 2;
	for (; index && at < name[1].partner; index--)
		at = token__find_next(at, ",") + 1;
	return at < name[1].partner ? at : NULL;
}

const char *change__operand(struct change *change, const struct token *first,
			    const struct token *end)
{
	const char *text = change__quote(change, first, end - 1);
	bool is_loose = token__find_next(first, "+ - / % < > << ? | & ^ = , == && ||") < end;
	return is_loose ? change__printf(change, "(%s)", text) : text;
}

static bool is_call(const struct token *name)
{
	return name->kind == TOKEN_WORD && token__is(name + 1, "(") && name[1].partner &&
	       !token__follows_type(name) &&
	       !token__is_any(name, "sizeof if while for switch return");
}

/* Where the call starts, with any `std::` before its name. */
static const struct token *call_start(const struct token *name)
{
	if (!token__is(name - 1, "::"))
		return name;
	return name - (token__is(name - 2, "std") ? 2 : 1);
}

static void use_zeroing_helper(struct change *change, struct source_loc call)
{
	change__replace(change, source_loc__at(call, call_start(call.token)), call.token,
			ZEROING_HELPER);
	struct source_list files = change__files_with(change, ZEROING_HELPER);
	vec__for_each(source, &files) {
		if (!strstr((*source)->text, ZEROING_COMMENT))
			change__refuse(change, call, "the name " ZEROING_HELPER " is taken");
		if (*source == call.source)
			return;
	}
	const char *code = change__printf(
		change,
		ZEROING_COMMENT
		"\n"
		"static inline void *" ZEROING_HELPER "(size_t count, size_t size)\n"
		"{\n"
		"\tconst size_t line = %" PRIu32 ";\n"
		"\tvoid *block = NULL;\n"
		"\tif (size == 0 || count <= (~(size_t)0 - line) / size)\n"
		"\t\tblock = aligned_alloc(line, (count * size + line - 1) / line * line);\n"
		"\treturn block ? memset(block, 0, count * size) : NULL;\n"
		"}\n",
		change->spacing);
	/* One of the files that get it may include another. */
	if (change__files_with(change, "calloc").len > 1 || files.len)
		code = change__printf(
			change,
			"#ifndef HAVE_CALLOC_ALIGNED\n#define HAVE_CALLOC_ALIGNED\n%s#endif\n",
			code);
	change__include(change, call, "string");
	change__put_definition(change, call, code);
}

static void raise_argument(struct change *change, struct source_loc call, size_t index)
{
	const struct token *first = call__argument(call.token, index);
	const struct token *end = token__find_next(first, ",");
	if (first->kind == TOKEN_NUMBER && strtoull(first->text, NULL, 0) >= change->spacing)
		return;
	if (first->kind != TOKEN_NUMBER && token__holds(first, "page"))
		return;
	change__replace(change, source_loc__at(call, first), end - 1,
			change__printf(change, "%" PRIu32, change->spacing));
}

/* `is_multiple` says that the size is sure to be a multiple of the alignment, as C11 demands. */
static void align_libc_call(struct change *change, struct source_loc call, bool is_multiple)
{
	const struct token *name = call.token;
	size_t size_at = token__is(name, "malloc") ? 0 : token__is(name, "posix_memalign") ? 2 : 1;
	const struct token *size = call__argument(name, size_at);
	if (!size || call__argument(name, size_at + 1) || name->directive) {
		change__refuse(change, call, "this allocation is not a plain call");
		return;
	}
	if (token__is_any(name, "malloc calloc")) {
		if (!change__dialect(change).has_aligned_alloc)
			change__refuse(change, call, "aligned_alloc needs C11");
		change__include(change, call, "stdlib");
	}
	if (token__is(name, "calloc")) {
		use_zeroing_helper(change, call);
		return;
	}
	if (size_at)
		raise_argument(change, call, size_at - 1);
	else
		change__replace(
			change, source_loc__at(call, call_start(name)), name + 1,
			change__printf(change, "aligned_alloc(%" PRIu32 ", ", change->spacing));
	if (!is_multiple)
		change__replace(
			change, source_loc__at(call, size), name[1].partner - 1,
			change__printf(change, "(%s + %" PRIu32 ") / %" PRIu32 " * %" PRIu32,
				       change__operand(change, size, name[1].partner),
				       change->spacing - 1, change->spacing, change->spacing));
}

static const struct token *find_size(const struct type_uses *uses, const struct token *open)
{
	for (const struct token *at = open; at < open->partner; at++) {
		if (type_uses__is_size(uses, at))
			return at;
	}
	return NULL;
}

/* As a macro takes it, in NEW(struct pool). */
static bool has_type_argument(const struct type_uses *uses, const struct token *open)
{
	for (const struct token *at = open + 1; at < open->partner; at = token__skip(at)) {
		if (type_uses__is_name(uses, at) && token__is_any(at + 1, ", )"))
			return true;
	}
	return false;
}

/* Whether the call's result is cast to a pointer to the type, or assigned to one. */
static bool result_points_to_type(const struct type_uses *uses, const struct token *name)
{
	const struct token *before = call_start(name) - 1;
	if (token__is(before, "(") && token__is(before - 1, ">"))
		before--;
	if (token__is_any(before, ") >"))
		return token__is(before - 1, "*") && type_uses__is_name(uses, before - 2);
	return token__is(before, "=") && type_uses__is_pointer(uses, before - 1);
}

static bool allocates_type(const struct type_uses *uses, const struct token *name)
{
	if (!is_call(name) || token__is_any(name, "memset memcpy memmove bsearch") ||
	    token__holds(name, "dealloc") || token__holds(name, "free"))
		return false;
	bool sounds_so = token__holds(name, "alloc") || token__holds(name, "new") ||
			 token__holds(name, "memalign");
	if (find_size(uses, name + 1))
		return sounds_so || result_points_to_type(uses, name);
	if (sounds_so && has_type_argument(uses, name + 1))
		return !token__is(name, "new");
	bool is_raw = token__holds(name, "malloc") || token__holds(name, "calloc") ||
		      token__holds(name, "realloc") || token__is_any(name, LIBC_ALLOCATORS);
	return is_raw && result_points_to_type(uses, name);
}

/* A variable may hold a size that came from sizeof, but a number or a constant does not. */
static bool is_counted_by_hand(const struct type_uses *uses, const struct token *name)
{
	const struct token *size =
		token__is(name, "posix_memalign") ? call__argument(name, 2) : name + 2;
	if (!size || token__find_between(size, name[1].partner, "sizeof") ||
	    has_type_argument(uses, name + 1))
		return false;
	for (const struct token *at = size; at < name[1].partner; at++) {
		if (at->kind == TOKEN_WORD &&
		    strcspn(at->text, "abcdefghijklmnopqrstuvwxyz") < at->length)
			return name[1].partner[-1].kind == TOKEN_NUMBER;
	}
	return true;
}

/* Whether the class template that is defined at `tag` holds a sizeof of its first parameter. */
static bool measures_parameter(const struct token *tag)
{
	const struct token *list = token__angle_partner(tag - 2);
	const struct token *body = token__find_next(tag, "{ ;");
	for (const struct token *at = body; list && token__opens(body) && at < body->partner;
	     at++) {
		if (token__is(at, "sizeof") && token__equals(at + 2, list + 2))
			return true;
	}
	return false;
}

/* As in `Pool<Slot, 8>`, where the template takes the size of its parameter. */
static bool is_measured_by_template(struct change *change, const struct token *mention)
{
	if (!token__is(mention - 1, "<") || mention[-2].kind != TOKEN_WORD)
		return false;

	struct source_locs locs = change__find_alike(change, mention - 2);
	vec__for_each(loc, &locs) {
		const struct token *token = loc->token;
		if (token__is_any(token - 1, "struct class") && token__is(token - 2, ">") &&
		    measures_parameter(token))
			return true;
	}
	return false;
}

static bool is_measured_anywhere(const struct type_uses *uses)
{
	vec__for_each(mention, &uses->mentions) {
		if (is_measured_by_template(uses->change, mention->token))
			return true;
	}
	vec__for_each(source, &uses->files) {
		tokens__for_each(token, &(*source)->tokens) {
			if (type_uses__is_size(uses, token) || allocates_type(uses, token))
				return true;
		}
	}
	return false;
}

static bool is_by_class_allocator(const struct region *region)
{
	const struct source_frame *wrapper =
		region->allocation ? region->allocation->wrapper : NULL;
	return wrapper && strstr(wrapper->function, "::operator new");
}

static bool is_by_new(const struct region *region)
{
	const struct block_payload *block = region->found.block;
	return block && (block->call == ALLOCATOR_NEW || block->call == ALLOCATOR_NEW_ARRAY ||
			 is_by_class_allocator(region));
}

/* Whether the compiler itself chose the object's size and place, going by its type. */
static bool is_placed_by_compiler(const struct hot_object *object)
{
	const struct region *region = object->region;
	if (region->found.kind == OBJECT_STACK && !region->name)
		return true;
	return hot_object__is_whole(object) && (region->type || is_by_new(region));
}

void allocations__check_growth(const struct type_uses *uses)
{
	struct change *change = uses->change;
	vec__for_each(source, &uses->files) {
		tokens__for_each(token, &(*source)->tokens) {
			if (allocates_type(uses, token) && is_counted_by_hand(uses, token))
				change__refuse(change, (struct source_loc){ *source, token },
					       "this size does not come from sizeof, and so would "
					       "not grow with the type");
		}
	}
	const struct region *region = change->object->region;
	bool may_be_by_new =
		uses->is_cxx &&
		(!region->found.size || (region->allocation && region->allocation->by_library));
	if (!is_placed_by_compiler(change->object) && !may_be_by_new && !is_measured_anywhere(uses))
		change__refuse(change, uses->bodies.items[0],
			       "the memory for this type is not measured with sizeof, and so would "
			       "not grow with it");
}

static void align_call(const struct type_uses *uses, struct source_loc call)
{
	const struct token *name = call.token;
	if (token__is_any(name, PAGE_ALLOCATORS))
		return;
	const struct token *size = find_size(uses, name + 1);
	if (!token__is_any(name, LIBC_ALLOCATORS) || token__is_any(name - 1, ". ->"))
		change__refuse(uses->change, call, "%s keeps no alignment of more than 16 bytes",
			       change__quote(uses->change, name, name));
	else if (size && token__find_between(name, size, "+"))
		change__refuse(uses->change, call, "a header comes before the type in this block");
	else
		align_libc_call(uses->change, call,
				size && !token__find_between(name, name[1].partner, "+ -"));
}

/* An array of raw storage whose length is worked out from the size of the type. */
static bool align_storage(const struct type_uses *uses, struct source_loc size)
{
	const struct token *bracket = size.token->enclosing;
	while (bracket && token__is(bracket, "("))
		bracket = bracket->enclosing;
	if (token__find_between(statement__start(size.token), size.token,
				"aligned_storage aligned_storage_t"))
		return change__refuse(uses->change, size,
				      "this storage has an alignment of its own");
	if (!bracket || !token__is(bracket, "["))
		return false;
	while (token__is(bracket - 1, "]") && bracket[-1].partner)
		bracket = bracket[-1].partner;
	if (token__is(bracket - 2, "new"))
		return change__refuse(uses->change, size,
				      "these bytes are allocated without their type");
	if (!token__follows_type(bracket - 1) || token__holds(bracket - 1, "pad"))
		return false;
	if (body__keyword(bracket->enclosing))
		return change__refuse(uses->change, size,
				      "the type is kept in raw storage inside another");
	change__align_declarator(uses->change, source_loc__at(size, bracket - 1));
	return true;
}

/* A class's own operator new is given the alignment only if it asks for it. */
static void check_class_allocator(struct change *change, struct source_loc body)
{
	const struct token *plain = NULL;
	for (const struct token *at = body.token + 1; at < body.token->partner;
	     at = token__skip(at)) {
		if (!token__is(at, "operator") || !token__is(at + 1, "new"))
			continue;
		const struct token *open = token__find_next(at, "(");
		if (token__find_between(open, token__skip(open), "align_val_t"))
			return;
		plain = at;
	}
	if (plain)
		change__refuse(change, source_loc__at(body, plain),
			       "this operator new ignores alignment");
}

/* As the operand of `new`, or as the argument of a template that may allocate it. */
static bool may_be_allocated_by_new(const struct token *name)
{
	const struct token *first = name;
	while (token__is(first - 1, "::") && first[-2].kind == TOKEN_WORD)
		first -= 2;
	first -= token__is_any(first - 1, "struct class");
	if (token__is(first - 1, ")") && first[-1].partner)
		return token__is(first[-1].partner - 1, "new") && token__is(first - 2, "nothrow");
	return token__is(first - 1, "new") ||
	       (token__is_any(first - 1, "< ,") && !token__is(first - 2, "array") &&
		token__is_any(mention__next(name), "> ["));
}

static void check_new(const struct type_uses *uses)
{
	struct change *change = uses->change;
	vec__for_each(body, &uses->bodies)
		check_class_allocator(change, *body);
	const struct region *region = change->object->region;
	bool was_aligned = is_by_new(region) && !is_by_class_allocator(region) &&
			   region->found.block->alignment > _Alignof(max_align_t);
	if (was_aligned || change__dialect(change).has_aligned_new)
		return;
	const char *reason = "before C++17, new ignores the alignment of a type";
	if (is_by_new(region))
		change__refuse(change, uses->bodies.items[0], "%s", reason);
	vec__for_each(mention, &uses->mentions) {
		if (may_be_allocated_by_new(mention->token))
			change__refuse(change, *mention, "%s", reason);
	}
}

struct source_loc change__find_allocation(struct change *change)
{
	const struct allocation_site *allocation = change->object->region->allocation;
	const struct source_frame *where = allocation ? allocation->caller : NULL;
	struct source_loc call = { change__open(change, where), NULL };
	size_t count = 0;
	if (!where || !call.source)
		return call;
	tokens__for_each_on_line(token, &call.source->tokens, where->line) {
		bool is_maker = token__is(token, "make_unique") && token__is(token + 1, "<");
		if (token__is(token, "new") || is_maker ||
		    (is_call(token) &&
		     (token__holds(token, "alloc") || token__holds(token, "memalign")))) {
			call.token = token;
			count++;
		}
	}
	return count == 1 ? call : source_loc__at(call, NULL);
}

/* The text may have hidden an allocation, but the recorded one is sure to be there. */
static void align_recorded(const struct type_uses *uses, size_t nr_calls, size_t nr_storages)
{
	struct change *change = uses->change;
	const struct region *region = change->object->region;
	const struct block_payload *block = region->found.block;
	bool is_wrapped = block && region->allocation->wrapper && !is_by_class_allocator(region);
	if (is_placed_by_compiler(change->object) && !is_wrapped)
		return;
	if (region->type ? nr_storages : !region->found.size && nr_calls)
		return;
	if (block && hot_object__is_whole(change->object)) {
		if (block->call == ALLOCATOR_MMAP || block->alignment >= change->spacing)
			return;
		struct source_loc call = change__find_allocation(change);
		if (call.token && token__is_any(call.token, LIBC_ALLOCATORS)) {
			align_call(uses, call);
			return;
		}
	}
	change__refuse(change, uses->bodies.items[0],
		       "the program places this type in memory by itself, and may not align it");
}

/* As in `bytes = n * sizeof(*pool); pool = malloc(bytes)`. */
static bool is_kept_for_allocation(const struct type_uses *uses, const struct token *size)
{
	while (size->enclosing && token__is(size->enclosing, "("))
		size = size->enclosing;
	const struct token *equals = token__find_next(statement__start(size), "= += ;");
	const struct token *end = size->enclosing ? size->enclosing->partner : NULL;
	for (const struct token *at = size; end && equals < size && at < end; at++) {
		if (token__equals(at, equals - 1) && at->enclosing &&
		    allocates_type(uses, at->enclosing - 1))
			return true;
	}
	return false;
}

/* Whether it is plain that no memory of that size is got in a way that c2c does not see. */
static bool is_accounted_for(const struct type_uses *uses, const struct token *size)
{
	if (token__is(size - 1, "/") || token__is_any(token__skip(size + 1), "/ % == != < > <= >="))
		return true;
	for (const struct token *open = size->enclosing; open && !token__is(open, "{");
	     open = open->enclosing) {
		const struct token *name = open - 1;
		if (token__is(open, "[") || allocates_type(uses, name) ||
		    token__is_any(name, HARMLESS_CALLS) || token__holds(name, "print") ||
		    token__holds(name, "assert") || token__holds(name, "free") ||
		    token__holds(name, "dealloc"))
			return true;
	}
	return token__is_any(size - 1, "== != < > <= >=") || is_kept_for_allocation(uses, size);
}

void allocations__align(const struct type_uses *uses)
{
	size_t nr_calls = 0;
	size_t nr_storages = 0;
	vec__for_each(source, &uses->files) {
		tokens__for_each(token, &(*source)->tokens) {
			if (allocates_type(uses, token)) {
				align_call(uses, (struct source_loc){ *source, token });
				nr_calls++;
			} else if (type_uses__is_size(uses, token)) {
				nr_storages +=
					align_storage(uses, (struct source_loc){ *source, token });
				if (!is_accounted_for(uses, token))
					change__refuse(uses->change,
						       (struct source_loc){ *source, token },
						       "this size may be for memory that would not "
						       "be aligned");
			}
		}
	}
	if (uses->is_cxx)
		check_new(uses);
	align_recorded(uses, nr_calls, nr_storages);
}

void change__align_blocks(struct change *change)
{
	struct source_loc call = change__find_allocation(change);
	if (call.token && token__is_any(call.token, LIBC_ALLOCATORS))
		align_libc_call(change, call, false);
	else
		change__refuse(change, call, "the block does not come from a plain call of malloc");
}
