#include "ops/kits/product/Product.h"

#include "ops/kits/formula/Code.h"
#include "ops/kits/gather/Retile.h"
#include "ops/kits/product/Schedule.h"
#include "ops/kits/walk/Walk.h"

namespace tw::ops {
namespace {

using namespace product;
using namespace product_arguments;

/// A convolution's blocks leave this part of L1 to the band of its image.
constexpr uint32_t kBandShare = 3;

/// Innermost first.
std::vector<BatchAxis> batchAxes(const std::array<const Tensor*, 2>& operands, const Shape& batch) {
  std::vector<BatchAxis> axes;
  for (const uint32_t extent : batch | std::views::reverse)
    axes.push_back({extent});
  for (const size_t side : {0, 1}) {
    const Shape tiles =
        withRank(tilesOf(operands[side]->shape(), operands[side]->tile()), batch.size() + 2);
    uint32_t pages = tiles.end()[-1] * tiles.end()[-2];
    for (size_t i = 0; i < axes.size(); ++i) {
      const uint32_t extent = tiles[batch.size() - 1 - i];
      axes[i].stride[side] = extent == 1 ? 0 : pages;
      pages *= extent;
    }
  }
  return axes;
}

/// The elements along K.
uint32_t depthOf(Matmul::A attributes, Matmul::T tensors) {
  return attributes.windows ? tensors.input_tensor_b.shape().end()[-2]
                            : tensors.input_tensor_a.shape().back();
}

class Builder {
public:
  Builder(Matmul::A attributes, Matmul::T tensors, const Tensor& output)
      : attributes(attributes), operands{&tensors.input_tensor_a, &tensors.input_tensor_b},
        bias(tensors.bias), output(output), elementsAlongK(depthOf(attributes, tensors)),
        windows(attributes.windows) {}

  Program build() {
    program.compute = attributes.compute_kernel_config.compute();
    makePlan();
    program.grid = schedule.grid;
    for (const uint32_t side : {0, 1})
      addFeeder(side);
    addCompute();
    addResult();
    for (CircularBufferSpec& buffer : program.buffers)
      if (buffer.index != 1) // B's tiles are full.
        buffer.tile = buffer.index == kBiasBuffer ? bias->tile() : output.tile();
    std::vector<uint32_t> common;
    appendRecord(common, plan);
    for (const BatchAxis& axis : axes)
      appendRecord(common, axis);
    if (windows) {
      addBand();
      appendRecord(common, *windows);
    }
    for (Kernel& kernel : program.kernels)
      kernel.commonRuntimeArgs = common;
    return std::move(program);
  }

private:
  void makePlan() {
    const Distribution& distribution = attributes.distribution;
    const Shape tiles = tilesOf(output.shape(), output.tile());
    const bool fuses = distribution.fusesBatch && matricesOf(operands[1]->shape()) == 1;
    if (!fuses)
      axes = batchAxes(operands, batchOf(tiles));
    const bool isWide = program.compute.fp32Dst;
    const bool packerAdds = attributes.compute_kernel_config.packer_l1_acc;
    const uint32_t room = freeL1Bytes(*output.device());
    Problem problem = {.matrices = fuses ? 1 : matricesOf(tiles),
                       .extent = {tiles.end()[-2] * (fuses ? matricesOf(tiles) : 1), tiles.back()},
                       .depth = dividedUp(elementsAlongK, kTileSide),
                       .operandTileBytes = {operands[0]->tile().bytes(operands[0]->dtype()),
                                            info(operands[1]->dtype()).tileBytes},
                       .sumTileBytes = output.tile().bytes(formatOfDst()),
                       .resultTileBytes = output.tile().bytes(output.dtype()),
                       .biasTileBytes = bias ? bias->tile().bytes(bias->dtype()) : 0,
                       .fidelity = program.compute.fidelity,
                       .dstTiles = program.compute.dstCapacity(),
                       .anySumDepth = isWide || (!packerAdds && !isBlockFloat(output.dtype())),
                       .l1Bytes = windows ? room - room / kBandShare : room};
    if (windows) {
      problem.windowRun = elementsAlongK / windows->kernel[0];
      problem.pixelBytes = operands[0]->pageBytes();
      problem.bandStep = windows->stride[0] * windows->stride[1];
      problem.bandHalo = windows->reach();
    }
    schedule = scheduleOf(
        problem, distribution,
        {windows ? MemoryConfig{} : operands[0]->memoryConfig(), operands[1]->memoryConfig()},
        output.device()->chip());
    plan.lastDepthElements = (elementsAlongK - 1) % kTileSide + 1;
    plan.batchRank = axes.size();

    // The FPU adds the bias, and DST cannot load all 32 bits from a buffer that feeds the FPU.
    const bool isChosen = distribution.scheme == Scheme::Automatic;
    plan.accumulates = (packerAdds && steps() > (bias ? 1 : 2)) || (isWide && (bias || isChosen));
    // Padding along K is cleared in the buffer, which therefore cannot be the tensor.
    const bool isWhole = plan.lastDepthElements == kTileSide && plan.depth % plan.blockDepth == 0;
    plan.inPlace[0] = isWhole && !windows && liesInPlace(schedule, 0, *operands[0]);
    plan.sendsShards = isWhole && !windows && sendsFromShards(schedule, *operands[0]);
    plan.inPlace[1] = isWhole && !attributes.transpose_b && liesInPlace(schedule, 1, *operands[1]);
    plan.inPlace[2] = liesInPlace(schedule, 2, output);
    plan.sumsLieInResult = keepsSums() && formatOfSums() == output.dtype() &&
                           (plan.inPlace[2] ? mostJobs() == 1 : !isChosen);
  }

