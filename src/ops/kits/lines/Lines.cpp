#include "ops/kits/lines/Lines.h"

#include "ops/framework/Records.h"
#include "ops/kits/walk/Walk.h"

namespace tw::ops {
namespace {

using lines::Delivery, lines::Fetch;
using Operand = LineProgram::Operand;

/// How many of a last tile's elements, of `whole`, are real.
uint32_t realPart(uint32_t extent, uint32_t whole = kTileSide) { return (extent - 1) % whole + 1; }

uint32_t passesOf(const LineProgram& wanted, const Teams& teams) {
  return wanted.passes + (teams.size > 1 ? wanted.passesInTeam : 0);
}

/// Makes the program for one choice of teams.
class Builder {
public:
  Builder(const LineProgram& wanted, const Teams& teams, bool resident, const Tensor& result)
      : wanted(wanted), space(wanted.space), teams(teams), resident(resident), result(result),
        delivery(wanted.delivery == Delivery::Tiles && liesInShard(result) ? Delivery::Shard
                                                                           : wanted.delivery) {}

  Program build(Kernel compute) {
    placeNodes();
    Kernel reader = addOperands(compute);
    Kernel writer = loadKernel(KernelRole::Writer, "lines/writer.cpp", {result});
    writer.compileTimeArgs = {static_cast<uint32_t>(delivery), teams.size > 1, partIsRow()};
    addCommonBuffers();
    if (wanted.buffers)
      std::ranges::copy(wanted.buffers(teams.pitch), std::back_inserter(program.buffers));

    std::vector<uint32_t> words;
    appendRecord(words, plan());
    compute.commonRuntimeArgs.insert(compute.commonRuntimeArgs.begin(), words.begin(), words.end());
    reader.commonRuntimeArgs = writer.commonRuntimeArgs = words;
    const Route route = {space.extents(), space.axes};
    appendAxes(reader.commonRuntimeArgs, route, strides());
    if (delivery == Delivery::Tiles)
      appendAxes(writer.commonRuntimeArgs, route, {stridesOf(space.shape, space.shape.size())});

    const auto define = [&](const char* name, bool value) {
      compute.defines[name] = value ? "1" : "0";
    };
    define("OVER_ROWS", space.overRows());
    define("OVER_COLUMNS", space.overColumns());
    define("FLAT_LINES", space.flat);
    define("RESIDENT_LINES", resident);
    define("INPUT_IS_FLOAT32", input().dtype() == DataFormat::Float32);
    define("IN_TEAM", teams.size > 1);
    define("LEADER_DELIVERS", teams.size > 1 && lines::leaderDelivers(delivery));
    define("RESULTS_IN_SHARD", delivery == Delivery::Shard);
    compute.defines["NUMBER_FORMAT"] = info(numberFormat()).metaliumName;
    compute.defines["RESULT_FORMAT"] = info(result.dtype()).metaliumName;
    program.compute = wanted.compute;
    program.kernels = {std::move(reader), std::move(compute), std::move(writer)};
    for (Kernel& kernel : program.kernels) {
      kernel.nodes = nodes;
      kernel.runtimeArgs = members;
    }
    return std::move(program);
  }

private:
  const Tensor& input() const { return wanted.operands.front().tensor; }
  DataFormat numberFormat() const { return formatInDst(input().dtype()); }
  bool partIsRow() const { return space.overRows() || space.overColumns(); }
  uint32_t gatheredTiles() const { return dividedUp(teams.size, partIsRow() ? kTileSide : 1); }

  std::vector<Tensor> tensors() const {
    std::vector<Tensor> all;
    all.reserve(wanted.operands.size());
    for (const Operand& operand : wanted.operands)
      all.push_back(operand.tensor);
    return all;
  }

  std::vector<Shape> strides() const {
    std::vector<Shape> all;
    for (const Operand& operand : wanted.operands) {
      all.push_back(stridesOf(operand.view.value_or(operand.tensor.shape()), space.shape.size()));
      if (operand.firstRowOnly)
        all.back().end()[-2] = 0;
    }
    return all;
  }

  bool liesInShard(const Tensor& tensor) const {
    return teams.onShards && tensor.layout() == Layout::Tile &&
           tensor.memoryConfig() == input().memoryConfig() &&
           tilesOf(tensor.shape()) == tilesOf(input().shape());
  }

