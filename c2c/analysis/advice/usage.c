#include "c2c/analysis/advice/usage.h"

#include "common/base/text.h"
#include "common/decode/idioms.h"

/* All that the code was seen to do to one field. */
struct operations {
	bool updates; /* reads and writes it in one go */
	bool adds;    /* atomically, as are the next three */
	bool swaps;
	bool compares;
	int64_t step_up; /* a constant that is added, or 0 */
	int64_t step_down;
	bool stores;
	bool awaited; /* by a loop that only reads */
	bool spins_on_swap;
};

/* The types and functions of the standard libraries mean what they say. */
static const struct {
	const char *word;
	enum field_usage usage;
} library_words[] = {
	{ "barrier", USAGE_BARRIER },
	{ "_Sp_counted", USAGE_REFERENCE_COUNT },
	{ "__shared_count", USAGE_REFERENCE_COUNT },
	{ "__shared_weak_count", USAGE_REFERENCE_COUNT },
	{ "ArcInner<", USAGE_REFERENCE_COUNT },
	{ "sync::Arc<", USAGE_REFERENCE_COUNT },
	{ "mutex", USAGE_LOCK },
	{ "rwlock", USAGE_LOCK },
	{ "spinlock", USAGE_LOCK },
	{ "spin_lock", USAGE_LOCK },
	{ "spin_unlock", USAGE_LOCK },
	{ "lll_lock", USAGE_LOCK },
	{ "sem_wait", USAGE_LOCK },
	{ "sem_post", USAGE_LOCK },
	{ "_lock_t", USAGE_LOCK },
	{ "concurrent.locks.", USAGE_LOCK },
};

static enum field_usage usage_by_library(const char *name)
{
	if (!name)
		return USAGE_OTHER;
	/* Go puts a method's receiver in brackets, as in "sync.(*Mutex).Lock". */
	AUTO_FREE char *outer = xstrndup(name, strcspn(name, strstr(name, ".(*") ? "[" : "<(") + 1);
	for (size_t i = 0; i < ARRAY_SIZE(library_words); i++)
		if (strcasestr(outer, library_words[i].word))
			return library_words[i].usage;
	return USAGE_OTHER;
}

/* The data that a library's lock or counted block holds is not itself the lock or the count. */
static enum field_usage find_library_type(const struct hot_object *object,
					  const struct field *field)
{
	vec__for_each(part, &object->parts) {
		if (&object->reported->fields.items[part->field] != field || !part->typed)
			continue;
		enum field_usage usage = USAGE_OTHER;
		vec__for_each(step, &part->path.steps) {
			/* A Java object's first word is its monitor. */
			if (step->member && step->member->header && !step->offset &&
			    field->writers.len)
				return USAGE_LOCK;
			if (step->owner->library)
				usage = usage ?: usage_by_library(step->owner->name);
			if (type__is_users(step->type) ||
			    (step->member && step->member->name &&
			     text__matches(step->member->name, "@(data|_M_impl)")))
				usage = USAGE_OTHER;
		}
		const struct type *type = part->path.type;
		return usage ?: type && type->library ? usage_by_library(type->name) : USAGE_OTHER;
	}
	return USAGE_OTHER;
}

static enum field_usage find_library_call(const struct field *field)
{
	enum field_usage usage = USAGE_OTHER;
	vec__for_each(access, &field->accesses) {
		for (const struct source_frame *frame = access->code->frames.items;
		     !usage && frame < access->code->own; frame++)
			usage = usage_by_library(frame->function);
		usage = usage ?: usage_by_library(access->code->through);
		if (access->code->own->system)
			usage = usage ?: usage_by_library(access->code->own->function);
	}
	return usage;
}

