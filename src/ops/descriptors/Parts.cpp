#include "ops/descriptors/Parts.h"

#include "ops/framework/Checks.h"
#include "ops/framework/Session.h"

#include <filesystem>

namespace tw::metal {
namespace {

namespace fs = std::filesystem;

std::string findKernel(const std::string& path, const std::string& owner) {
  std::vector<fs::path> candidates = {ops::detail::kernelPath(path), fs::path(path)};
  for (const char* variable : {"TT_METAL_KERNEL_PATH", "TT_METAL_HOME"})
    if (const char* root = std::getenv(variable))
      candidates.push_back(fs::path(root) / path);
  std::error_code ignored;
  for (const fs::path& each : candidates)
    if (fs::is_regular_file(each, ignored))
      return fs::absolute(each);
  throw Error(ErrorKind::Value, concat(owner, ": there is no kernel '", path, "'"),
              "begin the path with KERNELS, or set TT_METAL_HOME for one of tt-metal's");
}

} // namespace

void failWith(std::string_view format, const std::vector<std::string>& texts) {
  std::string message;
  for (const std::string& text : texts) {
    const size_t close = format.find('}', format.find('{'));
    if (close == std::string_view::npos)
      break;
    message.append(format.substr(0, format.find('{'))).append(text);
    format.remove_prefix(close + 1);
  }
  throw Error(ErrorKind::Value, message.append(format));
}

NodeSet placeOn(const CoreRangeSet& cores, Program& program, const tensix::Chip& chip,
                const std::string& owner) {
  NodeSet nodes;
  for (const auto& [start, end] : cores.ranges()) {
    if (end.x >= chip.workers.x || end.y >= chip.workers.y)
      fail("{}: its cores reach to {}, but {} has {} x {}", owner, end, chip.name, chip.workers.x,
           chip.workers.y);
    const auto narrow = [](CoreCoord core) {
      return std::array{static_cast<uint32_t>(core.x), static_cast<uint32_t>(core.y)};
    };
    const NodeRange& range = nodes.ranges.emplace_back(NodeRange{narrow(start), narrow(end)});
    program.grid = {std::max(program.grid.x, range.last[0] + 1),
                    std::max(program.grid.y, range.last[1] + 1)};
  }
  return nodes;
}

Kernel kernelOf(const std::string& source, bool isCode,
                const std::vector<std::string>& includePaths, const std::string& owner) {
  if (source.empty())
    fail("{}: it has no source", owner);
  Kernel kernel = isCode
                      ? Kernel{.name = "kernel", .path = concat('<', owner, '>'), .source = source}
                      : ops::loadKernel(KernelRole::Reader, findKernel(source, owner));
  for (const std::string& folder : includePaths)
    kernel.includePaths.push_back(fs::absolute(folder));
  if (const char* home = std::getenv("TT_METAL_HOME"))
    for (const char* folder :
         {"", "ttnn", "ttnn/cpp", "tt_metal/api", "tt_metal/hostdevcommon/api"})
      kernel.includePaths.push_back(fs::absolute(fs::path(home) / folder));
  return kernel;
}

void configure(Kernel& kernel, const DataMovementConfigDescriptor& config) {
  kernel.role =
      config.processor == DataMovementProcessor::RISCV_1 ? KernelRole::Reader : KernelRole::Writer;
  kernel.noc = config.noc;
  kernel.sharesNoc = config.noc_mode == DM_DYNAMIC_NOC;
}

CircularBufferSpec ringOf(uint32_t index, std::string name, DataFormat format, uint32_t pageBytes,
                          uint32_t pages, const std::optional<TileDescriptor>& tile,
                          const std::string& owner) {
  if (pageBytes == 0 || pages == 0)
    fail("{}: it has {} of {}", owner, counted(pages, "page"), counted(pageBytes, "byte"));
  const TileDescriptor wanted = tile.value_or(TileDescriptor());
  const std::optional<TileShape> shape = TileShape::of(wanted.height, wanted.width);
  if (!shape)
    fail("{}: there is no tile of {} x {}", owner, wanted.height, wanted.width);
  if (wanted.transpose)
    ops::lacks(concat("transposed tiles, which ", owner, " has"));
  CircularBufferSpec ring = ops::tileBuffer(index, std::move(name), format, pages);
  ring.tile = *shape;
  ring.rawPageBytes = pageBytes == ring.tileBytes() ? 0 : pageBytes;
  return ring;
}

void setUnpackToDst(CircularBufferSpec& ring, const std::set<bool>& choices,
                    const std::string& owner) {
  if (ring.format != DataFormat::Float32)
    return;
  if (choices.size() > 1)
    ops::lacks(concat("buffers that compute kernels unpack in different modes, as with ", owner),
               "give each kernel's cores a buffer of their own");
  ring.unpackToDst = choices.contains(true);
}

size_t nodeOf(CoreCoord core, const Kernel& kernel, Grid grid) {
  if (core.x >= grid.x || core.y >= grid.y || kernel.nodes.ranges.empty() ||
      !kernel.nodes.contains(core.x, core.y))
    fail("kernel '{}' is given runtime arguments for core {}, where it does not run", kernel.name,
         core);
  return core.y * grid.x + core.x;
}

} // namespace tw::metal
