// The one device operation behind all collectives: whole pages pass between the chips of each row,
// or of each column, of a mesh, and may be added up on their way.
#pragma once

#include "ops/Operation.h"

namespace tw::ops::collectives {

/// ttnn's `Topology`. Within a row or a column, a mesh is a line and a torus a ring.
enum class Topology : uint8_t { Linear, Ring, Mesh, Torus };

/// How a caller wants the links used.
struct Routing {
  std::optional<int64_t> cluster_axis;
  std::optional<int64_t> num_links;
  std::optional<Topology> topology;
};

enum class Pattern : uint8_t {
  AllGather,
  AllToAll,
  ReduceScatter,
  Partition,
  Broadcast,
  PointToPoint
};

struct Exchange {
  Pattern pattern;
  uint32_t cluster_axis = 1;
  /// The axes along which the input is cut, and the result joined, counted from the end. With
  /// neither, a reduction leaves each chip one run of the pages, and an all-gather, whose result
  /// must be its input, fills in the rest.
  std::optional<int32_t> split_dim;
  std::optional<int32_t> join_dim;
  Shape shape; ///< Of the result.
  /// Of the partial sums of a reduction: the input's own, or its type in a 32-bit DST.
  std::optional<DataFormat> sums;
  MeshCoordinate sender;
  MeshCoordinate receiver;
};

/// Whether pieces of `extent` elements along an axis, counted from the end, are whole pages.
bool keepsPagesWhole(const Tensor& tensor, int32_t dim, uint32_t extent);

/// `routing.cluster_axis` is not used. A reduction takes tiles, and no integers below 32 bits.
Tensor run(const Exchange& exchange, const Tensor& input, const Routing& routing,
           const Output& output);

} // namespace tw::ops::collectives
