// The first argument of the call `setTileShapes`, which only a kernel with small tiles makes. The
// others are two buffers, of which either may be `kNoBuffer`.
#pragma once

#include <stdint.h>

namespace tw::abi {

enum TileSetting : uint8_t {
  Registers, ///< How the faces lie in memory, for SrcA and for SrcB.
  Operands,  ///< The faces and rows that an operation's loops cover.
  Results,   ///< The same for the packer's loops.
};

} // namespace tw::abi
