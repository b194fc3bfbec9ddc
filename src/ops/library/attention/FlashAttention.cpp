#include "ops/library/attention/FlashAttention.h"

#include <cmath>

namespace tw::ops {
namespace {

using namespace attention;
using namespace flash;
using A = FlashAttention::A;
using T = FlashAttention::T;

/// Beside the tiles' own arithmetic: a row's pass over one chunk, and the merge of two states.
constexpr double kChunkCycles = 1200;
constexpr double kMergeCycles = 2200;

Cores coresAllowed(A attributes, const Device& device) {
  const auto& config = attributes.program_config;
  if (config && config->sub_core_grids)
    return *config->sub_core_grids;
  const Grid grid = config ? Grid{config->compute_with_storage_grid_size.x,
                                  config->compute_with_storage_grid_size.y}
                           : device.chip().workers;
  return coresOf(rangesOf(grid), ShardOrientation::RowMajor);
}

ComputeConfig computeOf(A attributes, T tensors) {
  ComputeConfig config = attributes.compute_kernel_config.compute();
  config.fp32Dst = config.fp32Dst || tensors.input_tensor_q.dtype() == DataFormat::Float32;
  if (attributes.program_config)
    config.fidelity = attributes.program_config->matmul_math_fidelity.value_or(config.fidelity);
  return config;
}

/// The products and the exponential of one tile of scores.
double cyclesOfTile(A attributes, T tensors) {
  const uint32_t products = tilesFor(attributes.plan.depth) + tilesFor(attributes.plan.width);
  return tensors.input_tensor_q.device()->chip().timing.matmulPhase * products *
             static_cast<uint32_t>(computeOf(attributes, tensors).fidelity) +
         cyclesOf({"exp"});
}

double bytesOfKeyTile(const Plan& plan, T tensors) {
  return tilesFor(plan.depth) * info(tensors.input_tensor_k.dtype()).tileBytes +
         tilesFor(plan.width) * info(tensors.input_tensor_v.dtype()).tileBytes;
}

/// The keys that a query at this position sees.
double seenFrom(const Plan& plan, double position) {
  return std::max(0.0, std::min<double>(plan.keys, position + plan.ahead + 1) -
                           std::max(0.0, position - plan.behind));
}

std::vector<CircularBufferSpec> buffersOf(const Plan& plan, T tensors, DataFormat inner,
                                          DataFormat result) {
  const uint32_t depth = tilesFor(plan.depth);
  const uint32_t width = tilesFor(plan.width);
  const uint32_t rows = plan.queryChunk;
  const uint32_t keys = plan.keyChunk;
  std::vector buffers = {
      byteBuffer(kSpan, "span", sizeof(Span)),
      exactBuffer(kQuery, "query", tensors.input_tensor_q.dtype(), rows * depth),
      tileBuffer(kKey, "key", tensors.input_tensor_k.dtype(), 2, keys * depth),
      tileBuffer(kValue, "value", tensors.input_tensor_v.dtype(), 2, keys * width),
      tileBuffer(kEdges, "edges", DataFormat::BFloat4, std::min(rows * keys, 64U)),
      indexBuffer(kPositionRow, "positions", tensors.positions),
      indexBuffer(kTableRow, "table", tensors.table),
      tileBuffer(kConstants, "constants", inner, 1, kConstantCount),
      tileBuffer(kScaled, "scaled", inner, 1, rows * depth),
      tileBuffer(kScores, "scores", inner, 1, keys),
      tileBuffer(kWeights, "weights", inner, 1, keys),
      tileBuffer(kMaximum, "maximum", inner, 1),
      tileBuffer(kFactors, "factors", inner, 1, 2),
      tileBuffer(kState, "state", inner, rows + 1, plan.stateTiles()),
      tileBuffer(kResult, "result", result, 2, width)};
  if (tensors.attn_mask)
    buffers.push_back(
        tileBuffer(kMask, "mask", tensors.attn_mask->dtype(), std::clamp(rows, 2U, 4U), keys));
  if (tensors.attention_sink)
    buffers.push_back(tileBuffer(kSink, "sink", tensors.attention_sink->dtype(), rows));
  if (plan.parts > 1) {
    buffers.push_back(tileBuffer(kInbox, "inbox", inner, std::bit_width(plan.parts - 1) * rows,
                                 plan.stateTiles()));
    buffers.push_back(tileBuffer(kOutbox, "outbox", inner, rows, plan.stateTiles()));
  }
  return buffers;
}

/// Finds the chunks and the teams. What a program config leaves open goes to a rough estimate of
/// the time, among the choices that fit L1.
class Planner {
public:
  Planner(A attributes, T tensors, uint32_t cores, DataFormat inner, DataFormat result)
      : attributes(attributes), tensors(tensors), cores(cores), inner(inner), result(result) {}

