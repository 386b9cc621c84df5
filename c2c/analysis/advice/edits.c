#include "c2c/analysis/advice/edits.h"

#include <dwarf.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "c2c/analysis/advice/rewrite.h"
#include "common/base/file.h"
#include "common/base/text.h"

enum {
	MAX_SOURCE_SIZE = 8 << 20,
	MAX_LINE_LENGTH = 400,
	/* How far above an access its loop's pragma is looked for. */
	PRAGMA_REACH = 40,
	MAX_SEARCHED_FILES = 16,
};

struct source {
	struct buffer text;
	VEC(const char *) lines;
};

static void source__exit(struct source *source)
{
	buffer__exit(&source->text);
	vec__exit(&source->lines);
}

#define AUTO_SOURCE CLEANUP(source__exit) struct source

/* Each line without its indentation, and safe to show. A file that cannot be read has none. */
static void source__read(struct source *source, const char *path)
{
	AUTO_CLOSE int fd = path ? file__open_regular(path) : -1;
	struct stat status;
	if (fd < 0 || fstat(fd, &status) || !status.st_size || status.st_size > MAX_SOURCE_SIZE)
		return;
	AUTO(error) *err = file__read_all(fd, &source->text);
	char *rest = err ? NULL : (char *)buffer__text(&source->text);
	while (rest) {
		char *line = strsep(&rest, "\n");
		line[strcspn(line, "\r")] = '\0';
		for (char *tab = line; (tab = strchr(tab, '\t'));)
			*tab = ' ';
		text__sanitize(line);
		line += strspn(line, " ");
		vec__push(&source->lines, strlen(line) <= MAX_LINE_LENGTH ? line : "");
	}
}

/* The latest edit that replaces the line, or NULL. */
static const struct edit *find_edit(const struct advisor *advisor, const struct source_frame *where)
{
	for (size_t i = advisor->edits.len; where->file && i-- > 0;) {
		const struct edit *edit = &advisor->edits.items[i];
		if (!edit->note && edit->line == where->line &&
		    text__equals(edit->file, where->file))
			return edit;
	}
	return NULL;
}

/* The line as the edits so far have left it, or "". */
static const char *line_at(struct advisor *advisor, const struct source_frame *where)
{
	const struct edit *edit = find_edit(advisor, where);
	if (edit)
		return edit->code;
	AUTO_SOURCE source = { 0 };
	source__read(&source, where->file);
	if (!where->line || where->line > source.lines.len)
		return "";
	return arena__strdup(&advisor->namer->scratch, source.lines.items[where->line - 1]);
}

/* Takes over `rewritten`, and fails if it is NULL. */
static bool replace_line(struct advisor *advisor, const struct source_frame *where, char *rewritten)
{
	if (!rewritten)
		return false;
	advisor__edit(advisor,
		      (struct edit){ where->file, where->line,
				     arena__strdup(advisor->namer->arena, rewritten), NULL });
	free(rewritten);
	return true;
}

static void describe_edit(struct advisor *advisor, const struct source_frame *where,
			  const char *code, const char *note)
{
	advisor__edit(advisor, (struct edit){ where->file, where->line, code, note });
}

#define text_of(advisor, ...) arena__printf((advisor)->namer->arena, __VA_ARGS__)

static const char *specifier(struct advisor *advisor, enum language language)
{
	if (language == LANGUAGE_RUST)
		return text_of(advisor, "#[repr(align(%" PRIu32 "))]", advisor->spacing);
	return text_of(advisor, "%s(%" PRIu32 ")",
		       language == LANGUAGE_CXX ? "alignas" : "_Alignas", advisor->spacing);
}

static void gather_files(struct source_frames frames, const char **files, size_t *count)
{
	vec__for_each(frame, &frames) {
		size_t at = 0;
		while (at < *count && files[at] != frame->file)
			at++;
		if (at == *count && at < MAX_SEARCHED_FILES && frame->file && !frame->system)
			files[(*count)++] = frame->file;
	}
}

