// The reader and the writer that element-wise operations, reductions, normalisations and fills
// share. A walk visits the positions of a grid of tiles in some order, and each node takes a run of
// them. At each position compute gets one tile of each operand, in the buffer of that number.
#pragma once

#include "ops/Operation.h"
#include "ops/walk/kernels/protocol.h"

namespace tw::ops {

/// A shape in tiles. It has at least two axes.
Shape tilesOf(const Shape& shape);

/// With leading extents of 1, up to `rank`.
Shape withRank(Shape shape, size_t rank);

/// By NumPy's rule; empty if the two do not broadcast.
std::optional<Shape> broadcast(const Shape& a, const Shape& b);

/// The enumerator of `BroadcastType` that spreads an operand's tile over a tile of the result.
const char* spreadOf(const Shape& operand, const Shape& result);

/// Whether padding, which may hold anything, would share an exponent with real elements.
bool paddingSpoils(const Shape& shape, DataFormat format);

/// See kernels/rows.h.
bool rowsNeedZeros(DataFormat format);

/// The format in which a 32-bit DST holds a tensor's elements: Float32, Int32 or UInt32.
DataFormat formatInDst(DataFormat format);

/// The cycles of so much work if every core has an equal share.
uint64_t sharedOut(const Tensor& onDevice, double cycles);
/// What the functions of TileFunctions.h with these names take for one tile.
uint32_t cyclesOf(std::initializer_list<std::string_view> functions);

/// The input itself, or a copy in tiles.
Tensor tiled(const Tensor& input);

/// `run` makes a tiled result. This gives it the layout of `input`, and the place that is asked.
Tensor inLayoutOf(const Tensor& input, const Output& output,
                  const std::function<Tensor(const Output&)>& run);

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

/// A buffer whose tiles keep all their bits on their way to DST.
CircularBufferSpec exactBuffer(uint32_t index, std::string name, DataFormat format, uint32_t tiles);

/// Adds those that `transposeSlot` and `foldRows` use.
void addFoldBuffers(Program& program, DataFormat format);

} // namespace tw::ops
