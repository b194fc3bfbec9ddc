// Builds a gather's program: a reader of tiles or of rows, a writer, and between them a compute
// kernel if the layout or the format changes or tiles are transposed.

#include "ops/kits/gather/GatherOperation.h"

#include "ops/Operation.h"
#include "ops/kits/gather/Arguments.h"

#include <numeric>

namespace tw::ops {
namespace {

using namespace gathering;

uint32_t tilesIn(uint32_t elements) { return dividedUp(elements, kTileSide); }

/// In the order of their addresses among the reader's arguments.
std::vector<Tensor> readTensors(const Gather::tensor_args_t& tensors) {
  std::vector<Tensor> all = tensors.sources;
  if (tensors.indices)
    all.push_back(*tensors.indices);
  return all;
}

/// How the output is cut into units.
struct Cut {
  uint32_t matrices;
  uint32_t height;
  uint32_t width;
  uint32_t unitRows;
  uint32_t unitColumns;

  uint64_t units() const {
    return uint64_t{matrices} * dividedUp(height, unitRows) * dividedUp(width, unitColumns);
  }
};

/// A unit is tiles side by side: as many as leave work for every node. If its rows travel one by
/// one, long rows matter more than many nodes, because each packet takes a link's time.
Cut cutIntoTiles(const TensorSpec& result, uint32_t mostTiles, uint32_t nodes, bool movesRows) {
  constexpr uint32_t kFewRows = 8;
  const uint32_t height = heightOf(result.shape);
  const uint32_t width = widthOf(result.shape);
  Cut cut = {static_cast<uint32_t>(result.elements() / height / width), height, width, kTileSide,
             kTileSide * std::min(mostTiles, tilesIn(width))};
  const bool wantsLongRows = movesRows && height >= kFewRows;
  const uint32_t narrowest = (wantsLongRows ? 4 : 1) * kTileSide;
  while (cut.unitColumns > narrowest && cut.units() < (wantsLongRows ? nodes / 4 : nodes))
    cut.unitColumns = std::bit_ceil(cut.unitColumns) / 2;
  return cut;
}

/// Every row of a unit begins where DRAM can be read to. With two units, a node writes one while it
/// reads the other.
Cut cutIntoRows(const TensorSpec& result, const tensix::Chip& chip) {
  constexpr uint32_t kLongestRow = 8192;
  constexpr uint32_t kLargestUnit = 16384;
  const uint32_t size = info(result.format).elementBytes;
  const uint32_t width = widthOf(result.shape);
  const auto rows = static_cast<uint32_t>(result.elements() / width);
  const auto pitch = static_cast<uint32_t>(tensix::alignUp(
      std::min(width, kLongestRow / size) * uint64_t{size}, chip.dramReadAlignment));
  return {1, rows, width,
          std::min({wire::kMostUnitRows, kLargestUnit / pitch,
                    dividedUp(rows, 2 * chip.workers.size())}),
          pitch / size};
}

/// As an integer, an element passes through DST untouched: a NaN, a denormal or -0 too.
DataFormat asBits(DataFormat format) {
  const uint32_t size = info(format).elementBytes;
  if (size == 4)
    return DataFormat::UInt32;
  return size == 2 ? DataFormat::UInt16 : DataFormat::UInt8;
}

wire::Walk inFormat(wire::Walk walk, DataFormat format, uint32_t buffer) {
  walk.isBlockFloat = isBlockFloat(format);
  walk.elementBits =
      (info(format).tileBytes - (walk.isBlockFloat ? kTileElements / kFaceSide : 0)) * 8 /
      kTileElements;
  walk.buffer = buffer;
  return walk;
}

/// What happens between the reader and the writer.
struct Route {
  Route(const Gather::operation_attributes_t& attributes, const Tensor& source)
      : from(source.dtype()), to(attributes.result.format),
        readsTiles(source.layout() == Layout::Tile),
        writesTiles(attributes.result.layout == Layout::Tile),
        readsTransposed(readsTiles && !attributes.byFaces && transposes(attributes.pieces.front())),
        transposesTiles(readsTransposed || transposes(attributes.box)) {}

  bool computes() const { return from != to || readsTiles != writesTiles || transposesTiles; }
  bool movesBits() const { return from == to && !isBlockFloat(from); }

