/* What AMD IBS reports in its raw registers and in no field of a sample. */
#pragma once

#include "common/event/evlist.h"
#include "common/event/sample.h"

bool event__is_ibs(const struct event *event);

/* Whether the event's samples hold the registers of `ibs_op`. Ask once for each event. */
bool ibs__has_registers(const struct event *event);

/* For a sample of such an event: the width of its access in bytes, or 0 if it is unknown. */
uint32_t ibs__access_size(const struct sample *sample);