/* rustc does not record where a type is defined, so look in the files that use it. */
static struct source_frame find_definition(const struct subject *subject, const struct type *type)
{
	if (type->declared.file || !type->tag)
		return type->declared;
	const char *files[MAX_SEARCHED_FILES];
	size_t nr_files = 0;
	gather_files(subject->object->allocated_by, files, &nr_files);
	gather_files((struct source_frames){ &subject->region->declared, 1 }, files, &nr_files);
	vec__for_each(part, &subject->parts)
		gather_files(part->touch->use->code->frames, files, &nr_files);
	for (size_t i = 0; i < nr_files; i++) {
		AUTO_SOURCE source = { 0 };
		source__read(&source, files[i]);
		for (size_t line = 0; line < source.lines.len; line++) {
			if (line__find_type(source.lines.items[line], type->tag))
				return (struct source_frame){ .file = files[i], .line = line + 1 };
		}
	}
	return (struct source_frame){ 0 };
}

static void wrap_in_rust(struct advisor *advisor, const struct source_frame *where,
			 const char *what)
{
	describe_edit(
		advisor, where,
		text_of(advisor, "%s struct Padded<T>(T);", specifier(advisor, LANGUAGE_RUST)),
		text_of(advisor,
			"Add this type and wrap %s in it, or in crossbeam_utils::CachePadded.",
			what));
}

static void align_declaration(struct advisor *advisor, const struct source_frame *where,
			      const char *name, enum language language)
{
	if (!replace_line(advisor, where,
			  rewrite__align_declaration(line_at(advisor, where), name, language,
						     advisor->spacing)))
		describe_edit(
			advisor, where, specifier(advisor, language),
			text_of(advisor, "Put this in front of the declaration of %s.", name));
}

/* A base class or an anonymous struct has no declaration of its own to change. */
static const struct member *first_named(const struct member *member)
{
	while (!member->name && member->type->members.len)
		member = member->type->members.items;
	return member;
}

