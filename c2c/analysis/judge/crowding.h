/*
 * Turns cannot fill more than all of the time. So if the time that threads spend on a line adds up
 * to more than passes, they use it at once. This needs no pair of ticks that are close together,
 * and nothing that happens while a thread is paused.
 */
#pragma once

#include "c2c/analysis/judge/pool.h"

/* The log odds that the line is too full for turns; 0 if turns would fit. */
double crowding__log_odds(const struct line *line, const struct recording_facts *facts);
