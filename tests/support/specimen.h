/*
 * Makes up recordings of a real program, tests/programs/every_object.c. Its maps, addresses and
 * debug information are true, and the caller decides what its threads do.
 */
#pragma once

#include "common/base/strpool.h"
#include "common/event/payload.h"
#include "tests/programs/every_object.h"
#include "tests/support/recording.h"

enum {
	SPECIMEN_PID = 5000,
	SPECIMEN_THREADS = 8, /* each on the CPU of its number */
};

enum specimen_engine {
	SPECIMEN_TIMER = 1 << 0,
	SPECIMEN_HARDWARE = 1 << 1,
};

struct specimen {
	struct layout layout;
	VEC(struct mmap_record) maps;
	VEC(struct build_id_record) build_ids;
	struct strpool paths;
};

/* Runs the program to learn where everything lies. */
MUST_CHECK struct error *specimen__init(struct specimen *specimen, const char *program);
void specimen__exit(struct specimen *specimen);

/* Starts a recording with all that the recorder would know of the process, and no access. */
struct recording *specimen__record(const struct specimen *specimen, unsigned int engines);

/* Adds a sample of one of the recorder's events, and empties `payload`. */
void specimen__add_note(struct recording *recording, const char *event, struct sample sample,
			struct buffer *payload);

struct specimen_access {
	struct sample sample; /* its thread, CPU, time and addresses */
	struct access_payload payload;
};

/* A write of a word, through the first argument of `function`. */
struct specimen_access specimen__access(const struct specimen *specimen, unsigned int thread,
					enum layout_function function, enum layout_object object,
					uint32_t offset);

/* `probe` may be NULL. */
void specimen__add_tick(struct recording *recording, struct specimen_access access,
			const struct probe_payload *probe);

/* `moved` makes it a load that hit in another core's cache. */
void specimen__add_hardware(struct recording *recording, struct specimen_access access, bool moved);
