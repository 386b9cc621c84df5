#include "common/data/reader.h"

#include <pthread.h>

#include "common/base/log.h"
#include "common/data/archive/archive.h"
#include "common/data/contents.h"
#include "common/data/pass.h"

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

static struct error *settle(struct reader *reader, struct pass_job *job, struct error *err)
{
	struct contents *contents = &reader->contents;
	error__free(contents__tolerate(contents, job->damage));
	if (contents->damage && !reader->warned) {
		log__warn("%s: %s; using what could be read", name_of(reader), contents->damage);
		reader->warned = true;
	}
	return err;
}

struct error *reader__read(struct reader *reader, const struct read_options *options,
			   const struct record_sink *sink)
{
	reader->offset = 0;
	struct pass_job job = {
		.contents = &reader->contents,
		.reading = { *options, *sink },
		.read_ahead = true,
		.offset = &reader->offset,
	};
	return settle(reader, &job, pass__run(&job));
}

static void *run_job(void *job)
{
	return pass__run(job);
}

struct error *reader__read_both(struct reader *reader, const struct reading *first,
				const struct reading *second)
{
	struct pass_job ours = { .contents = &reader->contents, .reading = *first };
	struct pass_job theirs = { .contents = &reader->contents, .reading = *second };
	pthread_t thread;
	bool started = pthread_create(&thread, NULL, run_job, &theirs) == 0;
	struct error *err = pass__run(&ours);
	void *their_err = NULL;
	if (started)
		pthread_join(thread, &their_err);
	else
		their_err = run_job(&theirs);

	err = settle(reader, &ours, err);
	their_err = settle(reader, &theirs, their_err);
	if (!err)
		return their_err;
	error__free(their_err);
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
