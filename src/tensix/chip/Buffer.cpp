#include "tensix/chip/Buffer.h"

#include "tensix/chip/Device.h"
#include "tilewright/abi.h"

#include <algorithm>

namespace tw::tensix {

Buffer::Buffer(std::shared_ptr<Device> device, MemorySpace space, uint32_t pageBytes,
               uint64_t pages, std::optional<Sharding> sharding)
    : owner(std::move(device)), memory(space), pageSize(pageBytes),
      stride(alignUp(pageBytes, owner->alignment(space))), bankCount(owner->banks(space)),
      pageCount(pages), shards(std::move(sharding)) {
  uint64_t rows = (pages + bankCount - 1) / bankCount;
  if (shards) {
    const Grid workers = owner->chip().workers;
    const auto onChip = [&](Coord core) { return core.x < workers.x && core.y < workers.y; };
    if (space != MemorySpace::L1 || shards->cores.empty() ||
        !std::ranges::all_of(shards->cores, onChip))
      throw Error(ErrorKind::Value, concat("shards must lie in the L1 of the chip's ", workers.x,
                                           " x ", workers.y, " nodes"));
    const uint64_t count = (pages / shards->columns + shards->shardRows - 1) / shards->shardRows *
                           shards->shardsAcross();
    rows = (count + shards->cores.size() - 1) / shards->cores.size() * shards->shardRows *
           shards->shardColumns;
  }
  const uint64_t wanted = rows * stride;
  const std::scoped_lock lock(owner->mutex);
  owner->requireOpen();
  Device::Memory& pool = owner->memoryOf(space);
  const std::optional<uint32_t> found = pool.allocator.allocate(wanted);
  if (!found)
    throw Error(ErrorKind::Runtime,
                concat("out of ", nameOf(space), ": a tensor needs ", wanted, " bytes in each of ",
                       bankCount, " banks, and the largest free range has ",
                       pool.allocator.largestGap()),
                space == MemorySpace::L1 ? "place it in DRAM, or free other L1 tensors"
                                         : "free the tensors that are no longer needed");
  base = *found;
  bankSize = wanted;
  try {
    uses.resize(shards ? rows * bankCount : pages);
    unwritten = UnwrittenPages(pages);
    if (space == MemorySpace::Dram) {
      dram = host::Memory(wanted * bankCount);
      dram.preferHugePages();
    }
  } catch (...) {
    pool.allocator.release(base);
    throw;
  }
  first = space == MemorySpace::Dram ? dram.data() : owner->l1(0) + base;
  bankStride = space == MemorySpace::Dram ? wanted : owner->chip().l1Bytes;
  pool.buffers.emplace(base, this);
}

std::byte* Buffer::page(uint32_t index) const {
  if (!shards)
    return bytes(index % bankCount, index / bankCount * stride);
  const uint32_t row = index / shards->columns;
  const uint32_t column = index % shards->columns;
  const uint32_t shard =
      row / shards->shardRows * shards->shardsAcross() + column / shards->shardColumns;
  const uint32_t turn = shard / shards->cores.size();
  const Coord core = shards->cores[shard % shards->cores.size()];
  const uint32_t place =
      (turn * shards->shardRows + row % shards->shardRows) * shards->shardColumns +
      column % shards->shardColumns;
  return bytes(core.y * owner->chip().workers.x + core.x, place * stride);
}

std::optional<uint32_t> Buffer::pageAt(uint32_t bank, uint32_t row) const {
  uint64_t index = uint64_t{row} * bankCount + bank;
  if (shards) {
    const size_t core =
        std::ranges::find(shards->cores, owner->chip().logical(bank)) - shards->cores.begin();
    const uint32_t size = shards->shardRows * shards->shardColumns;
    const uint64_t shard = row / size * shards->cores.size() + core;
    const uint64_t column =
        shard % shards->shardsAcross() * shards->shardColumns + row % shards->shardColumns;
    if (core == shards->cores.size() || column >= shards->columns)
      return std::nullopt;
    index =
        (shard / shards->shardsAcross() * shards->shardRows + row % size / shards->shardColumns) *
            shards->columns +
        column;
  }
  return index < pageCount ? std::optional<uint32_t>(index) : std::nullopt;
}

std::array<uint8_t, 2> Buffer::paddingOf(uint32_t page) const {
  if (!hasPadding())
    return {};
  const auto [height, width] = matrixShape();
  const uint32_t across = (width + kTileSide - 1) / kTileSide;
  const uint32_t down = (height + kTileSide - 1) / kTileSide;
  const auto beyond = [](uint32_t tile, uint32_t extent) {
    return static_cast<uint8_t>(std::max((tile + 1) * kTileSide, extent) - extent);
  };
  return {beyond(page / across % down, height), beyond(page % across, width)};
}

std::vector<uint32_t> Buffer::accessorWords() const {
  if (!shards)
    return {memory == MemorySpace::Dram ? abi::kAccessorDram : 0, stride};
  const uint32_t count = shards->cores.size();
  std::vector<uint32_t> words = {abi::kAccessorSharded,
                                 stride,
                                 2,
                                 count,
                                 pageCount / shards->columns,
                                 shards->columns,
                                 shards->shardRows,
                                 shards->shardColumns};
  for (uint32_t i = 0; i < count; ++i) {
    const Coord core = owner->chip().translated(shards->cores[i]);
    if (i % 2 == 0)
      words.push_back(0);
    words.back() |= (core.x << 8 | core.y) << i % 2 * 16;
  }
  return words;
}

Buffer::~Buffer() {
  const std::scoped_lock lock(owner->mutex);
  Device::Memory& pool = owner->memoryOf(memory);
  pool.buffers.erase(base);
  pool.allocator.release(base);
}

} // namespace tw::tensix
