/* Waiting, for at most a second, until memory that other threads were using can be taken away. */
#pragma once

#include <stdbool.h>

/* Returns false if the condition did not come true in time. */
bool grace__wait_for(bool (*condition)(const void *ctx), const void *ctx);

/* Until each other thread has left any short stretch of code, without a sleep, that it was in. */
bool grace__wait_for_threads(void);