void edits__align_member(struct advisor *advisor, const struct subject *subject,
			 const struct member *member)
{
	enum language language = subject__language(subject);
	if (member->base_class || (language == LANGUAGE_RUST && type__is_users(member->type))) {
		edits__align_type(advisor, subject, member->type);
		return;
	}
	member = first_named(member);
	const char *name = member->name ?: "the member";
	if (language == LANGUAGE_RUST) {
		struct source_frame where = find_definition(subject, subject->placement->type);
		wrap_in_rust(advisor, &where, name);
	} else if (member->bit_field) {
		describe_edit(
			advisor, &member->declared,
			text_of(advisor, "%s char %s_line;", specifier(advisor, language), name),
			text_of(advisor, "A bit-field cannot be aligned: add this before %s.",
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
	struct source_frame where = find_definition(subject, type);
	bool by_head = type->tag && (language == LANGUAGE_CXX || language == LANGUAGE_RUST);
	if (by_head &&
	    replace_line(advisor, &where,
			 rewrite__raise_alignment(line_at(advisor, &where), advisor->spacing)))
		return;
	if (by_head && replace_line(advisor, &where,
				    rewrite__align_type(line_at(advisor, &where), type->tag,
							language, advisor->spacing)))
		return;
	/* In C a type takes the alignment of its members, and the first is at its start anyway. */
	const struct member *first = type->members.items;
	if (language != LANGUAGE_RUST && first && !first->base_class && !first->vtable)
		edits__align_member(advisor, subject, first);
	else
		describe_edit(advisor, &where, specifier(advisor, language),
			      text_of(advisor, "Put this %s of %s.",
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
		wrap_in_rust(advisor, &region->declared, name);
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
		wrap_in_rust(advisor, where, "each element");
		return;
	}
	/* The bounds of a row follow the member's name. */
	int stem = (int)(element->kind == TYPE_ARRAY ? strcspn(element->name, "[")
						     : strlen(element->name));
	describe_edit(advisor, where,
		      text_of(advisor, "struct padded { %s %.*s value%s; };",
			      specifier(advisor, language), stem, element->name,
			      element->name + stem),
		      "Add this type, make it the type of the elements, and use their `value`.");
}

static bool is_aligned_already(const struct advisor *advisor, const struct region *region)
{
	const struct block_payload *block = region->found.block;
	return block->call == ALLOCATOR_MMAP || block->alignment >= advisor->spacing;
}

/* Only gcc records which standard it followed. */
static bool may_predate_aligned_new(const struct subject *subject)
{
	const struct type *type = subject->placement->type;
	while (type->kind == TYPE_ARRAY)
		type = type->element;
	Dwarf_Die die = type->die;
	Dwarf_Die unit;
	const char *producer =
		dwarf_diecu(&die, &unit, NULL, NULL) ? die__string(&unit, DW_AT_producer) : NULL;
	return !producer || !(text__starts_with(producer, "GNU C++17") ||
			      text__starts_with(producer, "GNU C++2"));
}

static void raise_alignment(struct advisor *advisor, const struct source_frame *where)
{
	if (!where->system)
		replace_line(advisor, where,
			     rewrite__raise_alignment(line_at(advisor, where), advisor->spacing));
}

void edits__align_holders(struct advisor *advisor, const struct part *part,
			  const struct type *aligned)
{
	const struct subject *subject = part->touch->subject;
	vec__for_each(step, &part->path.steps) {
		if (step->owner->plain == aligned->plain)
			break;
		if (step->member)
			raise_alignment(advisor, &step->member->declared);
		/* Where a type is defined in a declaration, the specifier comes before both. */
		raise_alignment(advisor, &step->owner->declared);
	}
	raise_alignment(advisor, &aligned->declared);
	raise_alignment(advisor, &subject->region->declared);
	edits__align_allocation(advisor, subject, false);
}

void edits__align_allocation(struct advisor *advisor, const struct subject *subject, bool round_up)
{
	const struct region *region = subject->region;
	const struct allocation *allocation = region->allocation;
	if (region->found.kind == OBJECT_STACK)
		return;
	if (!subject__is_whole(subject) && advisor__first_time(advisor, subject)) {
		describe_edit(advisor, &(struct source_frame){ 0 }, NULL,
			      text_of(advisor,
				      "Whatever allocates the %s must align it to %" PRIu32
				      " bytes. Plain malloc does not: use aligned_alloc.",
				      namer__type_name(advisor->namer, subject->placement->type),
				      advisor->spacing));
		return;
	}
	if (!allocation || !allocation->caller || region->found.kind != OBJECT_HEAP ||
	    is_aligned_already(advisor, region) || !advisor__first_time(advisor, subject))
		return;
	/* Rust's allocators, and C++'s since C++17, follow the type. */
	enum allocator_call call = region->found.block->call;
	bool by_new = call == ALLOCATOR_NEW || call == ALLOCATOR_NEW_ARRAY;
	if (!round_up && by_new && may_predate_aligned_new(subject)) {
		struct advice *advice = vec__last(&advisor->advice);
		advice->text = text_of(advisor, "%s Before C++17, also build with -faligned-new.",
				       advice->text);
		return;
	}
	if (!round_up && (by_new || subject__language(subject) == LANGUAGE_RUST))
		return;
	const struct source_frame *where = allocation->caller;
	if (!advisor__first_time(advisor, where))
		return;
	if (!allocation->wrapper &&
	    replace_line(
		    advisor, where,
		    rewrite__align_allocation(line_at(advisor, where), advisor->spacing, round_up)))
		return;
	if (allocation->by_library || by_new)
		describe_edit(advisor, where, NULL,
			      text_of(advisor,
				      "Allocate %" PRIu32
				      " bytes more than are used, or wrap the data "
				      "in a type that is aligned to as many.",
				      advisor->spacing));
	else
		describe_edit(
			advisor, where,
			text_of(advisor, "aligned_alloc(%" PRIu32 ", size)", advisor->spacing),
			text_of(advisor,
				"Allocate it with this, with the size a multiple of %" PRIu32
				": malloc ignores a type's alignment.",
				advisor->spacing));
}

bool edits__schedule_blocks(struct advisor *advisor, const struct code_location *code)
{
	vec__for_each(frame, &code->frames) {
		AUTO_SOURCE source = { 0 };
		source__read(&source, frame->system ? NULL : frame->file);
		struct source_frame where = { .file = frame->file, .line = frame->line };
		for (; where.line && where.line <= source.lines.len &&
		       frame->line - where.line <= PRAGMA_REACH;
		     where.line--) {
			const char *line = source.lines.items[where.line - 1];
			if (replace_line(advisor, &where, rewrite__schedule_blocks(line)))
				return true;
			if (line__find_word(line, "omp") && line__find_word(line, "for"))
				break;
		}
	}
	return false;
}
