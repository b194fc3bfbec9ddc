#include "ops/library/collectives/Collectives.h"

#include "ops/kits/gather/Rearrange.h"
#include "ops/kits/walk/Walk.h"

#include <numeric>

namespace tw::ops::collectives {
namespace {

/// The axes of the mesh along which anything must move, from the outer to the inner.
std::vector<uint32_t> axesOf(const Tensor& input, const Routing& routing) {
  if (routing.cluster_axis && routing.cluster_axis != 0 && routing.cluster_axis != 1)
    refuse("cluster_axis", "0, 1 or None", concat(*routing.cluster_axis));
  if (input.onAllChips().chips() != input.chips())
    refuse("input_tensor", "on all chips of its mesh", concat("on ", input.chips()));
  std::vector<uint32_t> axes;
  const Mesh& mesh = *input.device();
  for (const uint32_t axis : {0, 1})
    if ((mesh.hasOneAxis || routing.cluster_axis.value_or(axis) == axis) && mesh.shape()[axis] > 1)
      axes.push_back(axis);
  if (axes.empty())
    warnCard("a collective needs more than one chip along its axis of the mesh");
  return axes;
}

/// Calls `step(tensor, axis of the mesh, output)` for each axis. Only the last gets `output`.
Tensor inTurn(Tensor tensor, const std::vector<uint32_t>& axes, const Output& output, auto step) {
  if (axes.empty())
    return clone(tensor, output);
  for (const uint32_t axis : axes)
    tensor = step(tensor, axis, axis == axes.back() ? output : Output{});
  return tensor;
}

int32_t fromEnd(std::string_view name, int64_t dim, const Tensor& tensor) {
  const size_t rank = tensor.shape().size();
  return static_cast<int32_t>(normalizeDim(name, dim, rank)) - static_cast<int32_t>(rank);
}

Shape scaled(Shape shape, int32_t dim, uint32_t times, uint32_t over) {
  shape.end()[dim] = shape.end()[dim] * times / over;
  return shape;
}

void requireDivisible(const Tensor& input, int32_t dim, uint32_t ranks) {
  if (const uint32_t extent = input.shape().end()[dim]; extent % ranks != 0)
    refuse("input_tensor", concat("a multiple of ", ranks, " long along the axis that is cut"),
           concat(extent));
}

/// As `output`, or else like the input. Its shards would not fit a result of another shape.
Output placed(const Tensor& input, Output output) {
  if (!output.memory_config)
    output.memory_config = input.is_sharded() ? MemoryConfig{} : input.memoryConfig();
  return output;
}

// Where a chunk would end within a page, the chunks are instead *stacked* along a new first axis.

Shape stackOf(const Shape& chunk, uint32_t ranks) {
  Shape shape = withRank(chunk, 2);
  shape.insert(shape.begin(), ranks);
  return shape;
}

int32_t firstAxisOf(const Shape& shape) { return -static_cast<int32_t>(shape.size()); }

Tensor stacked(const Tensor& input, int32_t dim, uint32_t ranks) {
  Shape shape = withRank(scaled(input.shape(), dim, 1, ranks), 2);
  const auto position = static_cast<uint32_t>(std::ssize(shape) + dim);
  shape.insert(shape.begin() + position, ranks);
  std::vector<uint32_t> order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin(), order.begin() + position, order.begin() + position + 1);
  const Tensor rows = toLayout(input, Layout::RowMajor, {.memory_config = MemoryConfig{}});
  return toLayout(permute(reshape(rows, shape), order), input.layout(), {.dtype = input.dtype()});
}

Tensor joined(const Tensor& stack, const Shape& shape, int32_t dim, const Output& output) {
  std::vector<uint32_t> order(stack.shape().size());
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin(), order.begin() + 1, order.end() + dim);
  Output last = output;
  last.dtype = output.dtype.value_or(stack.dtype());
  return toLayout(reshape(permute(toLayout(stack, Layout::RowMajor), order), shape), stack.layout(),
                  last);
}

