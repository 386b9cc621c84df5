#include "c2c/analysis/advice/edits.h"

#include <inttypes.h>

#include "c2c/analysis/advice/rewrite.h"
#include "c2c/analysis/advice/source_lines.h"
#include "common/base/text.h"

enum {
	/* How far above an access its loop's pragma is looked for. */
	PRAGMA_REACH = 40,
	MAX_SEARCHED_FILES = 16,
};

static const char *specifier(struct advisor *advisor, enum language language)
{
	if (language == LANGUAGE_RUST)
		return advisor__printf(advisor, "#[repr(align(%" PRIu32 "))]", advisor->spacing);
	return advisor__printf(advisor, "%s(%" PRIu32 ")",
			       language == LANGUAGE_CXX ? "alignas" : "_Alignas", advisor->spacing);
}

struct file_set {
	const char *items[MAX_SEARCHED_FILES];
	size_t len;
};

static void gather_files(struct source_frames frames, struct file_set *files)
{
	vec__for_each(frame, &frames) {
		if (!frame->file || frame->system)
			continue;
		size_t at = 0;
		while (at < files->len && !text__equals(files->items[at], frame->file))
			at++;
		if (at == files->len && at < MAX_SEARCHED_FILES)
			files->items[files->len++] = frame->file;
	}
}

/* The program's files that declare, allocate or use the subject. */
static struct file_set files_around(const struct subject *subject, const struct type *type)
{
	struct file_set files = { 0 };
	struct source_frame declared[] = { type->declared, subject->region->declared };
	gather_files(subject->object->allocated_by, &files);
	gather_files((struct source_frames){ declared, ARRAY_SIZE(declared) }, &files);
	vec__for_each(part, &subject->parts)
		gather_files(part->touch->use->code->frames, &files);
	return files;
}

/* rustc does not record where a type is defined, so look in the files that use it. */
static struct source_frame find_definition(const struct advisor *advisor,
					   const struct subject *subject, const struct type *type)
{
	if (type->declared.file || !type->tag)
		return type->declared;
	struct file_set files = files_around(subject, type);
	for (size_t i = 0; i < files.len; i++) {
		AUTO_SOURCE source = { 0 };
		source__read(&source, advisor, files.items[i]);
		for (size_t line = 0; line < source.lines.len; line++) {
			if (line__find_type(source.lines.items[line], type->tag))
				return (struct source_frame){ .file = files.items[i],
							      .line = line + 1 };
		}
	}
	return (struct source_frame){ 0 };
}

void edits__wrap_in_rust(struct advisor *advisor, const struct source_frame *where,
			 const char *what)
{
	advisor__describe_edit(advisor, where,
			       advisor__printf(advisor, "%s struct Padded<T>(T);",
					       specifier(advisor, LANGUAGE_RUST)),
			       advisor__printf(advisor,
					       "Add this type, wrap %s in it and reach it as .0; "
					       "or use crossbeam_utils::CachePadded.",
					       what));
}

static void align_declaration(struct advisor *advisor, const struct source_frame *where,
			      const char *name, enum language language)
{
	if (!advisor__replace_line(advisor, where,
				   rewrite__align_declaration(advisor__line_at(advisor, where),
							      name, language, advisor->spacing)))
		advisor__describe_edit(
			advisor, where, specifier(advisor, language),
			advisor__printf(advisor, "Put this in front of the declaration of %s.",
					name));
}

/* A base class or an anonymous struct has no declaration of its own to change. */
static const struct member *first_named(const struct member *member)
{
	while (!member->name && member->type->members.len)
		member = member->type->members.items;
	return member;
}

void edits__align_member(struct advisor *advisor, const struct subject *subject,
			 const struct type *owner, const struct member *member)
{
	enum language language = subject__language(subject);
	if (member->base_class || (language == LANGUAGE_RUST && type__is_users(member->type))) {
		edits__align_type(advisor, subject, member->type);
		return;
	}
	member = first_named(member);
	const char *name = member->name ?: "the member";
	if (language == LANGUAGE_RUST) {
		struct source_frame where = find_definition(advisor, subject, owner);
		edits__wrap_in_rust(advisor, &where, name);
	} else if (member->bit_field) {
		advisor__describe_edit(
			advisor, &member->declared,
			advisor__printf(advisor, "%s char %s_line;", specifier(advisor, language),
					name),
			advisor__printf(advisor,
					"A bit-field cannot be aligned: add this before %s.",
					name));
	} else {
		align_declaration(advisor, &member->declared, name, language);
	}
}

void edits__align_type(struct advisor *advisor, const struct subject *subject,
		       const struct type *type)
{
	if (!advisor__first_time(advisor, type->plain))
		return;
	enum language language = subject__language(subject);
	struct source_frame where = find_definition(advisor, subject, type);
	bool by_head = type->tag && (language == LANGUAGE_CXX || language == LANGUAGE_RUST);
	if (by_head &&
	    advisor__replace_line(
		    advisor, &where,
		    rewrite__raise_alignment(advisor__line_at(advisor, &where), advisor->spacing)))
		return;
	if (by_head &&
	    advisor__replace_line(advisor, &where,
				  rewrite__align_type(advisor__line_at(advisor, &where), type->tag,
						      language, advisor->spacing)))
		return;
	/* In C a type takes the alignment of its members, and the first is at its start anyway. */
	const struct member *first = type->members.items;
	if (language != LANGUAGE_RUST && first && !first->base_class && !first->vtable)
		edits__align_member(advisor, subject, type, first);
	else
		advisor__describe_edit(
			advisor, &where, specifier(advisor, language),
			advisor__printf(advisor, "Put this %s of %s.",
					language == LANGUAGE_RUST
						? "above the definition"
						: "before the name in the definition",
					type->name));
}

