// Selects the instructions for a call of an intrinsic, by its row of the table.
#pragma once

#include "tpc/frontend/Job.h"
#include "tpc/frontend/language/Intrinsics.h"
#include "tpc/frontend/select/Emitter.h"

namespace tw::tpc::frontend {

struct Call {
  const Intrinsic& intrinsic;
  Sources arguments; ///< All of them, member by member.
  bool isVolatile = false;
  bool divides = false;
  bool writesEveryLane = false; ///< Known of a shuffle, from its control.
};

/// The members of the result.
Sources selectCall(Emitter& emitter, Job& job, const Call& call);

} // namespace tw::tpc::frontend
