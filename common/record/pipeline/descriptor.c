#include "common/record/pipeline/descriptor.h"

#include <string.h>

enum {
	TYPE_DERIVED = 5,
	LAST_TYPE = 7,
};

struct head {
	uint64_t address;
	uint64_t offset; /* of the element whose indices are all 0, in elements */
	uint64_t element_size;
	int32_t version;
	uint8_t rank;
	uint8_t type;
	uint16_t attribute;
	uint64_t span;
};

struct bounds_of_dimension {
	uint64_t stride;
	int64_t first;
	int64_t last;
};

bool descriptor__parse(struct descriptor *descriptor, const uint64_t *words, size_t nr_words)
{
	struct head head;
	struct bounds_of_dimension bounds;
	size_t room = nr_words * sizeof(*words);
	if (room < sizeof(head) || !*words)
		return false;
	memcpy(&head, words, sizeof(head));
	if (head.version || !head.rank || head.rank > SHAPE_MAX_RANK || !head.type ||
	    head.type > LAST_TYPE || !head.element_size ||
	    room < sizeof(head) + head.rank * sizeof(bounds))
		return false;

	*descriptor = (struct descriptor){ .vaddr = head.address,
					   .has_derived_type = head.type == TYPE_DERIVED,
					   .shape = { .element_size = head.element_size,
						      .rank = head.rank } };
	uint64_t count = 1;
	for (size_t i = 0; i < head.rank; i++) {
		memcpy(&bounds, (const char *)words + sizeof(head) + i * sizeof(bounds),
		       sizeof(bounds));
		struct dimension dimension = { bounds.first,
					       (uint64_t)bounds.last - bounds.first + 1 };
		if (bounds.stride != count || bounds.last < bounds.first ||
		    __builtin_mul_overflow(count, dimension.count, &count))
			return false;
		head.offset += bounds.first * bounds.stride;
		descriptor->shape.dimensions[i] = dimension;
	}
	return !head.offset && !__builtin_mul_overflow(count, head.element_size, &descriptor->size);
}
