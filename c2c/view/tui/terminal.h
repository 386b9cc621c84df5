/*
 * Takes over the terminal for curses, and gives it back on every way out, fatal signals included.
 * What this process or a child prints to the terminal meanwhile is held until then.
 */
#pragma once

#include "common/base/error.h"

/* Keys come from /dev/tty if standard input is something else. Only one can be open. */
MUST_CHECK struct error *terminal__open(void);
/* Gives the screen back early. What a child prints from now on is held until the close. */
void terminal__leave(void);
void terminal__close(void);
