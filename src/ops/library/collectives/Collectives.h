// The collectives on tensors of any shape, layout and type. Without a `cluster_axis` they span the
// whole mesh, in the order of its chips, and take the rows and the columns in turn.
#pragma once

#include "ops/library/collectives/Exchange.h"

namespace tw::ops::collectives {

/// The chips that work together.
uint32_t ranksOf(const Tensor& input, const Routing& routing);

Tensor allGather(const Tensor& input, int64_t dim, const Routing& routing, const Output& output);
/// One tensor for each rank.
std::vector<Tensor> allBroadcast(const Tensor& input, const Routing& routing, const Output& output);
/// Rank j gets the j-th part of each rank's input along `splitDim`, joined along `joinDim`.
Tensor allToAll(const Tensor& input, int64_t splitDim, int64_t joinDim, const Routing& routing,
                const Output& output);
Tensor partition(const Tensor& input, int64_t dim, const Routing& routing, const Output& output);

// With `wideSums`, partial sums travel in 32 bits and are rounded once. Otherwise each chip rounds
// them to the input's type.
Tensor reduceScatter(const Tensor& input, int64_t dim, bool wideSums, const Routing& routing,
                     const Output& output);
Tensor allReduce(const Tensor& input, bool wideSums, const Routing& routing, const Output& output);

Tensor broadcast(const Tensor& input, MeshCoordinate sender, const Routing& routing,
                 const Output& output);
/// Only the receiver's shard of the result is written.
Tensor pointToPoint(const Tensor& input, MeshCoordinate sender, MeshCoordinate receiver,
                    const Routing& routing, const Output& output);

} // namespace tw::ops::collectives
