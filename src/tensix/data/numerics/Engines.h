// What an arithmetic has to define: the matrix unit and the packer, on floats. Each has a folder.
#pragma once

#include "tensix/data/numerics/TileMath.h"

namespace tw::tensix {

struct Engines {
  void (*copy)(const Command&); ///< It may transpose or broadcast.
  void (*elementwise)(const Command&);
  void (*matmul)(const Command&, const FpuOperands&);
  void (*reduce)(const Command&);
  void (*pack)(const Command&);
};

/// The chip's own rules, bit for bit.
namespace chip {
void copy(const Command& command);
void elementwise(const Command& command);
void matmul(const Command& command, const FpuOperands& operands);
void reduce(const Command& command);
void pack(const Command& command);
} // namespace chip

/// The host's sums. `Arithmetic::Exact` uses these too, with operands that keep all their bits.
namespace fast {
void copy(const Command& command);
void elementwise(const Command& command);
void matmul(const Command& command, const FpuOperands& operands);
void reduce(const Command& command);
void pack(const Command& command);
} // namespace fast

/// Tiles of integers, on which all arithmetics agree.
namespace integers {
void copy(const Command& command);
void elementwise(const Command& command);
void matmul(const Command& command, const FpuOperands& operands);
void pack(const Command& command);
} // namespace integers

} // namespace tw::tensix