  void placeNodes() {
    for (const Teams::Node& node : teams.nodes) {
      program.grid.x = std::max(program.grid.x, node.member.corners[1][0] + 1);
      program.grid.y = std::max(program.grid.y, node.member.corners[1][1] + 1);
    }
    members.resize(program.grid.size());
    const Shape extents = space.extents();
    const Shape pages = stridesOf(space.shape, extents.size());
    std::vector<uint32_t> atBank(result.device()->chip().dramBanks.size());
    for (auto [core, member] : teams.nodes) {
      uint32_t page = 0;
      for (uint32_t axis = extents.size(), line = member.firstLine, step = member.first;
           axis-- > 0;) {
        uint32_t& rest = std::ranges::count(space.axes, axis) != 0 ? step : line;
        page += std::exchange(rest, rest / extents[axis]) % extents[axis] * pages[axis];
      }
      member.turn = atBank[page % atBank.size()]++;
      appendRecord(members[core.y * program.grid.x + core.x], member);
    }
    for (uint32_t node = 0; node < members.size(); ++node) {
      const std::array place = {node % program.grid.x, node / program.grid.x};
      if (members[node].empty())
        continue;
      if (place[0] != 0 && !members[node - 1].empty())
        nodes.ranges.back().last = place;
      else
        nodes.ranges.push_back({place, place});
    }
  }

  Fetch fetchOf(const Operand& operand) const {
    if (operand.use == Operand::Use::PerLine)
      return operand.firstRowOnly ? Fetch::RowPerLine : Fetch::PerLine;
    if (operand.tensor.layout() == Layout::RowMajor)
      return space.flat ? Fetch::Flat : Fetch::Sticks;
    const bool isInput = &operand == wanted.operands.data();
    if ((isInput || !operand.firstRowOnly) && liesInShard(operand.tensor))
      return Fetch::Shard;
    return operand.firstRowOnly && !isBlockFloat(operand.tensor.dtype()) ? Fetch::FirstRows
                                                                         : Fetch::Tiles;
  }

  uint32_t amountOf(const Operand& operand) const {
    if (operand.use == Operand::Use::PerLine && operand.view)
      return operand.tensor.pages() / TensorSpec{*operand.view}.pages();
    const uint32_t width = withRank(operand.tensor.shape(), 1).back();
    return space.flat ? operand.tensor.spec().pageBytes() : dividedUp(width, kTileSide);
  }

  /// The reader runs a line or a batch ahead, whichever is more.
  uint32_t capacityOf(const Operand& operand) const {
    if (operand.use == Operand::Use::PerLine)
      return 2 * amountOf(operand);
    if (!resident)
      return std::min<uint64_t>(2 * lines::kBatch, uint64_t{teams.pitch} * teams.mostLines);
    if (operand.use == Operand::Use::LastPass)
      return teams.pitch;
    return teams.pitch * std::min(teams.mostLines, 1 + dividedUp(lines::kBatch, teams.pitch));
  }

  void addBuffer(uint32_t index, const std::string& name, DataFormat format, uint32_t tiles,
                 bool isCopied, const Tensor* shard = nullptr) {
    if (shard)
      tiles = teams.pitch * teams.mostLines;
    program.buffers.push_back(isCopied && wanted.compute.fp32Dst
                                  ? exactBuffer(index, name, format, tiles)
                                  : tileBuffer(index, name, format, tiles));
    if (shard) {
      program.buffers.back().backing = {launchIndexOf(*shard), 0};
      program.buffers.back().nodes = nodes;
    }
  }

  Kernel addOperands(Kernel& compute) {
    const bool hasVector =
        std::ranges::count(wanted.operands, Operand::Use::LastPass, &Operand::use) != 0;
    const uint32_t passes = resident ? 1 + hasVector : passesOf(wanted, teams);
    Kernel reader = loadKernel(KernelRole::Reader, "lines/reader.cpp", tensors());
    reader.compileTimeArgs = {static_cast<uint32_t>(wanted.operands.size()), passes, resident};
    uint32_t addedToZeros = 0;
    uint32_t uint16 = 0;
    for (uint32_t index = 0; const Operand& operand : wanted.operands) {
      const Fetch fetch = fetchOf(operand);
      const DataFormat format = operand.tensor.dtype();
      const bool isVector = operand.use == Operand::Use::LastPass;
      const uint32_t inPasses = isVector ? 1 << (passes - 1) : (resident ? 1 : (1 << passes) - 1);
      reader.compileTimeArgs.insert(reader.compileTimeArgs.end(),
                                    {static_cast<uint32_t>(fetch), inPasses, isVector && resident});
      const bool isSpread = index != 0 && operand.firstRowOnly && !operand.feedsFpu;
      addedToZeros |= uint32_t{isSpread && rowsNeedZeros(format)} << index;
      uint16 |= uint32_t{format == DataFormat::UInt16} << index;
      addBuffer(index++, operand.name, format, capacityOf(operand), !operand.feedsFpu,
                fetch == Fetch::Shard ? &operand.tensor : nullptr);
    }
    compute.defines["ROWS_ADDED_TO_ZEROS"] = std::to_string(addedToZeros);
    compute.defines["UINT16_OPERANDS"] = std::to_string(uint16);
    if (addedToZeros != 0)
      addBuffer(walk::kZeros, "zeros", DataFormat::BFloat16, 1, false);
    return reader;
  }

