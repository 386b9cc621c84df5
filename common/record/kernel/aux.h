/*
 * The AUX areas into which Arm SPE writes its packets, one for each CPU. Their bytes go to the file
 * undecoded, so an SPE recording yields samples only when it is read.
 */
#pragma once

#include "common/data/writer.h"

struct aux;

struct aux *aux__new(const struct env *env);
void aux__free(struct aux *aux);
DEFINE_AUTO(aux)

/*
 * Call for each descriptor of an event that `uses_aux`, in place of sending its output to a ring.
 * The event must still be disabled. The descriptor is borrowed until aux__free().
 */
MUST_CHECK struct error *aux__attach(struct aux *aux, int fd, int32_t cpu, size_t aux_bytes);

/*
 * Writes what has arrived, and before the first of it the records that describe it. Call once after
 * opening the writer, then in each round, and once more after disabling the events. `restart` turns
 * an event that a full area has stopped back on. Does nothing if nothing is attached.
 */
MUST_CHECK struct error *aux__drain(struct aux *aux, struct writer *writer, bool restart);

/* Whole records of packets, valid only during the call that receives them. */
struct aux_chunk {
	int32_t cpu;
	uint64_t offset; /* in all that the CPU has written */
	const uint8_t *bytes;
	size_t size;
};

typedef struct error *(*aux_reader)(void *ctx, const struct aux_chunk *chunk);

/* Takes what has arrived, for a caller that writes no file. */
MUST_CHECK struct error *aux__read(struct aux *aux, aux_reader read, void *ctx);

/* Whether any area holds bytes that have not been drained. */
bool aux__has_packets(const struct aux *aux);

/* How often packets were lost to a full area. */
uint64_t aux__nr_overflows(const struct aux *aux);
