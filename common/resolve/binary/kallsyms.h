/* The symbols of the kernel and its modules, from the list that a kernel keeps of them. */
#pragma once

#include "common/resolve/binary/dsos.h"

/* Fills `kernel->symbols`, if a list that belongs to the recorded kernel can be found. */
void kallsyms__load_kernel(struct dso *kernel);

/* The same for a module, which must still lie where it was recorded. */
void kallsyms__load_module(struct dso *module);

/* The build ID of the running kernel; its size is 0 if unknown. */
struct build_id kallsyms__running_build_id(void);
