#include "c2c/analysis/collect/blind_spots.h"

#include <string.h>

#include "common/base/compiler.h"

struct table_use {
	uint32_t nr_ticks;
	uint32_t owner; /* the ID of the only thread plus one, or 0 */
};

static struct table_use unpack(const union hash_value *value)
{
	struct table_use use;
	memcpy(&use, value, sizeof(use));
	return use;
}

void blind_spots__add(struct blind_spots *spots, uint64_t ip, uint64_t table, uint32_t thread_id)
{
	union hash_value *slot = hashmap__findnew(&spots->ticks, ip, table);
	struct table_use use = unpack(slot);
	bool is_owned = table && (!use.nr_ticks || use.owner == thread_id + 1);
	use = (struct table_use){ use.nr_ticks + 1, is_owned ? thread_id + 1 : 0 };
	memcpy(slot, &use, sizeof(use));
}

void blind_spots__exit(struct blind_spots *spots)
{
	hashmap__exit(&spots->ticks);
}

uint64_t blind_spots__largest(const struct blind_spots *spots)
{
	struct hashmap by_ip = { 0 };
	uint64_t largest = 0;
	hashmap__for_each(entry, &spots->ticks) {
		struct table_use use = unpack(&entry->value);
		union hash_value *sum = hashmap__findnew(&by_ip, entry->key[0], 0);
		sum->number += use.owner ? 0 : use.nr_ticks;
		largest = MAX(largest, sum->number);
	}
	hashmap__exit(&by_ip);
	return largest;
}