  Plan choose() const {
    const auto& config = attributes.program_config;
    const Plan& given = attributes.plan;
    Words queryChunks = {1, 2, 4, 8};
    Words keyChunks = attributes.decodes ? Words{1, 2, 4} : Words{1, 2, 4, 8, 16};
    if (attributes.decodes)
      queryChunks = {mostRowTiles()};
    else if (config)
      queryChunks = {config->q_chunk_size / kSide};
    const bool fixesKeys = config && config->k_chunk_size != 0;
    if (fixesKeys)
      keyChunks = {config->k_chunk_size / kSide};

    std::optional<Plan> best;
    for (const uint32_t rows : queryChunks) {
      for (const uint32_t keys : keyChunks) {
        Plan plan = given;
        plan.queryChunk = std::min(rows, tilesFor(given.queries));
        plan.keyChunk = std::min(keys, tilesFor(given.keys));
        plan.granule = fixesKeys ? plan.keyChunk : std::min(2U, plan.keyChunk);
        plan.jobs = plan.users * plan.heads *
                    (attributes.decodes ? 1 : dividedUp(tilesFor(plan.queries), plan.queryChunk));
        plan.teams = std::min(plan.jobs, cores);
        const uint32_t limit = !config              ? cores
                               : attributes.decodes ? config->max_cores_per_head_batch
                                                    : config->max_k_splits;
        const auto granules = static_cast<uint32_t>(std::ceil(longestOf(plan) / plan.granule));
        const uint32_t mostParts = std::max(1U, std::min({limit, cores / plan.teams, granules}));
        for (plan.parts = config ? mostParts : 1; plan.parts <= mostParts; ++plan.parts)
          if (!best || (cyclesOf(plan) < cyclesOf(*best) && fits(plan)))
            best = plan;
      }
    }
    return *best;
  }

private:
  uint32_t mostRowTiles() const {
    uint32_t tiles = 1;
    for (uint32_t head = 0; head < attributes.plan.heads; ++head)
      tiles = std::max(tiles, Job(attributes.plan, head, true).rowTiles());
    return tiles;
  }

  /// The most tiles of keys that a job can see, wherever it starts: programs serve all positions.
  double longestOf(const Plan& plan) const {
    const double rows = attributes.decodes ? 1 : plan.queryChunk * kSide;
    return std::ceil(std::min<double>(plan.keys, rows + plan.behind + plan.ahead + kSide - 1) /
                     kSide);
  }

  double cyclesOf(const Plan& plan) const {
    const tensix::Chip& chip = tensors.input_tensor_q.device()->chip();
    const double longest = longestOf(plan);
    const bool isTriangle = !attributes.decodes && plan.ahead == 0 && plan.behind >= plan.keys;
    const double unseen = isTriangle ? (tilesFor(plan.queries) - plan.queryChunk) / 2.0 : 0;
    const double average = std::max(1.0, longest - unseen);
    const double keys = std::max(dividedUp(plan.jobs, plan.teams) * average, longest) / plan.parts;
    const double arithmetic = plan.queryChunk * (keys * cyclesOfTile(attributes, tensors) +
                                                 std::ceil(keys / plan.keyChunk) * kChunkCycles +
                                                 std::bit_width(plan.parts - 1) * kMergeCycles);
    const double perTile = bytesOfKeyTile(plan, tensors) / chip.timing.dramBytesPerCycle /
                           static_cast<double>(chip.dramBanks.size());
    const double firstChunk = plan.teams * plan.parts * std::min<double>(keys, plan.keyChunk);
    // Memory and arithmetic overlap, but not perfectly, and not before the first chunk is there.
    const double reading = plan.jobs * average * perTile;
    return std::sqrt(reading * reading + arithmetic * arithmetic) + firstChunk * perTile;
  }

