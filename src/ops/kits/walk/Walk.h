// The reader and the writer that element-wise operations and fills share. A walk visits the
// positions of a grid of tiles in some order, and each node takes a run of them. At each position
// compute gets one tile of each operand, in the buffer of that number.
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

/// The distance in pages from one tile of a tensor to the next along each of `rank` axes, or 0.
Shape stridesOf(const Shape& shape, size_t rank, TileShape tile = {});

/// Appends what `pageAt` reads, for tensors with these strides. Axes that follow one another in
/// every tensor become one.
void appendAxes(std::vector<uint32_t>& words, const Route& route,
                const std::vector<Shape>& tensors);

struct Walk {
  struct Operand {
    std::string name;
    Tensor tensor;
    bool spreadsRow = false;
  };

  Grid grid;
  std::vector<Operand> operands;
  Route reading;
  std::optional<Shape> guides; ///< The shape, in elements, that the guide tiles describe.
  bool wideDst = true;

  /// A program with the buffers of the operands, the guides and the result. The operands have
  /// tiles of the result's size, and with guides those are full.
  Program program(Kernel compute, const Tensor& result) const;
};

} // namespace tw::ops
