// The TPC simulator: a kernel that is decoded once, and run on the host's arrays.
#pragma once

#include "tpc/sim/Arguments.h"
#include "tpc/sim/Blocks.h"
#include "tpc/sim/Regions.h"
#include "tpc/sim/Run.h"

namespace tw::tpc::sim {

class Kernel {
public:
  /// `arch` is needed if the object names no generation, and must agree if it does.
  Kernel(Object object, const std::string& path, std::optional<Arch> arch);

  /// Prints box by box when all have ended. After a fault it prints what came before, and throws
  /// the fault of the first box that has one. Several threads may call it at once.
  Run run(std::span<const Argument> arguments, const RunOptions& options);
  /// Takes tensors and scalar words as a driver passes them: neither is counted or converted.
  Run run(const Bound& arguments, const RunOptions& options);

  const Code code;

private:
  Blocks blocks;
  const TensorUse use;
};

} // namespace tw::tpc::sim
