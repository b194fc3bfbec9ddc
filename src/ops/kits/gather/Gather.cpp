// Chooses the launches of a gather.

#include "ops/kits/gather/GatherOperation.h"

#include "ops/kits/gather/Arguments.h"

#include <cmath>
#include <numeric>

namespace tw::ops {
namespace {

using gathering::heightOf, gathering::widthOf;

/// With two more leading axes, of extent 1.
Piece asMatrix(Piece piece) {
  piece.view.insert(piece.view.begin(), 2, 1);
  for (AxisMap& map : piece.axes)
    map.from += 2;
  piece.axes.insert(piece.axes.begin(), {{.from = 0}, {.from = 1}});
  return piece;
}

/// Whether every column of the piece keeps its place in a face of a tile.
bool keepsFaces(const Tensor& source, const Piece& piece, const Shape& result) {
  if (source.layout() != Layout::Tile || isBlockFloat(source.dtype()) || piece.axes.empty())
    return false;
  const auto aligned = [](uint32_t count) { return count % kFaceSide == 0; };
  const AxisMap& map = piece.axes.back();
  const uint32_t width = widthOf(source.shape());
  const uint32_t end = map.begin + map.length;
  return map.from + 1 == piece.view.size() && map.step == 1 && map.divisor == 1 && map.shift == 0 &&
         map.length <= map.period && aligned(map.start) && aligned(map.begin) &&
         (aligned(end) || end == result.back()) &&
         (piece.view.back() == width || (aligned(piece.view.back()) && aligned(width)));
}

/// Whether the piece's rows follow one another in the source too.
bool keepsRowsTogether(const Tensor& source, const Piece& piece) {
  const size_t rank = piece.axes.size();
  if (rank < 2 || piece.view.back() != widthOf(source.shape()))
    return false;
  const AxisMap& map = piece.axes[rank - 2];
  return map.from + 2 == rank && map.step == 1 && map.divisor == 1 && map.ratio == 0 &&
         std::min(map.period, heightOf(source.shape())) >= kFaceSide / 2;
}

bool keepsRowsTogether(const std::vector<Tensor>& sources, const Arrangement& arrangement) {
  return !arrangement.indices && std::ranges::equal(sources, arrangement.pieces,
                                                    [](const Tensor& source, const Piece& piece) {
                                                      return keepsRowsTogether(source, piece);
                                                    });
}

/// The row of a face is a slow way to move many elements. It saves a launch, though, and for
/// indices the untilizing of a whole table.
bool prefersFaces(const std::vector<Tensor>& sources, const Arrangement& arrangement) {
  constexpr uint64_t kFewElements = 2048 * kFaceSide;
  constexpr uint64_t kSlowdown = 10;
  uint64_t inSingleRows = 0;
  for (size_t i = 0; i < sources.size(); ++i) {
    const Piece& piece = arrangement.pieces[i];
    if (!keepsFaces(sources[i], piece, arrangement.shape))
      return false;
    uint64_t elements = 1;
    for (const AxisMap& map : piece.axes)
      elements *= map.length;
    if (arrangement.indices || !keepsRowsTogether(sources[i], piece))
      inSingleRows += elements;
  }
  const uint64_t whole = arrangement.indices ? sources.front().spec().elements()
                                             : TensorSpec{arrangement.shape}.elements();
  return inSingleRows <= std::max(kFewElements, whole / kSlowdown);
}

/// Short rows are stored many to a page, so that they can travel together.
Shape inLongRows(const Shape& shape, DataFormat format) {
  constexpr uint32_t kShortRowBytes = 512;
  const uint32_t width = widthOf(shape);
  const uint32_t rows = std::gcd(heightOf(shape), heightOf(shape) < kTileSide ? 0 : kTileSide);
  if (width % kTileSide != 0 || width * info(format).elementBytes > kShortRowBytes)
    return shape;
  return {static_cast<uint32_t>(TensorSpec{shape}.elements() / width / rows), rows * width};
}

/// Untilizes the tiles that a piece takes from, and makes the piece refer to the rows.
Tensor untilizeFor(const Tensor& source, Piece& piece, bool isTable, const Output& output) {
  Piece box = Piece::whole(source.shape());
  if (piece.view == source.shape() && !isTable) {
    for (AxisMap& map : piece.axes) {
      AxisMap& kept = box.axes[map.from];
      kept.start =
          map.from + 2 >= piece.view.size() ? map.start / kTileSide * kTileSide : map.start;
      map.start -= kept.start;
      kept.length = kept.period = map.start + (map.period - 1) * map.step + 1;
    }
    piece.view = box.end();
  }
  const Shape shape = box.end();
  const DataFormat format = rowFormat(source.dtype());
  const TensorSpec rows = {isTable ? shape : inLongRows(shape, format), format, Layout::RowMajor};
  const MemoryConfig memory = onTheWay(*source.device(), rows, output).memory_config.value();
  return gather(
      {source},
      {.shape = shape, .pieces = {box}, .layout = rows.layout, .box = Piece::whole(shape)},
      {.output_tensor = Tensor(rows, source.device(), memory)});
}

DataFormat formatOf(const Tensor& source, const Arrangement& arrangement, Layout layout,
                    const Output& output) {
  const DataFormat natural = arrangement.format.value_or(source.dtype());
  if (layout == Layout::RowMajor || !output.dtype)
    return layout == Layout::RowMajor ? rowFormat(natural) : natural;
  // The packer can make block floats on the way. Any other type is converted from exact values.
  return rowFormat(*output.dtype) == rowFormat(natural) ? *output.dtype : rowFormat(natural);
}

} // namespace

Piece Piece::whole(const Shape& view) {
  Piece piece = {.view = view};
  for (uint32_t axis = 0; axis < view.size(); ++axis)
    piece.axes.push_back({.from = axis, .period = view[axis], .length = view[axis]});
  return piece;
}

Shape Piece::end() const {
  Shape shape;
  for (const AxisMap& map : axes)
    shape.push_back(map.begin + map.length);
  return shape;
}

bool Piece::isWhole() const {
  for (uint32_t axis = 0; axis < axes.size(); ++axis) {
    const AxisMap& map = axes[axis];
    if (map.from != axis || map.length != view[axis] || map.period != view[axis] ||
        map.begin != 0 || map.shift != 0 || map.divisor != 1 || map.ratio != 0)
      return false;
  }
  return true;
}

bool isWholeTiles(const TensorSpec& source, const Piece& piece, const Shape& result) {
  if (source.layout != Layout::Tile || !source.keepsPagesAs(piece.view))
    return false;
  const auto aligned = [](uint32_t count) { return count % kTileSide == 0; };
  const size_t rank = piece.axes.size();
  for (size_t i = 0; i < std::min<size_t>(rank, 2); ++i) {
    const AxisMap& map = piece.axes[rank - 1 - i];
    const uint32_t end = map.begin + map.length;
    const bool wraps = map.shift != 0 || map.length > map.period;
    if (map.from + 2 < rank || map.step != 1 || map.divisor != 1 || map.ratio != 0 ||
        !aligned(map.start) || !aligned(map.begin) ||
        (!aligned(end) && end != result[rank - 1 - i]) ||
        (wraps && (!aligned(map.period) || !aligned(map.shift))))
      return false;
  }
  return true;
}

Tensor gather(const std::vector<Tensor>& sources, const Arrangement& arrangement,
              const Output& output) {
  const Tensor& first = sources.front();
  const Shape& shape = arrangement.shape;
  const Layout layout = arrangement.layout.value_or(first.layout());
  if (layout == Layout::RowMajor && output.dtype && isBlockFloat(*output.dtype))
    refuse("dtype", "a type that can lie in rows", info(*output.dtype).name,
           "block floats exist only in ttnn.TILE_LAYOUT");

  // Only zero can be written into a block float's tile.
  bool byTiles = !arrangement.indices && !hasGaps(shape, arrangement.pieces) &&
                 (arrangement.fill == 0 || !isBlockFloat(first.dtype()));
  for (size_t i = 0; i < sources.size(); ++i)
    byTiles = byTiles && isWholeTiles(sources[i].spec(), arrangement.pieces[i], shape);

  const TensorSpec result = {shape, formatOf(first, arrangement, layout, output), layout};
  // A box may also be all of a tiled output with its last two axes exchanged. Then that need not
  // exist yet.
  const Piece box = asMatrix(arrangement.box.value_or(Piece::whole(shape)));
  TensorSpec stored = result;
  if (arrangement.box)
    stored.shape = transposes(box) ? arrangement.box->view : output.output_tensor.value().shape();
  Output placed = placedLike(first, stored.shape, layout, output);
  if (result.elements() == 0) // Nothing is launched.
    return launch<Gather>({.result = result, .stored = stored.shape}, {sources}, placed);

  const bool byFaces =
      !byTiles &&
      (layout == Layout::Tile || arrangement.indices || keepsRowsTogether(sources, arrangement)) &&
      prefersFaces(sources, arrangement);
  if (byFaces && layout == Layout::RowMajor && arrangement.indices) {
    Arrangement inTiles = arrangement;
    inTiles.layout = Layout::Tile;
    const Tensor tiles =
        gather(sources, inTiles, onTheWay(*first.device(), {shape, first.dtype()}, placed));
    return gather({tiles}, {shape, {Piece::whole(shape)}, layout}, placed);
  }
  Gather::operation_attributes_t attributes = {.result = result,
                                               .fill = arrangement.fill,
                                               .byFaces = byFaces,
                                               .stored = stored.shape,
                                               .box = box};
  Gather::tensor_args_t tensors = {sources, arrangement.indices};
  for (size_t i = 0; i < sources.size(); ++i) {
    Piece piece = arrangement.pieces[i];
    if (!byTiles && !byFaces && sources[i].layout() == Layout::Tile) {
      placed = reserved(first.device(), stored, placed);
      tensors.sources[i] = untilizeFor(sources[i], piece, arrangement.indices.has_value(), placed);
    }
    attributes.pieces.push_back(asMatrix(std::move(piece)));
  }
  return launch<Gather>(attributes, std::move(tensors), placed);
}

Tensor gather(const Tensor& source, const Piece& piece, const Output& output, uint32_t fill) {
  return gather({source}, {.shape = piece.end(), .pieces = {piece}, .fill = fill}, output);
}

Tensor gatherOrAlias(const Tensor& source, const Piece& piece, const Output& output,
                     uint32_t fill) {
  if (piece.isWhole() && piece.view == source.shape() && fill == 0)
    return deliver(source, output);
  return gather(source, piece, output, fill);
}

uint32_t fillBits(std::string_view argument, double value, DataFormat format) {
  if (format == DataFormat::Float32)
    return std::bit_cast<uint32_t>(static_cast<float>(value));
  if (!isInteger(format))
    return toBFloat16(static_cast<float>(value));
  const int64_t count = int64_t{1} << 8 * info(format).elementBytes;
  const int64_t least = format == DataFormat::Int32 ? -count / 2 : 0;
  if (value != std::trunc(value) || value < static_cast<double>(least) ||
      value >= static_cast<double>(least + count))
    refuse(argument,
           concat("a whole number from ", least, " to ", least + count - 1, " for a tensor of ",
                  info(format).name),
           Value(value).text());
  return static_cast<uint32_t>(static_cast<int64_t>(value));
}

Shape checkedShape(std::string_view argument, const std::vector<double>& extents) {
  constexpr uint32_t kMostElements = 1U << 31;
  double elements = 1;
  for (const double extent : extents)
    elements *= std::max(extent, 1.0);
  if (elements > kMostElements)
    refuse(argument, concat("for a tensor of at most ", kMostElements, " elements"),
           concat("one of ", elements));
  return {extents.begin(), extents.end()};
}

Output onTheWay(const Device& device, const TensorSpec& spec, const Output& output) {
  constexpr uint64_t kForBuffers = 128 << 10;
  const uint64_t bytes = dividedUp(spec.pages(), device.chip().workers.size()) *
                         tensix::alignUp(spec.pageBytes(), tensix::kL1Alignment);
  const bool comesLater = !output.output_tensor && output.memory_config &&
                          output.memory_config->space == tensix::MemorySpace::L1;
  if (comesLater || 2 * bytes + kForBuffers > freeL1Bytes(device))
    return inDram();
  return {.memory_config = MemoryConfig{tensix::MemorySpace::L1}};
}

Output reserved(const DevicePtr& device, const TensorSpec& spec, Output output) {
  const MemoryConfig memory = output.memory_config.value_or(MemoryConfig{});
  if (!output.output_tensor && memory.space == tensix::MemorySpace::L1 &&
      output.dtype.value_or(spec.format) == spec.format && canHold(memory, spec))
    output.output_tensor = Tensor(spec, device, memory);
  return output;
}

Output placedLike(const Tensor& input, const Shape& shape, Layout layout, Output output) {
  if (output.memory_config || output.output_tensor)
    return output;
  const MemoryConfig& memory = input.memoryConfig();
  const TensorSpec spec = {shape, rowFormat(input.dtype()), layout};
  if (shape != input.shape())
    output.memory_config = recut(memory, spec);
  else
    output.memory_config = layout == input.layout() ? memory : fitted(memory, spec);
  return output;
}

} // namespace tw::ops
