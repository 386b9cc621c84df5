/* Which CPUs of which NUMA nodes touch a finding's lines. */
#pragma once

#include "c2c/view/document/document.h"

void node_use__write(struct document *doc, const struct finding *finding);
