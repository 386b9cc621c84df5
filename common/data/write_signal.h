/* The signals that end a program at a failed write. */
#pragma once

#include <signal.h>

/* Makes such a write return its error instead. Programs started later are not affected. */
void write_signal__disarm(int signal);
