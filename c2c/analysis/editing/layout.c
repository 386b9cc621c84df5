#include "c2c/analysis/editing/layout.h"

struct layout_planner {
	const struct layout_problem *problem;
	struct planned_layout *layout;
	size_t *positions; /* of each member in the new order */
};

/* Each member joins the first group that it does not interfere with. Returns how many there are. */
static size_t assign_groups(const struct layout_problem *problem, size_t *groups)
{
	size_t nr_groups = 1;
	for (size_t i = 0; i < problem->type->members.len; i++) {
		AUTO_FREE bool *taken = xcalloc(nr_groups + 1, sizeof(*taken));
		vec__for_each(pair, &problem->interferences) {
			if (MAX(pair->writer, pair->victim) == i)
				taken[groups[MIN(pair->writer, pair->victim)]] = true;
		}
		while (taken[groups[i]])
			groups[i]++;
		nr_groups = MAX(nr_groups, groups[i] + 1);
	}
	return nr_groups;
}

static void order_members(struct layout_planner *planner)
{
	struct planned_layout *layout = planner->layout;
	size_t count = layout->type->members.len;
	AUTO_FREE size_t *groups = xcalloc(count, sizeof(*groups));
	size_t nr_groups =
		layout->method == LAYOUT_GROUPED ? assign_groups(planner->problem, groups) : 1;
	for (size_t group = 0; group < nr_groups; group++) {
		for (size_t i = 0; i < count; i++) {
			if (groups[i] != group)
				continue;
			planner->positions[i] = layout->members.len;
			layout->members.items[layout->members.len++] =
				(struct placed_member){ .member = &layout->type->members.items[i],
							.moved = group > 0 };
		}
	}
}

/* Gives every member its offset, and the type its size, as a compiler would. */
static void place_members(struct planned_layout *layout, uint64_t spacing)
{
	uint64_t end = 0;
	uint64_t old_end = 0;
	vec__for_each(placed, &layout->members) {
		const struct member *member = placed->member;
		uint64_t size = member->size;
		if (placed->apart && layout->method == LAYOUT_PADDED)
			placed->offset = ROUND_UP(end + spacing, MAX(member->align, 1));
		else if (placed->apart)
			placed->offset = ROUND_UP(end, MAX(member->align, spacing));
		else if (member->bit_field || (end == old_end && layout->method != LAYOUT_GROUPED))
			placed->offset = member->offset + (end - old_end);
		else
			placed->offset = ROUND_UP(end, MAX(member->align, 1));
		if (placed->apart && layout->method == LAYOUT_WRAPPED)
			size = ROUND_UP(size, spacing);
		end = placed->offset + size;
		old_end = member->offset + member->size;
	}
	bool ends_in_gap = layout->whole_apart && layout->method == LAYOUT_PADDED;
	layout->size = ROUND_UP(MAX(end + (ends_in_gap ? spacing : 0), 1), layout->align);
}

/* Replays the two members' accesses at every address that the type's alignment allows. */
static bool can_meet(const struct layout_planner *planner, const struct interference *pair)
{
	const struct planned_layout *layout = planner->layout;
	const struct member_span *spans = planner->problem->spans;
	uint64_t writer = layout->members.items[planner->positions[pair->writer]].offset;
	uint64_t victim = layout->members.items[planner->positions[pair->victim]].offset;
	uint64_t block = pair->block_size;
	for (uint64_t base = 0; base < block; base += layout->align) {
		if ((base + writer + spans[pair->writer].start) / block <=
			    (base + victim + spans[pair->victim].end - 1) / block &&
		    (base + victim + spans[pair->victim].start) / block <=
			    (base + writer + spans[pair->writer].end - 1) / block)
			return true;
	}
	return false;
}

/* A compiler may sort the other members as it likes, so each interference needs a wrapped one. */
static size_t find_next_wrapped(const struct layout_planner *planner)
{
	const struct placed_member *members = planner->layout->members.items;
	AUTO_FREE size_t *counts = xcalloc(planner->layout->members.len, sizeof(*counts));
	vec__for_each(pair, &planner->problem->interferences) {
		bool is_open = !members[pair->writer].apart && !members[pair->victim].apart;
		counts[pair->writer] += is_open;
		counts[pair->victim] += is_open;
	}
	size_t next = SIZE_MAX;
	size_t best = 0;
	for (size_t i = 0; i < planner->layout->members.len; i++) {
		/* Every use of a wrapped number would have to change. */
		bool is_easy = members[i].member->type->kind == TYPE_STRUCT;
		size_t rank = counts[i] + (is_easy ? planner->problem->interferences.len : 0);
		if (counts[i] && rank > best) {
			best = rank;
			next = i;
		}
	}
	return next;
}

/* The position of the member to set apart next, or SIZE_MAX if no victim is left. */
static size_t find_next_apart(const struct layout_planner *planner)
{
	if (planner->layout->method == LAYOUT_WRAPPED)
		return find_next_wrapped(planner);
	size_t next = SIZE_MAX;
	vec__for_each(pair, &planner->problem->interferences) {
		size_t later =
			MAX(planner->positions[pair->writer], planner->positions[pair->victim]);
		if (later < next && can_meet(planner, pair))
			next = later;
	}
	return next;
}

static bool plan(const struct layout_problem *problem, enum layout_method method,
		 struct arena *arena, struct planned_layout *layout)
{
	const struct type *type = problem->type;
	*layout = (struct planned_layout){
		.type = type,
		.method = method,
		.members.items = arena__new(arena, struct placed_member, type->members.len),
		.whole_apart = method != LAYOUT_PADDED || problem->among_others,
		.align = MAX(type->align, method == LAYOUT_PADDED ? 1 : problem->spacing),
	};
	AUTO_FREE size_t *positions = xcalloc(type->members.len, sizeof(*positions));
	struct layout_planner planner = { problem, layout, positions };
	order_members(&planner);
	for (;;) {
		place_members(layout, problem->spacing);
		size_t next = find_next_apart(&planner);
		if (next == SIZE_MAX)
			return true;
		if (layout->members.items[next].apart)
			return false;
		layout->members.items[next].apart = true;
		/* The type takes on the alignment of that member. */
		layout->whole_apart &= method == LAYOUT_PADDED;
	}
}

bool layout__plan(const struct layout_problem *problem, enum layout_method method,
		  struct arena *arena, struct planned_layout *layout)
{
	if (!plan(problem, method, arena, layout))
		return false;
	if (method != LAYOUT_GROUPED)
		return true;
	/* Moving members is the larger edit, so it must save space. */
	struct planned_layout unsorted;
	return !plan(problem, LAYOUT_ALIGNED, arena, &unsorted) || layout->size < unsorted.size;
}
