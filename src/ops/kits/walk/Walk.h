// The reader and the writer that element-wise operations, reductions, normalisations and fills
// share. A walk visits the positions of a grid of tiles in some order, and each node takes a run of
// them. At each position compute gets one tile of each operand, in the buffer of that number.
#pragma once

#include "ops/Operation.h"
#include "ops/kits/gather/Rearrange.h"
#include "ops/kits/walk/kernels/protocol.h"

namespace tw::ops {

/// The enumerator of `BroadcastType` that spreads an operand's tile over a tile of the result.
const char* spreadOf(const Shape& operand, const Shape& result);

/// Whether padding, which may hold anything, would share an exponent with real elements.
bool paddingSpoils(const Shape& shape, DataFormat format);

/// See kernels/rows.h.
bool rowsNeedZeros(DataFormat format);

struct Route {
  Shape extents;                 ///< In tiles. A tensor repeats along its axes of extent 1.
  std::vector<uint32_t> fastest; ///< The axes that vary first, in their order; then the others.
  std::vector<std::vector<uint32_t>> runs; ///< By node: its first position, and its end.
};

/// Each node's units, counted in positions.
std::vector<std::vector<uint32_t>> runsOf(const WorkSplit& split, uint32_t positionsPerUnit);

struct Walk {
  struct Operand {
    std::string name;
    Tensor tensor;
    uint32_t passes = 1; ///< Bit p is set if it is read in pass p over a line.
    uint32_t capacity = 2 * walk::kBatch;
    bool spreadsRow = false;
  };

  Grid grid;
  std::vector<Operand> operands;
  Route reading;
  std::optional<Route> writing; ///< If not the same.
  uint32_t lineLength = 1;      ///< In positions, of passes and of the results after each fold.
  uint32_t folds = 0;           ///< How often compute calls `foldRows` for each line.
  std::optional<Shape> guides;  ///< The shape, in elements, that the guide tiles describe.
  bool wideDst = true;

  /// A program with the buffers of the operands, the guides and the result.
  Program program(Kernel compute, const Tensor& result) const;
};

/// Adds those that `transposeSlot` and `foldRows` use.
void addFoldBuffers(Program& program, DataFormat format);

} // namespace tw::ops
