#include "c2c/analysis/tables/site_list.h"

#include "common/base/text.h"

void site_list__add(struct site_list *sites, const struct finding *finding)
{
	vec__for_each(object, &finding->objects)
		vec__for_each(field, &object->fields)
			vec__for_each(access, &field->accesses)
				vec__push(sites, (struct access_row){ finding, object, field,
								      access, false });
}

static int compare_sites(const void *a, const void *b)
{
	const struct access_row *left = a;
	const struct access_row *right = b;
	if (left->access->share != right->access->share)
		return COMPARE(right->access->share, left->access->share);
	if (left->finding != right->finding)
		return COMPARE(left->finding, right->finding);
	if (left->object != right->object)
		return COMPARE(left->object, right->object);
	return COMPARE(left->field, right->field) ?: COMPARE(left->access, right->access);
}

void site_list__rank(struct site_list *sites)
{
	vec__sort(sites, compare_sites);
}

double site_list__share_at(const struct site_list *sites, const char *file, uint32_t line)
{
	double share = -1;
	vec__for_each(row, sites) {
		const struct source_frame *frame = row->access->code->own;
		if (frame->line == line && frame->file && text__equals(frame->file, file))
			share = MAX(share, 0) + row->access->share;
	}
	return share;
}
