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
 * Call for each descriptor of an event with `aux_bytes`, in place of sending its output to a ring.
 * The event must still be disabled. The descriptor is borrowed until aux__free().
 */
MUST_CHECK struct error *aux__attach(struct aux *aux, int fd, int32_t cpu, size_t aux_bytes);

/*
 * Writes what has arrived, and before the first of it the records that describe it. Call once after
 * opening the writer, then in each round, and once more after disabling the events. `restart` turns
 * an event that a full area has stopped back on. Does nothing if nothing is attached.
 */
MUST_CHECK struct error *aux__drain(struct aux *aux, struct writer *writer, bool restart);

/* Whether any area holds bytes that have not been drained. */
bool aux__has_packets(const struct aux *aux);

/* How often packets were lost to a full area. */
uint64_t aux__nr_overflows(const struct aux *aux);
