#include "ops/tensor/Mesh.h"

#include "tensix/launch/Apart.h"

#include <algorithm>

namespace tw::ops {
namespace {

using tensix::FabricConfig, tensix::MemorySpace, tensix::Topology;

std::string textOf(MeshShape shape) { return concat(shape.rows, " x ", shape.columns); }

} // namespace

/// The cards that a fabric joins, in the order of its topology.
struct Mesh::Links {
  Topology topology;
  std::vector<std::shared_ptr<Card>> cards;
};

Mesh::Mesh(const tensix::Chip& chip) : Mesh(chip, Topology{}) {}

Mesh::Mesh(const tensix::Chip& chip, const Topology& topology)
    : extents{topology.rows, topology.columns} {
  const uint64_t count = uint64_t{topology.rows} * topology.columns;
  if (count == 0 || count > Topology::kMostChips)
    throw Error(ErrorKind::Value, concat("a mesh must have from 1 to ", Topology::kMostChips,
                                         " devices, not ", count));
  for (uint32_t index = 0; index < count; ++index) {
    cards.push_back(std::make_shared<Card>(chip));
    if (count > 1)
      cards.back()->number = index;
  }
  links = std::make_shared<Links>(topology, cards);
  allocateSignals();
}

Mesh::Mesh(std::shared_ptr<Mesh> from, MeshShape shape, std::vector<uint32_t> indices, bool isPart)
    : extents(shape), parent(std::move(from)), indicesInParent(std::move(indices)), isPart(isPart),
      links(isPart ? nullptr : parent->whole().links) {
  for (const uint32_t index : indicesInParent)
    cards.push_back(parent->cards[index]);
}

Mesh::~Mesh() = default;

void Mesh::allocateSignals() {
  if (size() == 1)
    return;
  constexpr uint32_t kWords = kSignalBytes / sizeof(uint32_t);
  const uint32_t cores = chip().workers.size();
  signals = tensix::Buffer::inLockstep({cards.begin(), cards.end()}, MemorySpace::L1, kSignalBytes,
                                       cores);
  for (const auto& buffer : signals) {
    buffer->contents = {DataFormat::UInt32, false, {cores, kWords}, kWords};
    buffer->unwritten.setAll(false); // The L1 of a new card is zero.
  }
}

uint32_t Mesh::signalsAddress() const {
  if (parent)
    return parent->signalsAddress();
  if (signals.empty())
    throw Error(ErrorKind::Value, "a lone device has no semaphores for collectives");
  return signals.front()->address();
}

MeshCoordinate Mesh::coordinateOf(uint32_t index) const {
  if (isPart)
    return parent->coordinateOf(indicesInParent[index]);
  return {index / extents.columns, index % extents.columns};
}

uint32_t Mesh::indexOf(MeshCoordinate coordinate) const {
  for (uint32_t index = 0; index < size(); ++index)
    if (coordinateOf(index) == coordinate)
      return index;
  throw Error(ErrorKind::Value, concat("a mesh of ", textOf(extents), " has no device at (",
                                       coordinate.row, ", ", coordinate.column, ')'));
}

const Topology& Mesh::topology() const { return whole().links->topology; }

uint32_t Mesh::nodeOf(uint32_t index) const {
  const auto& linked = whole().links->cards;
  return std::ranges::find(linked, cards.at(index)) - linked.begin();
}

DevicePtr Mesh::submesh(MeshShape shape, MeshCoordinate offset) {
  requireOpen();
  if (shape.rows == 0 || uint64_t{offset.row} + shape.rows > extents.rows || shape.columns == 0 ||
      uint64_t{offset.column} + shape.columns > extents.columns)
    throw Error(ErrorKind::Value,
                concat("a submesh of ", textOf(shape), " at (", offset.row, ", ", offset.column,
                       ") does not fit a mesh of ", textOf(extents)));
  std::vector<uint32_t> indices;
  for (uint32_t row = offset.row; row < offset.row + shape.rows; ++row)
    for (uint32_t column = offset.column; column < offset.column + shape.columns; ++column)
      indices.push_back(row * extents.columns + column);
  return DevicePtr(new Mesh(shared_from_this(), shape, std::move(indices), false));
}

DevicePtr Mesh::part(const std::vector<uint32_t>& indices) {
  if (indices.empty() || indices.back() >= size() ||
      std::ranges::adjacent_find(indices, std::greater_equal()) != indices.end())
    throw Error(ErrorKind::Value, concat("the devices [", joined(indices, ", "),
                                         "] are not some of ", size(), ", in their order"));
  if (indices.size() == size())
    return shared_from_this();
  if (isPart) {
    std::vector<uint32_t> inWhole = indices;
    for (uint32_t& index : inWhole)
      index = indicesInParent[index];
    return parent->part(inWhole);
  }
  const std::scoped_lock lock(partsMutex);
  DevicePtr found = parts[indices].lock();
  if (!found) {
    found.reset(
        new Mesh(shared_from_this(), {1, static_cast<uint32_t>(indices.size())}, indices, true));
    parts[indices] = found;
  }
  return found;
}

bool Mesh::isPartOf(const Mesh& other) const {
  return isPart && parent.get() == &other.whole() && size() < other.size() &&
         (!other.isPart || std::ranges::includes(other.indicesInParent, indicesInParent));
}

std::vector<uint32_t> Mesh::indicesIn(const Mesh& other) const {
  std::vector<uint32_t> indices;
  indices.reserve(size());
  for (const auto& each : cards)
    indices.push_back(std::ranges::find(other.cards, each) - other.cards.begin());
  return indices;
}

void Mesh::reshape(MeshShape shape) {
  if (shape == extents)
    return;
  if (uint64_t{shape.rows} * shape.columns != size() || isPart)
    throw Error(ErrorKind::Value, concat(isPart ? "a part of a mesh" : "a mesh", " of ",
                                         textOf(extents), " cannot become one of ", textOf(shape)));
  Topology relinked = topology();
  relinked.rows = shape.rows;
  relinked.columns = shape.columns;
  links = std::make_shared<Links>(relinked, cards);
  extents = shape;
}

void Mesh::close() {
  open = false;
  if (!parent)
    for (const auto& each : cards)
      each->close();
}

void Mesh::requireOpen() const {
  if (!isOpen())
    throw tensix::Device::closedError();
}

void Mesh::reserveSmallL1(uint64_t bytes) {
  signals.clear();
  for (const auto& each : cards)
    each->reserveSmallL1(bytes);
  allocateSignals();
}

uint32_t Mesh::l1TensorsBegin() const {
  uint32_t lowest = UINT32_MAX;
  for (const auto& each : cards)
    lowest = std::min(lowest, each->l1TensorsBegin());
  return lowest;
}

tensix::Device::Usage Mesh::usage(MemorySpace space, bool small) const {
  tensix::Device::Usage worst = {0, 0, UINT32_MAX};
  for (const auto& each : cards) {
    const auto [total, allocated, largestFree] = each->usage(space, small);
    worst = {total, std::max(worst.allocated, allocated), std::min(worst.largestFree, largestFree)};
  }
  return worst;
}

Trace* Mesh::capture() const {
  Trace* const first = cards.front()->capture;
  if (std::ranges::any_of(cards, [&](const auto& each) { return each->capture != first; }))
    throw Error(ErrorKind::Value, "a trace is being captured on only some of the mesh's devices",
                "end that with ttnn.end_trace_capture");
  return first;
}

bool Mesh::isCapturing() const {
  return std::ranges::any_of(cards, [](const auto& each) { return each->capture != nullptr; });
}

std::vector<trace::Report> Mesh::run(const Workload& workload,
                                     std::span<const std::vector<tensix::Buffer*>> tensors,
                                     const tensix::LaunchOptions& options) const {
  requireOpen();
  const std::shared_ptr<const Links> linked = whole().links;
  Topology fabric = linked->topology;
  if (fabric.config == FabricConfig::Disabled)
    fabric.config = workload.fabric.value_or(fabric.config);

  std::vector<tensix::ChipProgram> own;
  own.reserve(size());
  for (uint32_t index = 0; index < size(); ++index)
    own.push_back({cards[index].get(), workload.programOf(index), tensors[index]});
  const auto runApart = [&] {
    std::vector<trace::Report> reports = tensix::launchApart(own, options);
    for (uint32_t index = 0; index < size() && size() > 1; ++index)
      reports[index].mesh = {fabric.rows, fabric.columns, nodeOf(index)};
    return reports;
  };
  if (!workload.usesFabric || fabric.config == FabricConfig::Disabled || fabric.chips() == 1)
    return runApart();

  // The chips around a submesh run nothing, but their routers may lie on a packet's way.
  std::vector<tensix::ChipProgram> all;
  all.reserve(linked->cards.size());
  for (const auto& each : linked->cards)
    all.push_back({each.get()});
  for (uint32_t index = 0; index < size(); ++index)
    all[nodeOf(index)] = own[index];
  if (options.takesSnapshot || options.precision) {
    if (!tensix::callsFabric(fabric, all, options))
      return runApart();
    if (options.warn)
      options.warn({.message = concat(options.precision ? "--precision" : "--cross-check",
                                      " leaves out this launch, whose kernels use the fabric"),
                    .isWarning = true,
                    .check = options.precision ? "" : "cross-check"});
  }
  std::vector<trace::Report> ofAll;
  try {
    ofAll = tensix::launchTogether(fabric, all, options);
  } catch (...) {
    // A collective that was cut short has not put its semaphores back to zero.
    for (const auto& each : cards)
      for (uint32_t worker = 0; worker < chip().workers.size() && isOpen(); ++worker)
        std::fill_n(each->l1(worker) + signalsAddress(), kSignalBytes, std::byte{0});
    throw;
  }
  std::vector<trace::Report> reports;
  reports.reserve(size());
  for (uint32_t index = 0; index < size(); ++index)
    reports.push_back(std::move(ofAll[nodeOf(index)]));
  return reports;
}

} // namespace tw::ops
