// The warning that `-disable-lut-warn` silences.
#pragma once

#include "tpc/frontend/Job.h"

namespace tw::tpc::frontend {

/// Warns at the first LOOKUP whose table does not fit the cache beside the earlier ones.
void warnOfLookupMisses(const mir::Function& function, Job& job);

} // namespace tw::tpc::frontend
