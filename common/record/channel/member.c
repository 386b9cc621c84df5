#include "common/record/channel/member.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "common/base/alloc.h"

struct member *member__new(struct image_facts image, struct channel *channel)
{
	struct member *member = xcalloc(1, sizeof(*member));
	member->image = image;
	member->channel = channel;
	return member__get(member);
}

struct member *member__get(struct member *member)
{
	member->nr_references++;
	return member;
}

void member__put(struct member *member)
{
	if (--member->nr_references)
		return;
	member->channel->closed = true;
	munmap(member->channel, sizeof(struct channel));
	vec__exit(&member->holds_slot);
	free(member);
}
