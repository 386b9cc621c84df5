/*
 * extra_row FILE EVENT
 *
 * Reads a recording as the report does, with one more row in the report's handler table. That row
 * prints the time, the thread's name and the data's mapping of each sample of EVENT.
 */
#include <inttypes.h>

#include "c2c/analysis/collect/handlers.h"

static struct error *print_sample(void *ctx UNUSED, const struct event *event UNUSED,
				  const struct sample *sample, const struct location *loc)
{
	printf("%" PRIu64 " %s %s\n", sample->time_ns, loc->thread->name,
	       place__object_name(&loc->data));
	return NULL;
}

static struct error *read_with_row(struct reader *reader, struct handler extra)
{
	AUTO_VEC(struct handler) table = { 0 };
	vec__push(&table, extra);
	for (const struct handler *row = collector__handlers; row->name; row++)
		vec__push(&table, *row);
	vec__append(&table);

	const struct evlist *evlist = reader__evlist(reader);
	const struct analysis_options options = { 0 };
	AUTO(machine) *machine = machine__new(&evlist->env, &options.machine);
	CLEANUP(collector__exit) struct collector collector;
	struct error *err = collector__init(&collector, evlist, machine, &options);
	if (err)
		return err;
	AUTO(session) *session = session__new(evlist, machine, table.items, &collector);
	session__set_shared_lines(session, reader__shared_lines(reader));
	struct read_options reading = session__read_options(session);
	struct record_sink sink = session__sink(session);
	return reader__read(reader, &reading, &sink);
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return error__report(error__new("usage: FILE EVENT"));
	AUTO(reader) *reader = NULL;
	struct handler row = { argv[2], .handle = print_sample };
	return error__report(reader__open(argv[1], true, &reader) ?: read_with_row(reader, row));
}