  void addCommonBuffers() {
    const uint32_t tiles =
        delivery == Delivery::Tiles ? std::min(lines::kBatch, teams.pitch * teams.mostLines) : 2;
    addBuffer(walk::kResult, "result", result.dtype(), tiles, false,
              delivery == Delivery::Shard ? &result : nullptr);
    addBuffer(lines::kStaged, "staged", numberFormat(), 1, true);
    if (delivery == Delivery::Elements)
      program.buffers.push_back(byteBuffer(lines::kAligned, "aligned", tensix::kL1Alignment, 1));
    if (teams.size > 1) {
      addBuffer(lines::kPartial, "partial", numberFormat(), 1, false);
      addBuffer(lines::kGathered, "gathered", numberFormat(), 2 * gatheredTiles(), true);
    }
    program.semaphores = {{lines::kArrived}, {lines::kShared}};
  }

  /// Enough reads in flight keep DRAM busy. More only hold back each core's first tiles.
  uint32_t batch() const {
    constexpr uint32_t kTilesInFlight = 160;
    return std::clamp<uint32_t>(kTilesInFlight / teams.nodes.size(), 4, lines::kBatch);
  }

  lines::Plan plan() const {
    const Shape tiles = space.extents();
    const uint32_t height = space.shape.end()[-2];
    const uint32_t width = space.shape.back();
    const uint32_t tileWidth = space.flat ? kTileElements : kTileSide;
    const uint32_t rowTiles = space.overColumns() ? tiles.back() : 1;
    const bool padsRows = !space.flat && height % kTileSide != 0;
    lines::Plan plan = {.length = space.length(),
                        .pitch = teams.pitch,
                        .reversed = wanted.reversed,
                        .batch = batch(),
                        .members = teams.size,
                        .exchanges = wanted.costs.exchanges,
                        .gatheredTiles = gatheredTiles(),
                        .columnsPeriod = width % tileWidth != 0 ? tiles.back() : 0,
                        .rowsPeriod = padsRows ? tiles.end()[-2] * rowTiles : 0,
                        .rowTiles = rowTiles,
                        .realColumns = realPart(width, tileWidth),
                        .realRows = realPart(height),
                        .results = wanted.results,
                        .height = wanted.matrix[0],
                        .width = wanted.matrix[1]};
    for (size_t i = 0; i < wanted.operands.size(); ++i)
      plan.amounts[i] = amountOf(wanted.operands[i]);
    return plan;
  }

  const LineProgram& wanted;
  const LineSpace& space;
  const Teams& teams;
  const bool resident;
  const Tensor& result;
  const Delivery delivery;
  Program program;
  NodeSet nodes;
  std::vector<std::vector<uint32_t>> members;
};

/// A shard cannot be taken from its end.
std::vector<Teams> teamsOf(const LineProgram& wanted) {
  LineCosts costs = wanted.costs;
  if (!wanted.sharesLines)
    costs.enough = UINT64_MAX;
  std::vector<Teams> all =
      possibleTeams(wanted.operands.front().tensor, wanted.space, costs, wanted.area);
  std::erase_if(all, [&](const Teams& teams) { return teams.size > 1 && !wanted.sharesLines; });
  std::erase_if(all, [&](const Teams& teams) { return teams.onShards && wanted.reversed; });
  return all;
}

bool fits(const Program& program, const Device& device) {
  uint64_t bytes = 0;
  for (const CircularBufferSpec& buffer : program.buffers)
    bytes += buffer.backing ? 0 : tensix::alignUp(buffer.bytes(), device.chip().dramReadAlignment);
  return bytes <= freeL1Bytes(device);
}

} // namespace

std::optional<Program> LineProgram::resident(const Kernel& kernel, const Tensor& result) const {
  for (const Teams& teams : teamsOf(*this))
    if (Program made = Builder(*this, teams, true, result).build(kernel);
        fits(made, *result.device()))
      return made;
  return std::nullopt;
}

Program LineProgram::program(const Kernel& kernel, const Tensor& result) const {
  const std::vector<Teams> all = teamsOf(*this);
  if (all.front().onShards || passesOf(*this, all.front()) > 1)
    if (std::optional<Program> made = resident(kernel, result))
      return std::move(*made);
  return Builder(*this, all[all.front().onShards ? 1 : 0], false, result).build(kernel);
}

void appendFinishing(std::vector<uint32_t>& arguments, double divisor, double constant) {
  for (const double value : {divisor, 1 / divisor, constant})
    arguments.push_back(std::bit_cast<uint32_t>(static_cast<float>(value)));
}

} // namespace tw::ops
