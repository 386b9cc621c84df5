/* The variable, allocation site, stack or mapping that an access went to, as a key. */
#pragma once

#include "common/base/buffer.h"
#include "mem/profile.h"

uint64_t object_text__value(const struct profile *profile, const struct mem_access *access);
void object_text__put(const struct profile *profile, const struct mem_access *access,
		      struct buffer *out);
