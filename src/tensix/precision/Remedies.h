// Chooses the few changes that are worth making, and their order.
//
// Changes hide one another: in a 16-bit DST a higher fidelity gains nothing, and at LoFi a 32-bit
// DST gains nothing. So each is judged among all the others, by the error that returns when it
// alone is left out. They are then tried in the order of that error, each on top of those before
// it.
#pragma once

#include "tensix/precision/Bench.h"

namespace tw::tensix::precision {

/// Fills `remedies` and `obstacles`. The rest of `findings` is complete.
void findRemedies(Bench& bench, Findings& findings);

} // namespace tw::tensix::precision
