/*
 * The judge's model, and its constants. docs/method.md works through one case.
 *
 * Three questions are asked of each line. Does it move between CPUs? How much time does that take?
 * Do its victims need the bytes that others write? The first and the last are answered in log odds
 * (natural logarithms), to which each observation adds the log of its likelihood ratio.
 */
#pragma once

#include <math.h>

#include "common/base/clock.h"

/* A transfer between cores takes 30 to 250 ns. With a line's rate of moves, it bounds the loss. */
#define TRANSFER_NS 150.0

/* Findings start here: of their threads' CPU time, or of all the transfers that hardware saw. */
#define MIN_TIME_SHARE 0.01
#define MIN_TRANSFER_SHARE 0.001

/*
 * The odds that a shared, written line is contended. Quiet probes rule out most ways to be, unless
 * the rivals wait for the paused thread.
 */
#define PRIOR_UNPROBED 0.0
#define PRIOR_PROBED (-3.0)

/* What one direct sight of a move is worth. It is modest, because a line may move just once. */
#define MOVE_LOG_ODDS 1.5

/* How often a sign shows without its cause, such as a slow read of a quiet line. Measured: 0.5%. */
#define STRAY_RATE 0.03

/* A paused thread relieves its rival, which is then on the line far less. Measured: 0.14 and up. */
#define RELIEF 0.2

/* Fewer observations than this show no pattern. */
#define FEWEST_PROBES 3

/* Log odds that settle a question, and so the most that indirect evidence may add. */
#define DECISIVE 5.0

/*
 * Threads that swap lines less often than every 150 us lose under 0.1%, so ticks must rule such
 * turns out. Few programs take turns shorter than 500 us, so those start with the odds against
 * them, though not by enough to make a finding.
 */
#define SHORT_TURN_NS (150.0 * NS_PER_US)
#define USUAL_TURN_NS (500.0 * NS_PER_US)
#define SHORT_TURN_HANDICAP 2.0

/* Ticks further apart than this many periods say nothing about each other. */
#define HORIZON_PERIODS 2.5

/* The most of its time in use that turns seem to fill a line. Gaps cut to the horizon give 1.09. */
#define FULLEST_TURNS 1.15

/* A trap takes 5 to 25 us, so watchpoint hits this close together come from a busy writer. */
#define BUSY_HIT_NS (30 * NS_PER_US)

/* Both sides of a transfer wait for it, so neither loses more than this multiple of the other. */
#define MAX_LOSS_RATIO 3.0

/* The most ticks that one probe may stand for, on lines that move too seldom to be caught often. */
#define MAX_EXTRAPOLATION 16.0

/* Reads beside a shared word that cost less than this part of it are made in passing, as under a
 * reference count. Measured: up to 0.4 for those, and 1.4 or more for victims. A thread that both
 * updates and reads may lie between. */
#define IN_PASSING_RATIO 0.7

/* A line's verdict leans towards its pool's, as if that were this many more observations. */
#define POOL_WEIGHT 8.0

/* The parts of a cost that make it mixed. The false part can be fixed, so less of it counts. */
#define MIXED_FALSE_PART 0.08
#define MIXED_TRUE_PART 0.2

/* A kind of sharing that is less certain than this is unclear. */
#define MIN_CERTAINTY 0.75

/* From these probabilities on, contention is a finding, or else a suspect. */
#define FINDING_PROBABILITY 0.9
#define SUSPECT_PROBABILITY 0.2

static inline double probability_of(double log_odds)
{
	return 1 / (1 + exp(-log_odds));
}

static inline double clamp_odds(double log_odds, double limit)
{
	return fmin(fmax(log_odds, -limit), limit);
}

/* That a Poisson count has the mean `expected`, rather than STRAY_RATE times as much. */
static inline double log_odds_of_count(double observed, double expected)
{
	return -observed * log(STRAY_RATE) - expected * (1 - STRAY_RATE);
}

/* That a Poisson count has its own mean, rather than the smaller `expected`. */
static inline double log_odds_of_excess(double observed, double expected)
{
	return observed * log(observed / expected) - (observed - expected);
}

/*
 * That a quantity is at least `floor`, if `events` independent events put it at `estimate`. It has
 * a gamma distribution, whose cube root is nearly normal (Wilson and Hilferty).
 */
static inline double probability_above(double floor, double estimate, double events)
{
	if (estimate <= 0 || events <= 0)
		return 0;
	double variance = 1 / (9 * events);
	return erfc((cbrt(floor / estimate) - 1 + variance) / sqrt(2 * variance)) / 2;
}
