#include "c2c/analysis/advice/usage.h"

#include <fnmatch.h>

#include "common/base/text.h"
#include "common/decode/idioms.h"

/* All that the code was seen to do to one field. */
struct habits {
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
	const char *pattern;
	enum usage usage;
} library_names[] = {
	{ "*barrier*", USAGE_BARRIER },
	{ "*@(_Sp_counted|__shared_count|__shared_weak_count|ArcInner<|sync::Arc<)*",
	  USAGE_REFERENCE_COUNT },
	{ "*@(mutex|rwlock|spinlock|spin_lock|spin_unlock|lll_lock|sem_wait|sem_post|_lock_t|"
	  "concurrent.locks.)*",
	  USAGE_LOCK },
};

static enum usage usage_by_library(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(library_names); i++) {
		/* Go puts a method's receiver in brackets, as in "sync.(*Mutex).Lock". */
		AUTO_FREE char *outer =
			xstrndup(name, strcspn(name, strstr(name, ".(*") ? "[" : "<(") + 1);
		if (fnmatch(library_names[i].pattern, outer, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
			return library_names[i].usage;
	}
	return USAGE_OTHER;
}

/* The data that a library's lock or counted block holds is not itself the lock or the count. */
static enum usage find_library_type(const struct hot_object *object, const struct field *field)
{
	vec__for_each(part, &object->parts) {
		if (&object->reported->fields.items[part->field] != field || !part->typed)
			continue;
		enum usage usage = USAGE_OTHER;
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

static enum usage find_library_call(const struct field *field)
{
	enum usage usage = USAGE_OTHER;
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

static struct habits find_habits(struct namer *namer, const struct hot_object *object,
				 const struct field *field)
{
	struct habits habits = { 0 };
	vec__for_each(part, &object->parts) {
		const struct use *use = part->ref->use;
		if (&object->reported->fields.items[part->field] != field)
			continue;
		struct idiom idiom = idiom_at(namer, use->code->site);
		bool writes = use->flags & ACCESS_WRITE;
		habits.updates |= writes && use->flags & (ACCESS_READ | ACCESS_LOCKED);
		habits.adds |= idiom.update == UPDATE_ADD || idiom.update == UPDATE_SUBTRACT;
		habits.swaps |= idiom.update == UPDATE_SWAP;
		habits.compares |= idiom.update == UPDATE_COMPARE_AND_SWAP;
		habits.step_up = MAX(habits.step_up, idiom.amount);
		habits.step_down = MAX(habits.step_down, -idiom.amount);
		habits.stores |= writes && !(use->flags & (ACCESS_READ | ACCESS_LOCKED));
		habits.awaited |= idiom.spins && !writes;
		habits.spins_on_swap |= idiom.spins && idiom.update == UPDATE_SWAP;
	}
	return habits;
}

/*
 * Threads count themselves in, and then wait. At a barrier the last one starts the count again, or
 * moves the awaited word on atomically. A ticket lock does neither.
 */
static enum usage find_meeting(struct namer *namer, const struct hot_object *object,
			       struct habits own)
{
	struct habits counted = own.adds ? own : (struct habits){ 0 };
	struct habits awaited = own.awaited ? own : (struct habits){ 0 };
	vec__for_each(field, &object->reported->fields) {
		struct habits other = field->same_bytes && field->writers.len
					      ? find_habits(namer, object, field)
					      : (struct habits){ 0 };
		if (other.awaited && !awaited.awaited && !other.compares && !other.spins_on_swap)
			awaited = other;
		else if (other.adds && !other.awaited && (!counted.adds || counted.awaited))
			counted = other;
	}
	if (!counted.adds || !awaited.awaited)
		return USAGE_OTHER;
	return counted.stores || counted.swaps || awaited.adds ? USAGE_BARRIER : USAGE_LOCK;
}

static enum usage find_usage(struct namer *namer, const struct hot_object *object,
			     const struct field *field)
{
	enum usage usage = find_library_call(field) ?: find_library_type(object, field);
	if (usage)
		return usage;
	struct habits habits = find_habits(namer, object, field);
	bool is_taken = (habits.swaps || habits.compares) && !habits.adds && field->writers.len > 1;
	if (is_taken && (habits.stores || habits.spins_on_swap || habits.awaited ||
			 (habits.swaps && habits.compares)))
		return USAGE_LOCK;
	if (habits.step_up && habits.step_up == habits.step_down && !habits.awaited)
		return USAGE_REFERENCE_COUNT;
	if ((habits.adds || habits.awaited) && (usage = find_meeting(namer, object, habits)))
		return usage;
	bool is_pointer = field->type && strchr(field->type, '*');
	return habits.updates && !is_pointer && !(habits.swaps && !habits.adds) && field->path
		       ? USAGE_COUNTER
		       : USAGE_OTHER;
}

enum usage advisor__find_usage(struct advisor *advisor, const struct hot_object *object,
			       const struct field *field)
{
	union hash_value *known = hashmap__findnew(&advisor->usages, (uintptr_t)field, 0);
	if (!known->number)
		known->number = find_usage(advisor->namer, object, field) + 1;
	return known->number - 1;
}
