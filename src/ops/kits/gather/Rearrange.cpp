#include "ops/kits/gather/Rearrange.h"

#include "ops/kits/gather/Retile.h"

#include <numeric>

namespace tw::ops {
namespace {

using Order = std::vector<uint32_t>;

Order identity(size_t rank) {
  Order order(rank);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

/// A tensor on its way, whose axes are those of the input that `order` names.
struct Stage {
  Tensor tensor;
  Order order;

  Piece pieceFor(const Order& wanted) const {
    const Piece whole = Piece::whole(tensor.shape());
    Piece piece = {.view = whole.view};
    for (const uint32_t axis : wanted)
      piece.axes.push_back(whole.axes[std::ranges::find(order, axis) - order.begin()]);
    return piece;
  }

  Tensor arranged(const Order& wanted, Layout layout, DataFormat format, const Output& output,
                  uint32_t fill = 0) const {
    const Piece piece = pieceFor(wanted);
    return gather({tensor}, {piece.end(), {piece}, layout, format, fill}, output);
  }

  /// In tiles, which are transposed as they are written.
  Tensor arrangedAndTransposed(const Order& wanted, const Output& output, uint32_t fill) const {
    const Piece piece = pieceFor(wanted);
    Shape stored = piece.end();
    std::swap(stored.back(), stored.end()[-2]);
    Piece box = Piece::whole(stored);
    std::swap(box.axes.back(), box.axes.end()[-2]);
    return gather({tensor}, {piece.end(), {piece}, Layout::Tile, tensor.dtype(), fill, {}, box},
                  output);
  }
};

/// Picking single elements is quicker than transposing tiles that are nearly all padding.
bool fillsTiles(uint32_t height, uint32_t width) {
  constexpr uint32_t kFewestElements = 16;
  return std::min(height, kTileSide) * std::min(width, kTileSide) >= kFewestElements;
}

/// As in ttnn, the height or block shards of one matrix are transposed with it.
std::optional<MemoryConfig> transposedShards(const Tensor& input, const Order& order) {
  const size_t rank = order.size();
  MemoryConfig memory = input.memoryConfig();
  if (rank < 2 || !memory.shardSpec || memory.layout == TensorMemoryLayout::WidthSharded)
    return std::nullopt;
  TensorSpec spec = input.spec();
  std::swap(spec.shape[rank - 1], spec.shape[rank - 2]);
  if (order[rank - 1] != rank - 2 || order[rank - 2] != rank - 1 ||
      spec.elements() != uint64_t{spec.shape[rank - 1]} * spec.shape[rank - 2])
    return std::nullopt;
  memory.ndShardSpec.reset();
  std::ranges::reverse(memory.shardSpec->shape);
  NodeRange& range = memory.shardSpec->grid.front();
  if (memory.layout == TensorMemoryLayout::HeightSharded)
    memory.layout = TensorMemoryLayout::WidthSharded;
  else
    range.last = {range.first[0] + sizeOf(range).y - 1, range.first[1] + sizeOf(range).x - 1};
  const Grid workers = input.device()->chip().workers;
  if (!hasShardsInL1(input) || range.last[0] >= workers.x || range.last[1] >= workers.y ||
      !canHold(memory, spec))
    return std::nullopt;
  return memory;
}

} // namespace

Tensor toLayout(const Tensor& input, Layout layout, const Output& output, uint32_t fill) {
  if (input.layout() == layout && fill == 0 && (layout == Layout::Tile || !output.dtype))
    return input;
  return gather({layout == Layout::RowMajor ? retile(input, {}) : input},
                {.shape = input.shape(),
                 .pieces = {Piece::whole(input.shape())},
                 .layout = layout,
                 .fill = fill},
                output);
}

Tensor tiled(const Tensor& input) {
  return input.layout() == Layout::Tile ? input : toLayout(input, Layout::Tile, inDram());
}

Tensor toMemoryConfig(const Tensor& input, const Output& output) {
  const MemoryConfig& own = input.memoryConfig();
  const MemoryConfig wanted = output.output_tensor ? output.output_tensor->memoryConfig()
                                                   : output.memory_config.value_or(own);
  const MemoryConfig memory = completed(wanted, input.spec(), input.device()->chip(), own);
  if (output.dtype.value_or(input.dtype()) != input.dtype() || !canHold(memory, input.spec()) ||
      pageColumnsOf(memory, input.spec()) == input.pageColumns())
    return deliver(input, output);
  return gather(input, Piece::whole(input.shape()), output);
}

void warnIfLacksShardSpec(const Output& output) {
  if (output.memory_config && output.memory_config->lacksShardSpec())
    warnCard("its memory config needs a shard spec", "use ttnn.create_sharded_memory_config");
}

Tensor inWholeRows(const Tensor& input) {
  return input.hasSplitRows() ? toMemoryConfig(input, input.memoryConfig().interleaved()) : input;
}

void writeInto(const Tensor& target, const Piece& box, const Tensor& input) {
  const Shape shape = box.end();
  const auto endsWithTile = [&](const AxisMap& map) {
    return map.length % kTileSide == 0 || map.start + map.length == box.view[map.from];
  };
  if (input.spec().elements() == 0)
    return;
  if (target.layout() == Layout::Tile &&
      !(isWholeTiles(target.spec(), box, shape) &&
        std::ranges::all_of(box.axes | std::views::reverse | std::views::take(2), endsWithTile))) {
    const Tensor rows = toLayout(target, Layout::RowMajor, inDram());
    writeInto(rows, box, input);
    toLayout(rows, Layout::Tile, {.dtype = target.dtype(), .output_tensor = target});
    return;
  }
  Tensor source = input;
  if (rowFormat(input.dtype()) != rowFormat(target.dtype()))
    source = deliver(input, {rowFormat(target.dtype()), MemoryConfig{}});
  else if (input.sharesStorageWith(target))
    source = clone(input, inDram());
  gather({source},
         {.shape = shape,
          .pieces = {Piece::whole(shape)},
          .layout = target.layout(),
          .format = target.dtype(),
          .box = box},
         {.output_tensor = target});
}

Tensor inLayoutOf(const Tensor& input, const Output& output,
                  const std::function<Tensor(const Output&)>& run) {
  if (input.layout() == Layout::Tile)
    return run(output);
  if (output.dtype && isBlockFloat(*output.dtype))
    refuse("dtype", "a type that a row-major result can have", info(*output.dtype).name);
  const Tensor result = run({output.dtype, MemoryConfig{}});
  return toLayout(result, Layout::RowMajor,
                  placedLike(input, result.shape(), Layout::RowMajor, output));
}

Tensor reshape(const Tensor& input, const Shape& shape, const Output& output) {
  if (const std::optional<Tensor> same = input.viewAs(shape))
    return deliver(*same, output);
  return gather(input, Piece::whole(shape), output);
}

// While the last axis stays last, rows or tiles move whole. Otherwise the old and the new last axis
// are brought together, exchanged by transposing tiles, and the other axes put in their order.
Tensor permute(const Tensor& input, const Order& order, const Output& output, uint32_t fill) {
  const Shape& shape = input.shape();
  const size_t rank = shape.size();
  const uint32_t last = rank - 1;
  Shape permuted;
  for (const uint32_t axis : order)
    permuted.push_back(shape[axis]);
  Output placed = output;
  if (!placed.memory_config && !placed.output_tensor)
    placed.memory_config = transposedShards(input, order);
  placed = placedLike(input, permuted, input.layout(), placed);
  const DataFormat exact = rowFormat(input.dtype());

  Stage stage = {input, identity(rank)};
  if (rank >= 2 && order.back() != last && fillsTiles(shape[order.back()], shape[last])) {
    Order together = order;
    std::erase(together, last);
    together.push_back(last);
    placed = reserved(input.device(), {permuted, input.dtype(), input.layout()}, placed);
    if (input.layout() == Layout::Tile && order.back() != last - 1 && order[last - 1] == last)
      return stage.arrangedAndTransposed(together, placed, fill);
    const auto stageIn = [&](Layout layout) -> Stage {
      TensorSpec spec = {{}, exact, layout};
      for (const uint32_t axis : together)
        spec.shape.push_back(shape[axis]);
      return {stage.arranged(together, layout, exact, onTheWay(*input.device(), spec, placed)),
              together};
    };
    if (input.layout() != Layout::Tile || order.back() != last - 1)
      stage = stageIn(Layout::Tile);
    std::swap(together[last - 1], together[last]);
    if (together != order)
      stage = stageIn(Layout::RowMajor);
  }
  return stage.arranged(order, input.layout(), input.dtype(), placed, fill);
}

Tensor transpose(const Tensor& input, int64_t dim1, int64_t dim2, const Output& output,
                 uint32_t fill) {
  const size_t rank = input.shape().size();
  Order order = identity(std::max<size_t>(rank, 1));
  const uint32_t first = normalizeDim("dim1", dim1, order.size());
  std::swap(order[first], order[normalizeDim("dim2", dim2, order.size())]);
  order.resize(rank);
  return permute(input, order, output, fill);
}

} // namespace tw::ops
