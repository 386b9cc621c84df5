#include "c2c/analysis/collect/hardware_samples.h"

#include "common/event/ibs.h"
#include "common/event/quirks.h"

enum {
	MAX_GUESSED_SIZE = 8
};

void hardware_samples__bind(void *ctx, const struct event *event)
{
	struct collector *collector = ctx;
	collector->engine = engine_traits__of_hardware(event);
	collector->has_ibs_registers[event->index] = ibs__has_registers(event);
	collector->hides_near_transfers |= (event__quirks(event) & QUIRK_SILENT_NEAR_CACHE) != 0;
	collector->lacks_sources |= event->lacks_sources;
}

struct error *hardware_samples__count(void *ctx, const struct event *event UNUSED,
				      const struct sample *sample, const struct location *loc)
{
	struct collector *collector = ctx;
	tally__add_hardware_sample(&collector->of_hardware, sample, loc,
				   collector__nodes(collector, sample, loc));
	return NULL;
}

/* It keeps away from the collector's first lines, which the rows are writing. */
struct part {
	const struct env *env;
	const struct page_nodes *page_nodes;
	struct tally tally;
};

static void *start_part(const void *ctx)
{
	const struct collector *collector = ctx;
	struct part *part = xcalloc(1, sizeof(*part));
	part->env = &collector->evlist->env;
	part->page_nodes = &collector->page_nodes;
	return part;
}

static void add_to_part(void *ctx, const struct sample *sample, const struct location *loc)
{
	struct part *part = ctx;
	tally__add_hardware_sample(&part->tally, sample, loc,
				   sample__nodes(sample, loc, part->env, part->page_nodes));
}

static void merge_part(void *ctx, void *own)
{
	struct collector *collector = ctx;
	AUTO_FREE struct part *part = own;
	tally__merge(&collector->of_hardware, &part->tally);
	tally__exit(&part->tally);
}

const struct part_ops hardware_samples__parts = { start_part, add_to_part, merge_part };

static uint8_t hardware_flags(struct data_class class, const struct decoded_site *decoded)
{
	if (class.op == MEMORY_OP_NONE)
		return 0;
	uint8_t flags = class.op == MEMORY_OP_STORE ? ACCESS_WRITE : ACCESS_READ;
	/* A read-modify-write is sampled as a load or as a store, and is both. */
	if ((decoded->flags & ACCESS_READ) && (decoded->flags & ACCESS_WRITE))
		flags |= decoded->flags;
	if (class.locked)
		flags |= ACCESS_READ | ACCESS_WRITE | ACCESS_LOCKED;
	return flags | (class.transfer != TRANSFER_NONE ? ACCESS_CHARGED : 0);
}

struct error *hardware_samples__keep(void *ctx, const struct event *event,
				     const struct sample *sample, const struct location *loc)
{
	struct collector *collector = ctx;
	if (!sample->vaddr)
		return NULL;
	struct data_class class = data_src__classify(sample->data_src);
	const struct decoded_site *decoded = site_table__findnew_sampled(
		&collector->sites, collector->evlist->env.arch, sample, loc);
	struct access access = {
		.paddr = sample->paddr,
		.data_src = sample->data_src,
		.site = &decoded->site,
		.latency = sample->latency,
		.flags = hardware_flags(class, decoded),
		.transfer = class.transfer,
		.blind_store = class.op == MEMORY_OP_STORE ? data_src__blind_store(sample->data_src)
							   : BLIND_STORE_NONE,
	};
	uint32_t size = collector->has_ibs_registers[event->index] ? ibs__access_size(sample) : 0;
	if (!size)
		size = decoded->size;
	if (!size) {
		size = 1U << __builtin_ctzll(sample->vaddr | MAX_GUESSED_SIZE);
		access.flags |= ACCESS_SIZE_UNKNOWN;
	}
	collector__keep(collector, sample, loc, size, &access);
	return NULL;
}
