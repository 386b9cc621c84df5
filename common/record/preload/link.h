/* How a process finds the recorder, and hands it a channel of its own. */
#pragma once

#include "common/record/preload/channel.h"

/* From the environment. Returns false if they are not there. */
bool link__read_settings(struct channel_settings *settings);

/* Whether the recorder is there and takes new processes. */
bool link__is_up(const struct channel_settings *settings);

/* Maps a new channel, at `where` if that is free. A fork's child does not inherit it. */
struct channel *link__create_channel(void *where, int *fd);

/* With the channel's `fd`, or else with -1 and the reason. Closes `fd`. */
bool link__send_hello(const struct channel_settings *settings, const struct image_facts *image,
		      int fd, enum channel_trouble trouble);
