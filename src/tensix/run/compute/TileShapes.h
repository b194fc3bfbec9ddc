// Small tiles in the compute engines: which sizes each engine is set up for, and which each slot of
// DST holds. Unpack, math and pack ask here only once a core has met a small tile.
#pragma once

#include "tensix/run/compute/Engines.h"

namespace tw::tensix {

struct TileShapes {
  Setting<TileShape> srcA, srcB;              ///< From a start-up or a reconfiguration.
  std::array<Setting<TileShape>, 2> operands; ///< From the latest init.
  Setting<TileShape> results;                 ///< From the packer's.
  /// Empty where all elements are equal, and so make a tile of any size.
  std::array<std::optional<TileShape>, kDstSlots> slots;

  TileShapes() { slots.fill(TileShape()); }
};

namespace api {

inline bool meetsSmallTiles(const Processor& self, const Command& command) {
  return self.core->compute.shapes || command.hasSmallTiles();
}

/// Each of unpack, math and pack, at a start-up.
void startTiles(const Processor& self, uint32_t srcA, uint32_t srcB, uint32_t out);

/// `second` is null if the command has one operand in memory. The first goes to SrcB if they are
/// `swapped`.
void checkUnpackedTiles(const Processor& self, const Command& command,
                        const CircularBufferSpec& first, const CircularBufferSpec* second,
                        bool swapped);

/// For an `Fpu` or an `Sfpu` command, before it is logged. `keeps` has a bit for each slot of its
/// result whose value it goes on from. Returns the size of the result's tiles.
TileShape noteTilesInDst(const Processor& self, const Command& command, uint32_t keeps);
/// For SFPI code, which `reads` and `writes` the slots of these bits.
void noteTilesInVectors(const Processor& self, uint32_t reads, uint32_t writes);

/// Returns the size of the tile in the slot, which may not fill the buffer's.
TileShape checkPackedTile(const Processor& self, const std::byte* slot, bool written,
                          const CircularBufferSpec& target);

} // namespace api
} // namespace tw::tensix