  DataFormat from;
  DataFormat to;
  bool readsTiles;
  bool writesTiles;
  bool readsTransposed; ///< The pieces exchange the last two axes, and not the box.
  bool transposesTiles;
};

void addConversion(Program& program, const Route& route, const WorkSplit& split, uint32_t tiles) {
  Kernel kernel = loadKernel(KernelRole::Compute, "gather/convert.cpp");
  kernel.compileTimeArgs = {!route.readsTiles, route.transposesTiles,
                            route.writesTiles ? 0 : tiles};
  kernel.commonRuntimeArgs = {tiles};
  kernel.runtimeArgs = split.ranges();
  program.kernels.push_back(std::move(kernel));
  const auto held = [&](DataFormat format) { return route.movesBits() ? asBits(format) : format; };
  program.buffers = {tileBuffer(wire::kReadBuffer, "read", held(route.from), 2, tiles),
                     tileBuffer(wire::kConvertedBuffer, "converted", held(route.to), 2, tiles)};
  if (!route.readsTiles && route.transposesTiles)
    program.buffers.push_back(
        tileBuffer(wire::kTilizedBuffer, "tilized", held(route.from), 1, tiles));
}

Kernel loadMover(KernelRole role, const char* path, const WorkSplit& split) {
  Kernel kernel = loadKernel(role, path);
  kernel.runtimeArgs = split.ranges();
  return kernel;
}

} // namespace

bool hasGaps(const Shape& shape, const std::vector<Piece>& pieces) {
  uint64_t covered = 0;
  for (const Piece& piece : pieces)
    covered +=
        std::accumulate(piece.axes.begin(), piece.axes.end(), uint64_t{1},
                        [](uint64_t count, const AxisMap& map) { return count * map.length; });
  return covered != TensorSpec{shape}.elements();
}

Gather::MultiCore::cached_program_t
Gather::MultiCore::create(const operation_attributes_t& attributes, const tensor_args_t& tensors,
                          Tensor& output) {
  const tensix::Chip& chip = output.device()->chip();
  const Route route(attributes, tensors.sources.front());
  const TensorSpec& result = attributes.result;
  const bool hasTiles = route.readsTiles || route.writesTiles;
  Program program;
  program.compute.fp32Dst = route.movesBits() && info(route.from).elementBytes != 2;
  const Cut cut = hasTiles
                      ? cutIntoTiles(result, program.compute.dstCapacity(), chip.workers.size(),
                                     route.readsTiles != route.writesTiles)
                      : cutIntoRows(result, chip);
  const WorkSplit split = split_work_to_cores(*output.device(), cut.units());
  const uint32_t tiles = cut.unitColumns / kTileSide;
  program.grid = split.grid;

  wire::Walk walk = {.height = cut.height,
                     .width = cut.width,
                     .fill = attributes.fill,
                     .unitColumns = static_cast<uint16_t>(cut.unitColumns),
                     .unitRows = static_cast<uint8_t>(cut.unitRows),
                     .pagesPerUnit = static_cast<uint8_t>(route.computes() ? tiles : 1),
                     .tensor = kWalkWords,
                     .pieces = static_cast<uint16_t>(attributes.pieces.size()),
                     .hasGaps = hasGaps(result.shape, attributes.pieces),
                     .padsTiles = route.writesTiles,
                     .transposes = route.readsTransposed};
  Kernel writer = loadMover(KernelRole::Writer, "gather/write.cpp", split);
  Words target;
  appendPlace(target, output);
  wire::Walk written =
      inFormat(walk, route.to, route.computes() ? wire::kConvertedBuffer : wire::kReadBuffer);
  written.pieces = 1;
  written.firstPiece = kWalkWords + target.size();
  appendPiece(target, attributes.box, result.shape, output, kWalkWords, route.writesTiles);
  appendRecord(writer.commonRuntimeArgs, written);
  writer.commonRuntimeArgs.insert(writer.commonRuntimeArgs.end(), target.begin(), target.end());

  Words records(kWalkWords);
  Words places;
  for (const Tensor& tensor : tensors.sources)
    places.push_back(appendPlace(records, tensor));
  walk.tensor = 0;
  walk.padsTiles |= attributes.byFaces;
  if (const std::optional<Tensor>& indices = tensors.indices) {
    const Tensor& table = tensors.sources.front();
    appendRecord(records,
                 wire::Indices{widthOf(indices->shape()), info(indices->dtype()).elementBytes,
                               !isInteger(indices->dtype()), heightOf(table.shape())});
    walk.tensor = places.emplace_back(appendPlace(records, *indices));
  }
  const bool readsWholeTiles = route.readsTiles && !attributes.byFaces;
  walk.firstPiece = records.size();
  for (size_t i = 0; i < tensors.sources.size(); ++i)
    appendPiece(records, attributes.pieces[i], result.shape, tensors.sources[i], places[i],
                readsWholeTiles);
  Kernel reader = loadMover(KernelRole::Reader,
                            readsWholeTiles    ? "gather/read_tiles.cpp"
                            : route.readsTiles ? "gather/read_faces.cpp"
                                               : "gather/read_rows.cpp",
                            split);
  appendRecord(reader.commonRuntimeArgs, inFormat(walk, route.from, wire::kReadBuffer));
  reader.commonRuntimeArgs.insert(reader.commonRuntimeArgs.end(), records.begin() + kWalkWords,
                                  records.end());
  program.kernels = {std::move(reader), std::move(writer)};

  if (route.computes())
    addConversion(program, route, split, tiles);
  else
    program.buffers = {byteBuffer(wire::kReadBuffer, "units",
                                  hasTiles ? uint64_t{tiles} * info(route.from).tileBytes
                                           : uint64_t{cut.unitRows} * cut.unitColumns *
                                                 info(route.from).elementBytes)};
  if (!readsWholeTiles)
    program.buffers.push_back(byteBuffer(wire::kStagingBuffer, "staging", wire::kStagingBytes, 1));
  if (!route.writesTiles &&
      (!attributes.box.isWhole() || output.shape() != result.shape || output.pagesPerRow() != 1))
    program.buffers.push_back(
        byteBuffer(wire::kWriterStagingBuffer, "realigned", wire::kStagingBytes, 1));
  return {std::move(program), std::move(places)};
}

void Gather::MultiCore::override_runtime_arguments(cached_program_t& cached,
                                                   const operation_attributes_t&,
                                                   const tensor_args_t& tensors, Tensor& output) {
  const std::vector<Tensor> read = readTensors(tensors);
  for (size_t i = 0; i < read.size(); ++i)
    cached.program.kernels[0].commonRuntimeArgs[cached.shared_variables[i]] =
        read[i].buffer()->address();
  cached.program.kernels[1].commonRuntimeArgs[kWalkWords] = output.buffer()->address();
}

void Gather::validate_on_program_cache_miss(const operation_attributes_t&,
                                            const tensor_args_t& tensors) {
  for (const Tensor& source : tensors.sources)
    checkedShape("input_tensor", {source.shape().begin(), source.shape().end()});
}

OpPerformanceModel Gather::create_op_performance_model(const operation_attributes_t& attributes,
                                                       const tensor_args_t& tensors,
                                                       Tensor& output) {
  const auto dramBytes = [](const Tensor& tensor) {
    return tensor.memoryConfig().space == tensix::MemorySpace::Dram
               ? tensor.spec().pages() * tensor.spec().pageBytes()
               : 0;
  };
  // Of each source, only the share that the result takes need be read, and that only once.
  uint64_t bytes = dramBytes(output) / (output.spec().elements() / attributes.result.elements()) +
                   (tensors.indices ? dramBytes(*tensors.indices) : 0);
  for (size_t i = 0; i < tensors.sources.size(); ++i) {
    const Tensor& source = tensors.sources[i];
    double taken = 1;
    for (const AxisMap& map : attributes.pieces[i].axes)
      taken *= tensors.indices ? map.length : map.period;
    const double share = std::min(1.0, taken / static_cast<double>(source.spec().elements()));
    bytes += static_cast<uint64_t>(share * static_cast<double>(dramBytes(source)));
  }
  const Route route(attributes, tensors.sources.front());
  if (!route.computes())
    return {.dram_bytes = bytes};
  const tensix::Chip& chip = output.device()->chip();
  const uint64_t tiles = TensorSpec{attributes.result.shape}.pages();
  return {dividedUp(tiles, chip.workers.size()) *
              tensix::cyclesFor(info(route.to).tileBytes, chip.timing.packer.bytesPerCycle),
          bytes};
}

} // namespace tw::ops
