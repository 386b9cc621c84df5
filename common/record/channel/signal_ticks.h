/* Turns the signal sampler's reports into the records that the kernel would have given. */
#pragma once

#include "common/event/record.h"
#include "common/record/channel/registry.h"

#if defined(__aarch64__)
#define HOST_ARCH ARCH_ARM64
#elif defined(__x86_64__)
#define HOST_ARCH ARCH_X86_64
#else
#define HOST_ARCH ARCH_OTHER
#endif

struct signal_ticks;

/* Fills in the sampler's settings. Fails where sampling by signal could disturb the program. */
MUST_CHECK struct error *signal_ticks__new(uint32_t tick_hz, struct channel_settings *settings,
					   struct signal_ticks **ticks);
void signal_ticks__free(struct signal_ticks *ticks);

/* Becomes readable when signal_ticks__send() is due. */
int signal_ticks__wakeup_fd(const struct signal_ticks *ticks);

/* Sends what happened up to the registry's horizon, in time order. */
MUST_CHECK struct error *signal_ticks__send(struct signal_ticks *ticks, struct registry *registry,
					    const struct record_sink *sink);
