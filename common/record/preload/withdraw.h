/* Getting out of the program's way, while its other threads run on. */
#pragma once

#include "common/record/preload/process.h"

/*
 * Stops all work for good, in this process and its forks, and gives the library's memory back.
 * Returns false if it was not at work.
 */
bool process__withdraw(enum channel_trouble why);

/* Calls mlockall() so that it neither fills nor locks the library's memory. */
int process__lock_memory(int (*lock_all)(int), int flags);

/* Call when an allocation has failed. Returns true if the library has made room for another try. */
bool process__make_room(void);
