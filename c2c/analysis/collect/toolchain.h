/* Which of a recording's processes are the tools of a build. */
#pragma once

#include "c2c/analysis/collect/images.h"

enum tool {
	TOOL_NONE,
	TOOL_DRIVER,   /* such as make, which may start the program as well as the compilers */
	TOOL_COMPILER, /* or assembler, or linker: all that it starts is a part of the build */
};

/* One for each image, in their order. The caller frees the result. */
enum tool *toolchain__classify(const struct images *images);

/*
 * Whether every process of that name is a tool. The name alone decides if the recording has no
 * image of it, as for a static program under the signal sampler.
 */
bool toolchain__names_tool(const struct images *images, const enum tool *tools, const char *name);
