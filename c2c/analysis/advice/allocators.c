/* The edits that make an allocator start a block on a line. */
#include <dwarf.h>
#include <inttypes.h>

#include "c2c/analysis/advice/edits.h"
#include "c2c/analysis/advice/rewrite.h"
#include "c2c/analysis/advice/source_lines.h"
#include "common/base/text.h"

static bool is_aligned_already(const struct advisor *advisor, const struct region *region)
{
	const struct block_payload *block = region->found.block;
	return block->call == ALLOCATOR_MMAP || block->alignment >= advisor->spacing;
}

/* Only gcc records which standard it followed. */
static bool may_predate_aligned_new(const struct subject *subject)
{
	const struct type *type = subject->placement->type;
	while (type->kind == TYPE_ARRAY)
		type = type->element;
	Dwarf_Die die = type->die;
	Dwarf_Die unit;
	const char *producer =
		dwarf_diecu(&die, &unit, NULL, NULL) ? die__string(&unit, DW_AT_producer) : NULL;
	return !producer || !(text__starts_with(producer, "GNU C++17") ||
			      text__starts_with(producer, "GNU C++2"));
}

static void align_carved(struct advisor *advisor, const struct subject *subject)
{
	const struct region *region = subject->region;
	const char *remark = "";
	if (!region->found.size)
		remark = " Plain malloc does not: use aligned_alloc.";
	else if (!region->found.block || !is_aligned_already(advisor, region))
		remark = " The memory that it is cut from may not start at one.";
	advisor__describe_edit(
		advisor, &(struct source_frame){ 0 }, NULL,
		advisor__printf(advisor,
				"Whatever allocates the %s must put it at an address that is a "
				"multiple of %" PRIu32 ".%s",
				spell__contents(advisor->namer->arena, subject->placement->type),
				advisor->spacing, remark));
}

static void align_new(struct advisor *advisor, const struct subject *subject)
{
	const struct allocation *allocation = subject->region->allocation;
	if (!allocation->by_library &&
	    line__find_word(advisor__line_at(advisor, allocation->caller), "operator")) {
		advisor__describe_edit(
			advisor, allocation->caller,
			advisor__printf(advisor, "std::align_val_t{%" PRIu32 "}", advisor->spacing),
			"Pass this to operator new and operator delete, which do not know the "
			"type.");
	} else if (may_predate_aligned_new(subject)) {
		struct advice *advice = vec__last(&advisor->advice);
		advice->text = advisor__printf(
			advisor, "%s Before C++17, also build with -faligned-new.", advice->text);
	}
}

static void describe_aligned_alloc(struct advisor *advisor, const struct region *region,
				   const struct source_frame *where)
{
	const char *reason = "malloc ignores a type's alignment";
	if (region->found.block->call == ALLOCATOR_CALLOC)
		reason = "then zero it, since calloc ignores a type's alignment";
	else if (region->found.block->call == ALLOCATOR_REALLOC)
		reason = "then copy and free any old block, since realloc keeps no alignment";
	else if (region->found.block->call == ALLOCATOR_ALIGNED)
		reason = "the present alignment is too small";
	advisor__describe_edit(
		advisor, where,
		advisor__printf(advisor, "aligned_alloc(%" PRIu32 ", size)", advisor->spacing),
		advisor__printf(advisor,
				"Allocate it with this, for a size that is worked out with sizeof "
				"and is a multiple of %" PRIu32 "; %s.",
				advisor->spacing, reason));
}

static void align_call(struct advisor *advisor, const struct subject *subject, bool by_new,
		       bool round_up)
{
	const struct allocation *allocation = subject->region->allocation;
	const struct source_frame *where = allocation->caller;
	if (!advisor__first_time(advisor, where))
		return;
	const char *line = allocation->wrapper ? "" : advisor__line_at(advisor, where);
	if (advisor__replace_line(advisor, where,
				  rewrite__align_allocation(line, advisor->spacing, round_up)))
		return;
	if (subject__language(subject) == LANGUAGE_RUST)
		edits__wrap_in_rust(advisor, where, "the value");
	else if (allocation->by_library && allocation->wrapper && !round_up)
		/* A container's custom allocator. */
		describe_aligned_alloc(advisor, subject->region, allocation->wrapper);
	else if (allocation->by_library || by_new)
		advisor__describe_edit(advisor, where, NULL,
				       advisor__printf(advisor,
						       "Allocate %" PRIu32
						       " bytes more than are used, or wrap the "
						       "data in a type that is aligned to as many.",
						       advisor->spacing));
	else
		describe_aligned_alloc(advisor, subject->region, where);
}

void edits__align_allocation(struct advisor *advisor, const struct subject *subject, bool round_up)
{
	const struct region *region = subject->region;
	if (region->found.kind == OBJECT_STACK && !region->name)
		return;
	if (!subject__is_whole(subject)) {
		if (advisor__first_time(advisor, subject))
			align_carved(advisor, subject);
		return;
	}
	if (region->found.kind != OBJECT_HEAP || !region->allocation ||
	    !region->allocation->caller || is_aligned_already(advisor, region) ||
	    !advisor__first_time(advisor, subject))
		return;
	enum allocator_call call = region->found.block->call;
	bool by_new = call == ALLOCATOR_NEW || call == ALLOCATOR_NEW_ARRAY;
	/* Rust's allocators, and C++'s since C++17, follow the type. */
	if (!round_up && by_new)
		align_new(advisor, subject);
	else if (round_up || subject__language(subject) != LANGUAGE_RUST)
		align_call(advisor, subject, by_new, round_up);
}
