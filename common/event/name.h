/* Event names in perf's notation, such as `cycles:upp` and `cpu/mem-loads,ldlat=30/P`. */
#pragma once

#include "common/event/evlist.h"

/* The name of an event that was recorded without one, modifiers included. The caller frees it. */
char *event_name__from_attr(const struct perf_event_attr *attr);

/* How much of the name is left without its modifiers: `cycles`, `cpu/mem-loads,ldlat=30/`. */
size_t event_name__base_length(const struct event *event);
