#include "tensix/run/Assignment.h"

#include <algorithm>

namespace tw::tensix {
namespace {

using Defines = std::map<std::string, std::string>;

// This runs at every launch, where streams would be slow.
std::string listed(const std::vector<uint32_t>& words) {
  std::string text;
  for (const uint32_t word : words)
    (text += text.empty() ? "" : ",") += std::to_string(word);
  return text;
}

/// Every byte is escaped, so no name can end the literal.
std::string literal(std::string_view name) {
  std::string text = "\"";
  for (const unsigned char byte : name)
    text += concat('\\', std::oct, +byte);
  return text + '"';
}

void describeChip(const Chip& chip, Defines& defines) {
  defines[std::string(chip.macro)] = "1";
  defines["DRAM_ALIGNMENT"] = std::to_string(chip.dramReadAlignment);
  defines["MEM_L1_SIZE"] = std::to_string(chip.l1Bytes);
  defines["NOC_MAX_BURST_SIZE"] = std::to_string(chip.timing.packetBytes);
  defines["NUM_CIRCULAR_BUFFERS"] = std::to_string(chip.circularBuffers);
  defines["NUM_DRAM_BANKS"] = std::to_string(chip.dramBanks.size());
  defines["NUM_L1_BANKS"] = std::to_string(chip.workers.size());
}

void describeArguments(const Kernel& kernel, std::span<Buffer* const> tensors, Defines& defines) {
  std::vector<uint32_t> arguments = kernel.compileTimeArgs;
  for (const uint32_t index : kernel.tensors)
    std::ranges::copy(tensors[index]->accessorWords(), std::back_inserter(arguments));
  defines["KERNEL_COMPILE_TIME_ARGS"] = listed(arguments);
  defines["TW_COMPILE_TIME_ARG_COUNT"] = std::to_string(arguments.size());
  std::string& named = defines["TW_NAMED_COMPILE_TIME_ARGS"];
  for (const auto& [name, value] : kernel.namedCompileTimeArgs)
    named += concat('{', literal(name), ',', value, "},");
}

bool overlap(const NodeSet& a, const NodeSet& b) {
  for (const NodeRange& one : a.ranges)
    for (const NodeRange& other : b.ranges) {
      const uint32_t x = std::max(one.first[0], other.first[0]);
      const uint32_t y = std::max(one.first[1], other.first[1]);
      if (one.contains(x, y) && other.contains(x, y))
        return true;
    }
  return a.ranges.empty() || b.ranges.empty();
}

/// A kernel whose buffers all have full tiles is told nothing of their sizes.
void describeTiles(const Kernel& kernel, const Program& program, Defines& defines) {
  const auto isSmall = [](const CircularBufferSpec& buffer) { return !buffer.tile.isFull(); };
  if (std::ranges::none_of(program.buffers, isSmall))
    return;
  std::vector<uint32_t> heights = {kTileSide};
  std::vector<uint32_t> widths = {kTileSide};
  std::vector<uint32_t> bytes = {0};
  for (const CircularBufferSpec& buffer : program.buffers) {
    if (!isSmall(buffer) || !overlap(kernel.nodes, buffer.nodes))
      continue;
    for (auto [table, value] : {std::pair(&heights, uint32_t{buffer.tile.height}),
                                {&widths, buffer.tile.width},
                                {&bytes, buffer.tileBytes()}}) {
      table->resize(std::max<size_t>(table->size(), buffer.index + 1), kTileSide);
      (*table)[buffer.index] = value;
    }
  }
  defines["TW_TILE_HEIGHTS"] = listed(heights);
  defines["TW_TILE_WIDTHS"] = listed(widths);
  defines["TW_BUFFER_TILE_BYTES"] = listed(bytes);
}

void describeBuffers(const Kernel& kernel, const Program& program, Defines& defines) {
  constexpr uint32_t kNoFormat = 0xFF;
  std::vector<uint32_t> formats = {kNoFormat};
  for (const CircularBufferSpec& buffer : program.buffers) {
    if (!overlap(kernel.nodes, buffer.nodes))
      continue;
    formats.resize(std::max<size_t>(formats.size(), buffer.index + 1), kNoFormat);
    formats[buffer.index] = info(buffer.format).metaliumCode;
  }
  defines["TW_BUFFER_FORMATS"] = listed(formats);
  static const std::string sizes = [] {
    std::string text;
    for (const FormatInfo& format : kFormats)
      text += concat("TW_TILE_BYTES(", format.metaliumName, ',', format.tileBytes, ')');
    return text;
  }();
  defines["TW_TILE_SIZES"] = sizes;
  describeTiles(kernel, program, defines);
}

void describeDataMovement(const Kernel& kernel, const Chip& chip, Defines& defines) {
  defines[kernel.role == KernelRole::Reader ? "COMPILE_FOR_NCRISC" : "COMPILE_FOR_BRISC"] = "1";
  defines["NOC_INDEX"] = std::to_string(kernel.defaultNoc());
  defines["NOC_MODE"] = kernel.sharesNoc ? "1" : "0";
  std::vector<uint32_t> columns(chip.workers.x);
  std::vector<uint32_t> rows(chip.workers.y);
  for (size_t x = 0; x < columns.size(); ++x)
    columns[x] = chip.translated({static_cast<uint8_t>(x), 0}).x;
  for (size_t y = 0; y < rows.size(); ++y)
    rows[y] = chip.translated({0, static_cast<uint8_t>(y)}).y;
  defines["TW_TRANSLATED_COLUMNS"] = listed(columns);
  defines["TW_TRANSLATED_ROWS"] = listed(rows);
}

void describeCompute(ProcessorKind processor, const ComputeConfig& config, Defines& defines) {
  constexpr const char* kThreads[] = {"UNPACK", "MATH", "PACK"};
  const int thread = static_cast<int>(processor) - static_cast<int>(ProcessorKind::Unpack);
  for (const std::string prefix : {"TRISC_", "UCK_CHLKC_"})
    defines[prefix + kThreads[thread]] = "1";
  defines["COMPILE_FOR_TRISC"] = std::to_string(thread);
  defines["TW_WIDE_DST"] = config.fp32Dst ? "true" : "false";
  defines["TW_FULL_SYNC"] = config.fullSync ? "true" : "false";
  defines["TW_APPROXIMATE"] = config.approximate ? "true" : "false";
  defines["TW_PHASES"] = std::to_string(static_cast<int>(config.fidelity));
}

} // namespace

std::vector<Assignment> assignProcessors(const Program& program) {
  std::vector<Assignment> assignments;
  const auto assign = [&](ProcessorKind processor, const Kernel& kernel) {
    assignments.push_back({processor, &kernel});
  };
  for (const Kernel& kernel : program.kernels) {
    if (kernel.role == KernelRole::Compute) {
      assign(ProcessorKind::Unpack, kernel);
      assign(ProcessorKind::Math, kernel);
      assign(ProcessorKind::Pack, kernel);
    } else {
      assign(kernel.role == KernelRole::Reader ? ProcessorKind::Reader : ProcessorKind::Writer,
             kernel);
    }
  }
  return assignments;
}

KernelRequest requestFor(const Assignment& assignment, const Program& program, const Chip& chip,
                         std::span<Buffer* const> tensors) {
  const Kernel& kernel = *assignment.kernel;
  const bool computes = kernel.role == KernelRole::Compute;
  KernelInput input = {.path = kernel.path,
                       .source = kernel.source,
                       .prelude = computes ? "tilewright/compute.h" : "api/dataflow/dataflow_api.h",
                       .defines = kernel.defines,
                       .includePaths = kernel.includePaths};
  input.defines["KERNEL_BUILD"] = "1";
  describeChip(chip, input.defines);
  describeArguments(kernel, tensors, input.defines);
  describeBuffers(kernel, program, input.defines);
  if (computes)
    describeCompute(assignment.processor, program.configOf(kernel), input.defines);
  else
    describeDataMovement(kernel, chip, input.defines);
  return {std::move(input), &kernel};
}

} // namespace tw::tensix
