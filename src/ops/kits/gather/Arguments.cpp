#include "ops/kits/gather/Arguments.h"

#include "ops/framework/Records.h"

#include <climits>

namespace tw::ops {
namespace gathering {
namespace {

bool isPlain(const wire::Axis& axis) {
  return axis.begin == 0 && axis.end == axis.extent && axis.period == axis.extent &&
         axis.divisor == 1 && axis.shift == 0 && axis.ratio == 0;
}

} // namespace

uint32_t appendPlace(Words& arguments, const Tensor& tensor) {
  const tensix::Buffer& buffer = *tensor.buffer();
  wire::Place place = {buffer.address(), buffer.pageStride(), tensor.pageColumns(),
                       tensor.pagesPerRow(), buffer.space() == tensix::MemorySpace::Dram};
  if (!buffer.sharding())
    return appendRecord(arguments, place);
  const tensix::Sharding shards = buffer.sharding()->squeezed();
  place.rank = shards.tensorPages.size();
  const uint32_t index = appendRecord(arguments, place);
  const auto banks = static_cast<uint32_t>(shards.cores.size());
  appendRecord(arguments,
               wire::Dealing{banks,
                             shards.contiguous ? static_cast<uint32_t>(shards.shardsPerCore()) : 1,
                             static_cast<uint32_t>(shards.pagesPerShard())});
  wire::ShardAxis next = {.shardStride = 1, .pageStride = 1};
  for (size_t axis = place.rank; axis-- > 0;) {
    next.extent = shards.tensorPages[axis];
    next.size = shards.shardPages[axis];
    appendRecord(arguments, next);
    next.shardStride *= shards.shardsAlong(axis);
    next.pageStride *= next.size;
  }
  const Words accessor = buffer.accessorWords(); // It ends with the banks.
  arguments.insert(arguments.end(), accessor.end() - dividedUp(banks, 2), accessor.end());
  return index;
}

void appendPiece(Words& arguments, const Piece& piece, const Shape& result, const Tensor& source,
                 uint32_t place, bool inTiles) {
  const size_t rank = piece.axes.size();
  const auto cellSide = [&](size_t axis) { return inTiles && axis + 2 >= rank ? kTileSide : 1; };
  Shape strides(rank, 1);
  for (size_t axis = rank - 1; axis > 0; --axis)
    strides[axis - 1] = strides[axis] * dividedUp(piece.view[axis], cellSide(axis));

  uint32_t origin = 0;
  std::vector<wire::Axis> axes;
  for (size_t i = 0; i < rank; ++i) {
    const AxisMap& map = piece.axes[i];
    const uint32_t side = cellSide(i);
    const uint32_t extent = dividedUp(i < 2 ? 1 : result[i - 2], side);
    const uint32_t period = dividedUp(map.period, side);
    origin += map.start / side * strides[map.from];
    if (extent == 1 && i + 1 != rank)
      continue;
    wire::Axis axis = {.extent = extent,
                       .stride = period == 1 ? 0 : map.step * strides[map.from],
                       .begin = map.begin / side,
                       .end = dividedUp(map.begin + map.length, side),
                       .divisor =
                           period == 1 ? extent : map.divisor, // One cell makes one long run.
                       .shift = map.shift / side,
                       .period = period,
                       .ratio = map.ratio};
    // Rows that follow one another through two axes are one longer run.
    if (!axes.empty() && i + 1 != rank && isPlain(axis) && isPlain(axes.back()) &&
        axes.back().stride == axis.stride * axis.extent) {
      axis.extent = axis.end = axis.period = axis.extent * axes.back().extent;
      axes.pop_back();
    }
    axes.push_back(axis);
  }
  const uint32_t height = heightOf(source.shape());
  wire::Piece record = {.tensor = static_cast<uint16_t>(place),
                        .rank = static_cast<uint8_t>(axes.size()),
                        .rowCells = widthOf(source.shape()),
                        .origin = origin,
                        .matrixRows = height % kTileSide == 0 ? 0 : height};
  for (size_t i = 0; i < std::min<size_t>(axes.size(), CHAR_BIT); ++i)
    record.plainAxes |= isPlain(axes.rbegin()[i]) << i;
  appendRecord(arguments, record);
  for (const wire::Axis& axis : axes)
    appendRecord(arguments, axis);
}

} // namespace gathering

size_t mostSources(const std::vector<Tensor>& sources, size_t rank) {
  using namespace gathering;
  // Axes of extent 1 are left out, and no tensor has room for more that are longer.
  constexpr uint32_t kMostAxes = 34;
  size_t placeWords = 0;
  for (const Tensor& source : sources) {
    Words place;
    appendPlace(place, source);
    placeWords = std::max(placeWords, place.size());
  }
  const size_t pieceBytes =
      sizeof(wire::Piece) + std::min<size_t>(rank + 1, kMostAxes) * sizeof(wire::Axis);
  return (kMostRuntimeArguments - kWalkWords - 2) / (placeWords + pieceBytes / sizeof(uint32_t));
}

} // namespace tw::ops