void edits__align_variable(struct advisor *advisor, const struct subject *subject)
{
	const struct region *region = subject->region;
	if (!advisor__first_time(advisor, subject))
		return;
	const char *scope_end = strrchr(region->name, ':');
	const char *name = scope_end ? scope_end + 1 : region->name;
	enum language language = subject__language(subject);
	if (language != LANGUAGE_RUST)
		align_declaration(advisor, &region->declared, name, language);
	else if (region->type && type__is_users(region->type))
		edits__align_type(advisor, subject, region->type);
	else
		edits__wrap_in_rust(advisor, &region->declared, name);
}

void edits__wrap_elements(struct advisor *advisor, const struct subject *subject,
			  const struct member *array, const struct type *element)
{
	const struct region *region = subject->region;
	const struct source_frame *where = array ? &array->declared : &region->declared;
	if (!where->file && region->allocation && region->allocation->caller)
		where = region->allocation->caller;
	enum language language = subject__language(subject);
	if (language == LANGUAGE_RUST) {
		edits__wrap_in_rust(advisor, where, "each element");
		return;
	}
	/* The bounds of a row follow the member's name. */
	int stem = (int)(element->kind == TYPE_ARRAY ? strcspn(element->name, "[")
						     : strlen(element->name));
	advisor__describe_edit(
		advisor, where,
		advisor__printf(advisor, "struct padded { %s %.*s value%s; };",
				specifier(advisor, language), stem, element->name,
				element->name + stem),
		"Add this type, make it the type of the elements, and use their `value`.");
}

/*
 * An alignas that asks for less than the type's alignment is an error; an attribute is not.
 * `stated` is what the debug information says was asked for there, or 0, which shows one behind a
 * macro.
 */
static void raise_alignment(struct advisor *advisor, const struct source_frame *where,
			    uint64_t stated)
{
	if (where->system)
		return;
	const char *line = advisor__line_at(advisor, where);
	if (advisor__replace_line(advisor, where, rewrite__raise_alignment(line, advisor->spacing)))
		return;
	const char *enough = advisor__printf(advisor, "lignas(%" PRIu32 ")", advisor->spacing);
	if (stated && stated < advisor->spacing && !line__find_word(line, "aligned") &&
	    !strstr(line, enough) && advisor__first_time(advisor, where))
		advisor__describe_edit(
			advisor, where, NULL,
			advisor__printf(advisor,
					"Raise the alignment that is asked for here from %" PRIu64
					" to %" PRIu32 ", or remove it.",
					stated, advisor->spacing));
}

static void raise_for_type(struct advisor *advisor, const struct type *type)
{
	uint64_t natural = 0;
	vec__for_each(member, &type->members)
		natural = MAX(natural, member->align);
	type = type->plain;
	raise_alignment(advisor, &type->declared,
			natural && type->align > natural ? type->align : 0);
}

/* Variables and members of the type that no sample touched would stop compiling too. */
static void raise_for_other_uses(struct advisor *advisor, const struct subject *subject,
				 const struct type *type)
{
	struct file_set files = files_around(subject, type);
	for (size_t i = 0; i < files.len; i++) {
		AUTO_SOURCE source = { 0 };
		source__read(&source, advisor, files.items[i]);
		for (size_t line = 0; line < source.lines.len; line++) {
			struct source_frame where = { .file = files.items[i], .line = line + 1 };
			if (line__aligns_value_of(source.lines.items[line],
						  type->tag ?: type->name))
				raise_alignment(advisor, &where, 0);
		}
	}
}

void edits__align_holders(struct advisor *advisor, const struct part *part,
			  const struct type *aligned)
{
	const struct subject *subject = part->touch->subject;
	edits__align_allocation(advisor, subject, false);
	/* Rust takes the larger of two alignments. */
	if (subject__language(subject) == LANGUAGE_RUST)
		return;
	vec__for_each(step, &part->path.steps) {
		if (step->owner->plain == aligned->plain)
			break;
		const struct member *member = step->member;
		if (member)
			raise_alignment(advisor, &member->declared,
					member->align > member->type->align ? member->align : 0);
		raise_for_type(advisor, step->owner);
	}
	raise_for_type(advisor, aligned);
	raise_alignment(advisor, &subject->region->declared, subject->region->stated_align);
	raise_for_other_uses(advisor, subject, aligned);
}

static bool schedule_blocks(struct advisor *advisor, const struct code_location *code)
{
	vec__for_each(frame, &code->frames) {
		AUTO_SOURCE source = { 0 };
		source__read(&source, advisor, frame->system ? NULL : frame->file);
		struct source_frame where = { .file = frame->file, .line = frame->line };
		for (; where.line && where.line <= source.lines.len &&
		       frame->line - where.line <= PRAGMA_REACH;
		     where.line--) {
			const char *line = source.lines.items[where.line - 1];
			if (advisor__replace_line(advisor, &where, rewrite__schedule_blocks(line)))
				return true;
			if (line__find_word(line, "omp") && line__find_word(line, "for"))
				break;
		}
	}
	return false;
}

void edits__deal_in_blocks(struct advisor *advisor, const struct code_location *code)
{
	if (!schedule_blocks(advisor, code) && code->own->file)
		advisor__describe_edit(advisor, code->own, NULL,
				       "Change the index used here so that each thread keeps to "
				       "one range, as in thread * (count / threads) + i.");
}
