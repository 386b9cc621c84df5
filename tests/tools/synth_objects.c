/*
 * Writes a recording in which two threads falsely share each object of every_object.c in turn, and
 * prints the objects' addresses. COMMAND is what the recording says was run.
 *
 * Usage: synth_objects PROGRAM OUTPUT timer|hardware [COMMAND]
 */
#include <inttypes.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "tests/support/specimen.h"

enum {
	TICKS_PER_OBJECT = 120,
	WORD = 8,
};

static void add_access(struct recording *recording, struct specimen_access access, bool timer,
		       unsigned int number)
{
	uint64_t own = access.payload.displacement;
	struct probe_payload probe = { .changed = byte_mask__range(WORD - own, WORD),
				       .needed = byte_mask__range(own, WORD),
				       .window_ns = 6400,
				       .paused_ns = 30000,
				       .nr_reads = 8,
				       .nr_changes = 8,
				       .nr_slow = 8 };
	access.sample.time_ns = recording->latest_ns + NS_PER_MS / 2;
	if (timer)
		specimen__add_tick(recording, access, &probe);
	else
		specimen__add_hardware(recording, access, number / 2 % 2);
}

static struct error *synthesise(const struct specimen *specimen, const char *path, bool timer,
				const char *command)
{
	AUTO(recording) *recording =
		specimen__record(specimen, timer ? SPECIMEN_TIMER : SPECIMEN_HARDWARE);
	if (command) {
		AUTO_BUFFER payload = { 0 };
		info_payload__encode(&(struct info_payload){ INFO_TARGET, command }, &payload);
		specimen__add_note(recording, EVENT_INFO, (struct sample){ 0 }, &payload);
		vec__push(&recording->evlist->env.command_line, command);
	}
	for (int object = 0; object < NR_LAYOUT_OBJECTS; object++) {
		printf("%" PRIu64 "\n", specimen->layout.objects[object]);
		for (unsigned int i = 0; i < TICKS_PER_OBJECT; i++) {
			unsigned int thread = i % 2;
			enum layout_function function =
				thread ? WRITES_SECOND_WORD : WRITES_FIRST_WORD;
			add_access(
				recording,
				specimen__access(specimen, thread, function, object, thread * WORD),
				timer, i);
		}
	}
	return recording__save(recording, &(struct writer_options){ .path = path });
}

int main(int argc, char **argv)
{
	if (argc < 4)
		return error__report(
			error__new("usage: synth_objects PROGRAM OUTPUT timer|hardware [COMMAND]"));
	CLEANUP(specimen__exit) struct specimen specimen;
	struct error *err = specimen__init(&specimen, argv[1]);
	if (!err)
		err = synthesise(&specimen, argv[2], text__equals(argv[3], "timer"), argv[4]);
	return error__report(err);
}
