#include "ops/library/matmul/MatmulOperation.h"

#include "ops/Operation.h"
#include "ops/kits/formula/Code.h"
#include "ops/kits/walk/Walk.h"
#include "ops/library/matmul/Blocking.h"
#include "ops/library/matmul/kernels/arguments.h"

namespace tw::ops {
namespace {

using namespace matmul_arguments;

/// Innermost first. Empty if B is one matrix: A's matrices then count as one, tall one.
std::vector<BatchAxis> batchAxes(const std::array<const Tensor*, 2>& operands, const Shape& batch) {
  std::vector<BatchAxis> axes;
  if (TensorSpec{batchOf(operands[1]->shape())}.elements() == 1)
    return axes;
  for (const uint32_t extent : batch | std::views::reverse)
    axes.push_back({extent});
  for (const size_t side : {0, 1}) {
    const Shape tiles = withRank(tilesOf(operands[side]->shape()), batch.size() + 2);
    uint32_t pages = tiles.end()[-1] * tiles.end()[-2];
    for (size_t i = 0; i < axes.size(); ++i) {
      const uint32_t extent = tiles[batch.size() - 1 - i];
      axes[i].stride[side] = extent == 1 ? 0 : pages;
      pages *= extent;
    }
  }
  return axes;
}

/// Teams lie side by side on the grid.
std::vector<std::vector<uint32_t>> membersOf(const matmul::Blocking& blocking, Grid grid) {
  const auto [rows, columns] = blocking.team;
  std::vector<std::vector<uint32_t>> members;
  for (uint32_t y = 0; y < grid.y; ++y)
    for (uint32_t x = 0; x < grid.x; ++x)
      appendRecord(members.emplace_back(),
                   Member{y / rows * blocking.teams.x + x / columns, {y % rows, x % columns}});
  return members;
}

} // namespace

Program Matmul::Multicast::create(A attributes, T tensors, Tensor& output) {
  const std::array operands = {&tensors.input_tensor_a, &tensors.input_tensor_b};
  const Shape tiles = tilesOf(output.shape());
  const std::vector<BatchAxis> axes = batchAxes(operands, batchOf(tiles));
  const auto matrices = static_cast<uint32_t>(TensorSpec{batchOf(tiles)}.elements());
  const uint32_t elementsAlongK = operands[0]->shape().back();
  ComputeConfig config = attributes.compute_kernel_config.compute();
  config.fp32Dst = true;
  const bool needsZeros = tensors.bias && rowsNeedZeros(tensors.bias->dtype());
  const CircularBufferSpec zeros = tileBuffer(kZerosBuffer, "zeros", DataFormat::BFloat16, 1);

  const uint64_t room = freeL1Bytes(*output.device());
  const matmul::Problem problem = {
      .matrices = axes.empty() ? 1 : matrices,
      .extent = {tiles.end()[-2] * (axes.empty() ? matrices : 1), tiles.back()},
      .depth = dividedUp(elementsAlongK, kTileSide),
      .operandTileBytes = {info(operands[0]->dtype()).tileBytes,
                           info(operands[1]->dtype()).tileBytes},
      .resultTileBytes = info(output.dtype()).tileBytes,
      .biasTileBytes = tensors.bias ? info(tensors.bias->dtype()).tileBytes : 0,
      .fidelity = config.fidelity,
      .dstTiles = config.dstCapacity(),
      .grid = attributes.core_grid,
      .l1Bytes = room - std::min<uint64_t>(room, needsZeros ? zeros.bytes() : 0)};
  const matmul::Blocking blocking = matmul::chooseBlocking(problem, output.device()->chip());
  const auto [height, width] = blocking.block;

  std::vector<uint32_t> plan;
  appendRecord(plan, Plan{.extent = {problem.extent[0], problem.extent[1]},
                          .block = {height, width},
                          .subblock = {blocking.subblock[0], blocking.subblock[1]},
                          .team = {blocking.team[0], blocking.team[1]},
                          .depth = problem.depth,
                          .blockDepth = blocking.blockDepth,
                          .lastDepthElements = (elementsAlongK - 1) % kTileSide + 1,
                          .jobs = blocking.jobs,
                          .teams = blocking.teams.size(),
                          .batchRank = static_cast<uint32_t>(axes.size())});
  for (const BatchAxis& axis : axes)
    appendRecord(plan, axis);

  Program program = {
      .grid = {blocking.teams.x * blocking.team[1], blocking.teams.y * blocking.team[0]},
      .compute = config};
  for (const uint32_t side : {0, 1}) {
    const Tensor& operand = *operands[side];
    const bool writes = side != blocking.readerSide;
    Kernel& feeder = program.kernels.emplace_back(
        loadKernel(writes ? KernelRole::Writer : KernelRole::Reader, "matmul/feed.cpp",
                   {operand, writes ? output : tensors.bias.value_or(operand)}));
    feeder.name = side == 0 ? "feed_a" : "feed_b";
    feeder.compileTimeArgs = {side, side == 0 || attributes.transpose_b, writes,
                              !writes && tensors.bias};
    program.buffers.push_back(tileBuffer(side, side == 0 ? "a" : "b", operand.dtype(),
                                         matmul::kOperandBlocks,
                                         blocking.block[side] * blocking.blockDepth));
    program.semaphores.push_back({readySemaphore(side)});
    program.semaphores.push_back({sentSemaphore(side)});
  }

  const formula::Code activation = compile(attributes.activation, 1);
  Kernel& compute =
      program.kernels.emplace_back(loadKernel(KernelRole::Compute, "matmul/multiply.cpp"));
  compute.defines["ACTIVATION"] = activation.text + ";";
  compute.defines["BIAS_NEEDS_ZEROS"] = needsZeros ? "true" : "false";
  compute.compileTimeArgs = {attributes.transpose_b, tensors.bias.has_value()};
  compute.compileTimeArgs.insert(compute.compileTimeArgs.end(), activation.words.begin(),
                                 activation.words.end());
  const auto members = membersOf(blocking, program.grid);
  for (Kernel& kernel : program.kernels) {
    kernel.commonRuntimeArgs = plan;
    kernel.runtimeArgs = members;
  }

  if (tensors.bias)
    program.buffers.push_back(exactBuffer(kBiasBuffer, "bias", tensors.bias->dtype(), width));
  if (needsZeros)
    program.buffers.push_back(zeros);
  program.buffers.push_back(exactBuffer(kSumsBuffer, "sums", DataFormat::Float32,
                                        blocking.blockDepth < problem.depth ? height * width : 1));
  program.buffers.push_back(tileBuffer(kResultBuffer, "result", output.dtype(),
                                       matmul::kResultSubblocks,
                                       blocking.subblock[0] * blocking.subblock[1]));
  return program;
}

void Matmul::validate_on_program_cache_miss(A attributes, T tensors) {
  const Grid most = tensors.input_tensor_a.device()->chip().workers;
  const auto [x, y] = attributes.core_grid;
  if (x < 1 || y < 1 || x > most.x || y > most.y)
    refuse("core_grid", concat("from 1 x 1 to the device's ", most.x, " x ", most.y),
           concat(x, " x ", y));
}

TensorSpec Matmul::compute_output_specs(A attributes, T tensors) {
  const Shape& a = tensors.input_tensor_a.shape();
  const Shape& b = tensors.input_tensor_b.shape();
  Shape shape = broadcast(batchOf(a), batchOf(b)).value();
  shape.insert(shape.end(), {a.end()[-2], b.end()[attributes.transpose_b ? -2 : -1]});
  return {shape, DataFormat::Float32};
}

bool Matmul::supports_output_dtype(A attributes, T tensors, DataFormat format) {
  return !isInteger(format) &&
         !paddingSpoils(compute_output_specs(attributes, tensors).shape, format);
}

OpPerformanceModel Matmul::create_op_performance_model(A attributes, T tensors, Tensor& output) {
  const uint64_t phases = output.spec().pages() * tilesOf(tensors.input_tensor_a.shape()).back() *
                          static_cast<uint32_t>(attributes.compute_kernel_config.math_fidelity);
  return {
      sharedOut(output, static_cast<double>(phases) * output.device()->chip().timing.matmulPhase)};
}

} // namespace tw::ops