/// Runs an exchange whose `shape` is not yet set, and whose chunks may end anywhere.
Tensor rearrange(Exchange exchange, const Tensor& input, const Routing& routing,
                 const Output& output) {
  const uint32_t ranks = input.device()->shape()[exchange.cluster_axis];
  Tensor source = input;
  Shape chunk = input.shape();
  if (const std::optional<int32_t> dim = exchange.split_dim) {
    chunk = scaled(chunk, *dim, 1, ranks);
    if (!keepsPagesWhole(input, *dim, chunk.end()[*dim])) {
      source = stacked(input, *dim, ranks);
      exchange.split_dim = firstAxisOf(source.shape());
    }
  }
  const std::optional<int32_t> dim = exchange.join_dim;
  const Shape shape = exchange.shape = dim ? scaled(chunk, *dim, ranks, 1) : chunk;
  if (!dim || keepsPagesWhole(input, *dim, chunk.end()[*dim]))
    return run(exchange, source, routing, output);
  exchange.shape = stackOf(chunk, ranks);
  exchange.join_dim = firstAxisOf(exchange.shape);
  return joined(run(exchange, source, routing, {.memory_config = MemoryConfig{}}), shape, *dim,
                output);
}

/// Calls `reduce(tiles, type of the partial sums, output)`, and gives its result the input's form.
Tensor addedUp(const Tensor& input, bool wideSums, const Output& output, auto reduce) {
  const DataFormat own = input.dtype();
  return inLayoutOf(input, output, [&](Output target) {
    Tensor source = tiled(input);
    if (isInteger(own) && own != formatInDst(own))
      source = call("ttnn.typecast", {source}, {formatInDst(own), MemoryConfig{}});
    target.dtype = target.dtype.value_or(own);
    return deliver(reduce(source, wideSums || isInteger(own) ? formatInDst(own) : own, target),
                   target);
  });
}

} // namespace

uint32_t ranksOf(const Tensor& input, const Routing& routing) {
  const Mesh& mesh = *input.device();
  return routing.cluster_axis && !mesh.hasOneAxis ? mesh.shape()[*routing.cluster_axis]
                                                  : mesh.size();
}

Tensor allGather(const Tensor& input, int64_t dim, const Routing& routing, const Output& output) {
  std::vector<uint32_t> axes = axesOf(input, routing);
  std::ranges::reverse(axes);
  const int32_t along = fromEnd("dim", dim, input);
  return inTurn(input, axes, placed(input, output),
                [&](const Tensor& x, uint32_t axis, const Output& to) {
                  return rearrange({Pattern::AllGather, axis, std::nullopt, along}, x, routing, to);
                });
}

std::vector<Tensor> allBroadcast(const Tensor& input, const Routing& routing,
                                 const Output& output) {
  const Tensor stack = allGather(reshape(input, stackOf(input.shape(), 1)), 0, routing,
                                 {.memory_config = MemoryConfig{}});
  const Output each = {output.dtype, output.memory_config.value_or(input.memoryConfig())};
  std::vector<Tensor> all;
  for (uint32_t rank = 0; rank < stack.shape()[0]; ++rank) {
    Shape begin(stack.shape().size());
    Shape end = stack.shape();
    end[0] = (begin[0] = rank) + 1;
    all.push_back(reshape(call("ttnn.slice", {stack, begin, end}), input.shape(), each));
  }
  return all;
}

Tensor allToAll(const Tensor& input, int64_t splitDim, int64_t joinDim, const Routing& routing,
                const Output& output) {
  const std::vector<uint32_t> axes = axesOf(input, routing);
  if (axes.size() > 1)
    refuse("cluster_axis", "0 or 1 on a mesh that has rows and columns", "None");
  const int32_t split = fromEnd("out_dim", splitDim, input);
  const int32_t join = fromEnd("in_dim", joinDim, input);
  requireDivisible(input, split, ranksOf(input, routing));
  return inTurn(input, axes, placed(input, output),
                [&](const Tensor& x, uint32_t axis, const Output& to) {
                  return rearrange({Pattern::AllToAll, axis, split, join}, x, routing, to);
                });
}

Tensor partition(const Tensor& input, int64_t dim, const Routing& routing, const Output& output) {
  const std::vector<uint32_t> axes = axesOf(input, routing);
  const int32_t along = fromEnd("dim", dim, input);
  requireDivisible(input, along, ranksOf(input, routing));
  return inTurn(input, axes, placed(input, output),
                [&](const Tensor& x, uint32_t axis, const Output& to) {
                  return rearrange({Pattern::Partition, axis, along}, x, routing, to);
                });
}