  uint32_t steps() const { return dividedUp(plan.depth, plan.sumDepth); }
  bool keepsSums() const { return steps() > 1 || bias; }

  uint32_t mostJobs() const {
    uint32_t most = 1;
    for (const auto& [member, lines] : schedule.nodes)
      if (member.firstJob < member.endJob)
        most = std::max(most, dividedUp(member.endJob - member.firstJob, plan.jobStep));
    return most;
  }

  DataFormat formatOfDst() const {
    return program.compute.fp32Dst ? DataFormat::Float32 : DataFormat::BFloat16;
  }

  /// As in ttnn, sums that DST loads again are no finer than the result.
  DataFormat formatOfSums() const {
    const bool coarse = isBlockFloat(output.dtype()) && !program.compute.fp32Dst;
    return coarse && !plan.accumulates ? output.dtype() : formatOfDst();
  }

  /// A program config keeps the multicasts with which its cycles were compared with a card's. And
  /// nothing else may leave a node on a NoC that has a linked multicast, as a convolution's reads
  /// of B would.
  bool mayLink(uint32_t side, uint32_t node) const {
    if (!windows)
      return attributes.distribution.scheme == Scheme::Automatic;
    const Line& b = schedule.nodes[node].lines[1];
    const uint32_t x = b.corner[0] + b.firstTurn % b.turnsAcross;
    const uint32_t y = b.corner[1] + b.firstTurn / b.turnsAcross;
    return side == 1 || node != y * schedule.grid.x + x;
  }

  void addKernel(Kernel kernel, std::optional<uint32_t> side) {
    for (const auto& [member, lines] : schedule.nodes) {
      appendRecord(kernel.runtimeArgs.emplace_back(), member);
      if (!side)
        continue;
      Line line = lines[*side];
      line.linked = mayLink(*side, kernel.runtimeArgs.size() - 1);
      appendRecord(kernel.runtimeArgs.back(), line);
    }
    program.kernels.push_back(std::move(kernel));
  }

