/* The part of the codec that decodes everything but samples. */
#pragma once

#include "common/event/evlist.h"
#include "common/event/record.h"

/* Fills a record whose type, misc, bytes and size are set. Returns false if it is too short. */
bool sideband__decode(const struct evlist *evlist, bool swap, struct record *record);