Tensor reduceScatter(const Tensor& input, int64_t dim, bool wideSums, const Routing& routing,
                     const Output& output) {
  const std::vector<uint32_t> axes = axesOf(input, routing);
  const int32_t along = fromEnd("dim", dim, input);
  requireDivisible(input, along, ranksOf(input, routing));
  const auto reduce = [&](const Tensor& tiles, DataFormat sums, const Output& target) {
    return inTurn(tiles, axes, target, [&](const Tensor& x, uint32_t axis, const Output& to) {
      return rearrange({.pattern = Pattern::ReduceScatter,
                        .cluster_axis = axis,
                        .split_dim = along,
                        .sums = sums},
                       x, routing, to);
    });
  };
  return addedUp(input, wideSums, placed(input, output), reduce);
}

// Each chip adds up one run of the pages, in their place in the result, and sends it to the others.
Tensor allReduce(const Tensor& input, bool wideSums, const Routing& routing, const Output& output) {
  const std::vector<uint32_t> axes = axesOf(input, routing);
  const auto reduce = [&](const Tensor& tiles, DataFormat sums, const Output& target) {
    const bool converts = sums == DataFormat::Float32 && !isInteger(*target.dtype) &&
                          !paddingSpoils(tiles.shape(), *target.dtype);
    const Output direct = {converts ? target.dtype : sums, target.memory_config};
    return inTurn(tiles, axes, direct, [&](const Tensor& x, uint32_t axis, const Output& to) {
      const Exchange scatter = {.pattern = Pattern::ReduceScatter,
                                .cluster_axis = axis,
                                .shape = x.shape(),
                                .sums = sums};
      const Tensor runs = run(scatter, x, routing, to);
      return run({.pattern = Pattern::AllGather, .cluster_axis = axis, .shape = x.shape()}, runs,
                 routing, {.output_tensor = runs});
    });
  };
  return addedUp(input, wideSums, output, reduce);
}

Tensor broadcast(const Tensor& input, MeshCoordinate sender, const Routing& routing,
                 const Output& output) {
  input.device()->indexOf(sender);
  return inTurn(
      input, axesOf(input, routing), output, [&](const Tensor& x, uint32_t axis, const Output& to) {
        return rearrange({.pattern = Pattern::Broadcast, .cluster_axis = axis, .sender = sender}, x,
                         routing, to);
      });
}

// Along the column first, and then along the row.
Tensor pointToPoint(const Tensor& input, MeshCoordinate sender, MeshCoordinate receiver,
                    const Routing& routing, const Output& output) {
  const uint32_t chip = input.device()->indexOf(receiver);
  const bool stays = input.device()->indexOf(sender) == chip;
  TensorSpec spec = input.spec();
  spec.format = output.dtype.value_or(spec.format);
  const Tensor result = output.output_tensor
                            ? *output.output_tensor
                            : Tensor(spec, input.device(),
                                     completed(output.memory_config.value_or(input.memoryConfig()),
                                               spec, input.device()->chip(), input.memoryConfig()));
  requireShape("output_tensor", result, input.shape());
  std::vector<uint32_t> axes = axesOf(input, routing);
  std::erase_if(axes, [&](uint32_t axis) { return sender[axis] == receiver[axis]; });
  const MeshCoordinate corner = {receiver.row, sender.column};
  Tensor arrived = input;
  // Whatever converts the result would touch the other chips' shards too.
  const bool isDirect = !stays && result.spec() == input.spec() && !result.hasSplitRows();
  for (const uint32_t axis : axes)
    arrived = rearrange({.pattern = Pattern::PointToPoint,
                         .cluster_axis = axis,
                         .sender = axis == 0 ? sender : corner,
                         .receiver = axis == 0 ? corner : receiver},
                        arrived, routing,
                        isDirect && axis == axes.back() ? Output{.output_tensor = result}
                                                        : Output{.memory_config = MemoryConfig{}});
  if (!arrived.sharesStorageWith(result))
    clone(arrived.onChip(chip), {.output_tensor = result.onChip(chip)});
  return result;
}

} // namespace tw::ops::collectives
