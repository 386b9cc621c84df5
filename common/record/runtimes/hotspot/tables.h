/* libjvm's tables, by name. Private to structs.c. */
#pragma once

#include "common/base/hashmap.h"
#include "common/record/runtimes/hotspot/structs.h"

/* Fills an empty map. The names are as in "Klass::_name", "sizeof(Klass)" and
 * "markWord::hash_bits".
 */
bool vm_tables__read(struct hashmap *values, struct remote_cursor *remote,
		     const struct vm_symbols *symbols, uint64_t bias);

/* VM_ABSENT if there is no such name. */
uint64_t vm_tables__find(const struct hashmap *values, const char *name, size_t length);