  bool fits(const Plan& plan) const {
    uint64_t bytes = 0;
    for (const CircularBufferSpec& buffer : buffersOf(plan, tensors, inner, result))
      bytes += tensix::alignUp(buffer.bytes(), uint64_t{64});
    return bytes <= freeL1Bytes(*tensors.input_tensor_q.device());
  }

  A attributes;
  T tensors;
  uint32_t cores;
  DataFormat inner;
  DataFormat result;
};

void describeMask(Plan& plan, const Tensor& mask, bool decodes) {
  const Shape tiles = tilesOf(mask.shape());
  const uint32_t matrix = tiles[2] * tiles[3];
  plan.maskColumns = mask.shape()[3];
  plan.maskUserStride = (decodes ? tiles[0] * tiles[1] : tiles[0]) == 1 ? 0 : matrix;
  if (!decodes) {
    plan.maskUserStride *= tiles[1];
    plan.maskHeadStride = tiles[1] == 1 ? 0 : matrix;
  }
}

uint32_t featuresOf(A attributes, T tensors) {
  const auto& config = attributes.program_config;
  uint32_t features = 0;
  for (const auto& [feature, present] :
       {std::pair{kDecodes, attributes.decodes},
        {kMasked, tensors.attn_mask.has_value()},
        {kHasSink, tensors.attention_sink.has_value()},
        {kReadsPositions, tensors.positions.has_value()},
        {attributes.plan.boundaries != 0 ? kPacked : kPaged, tensors.table.has_value()},
        {kApproximates, !config || config->exp_approx_mode.value_or(true)}})
    features |= present ? feature : 0;
  return features;
}

} // namespace

Program FlashAttention::Teams::create(A attributes, T tensors, Tensor& output) {
  const Device& device = *output.device();
  const ComputeConfig config = computeOf(attributes, tensors);
  const DataFormat inner = config.fp32Dst ? DataFormat::Float32 : DataFormat::BFloat16;
  Crew crew = {coresAllowed(attributes, device)};
  Plan plan = Planner(attributes, tensors, crew.size(), inner, output.dtype()).choose();
  if (tensors.attn_mask)
    describeMask(plan, *tensors.attn_mask, attributes.decodes);
  crew.cores.resize(plan.teams * plan.parts);

  Program program = crew.program();
  program.compute = config;
  program.buffers = buffersOf(plan, tensors, inner, output.dtype());
  for (uint32_t child = 0; 1U << child < plan.parts; ++child)
    program.semaphores.push_back({child});

  const Tensor& q = tensors.input_tensor_q;
  const uint32_t features = featuresOf(attributes, tensors);
  const auto add = [&](Kernel kernel, uint32_t needed, const Words& more = {}) {
    kernel.compileTimeArgs = {features & needed};
    kernel.commonRuntimeArgs = wordsOf(plan, more);
    crew.add(program, std::move(kernel), [&](uint32_t member) {
      const uint32_t part = member % plan.parts;
      const tensix::Coord parent =
          device.chip().translated(crew.cores[member - part + (part & (part - 1))]);
      return wordsOf(Member{member / plan.parts, part, parent.x, parent.y});
    });
  };
  add(loadKernel(KernelRole::Reader, "attention/flash_reader.cpp",
                 {q, tensors.input_tensor_k, tensors.input_tensor_v, tensors.attn_mask.value_or(q),
                  tensors.attention_sink.value_or(q), tensors.positions.value_or(q),
                  tensors.table.value_or(q)}),
      ~uint32_t{kApproximates}, attributes.positions);
  add(loadKernel(KernelRole::Compute, "attention/flash_compute.cpp"),
      kDecodes | kMasked | kHasSink | kApproximates);
  add(loadKernel(KernelRole::Writer, "attention/flash_writer.cpp", {output}), kDecodes);
  return program;
}

void FlashAttention::Teams::override_runtime_arguments(Program& program, A attributes, T, Tensor&) {
  std::ranges::copy_backward(attributes.positions, program.kernels.front().commonRuntimeArgs.end());
}

void FlashAttention::validate_on_program_cache_miss(A attributes, T tensors) {
  if (!attributes.program_config)
    return;
  const SDPAProgramConfig& config = *attributes.program_config;
  const Grid most = tensors.input_tensor_q.device()->chip().workers;
  const auto [x, y] = config.compute_with_storage_grid_size;
  const std::string chip = concat("the device's ", most.x, " x ", most.y, " cores");
  if (config.sub_core_grids) {
    const auto isOutside = [&](tensix::Coord core) { return core.x >= most.x || core.y >= most.y; };
    if (config.sub_core_grids->empty() || std::ranges::any_of(*config.sub_core_grids, isOutside))
      refuse("sub_core_grids", "some of " + chip, reflection::describe(*config.sub_core_grids));
  } else if (x < 1 || y < 1 || x > most.x || y > most.y) {
    refuse("compute_with_storage_grid_size", "from 1 x 1 to " + chip, concat(x, " x ", y));
  }
  // A decode step has no chunks of queries, and chooses those of keys if their size is 0.
  for (const auto& [name, size] :
       {std::pair{"q_chunk_size", attributes.decodes ? 0 : config.q_chunk_size},
        std::pair{"k_chunk_size", config.k_chunk_size}})
    if (size % kSide != 0 || (size == 0 && !attributes.decodes))
      refuse(name, "a positive multiple of 32", concat(size));
}

TensorSpec FlashAttention::compute_output_specs(A attributes, T tensors) {
  const Plan& plan = attributes.plan;
  Shape shape = tensors.input_tensor_q.shape();
  shape.back() = plan.width;
  if (plan.joinsHeads != 0)
    shape = {plan.users, 1, plan.queries, plan.heads * plan.width};
  return {shape, DataFormat::BFloat16};
}

bool FlashAttention::supports_output_dtype(A attributes, T, DataFormat format) {
  const bool sharesTiles = attributes.decodes && attributes.plan.heads > 1;
  return !isInteger(format) && !(isBlockFloat(format) && sharesTiles);
}

uint64_t FlashAttention::compute_program_hash(A attributes, T) {
  return hashOf(attributes.decodes, attributes.plan, attributes.program_config,
                attributes.compute_kernel_config);
}

OpPerformanceModel FlashAttention::create_op_performance_model(A attributes, T tensors,
                                                               Tensor& output) {
  const Plan& plan = attributes.plan;
  if (attributes.positions.empty()) // Only the device knows how much work there is.
    return {.dram_bytes = 0};
  double scores = 0;
  double keys = 0;
  for (uint32_t user = 0; user < plan.users; ++user) {
    const double start = static_cast<int32_t>(attributes.positions[user]);
    if (attributes.decodes) {
      scores += std::ceil(seenFrom(plan, start) / kSide) * tilesFor(plan.group);
      keys += seenFrom(plan, start);
      continue;
    }
    for (uint32_t row = 0; row < plan.queries; row += kSide)
      scores += seenFrom(plan, start + row + kSide / 2.0) / kSide;
    keys += std::min<double>(plan.keys, start + plan.queries + plan.ahead) -
            std::max(0.0, start - plan.behind);
  }
  const auto inDram = [](const Tensor& tensor) {
    return tensor.memoryConfig().space == tensix::MemorySpace::Dram;
  };
  double bytes = inDram(tensors.input_tensor_k)
                     ? keys / kSide * plan.paging.heads * bytesOfKeyTile(plan, tensors)
                     : 0;
  for (const OptionalTensor& tensor : {{tensors.input_tensor_q}, {output}, tensors.attn_mask})
    if (tensor && inDram(*tensor))
      bytes += static_cast<double>(tensor->pages() * tensor->pageBytes());
  return {sharedOut(output, scores * plan.heads * cyclesOfTile(attributes, tensors)),
          static_cast<uint64_t>(bytes)};
}

} // namespace tw::ops
