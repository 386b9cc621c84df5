/* Walks a stack by the binaries' call frame information, with or without frame pointers. */
#pragma once

#include "common/resolve/machine.h"

/* Fills `frames`, innermost first, for as long as `memory` and the known registers allow. */
size_t unwind__frames(struct machine *machine, const struct process *process,
		      const struct regs *regs, const struct memory_reader *memory,
		      struct stack_frame *frames, size_t max_frames);
