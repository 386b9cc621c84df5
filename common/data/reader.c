#include "common/data/reader.h"

#include "common/base/log.h"
#include "common/data/archive/archive.h"
#include "common/data/contents.h"

struct reader {
	struct contents contents;
	struct archive *archive;
	uint64_t offset;
	bool forced;
	bool warned;
};

static const char *name_of(const struct reader *reader)
{
	return reader->contents.input.files.items->name;
}

static struct error *read_contents(struct reader *reader)
{
	struct contents *contents = &reader->contents;
	struct error *err = archive__unwrap(&contents->input, &reader->archive);
	if (err)
		return err;
	contents->evlist = evlist__new();
	contents->spe = spe_trace__new();
	err = contents__read_header(contents);
	if (!err) {
		contents->codec = codec__new(contents->evlist, contents->swap);
		err = contents__survey(contents);
	}
	return error__wrap(err, "%s", name_of(reader));
}

struct error *reader__open(const char *path, bool force, struct reader **result)
{
	AUTO(reader) *reader = xcalloc(1, sizeof(*reader));
	reader->forced = force;
	struct error *err =
		input__init(&reader->contents.input, path, force) ?: read_contents(reader);
	if (!err)
		*result = TAKE(reader);
	return err;
}

struct error *reader__open_fd(const char *name, int fd, struct reader **result)
{
	AUTO(reader) *reader = xcalloc(1, sizeof(*reader));
	struct error *err =
		input__init_open(&reader->contents.input, name, fd) ?: read_contents(reader);
	if (!err)
		*result = TAKE(reader);
	return err;
}

void reader__free(struct reader *reader)
{
	if (!reader)
		return;
	contents__exit(&reader->contents);
	archive__free(reader->archive);
	free(reader);
}

struct evlist *reader__evlist(const struct reader *reader)
{
	return reader->contents.evlist;
}

const struct input *reader__input(const struct reader *reader)
{
	return &reader->contents.input;
}

const struct archive *reader__archive(const struct reader *reader)
{
	return reader->archive;
}

bool reader__is_forced(const struct reader *reader)
{
	return reader->forced;
}

const struct process_note *reader__process(const struct reader *reader, int32_t pid)
{
	return process_notes__find(&reader->contents.processes, pid);
}

uint64_t reader__end_ns(const struct reader *reader)
{
	uint64_t end_ns = 0;
	vec__for_each(source, &reader->contents.sources)
		end_ns = MAX(end_ns, source->timeline.latest_ns);
	return end_ns;
}

const struct shared_lines *reader__shared_lines(const struct reader *reader)
{
	return &reader->contents.shared_lines;
}

struct error *reader__read(struct reader *reader, const struct read_options *options,
			   const struct record_sink *sink)
{
	struct contents *contents = &reader->contents;
	reader->offset = 0;
	struct error *err = contents__pass(contents, options, sink, &reader->offset);
	if (contents->damage && !reader->warned) {
		log__warn("%s: %s; using what could be read", name_of(reader), contents->damage);
		reader->warned = true;
	}
	return err;
}

uint64_t reader__offset(const struct reader *reader)
{
	return reader->offset;
}

const char *reader__damage(const struct reader *reader)
{
	return reader->contents.damage;
}
