/* Works out the change that a finding calls for, and the patch that makes it. */
#pragma once

#include "c2c/analysis/naming.h"

struct advisor;

/* Borrows the namer. What it adds to a finding is allocated in the namer's arena. */
struct advisor *advisor__new(struct namer *namer);
void advisor__free(struct advisor *advisor);
DEFINE_AUTO(advisor)

/* Borrows all recorded lines, which show who uses the rest of a contended object. */
void advisor__set_lines(struct advisor *advisor, const struct line *lines, size_t count);

/* Fills in the advice of a named finding that has its nodes. */
void advisor__advise(struct advisor *advisor, struct finding *finding);

/* Only the change of layout that would help if the sharing is false, as a way to find out. */
void advisor__advise_layout(struct advisor *advisor, struct finding *finding);