static struct idiom idiom_at(struct namer *namer, const struct site *site)
{
	uint64_t address;
	struct code code;
	if (!namer->decoder || !site->place.dso ||
	    !map__to_elf(site->place.map, site->ip, &address) ||
	    !dso__find_code(site->place.dso, address, &code))
		return (struct idiom){ 0 };
	return decoder__find_idiom(namer->decoder, &code, address);
}

static struct operations find_operations(struct namer *namer, const struct hot_object *object,
					 const struct field *field)
{
	struct operations operations = { 0 };
	vec__for_each(part, &object->parts) {
		const struct use *use = part->ref->use;
		if (&object->reported->fields.items[part->field] != field)
			continue;
		struct idiom idiom = idiom_at(namer, use->code->site);
		bool writes = use->flags & ACCESS_WRITE;
		operations.updates |= writes && use->flags & (ACCESS_READ | ACCESS_LOCKED);
		operations.adds |= idiom.update == UPDATE_ADD || idiom.update == UPDATE_SUBTRACT;
		operations.swaps |= idiom.update == UPDATE_SWAP;
		operations.compares |= idiom.update == UPDATE_COMPARE_AND_SWAP;
		operations.step_up = MAX(operations.step_up, idiom.amount);
		operations.step_down = MAX(operations.step_down, -idiom.amount);
		operations.stores |= writes && !(use->flags & (ACCESS_READ | ACCESS_LOCKED));
		operations.awaited |= idiom.spins && !writes;
		operations.spins_on_swap |= idiom.spins && idiom.update == UPDATE_SWAP;
	}
	return operations;
}

/*
 * Threads count themselves in, and then wait. At a barrier the last one starts the count again, or
 * moves the awaited word on atomically. A ticket lock does neither.
 */
static enum field_usage find_barrier_or_ticket_lock(struct namer *namer,
						    const struct hot_object *object,
						    struct operations own)
{
	struct operations counted = own.adds ? own : (struct operations){ 0 };
	struct operations awaited = own.awaited ? own : (struct operations){ 0 };
	vec__for_each(field, &object->reported->fields) {
		struct operations other = field->same_bytes && field->writers.len
						  ? find_operations(namer, object, field)
						  : (struct operations){ 0 };
		if (other.awaited && !awaited.awaited && !other.compares && !other.spins_on_swap)
			awaited = other;
		else if (other.adds && !other.awaited && (!counted.adds || counted.awaited))
			counted = other;
	}
	if (!counted.adds || !awaited.awaited)
		return USAGE_OTHER;
	return counted.stores || counted.swaps || awaited.adds ? USAGE_BARRIER : USAGE_LOCK;
}

static enum field_usage find_usage(struct namer *namer, const struct hot_object *object,
				   const struct field *field)
{
	enum field_usage usage = find_library_call(field) ?: find_library_type(object, field);
	if (usage)
		return usage;
	struct operations operations = find_operations(namer, object, field);
	bool is_taken = (operations.swaps || operations.compares) && !operations.adds &&
			field->writers.len > 1;
	if (is_taken && (operations.stores || operations.spins_on_swap || operations.awaited ||
			 (operations.swaps && operations.compares)))
		return USAGE_LOCK;
	if (operations.step_up && operations.step_up == operations.step_down && !operations.awaited)
		return USAGE_REFERENCE_COUNT;
	if ((operations.adds || operations.awaited) &&
	    (usage = find_barrier_or_ticket_lock(namer, object, operations)))
		return usage;
	bool is_pointer = field->type && strchr(field->type, '*');
	return operations.updates && !is_pointer && !(operations.swaps && !operations.adds) &&
			       field->path
		       ? USAGE_COUNTER
		       : USAGE_OTHER;
}

enum field_usage advisor__find_usage(struct advisor *advisor, const struct hot_object *object,
				     const struct field *field)
{
	union hash_value *known = hashmap__findnew(&advisor->usages, (uintptr_t)field, 0);
	if (!known->number)
		known->number = find_usage(advisor->namer, object, field) + 1;
	return known->number - 1;
}
