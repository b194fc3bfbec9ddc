#include "ops/kits/walk/Walk.h"

namespace tw::ops {
namespace {

/// How many of the last tile's rows or columns are real.
uint32_t realPart(uint32_t extent) { return (extent - 1) % kTileSide + 1; }

walk::Part partOf(const Tensor& operand, const Shape& result) {
  const std::string_view spread = spreadOf(operand.shape(), result);
  if (spread == "NONE" || isBlockFloat(operand.dtype()) || !operand.tile().isFull())
    return walk::Part::Whole;
  return spread == "COL" ? walk::Part::LeftFaces : walk::Part::FirstRow;
}

} // namespace

Shape stridesOf(const Shape& shape, size_t rank, TileShape tile) {
  Shape strides = withRank(tilesOf(shape, tile), rank);
  uint32_t pages = 1;
  for (uint32_t& entry : strides | std::views::reverse) {
    const uint32_t extent = std::exchange(entry, entry == 1 ? 0 : pages);
    pages *= extent;
  }
  return strides;
}

void appendAxes(std::vector<uint32_t>& words, const Route& route,
                const std::vector<Shape>& tensors) {
  const size_t rank = route.extents.size();
  std::vector<uint32_t> order(route.fastest.rbegin(), route.fastest.rend());
  for (size_t axis = rank; axis-- > 0;)
    if (std::ranges::count(route.fastest, axis) == 0)
      order.push_back(axis);

  std::vector<std::vector<uint32_t>> entries; // The extent, and then the strides.
  for (const uint32_t axis : order) {
    std::vector<uint32_t> entry = {route.extents[axis]};
    bool continues = !entries.empty();
    for (const Shape& strides : tensors) {
      const uint32_t stride = strides[axis];
      continues = continues && stride == entries.back()[entry.size()] * entries.back()[0];
      entry.push_back(stride);
    }
    if (continues)
      entries.back()[0] *= entry[0];
    else if (entry[0] != 1)
      entries.push_back(std::move(entry));
  }
  if (entries.empty())
    entries.emplace_back(1 + tensors.size(), 1);
  words.push_back(entries.size());
  for (const std::vector<uint32_t>& entry : entries)
    words.insert(words.end(), entry.begin(), entry.end());
}

const char* spreadOf(const Shape& operand, const Shape& result) {
  const Shape from = withRank(operand, 2);
  const Shape to = withRank(result, 2);
  const bool down = from.end()[-2] != to.end()[-2];
  const bool across = from.back() != to.back();
  return down ? (across ? "SCALAR" : "ROW") : (across ? "COL" : "NONE");
}

bool paddingSpoils(const Shape& shape, DataFormat format) {
  return isBlockFloat(format) && withRank(shape, 1).back() % kFaceSide != 0;
}

bool rowsNeedZeros(DataFormat format) {
  return !isInteger(format) && format != DataFormat::Float32;
}

Program Walk::program(Kernel compute, const Tensor& result) const {
  std::vector<Tensor> tensors;
  std::vector<Shape> strides;
  for (const Operand& operand : operands) {
    tensors.push_back(operand.tensor);
    strides.push_back(stridesOf(operand.tensor.shape(), reading.extents.size(), result.tile()));
  }
  Program program = {.grid = grid, .compute = {.fp32Dst = wideDst}};

  Kernel reader = loadKernel(KernelRole::Reader, "walk/reader.cpp", tensors);
  reader.compileTimeArgs = {static_cast<uint32_t>(operands.size()), guides.has_value()};
  uint32_t addedToZeros = 0;
  uint32_t uint16 = 0;
  for (const Operand& operand : operands) {
    const DataFormat format = operand.tensor.dtype();
    addedToZeros |= uint32_t{wideDst && operand.spreadsRow && rowsNeedZeros(format)}
                    << program.buffers.size();
    uint16 |= uint32_t{format == DataFormat::UInt16} << program.buffers.size();
    const bool repeats = operand.tensor.spec().pages() < TensorSpec{reading.extents}.elements();
    reader.compileTimeArgs.push_back(
        repeats | static_cast<uint32_t>(partOf(operand.tensor, result.shape())) << 1);
    program.buffers.push_back(
        exactBuffer(program.buffers.size(), operand.name, format, 2 * walk::kBatch));
    program.buffers.back().reusesPages = repeats;
  }
  const Shape real = withRank(guides.value_or(Shape{}), 2);
  reader.commonRuntimeArgs = {realPart(real.end()[-2]), realPart(real.back())};
  appendAxes(reader.commonRuntimeArgs, reading, strides);
  reader.runtimeArgs = reading.runs;

  Kernel writer = loadKernel(KernelRole::Writer, "walk/writer.cpp", {result});
  appendAxes(writer.commonRuntimeArgs, reading,
             {stridesOf(result.shape(), reading.extents.size(), result.tile())});
  writer.runtimeArgs = reading.runs;

  compute.defines["ROWS_ADDED_TO_ZEROS"] = std::to_string(addedToZeros);
  compute.defines["UINT16_OPERANDS"] = std::to_string(uint16);
  compute.defines["RESULT_FORMAT"] = info(result.dtype()).metaliumName;
  if (addedToZeros != 0)
    program.buffers.push_back(tileBuffer(walk::kZeros, "zeros", DataFormat::BFloat16, 1));
  if (guides)
    program.buffers.push_back(
        exactBuffer(walk::kGuides, "guides", DataFormat::Int32, walk::kGuideCount));
  program.buffers.push_back(tileBuffer(walk::kResult, "result", result.dtype(), walk::kBatch));
  for (CircularBufferSpec& buffer : program.buffers)
    buffer.tile = result.tile();
  program.kernels = {std::move(reader), std::move(compute), std::move(writer)};
  return program;
}

} // namespace tw::ops