  void addFeeder(uint32_t side) {
    const Tensor& operand = *operands[side];
    const bool isWriter = side == schedule.writerSide;
    const bool writes = isWriter && !plan.inPlace[2];
    const bool readsBias = side == 1 && bias;
    Kernel feeder =
        loadKernel(isWriter ? KernelRole::Writer : KernelRole::Reader, "product/feed.cpp",
                   {operand, writes ? output : operand, readsBias ? *bias : operand});
    feeder.name = side == 0 ? "feed_a" : "feed_b";
    feeder.compileTimeArgs = {side, side == 0 || attributes.transpose_b, writes, readsBias,
                              windows.has_value()};
    feeder.sharesNoc = windows.has_value();
    feeder.noc = side != schedule.readerSide;
    if (schedule.swapped && !plan.inPlace[2]) {
      const auto [first, last] = *schedule.swapped;
      Kernel other = feeder;
      other.noc = side == schedule.readerSide;
      other.nodes.ranges = {*schedule.swapped};
      addKernel(std::move(other), side);
      feeder.nodes.ranges = {{{0, 0}, {first[0] - 1, last[1]}}, {{first[0], 0}, {last[0], 0}}};
    }
    addKernel(std::move(feeder), side);

    const uint32_t blocks = mostJobs() * dividedUp(plan.depth, plan.blockDepth);
    CircularBufferSpec& buffer = program.buffers.emplace_back(
        tileBuffer(side, side == 0 ? "a" : "b", operand.dtype(),
                   plan.inPlace[side] ? blocks : std::min(blocks, kOperandBlocks),
                   plan.block[side] * plan.blockDepth));
    if (plan.inPlace[side])
      buffer.backing = {launchIndexOf(operand), 0};
    if (side == 0 && windows) {
      buffer.index = kRowsBuffer;
      buffer.name = "rows";
      buffer.unpackToDst = program.compute.fp32Dst && operand.dtype() == DataFormat::Float32;
      const uint32_t pages = buffer.pagesPerBlock;
      program.buffers.push_back(tileBuffer(side, "a", operand.dtype(), 1, pages));
    }
    program.semaphores.push_back({readySemaphore(side)});
    program.semaphores.push_back({sentSemaphore(side)});
  }

  void addCompute() {
    formula::Code activation = compile(attributes.activation, 1);
    const bool isRelu =
        activation.text == compile(formula::Term::call("relu", {formula::x.term}), 1).text;
    Kernel compute = loadKernel(KernelRole::Compute, "product/multiply.cpp");
    compute.defines["ACTIVATION"] = isRelu ? ";" : activation.text + ";";
    if (!output.tile().isFull() || (bias && !bias->tile().isFull()))
      compute.defines["SMALL_TILES"] = "1";
    compute.compileTimeArgs = {attributes.transpose_b, bias.has_value(), isRelu,
                               windows.has_value()};
    compute.compileTimeArgs.insert(compute.compileTimeArgs.end(), activation.words.begin(),
                                   activation.words.end());
    addKernel(std::move(compute), std::nullopt);
    if (bias)
      program.buffers.push_back(tileBuffer(kBiasBuffer, "bias", bias->dtype(), 1, plan.block[1]));
  }

  void addResult() {
    const uint32_t pages = plan.inPlace[2] ? mostJobs() * plan.blockPages() : schedule.resultPages;
    CircularBufferSpec result = tileBuffer(kResultBuffer, "result", output.dtype(),
                                           pages / plan.subblockPages(), plan.subblockPages());
    if (plan.inPlace[2])
      result.backing = {launchIndexOf(output), 0};
    CircularBufferSpec sums =
        exactBuffer(kSumsBuffer, "sums", formatOfSums(), keepsSums() ? plan.blockPages() : 1);
    sums.unpackToDst &= !bias;
    if (plan.sumsLieInResult && plan.inPlace[2])
      sums.backing = result.backing;
    else if (plan.sumsLieInResult)
      sums.aliasOf = program.buffers.size();
    program.buffers.push_back(result);
    program.buffers.push_back(sums);
  }

