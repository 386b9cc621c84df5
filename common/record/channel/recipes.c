#include "common/record/channel/recipes.h"

#include "common/record/target/shared_pages.h"

enum {
	/* A loop may have stepped a register this far between the access and the tick. */
	MAX_STEP = 256
};

/* Where a tick holds the register with that DWARF number. */
static uint8_t place_in_tick(enum arch arch, uint8_t dwarf_number)
{
	if (dwarf_number >= REGS_MAX)
		return REGISTER_NONE;
	uint64_t places[TICK_MAX_REGS];
	size_t count = 0;
	for (size_t place = 0; place < TICK_MAX_REGS; place++)
		if (regs__perf_mask(arch) >> place & 1)
			places[count++] = place;
	struct regs by_number;
	regs__from_perf(&by_number, arch, places);
	return by_number.values[dwarf_number];
}

static uint64_t value_of(const struct regs *regs, uint8_t number)
{
	return number < REGS_MAX ? regs->values[number] : 0;
}

/* A handler reads it at every tick, so it is written only when it changes. */
static void publish(struct channel *channel, struct recipe recipe)
{
	struct recipe *slot = channel__recipe(channel, recipe.key);
	if (slot->key != recipe.key || slot->constant != recipe.constant ||
	    slot->base != recipe.base)
		*slot = recipe;
}

void recipes__learn(struct channel *channel, enum arch arch, const struct sample *tick,
		    const struct regs *regs, const struct inferred_access *charged)
{
	/* A handler's probe would unshare such a page, and the handler cannot tell one. */
	struct recipe ban = { .key = recipe__key(regs->ip, 0) };
	const struct recipe *known = channel__recipe(channel, ban.key);
	if (known->key == ban.key && !known->size)
		return;
	if (shared_pages__include((struct task_id){ tick->pid, tick->tid }, charged->vaddr)) {
		*channel__recipe(channel, ban.key) = ban;
		ban.key = recipe__key(regs->ip, tick->tid);
		*channel__recipe(channel, ban.key) = ban;
		return;
	}

	uint8_t base = charged->what.base_register;
	struct recipe recipe = {
		.key = recipe__key(regs->ip, 0),
		.constant = charged->vaddr - value_of(regs, base) -
			    (value_of(regs, charged->index_register) << charged->index_shift),
		.base = place_in_tick(arch, base),
		.index = place_in_tick(arch, charged->index_register),
		.index_shift = charged->index_shift,
	};
	uint64_t step = recipe.constant - charged->what.displacement;
	/* Where the registers no longer show the address, a thread tends to use the same again. */
	if (base != REGISTER_NONE && step + MAX_STEP > 2 * MAX_STEP)
		recipe = (struct recipe){ .key = recipe__key(regs->ip, tick->tid),
					  .constant = charged->vaddr,
					  .base = REGISTER_NONE,
					  .index = REGISTER_NONE };
	recipe.size = MIN(MAX(charged->what.size, 1), PROBE_MAX_BYTES);
	publish(channel, recipe);
}
