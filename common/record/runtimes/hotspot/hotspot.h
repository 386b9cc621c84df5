/* HotSpot, the JVM of OpenJDK, in versions 17 to 25. */
#pragma once

#include "common/record/runtimes/runtime.h"

extern const struct runtime_ops hotspot_ops;
