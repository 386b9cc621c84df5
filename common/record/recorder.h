/*
 * A live recording. Like the file reader, it is a source of records in time order; the output file
 * and the caller's sink are its two optional consumers.
 */
#pragma once

#include "common/event/evlist.h"
#include "common/event/record.h"
#include "common/record/options.h"

struct recorder;

struct recorder_client {
	/* Gets what the file would hold: usually session__sink(). May be all zeroes. */
	struct record_sink sink;
	/*
	 * Called after each round, about 20 times a second, and after any signal that the caller
	 * handles. It must not block. Setting `*stop` ends the recording. May be NULL.
	 */
	struct error *(*after_round)(void *ctx, bool *stop);
	/* Called once the rounds are over, before the command is waited for. May be NULL. */
	void (*after_last_round)(void *ctx);
	void *ctx;
};

/* Chooses the engine and opens its events. A command is held before its exec. Borrows `options`. */
MUST_CHECK struct error *recorder__new(const struct record_options *options,
				       struct recorder **recorder);
void recorder__free(struct recorder *recorder);
DEFINE_AUTO(recorder)

/* Complete, with its environment, and valid until the recorder is freed. */
const struct evlist *recorder__evlist(const struct recorder *recorder);

/*
 * Records until the target ends, the duration is over, SIGINT, SIGTERM or SIGHUP arrives, or the
 * client stops it. A launched command is then waited for: a signal is passed on to it, and after
 * the duration or the client's request it gets SIGTERM. If the recording fails, the command runs
 * on undisturbed. `client` may be NULL. Call it once.
 */
MUST_CHECK struct error *recorder__run(struct recorder *recorder,
				       const struct recorder_client *client);

/* Whether a signal such as Ctrl-C ended the recording. */
bool recorder__was_interrupted(const struct recorder *recorder);

/*
 * The command's exit status as a shell gives it: 128 + N for signal N, 127 if it was not found and
 * 126 if it could not be run. 0 if there is none, or the recorder ended it on request.
 */
int recorder__command_status(const struct recorder *recorder);

/*
 * Whether the caller, once it has tidied up, must die of SIGINT. A shell goes on with its loop or
 * script after Ctrl-C unless the program that it waited for died of it.
 */
bool recorder__owes_interrupt(const struct recorder *recorder);

/* A new descriptor that reads the file, whatever has become of its name; -1 for a stream. */
int recorder__reopen_file(const struct recorder *recorder);

/*
 * The whole of a `record` subcommand: lists the events or records into `options->output`, reports
 * any error, names `next_command` as the way to read the file, and returns the exit status,
 * unless it dies of Ctrl-C.
 */
int recorder__main(const struct record_options *options, const char *next_command);
