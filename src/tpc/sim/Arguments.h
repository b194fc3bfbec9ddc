// Checks a run's arguments against what is known of the kernel's parameters.
#pragma once

#include "tpc/sim/Code.h"
#include "tpc/sim/Core.h"

#include <variant>

namespace tw::tpc::sim {

/// A double holds every value that a register can.
struct Number {
  double value = 0;
  /// F32 or I32 for a number of the host's own, whose width means nothing.
  Type type = Type::I32;
};

struct TensorArgument {
  Array array; ///< Its name and padding are filled in by `bind`.
  Number padding;
};

using Argument = std::variant<Number, TensorArgument>;

struct Bound {
  std::vector<Array> arrays;
  std::vector<uint32_t> scalars;
};

/// Takes the arguments in `main`'s order. Throws an `Error` that names the one that is wrong.
Bound bind(const Code& code, std::span<const Argument> arguments);

} // namespace tw::tpc::sim