  /// It takes what the other buffers leave, if that is enough for every block.
  void addBand() {
    const Tensor& image = *operands[0];
    const Device& device = *output.device();
    windows->tapBytes = image.pageBytes();
    windows->pitch = image.buffer()->pageStride();
    if (image.memoryConfig().layout == TensorMemoryLayout::HeightSharded)
      windows->shardPixels = image.buffer()->sharding()->pagesPerShard();
    uint32_t pixels = 0;
    for (const auto& [member, lines] : schedule.nodes)
      for (uint32_t job = member.firstJob; job < member.endJob; job += plan.jobStep) {
        const Block block(plan, member, job);
        const uint32_t first = block.first[0] * kTileSide;
        const uint32_t count = clipped(block.size[0] * kTileSide, first, windows->pixels);
        if (count != 0)
          pixels = std::max(pixels, windows->cornerOf(first + count - 1) + windows->reach() -
                                        windows->cornerOf(first));
      }
    const CircularBufferSpec band =
        byteBuffer(kBandBuffer, "band", uint64_t{pixels} * windows->pitch, 1);
    uint64_t bytes = band.bytes();
    for (const CircularBufferSpec& each : program.buffers)
      bytes += each.backing || each.aliasOf ? 0 : each.bytes();
    // Windows that do not overlap gain nothing by it.
    const bool isAligned = windows->pitch == windows->tapBytes;
    const bool overlaps =
        windows->kernel[0] > windows->stride[0] || windows->kernel[1] > windows->stride[1];
    if (!isAligned || (overlaps && bytes <= freeL1Bytes(device))) {
      windows->bandPixels = pixels;
      program.buffers.push_back(band);
      if (bytes < freeL1Bytes(device))
        addStripes(freeL1Bytes(device) - bytes);
    }
  }

  void addStripes(uint64_t room) {
    constexpr uint32_t kStripeBytes = 2048;
    constexpr uint32_t kFewestPixels = 4;
    const uint32_t pixels = kStripeBytes / windows->pitch;
    const CircularBufferSpec stripes =
        byteBuffer(kStripesBuffer, "stripes",
                   2 * output.device()->chip().dramBanks.size() * pixels * windows->pitch, 1);
    if (operands[0]->memoryConfig() == MemoryConfig{} && pixels >= kFewestPixels &&
        stripes.bytes() <= room) {
      windows->stripePixels = pixels;
      program.buffers.push_back(stripes);
    }
  }

  Matmul::A attributes;
  const std::array<const Tensor*, 2> operands;
  const std::optional<Tensor>& bias;
  const Tensor& output;
  const uint32_t elementsAlongK;
  std::optional<Windows> windows;
  std::vector<BatchAxis> axes; ///< None if A's matrices count as one.
  Schedule schedule;
  Plan& plan = schedule.plan;
  Program program;
};

} // namespace

Program Matmul::Multicast::create(A attributes, T tensors, Tensor& output) {
  return Builder(attributes, tensors, output).build();
}

void Matmul::validate_on_program_cache_miss(A attributes, T tensors) {
  const Grid most = tensors.input_tensor_a.device()->chip().workers;
  const auto [x, y] = attributes.distribution.grid;
  if (x < 1 || y < 1 || x > most.x || y > most.y)
    throw Error(ErrorKind::Value, concat("the grid must be from 1 x 1 to the device's ", most.x,
                                         " x ", most.y, ", not ", x, " x ", y));
}

TensorSpec Matmul::compute_output_specs(A attributes, T tensors) {
  const Shape& a = tensors.input_tensor_a.shape();
  const Shape& b = tensors.input_tensor_b.shape();
  Shape shape = broadcast(batchOf(a), batchOf(b)).value();
  shape.insert(shape.end(), {attributes.windows ? attributes.windows->pixels : a.end()[-2],
                             b.end()[attributes.transpose_b ? -2 : -1]});
  return {shape,
          attributes.compute_kernel_config.fp32_dest_acc_en ? DataFormat::Float32
                                                            : DataFormat::BFloat16,
          Layout::Tile, tensors.input_tensor_a.tile()};
}

bool Matmul::supports_output_dtype(A attributes, T tensors, DataFormat format) {
  return !isInteger(format) && suitsKernels(tensors.input_tensor_a.tile(), format) &&
         !paddingSpoils(compute_output_specs(attributes, tensors).shape, format);
}

OpPerformanceModel Matmul::create_op_performance_model(A attributes, T tensors, Tensor& output) {
  const uint64_t phases = output.spec().pages() *
                          dividedUp(depthOf(attributes, tensors), kTileSide) *
                          static_cast<uint32_t>(attributes.compute_kernel_config.math_fidelity);
  // The FPU multiplies 8 rows at a time.
  const double rows = std::max<uint32_t>(output.tile().height, 8);
  return {sharedOut(output, static_cast<double>(phases) * rows / kTileSide *
                                output.device()->chip().timing.matmulPhase)};
}

} // namespace tw::ops
