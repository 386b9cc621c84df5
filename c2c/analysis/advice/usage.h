/*
 * Tells what a shared word is from the instructions that use it. The program's own names say
 * nothing: a `lock_object` can have a reference count, and a `flag` can be a lock.
 */
#pragma once

#include "c2c/analysis/advice/advisor.h"

enum field_usage {
	USAGE_OTHER,
	USAGE_COUNTER,
	USAGE_REFERENCE_COUNT,
	USAGE_BARRIER,
	USAGE_LOCK,
};

enum field_usage advisor__find_usage(struct advisor *advisor, const struct hot_object *object,
				     const struct field *field);
