#include "common/data/reader.h"

#include "common/base/log.h"
#include "common/data/contents.h"
#include "common/data/pass.h"

struct reader {
	struct contents contents;
	uint64_t offset;
	bool warned;
};

static const char *name_of(const struct reader *reader)
{
	return reader->contents.input.files.items->name;
}

struct error *reader__open(const char *path, bool force, struct reader **result)
{
	AUTO(reader) *reader = xcalloc(1, sizeof(*reader));
	struct contents *contents = &reader->contents;
	contents->evlist = evlist__new();
	contents->spe = spe_trace__new();
	struct error *err = input__init(&contents->input, path, force);
	if (err)
		return err;
	err = contents__read_header(contents);
	if (!err) {
		contents->codec = codec__new(contents->evlist, contents->swap);
		err = contents__survey(contents);
	}
	if (err)
		return error__wrap(err, "%s", name_of(reader));
	*result = TAKE(reader);
	return NULL;
}

void reader__free(struct reader *reader)
{
	if (!reader)
		return;
	contents__exit(&reader->contents);
	free(reader);
}

struct evlist *reader__evlist(const struct reader *reader)
{
	return reader->contents.evlist;
}

struct error *reader__read(struct reader *reader, const struct read_options *options,
			   const struct record_sink *sink)
{
	reader->offset = 0;
	vec__for_each(build_id, &reader->contents.build_ids) {
		struct record record = { .kind = RECORD_BUILD_ID, .build_id = *build_id };
		struct error *err = record_sink__deliver(sink, &record);
		if (err)
			return err;
	}
	struct error *err = pass__run(&reader->contents, options, sink, &reader->offset);
	if (reader->contents.damage && !reader->warned) {
		log__warn("%s: %s; using what could be read", name_of(reader),
			  reader->contents.damage);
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
