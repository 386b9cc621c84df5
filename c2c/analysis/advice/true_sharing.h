/* For bytes that threads really share: what is done about a thing of their kind. */
#pragma once

#include "c2c/analysis/advice/advisor.h"

void advise__true_sharing(struct advisor *advisor);
