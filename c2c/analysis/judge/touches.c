#include "c2c/analysis/judge/touches.h"

byte_mask access__bytes(const struct access *access, const struct scale *scale)
{
	unsigned int shift = scale->line_size > MASK_BITS;
	unsigned int size = access->flags & ACCESS_SIZE_UNKNOWN ? 1 : access->size;
	unsigned int first = access__offset(access, scale) >> shift;
	unsigned int last = (access__offset(access, scale) + size - 1) >> shift;
	byte_mask all = ~(byte_mask)0;
	return (all << first) & (all >> (MASK_BITS - 1 - last));
}

static bool continues(const struct touch *touch, const struct access *access)
{
	return touch->time_ns == access->time_ns && touch->thread_id == access->thread->id &&
	       touch->watched == !!(access->flags & ACCESS_WATCHED) && access->time_ns &&
	       touch->nr_accesses < UINT16_MAX;
}

void touches__load(struct touches *touches, const struct line *line, const struct scale *scale)
{
	touches->len = 0;
	vec__for_each(access, &line->accesses) {
		if (!touches->len || !continues(vec__last(touches), access))
			*vec__append(touches) = (struct touch){
				.time_ns = access->time_ns,
				.accesses = access,
				.thread_id = access->thread->id,
				.cpu = access->cpu,
				.watched = access->flags & ACCESS_WATCHED,
			};
		struct touch *touch = vec__last(touches);
		*(access->flags & ACCESS_WRITE ? &touch->written : &touch->read) |=
			access__bytes(access, scale);
		touch->nr_accesses++;
	}
}

int touch__compare_times(const void *a, const void *b)
{
	const struct touch *left = a;
	const struct touch *right = b;
	return COMPARE(left->time_ns, right->time_ns)
		       ?: COMPARE((uintptr_t)left->accesses, (uintptr_t)right->accesses);
}

bool line__is_shared(const struct line *line)
{
	bool written = false;
	bool several_threads = false;
	vec__for_each(access, &line->accesses) {
		written |= access->flags & ACCESS_WRITE;
		several_threads |= access->thread != line->accesses.items[0].thread;
		if (written && several_threads)
			return true;
	}
	return false;
}
