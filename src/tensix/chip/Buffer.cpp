#include "tensix/chip/Buffer.h"

#include "tensix/chip/Device.h"
#include "tilewright/abi.h"

#include <algorithm>

namespace tw::tensix {

Buffer::Buffer(Unplaced, std::shared_ptr<Device> device, MemorySpace space, uint32_t pageBytes,
               uint64_t pages, std::optional<Sharding> sharding, bool small)
    : owner(std::move(device)), memory(space), pageSize(pageBytes),
      stride(alignUp(pageBytes, owner->alignment(space))), bankCount(owner->banks(space)),
      pageCount(pages), shards(std::move(sharding)), isSmall(small) {
  if (shards)
    checkShards();
}

Buffer::Buffer(std::shared_ptr<Device> device, MemorySpace space, uint32_t pageBytes,
               uint64_t pages, std::optional<Sharding> sharding, bool small)
    : Buffer(Unplaced(), std::move(device), space, pageBytes, pages, std::move(sharding), small) {
  allocate({this}, pages);
}

std::vector<std::shared_ptr<Buffer>>
Buffer::inLockstep(const std::vector<std::shared_ptr<Device>>& devices, MemorySpace space,
                   uint32_t pageBytes, uint64_t pages, const std::optional<Sharding>& sharding,
                   bool small) {
  std::vector<std::shared_ptr<Buffer>> owned;
  std::vector<Buffer*> buffers;
  for (const std::shared_ptr<Device>& device : devices) {
    owned.emplace_back(new Buffer(Unplaced(), device, space, pageBytes, pages, sharding, small));
    buffers.push_back(owned.back().get());
  }
  allocate(std::move(buffers), pages);
  return owned;
}

/// The buffers differ only in their devices. `pages` may be more than a buffer can count.
void Buffer::allocate(std::vector<Buffer*> buffers, uint64_t pages) {
  // In the order in which a launch takes them.
  std::ranges::sort(buffers, {}, [](const Buffer* buffer) { return buffer->owner.get(); });
  const Buffer& like = *buffers.front();
  std::vector<std::unique_lock<DeviceMutex>> locks;
  std::vector<Allocator*> allocators;
  for (Buffer* buffer : buffers) {
    locks.emplace_back(buffer->owner->mutex);
    buffer->owner->requireOpen();
    buffer->number = ++buffer->owner->allocations;
    allocators.push_back(&buffer->owner->allocatorOf(like.memory, like.isSmall));
  }
  if (pages == 0)
    return;
  const uint64_t wanted =
      (like.shards ? like.rows() : (pages + like.bankCount - 1) / like.bankCount) * like.stride;
  const std::optional<uint32_t> found = Allocator::allocateInAll(allocators, wanted);
  if (!found) {
    const uint32_t gap = std::ranges::min(allocators, {}, &Allocator::largestGap)->largestGap();
    const char* const inL1 = like.isSmall ? "give ttnn.open_device a larger l1_small_size"
                                          : "place it in DRAM, or free other L1 tensors";
    throw Error(
        ErrorKind::Runtime,
        concat("out of ", like.isSmall ? "L1_SMALL" : nameOf(like.memory), ": a tensor needs ",
               wanted, " bytes in each of ", like.bankCount, " banks, and ",
               gap < wanted ? concat("the largest free range has ", gap)
                            : "no such range is free on all of the mesh's devices"),
        like.memory == MemorySpace::L1 ? inL1 : "free the tensors that are no longer needed");
  }
  // From here on, each buffer's destructor frees its place.
  for (Buffer* buffer : buffers) {
    buffer->base = *found;
    buffer->ownsAddress = true;
  }
  for (Buffer* buffer : buffers) {
    buffer->attachMemory();
    buffer->owner->memoryOf(like.memory).buffers.emplace(*found, buffer);
  }
}

Buffer::Buffer(std::shared_ptr<Device> device, const Place& place)
    : contents(place.contents), owner(std::move(device)), memory(place.space),
      pageSize(place.pageBytes), stride(alignUp(pageSize, owner->alignment(memory))),
      bankCount(owner->banks(memory)), pageCount(place.pages), shards(place.sharding),
      isSmall(false), base(place.address), number(place.serial) {
  if (pageCount != 0)
    attachMemory();
}

Buffer::Place Buffer::place() const {
  return {number, memory, base, pageSize, pageCount, shards, contents};
}

/// The places for pages in each bank.
uint64_t Buffer::rows() const {
  return shards ? shards->shardsPerCore() * shards->pagesPerShard()
                : (uint64_t{pageCount} + bankCount - 1) / bankCount;
}

void Buffer::attachMemory() {
  bankSize = rows() * stride;
  uses.resize(shards ? rows() * bankCount : pageCount);
  unwritten = UnwrittenPages(pageCount);
  if (memory == MemorySpace::Dram) {
    dram = host::Memory(size_t{bankSize} * bankCount);
    dram.preferHugePages();
  }
  first = memory == MemorySpace::Dram ? dram.data() : owner->l1(0) + base;
  bankStride = memory == MemorySpace::Dram ? bankSize : owner->chip().l1Bytes;
}

void Buffer::checkShards() const {
  const bool inL1 = memory == MemorySpace::L1;
  const Grid room = inL1 ? owner->chip().workers : Grid{bankCount, 1};
  const auto onChip = [&](Coord core) { return core.x < room.x && core.y < room.y; };
  if (!shards->cores.empty() && std::ranges::all_of(shards->cores, onChip))
    return;
  throw Error(
      ErrorKind::Value,
      inL1 ? concat("shards must lie in the L1 of the chip's ", room.x, " x ", room.y, " nodes")
           : concat("the grid of shards in DRAM must name banks, from (0, 0) to (", room.x - 1,
                    ", 0)"));
}

uint32_t Buffer::bankOf(Coord core) const { return core.y * owner->chip().workers.x + core.x; }

std::byte* Buffer::page(uint32_t index) const {
  if (!shards)
    return bytes(index % bankCount, index / bankCount * stride);
  const auto [core, row] = shards->placeOf(index);
  return bytes(bankOf(shards->cores[core]), row * stride);
}

std::optional<uint32_t> Buffer::pageInShards(uint32_t bank, uint32_t row) const {
  const Coord core =
      memory == MemorySpace::L1 ? owner->chip().logical(bank) : Coord{static_cast<uint8_t>(bank)};
  const auto found = std::ranges::find(shards->cores, core);
  if (found == shards->cores.end())
    return std::nullopt;
  return shards->pageAt({static_cast<uint32_t>(found - shards->cores.begin()), row});
}

std::array<uint8_t, 2> Buffer::paddingOf(uint32_t page) const {
  if (!hasPadding())
    return {};
  const auto [height, width] = matrixShape();
  const TileShape tile = contents.tile;
  const uint32_t across = (width + tile.width - 1) / tile.width;
  const uint32_t down = (height + tile.height - 1) / tile.height;
  // A small tile counts as the corner of a full one.
  const auto beyond = [](uint32_t index, uint32_t side, uint32_t extent) {
    const uint32_t real = extent - index * side;
    return static_cast<uint8_t>(real < side ? kTileSide - real : 0);
  };
  return {beyond(page / across % down, tile.height, height),
          beyond(page % across, tile.width, width)};
}

std::vector<uint32_t> Buffer::accessorWords() const {
  constexpr uint32_t kContiguous = 1U << 31;
  const bool inDram = memory == MemorySpace::Dram;
  std::vector<uint32_t> words = {inDram ? abi::kAccessorDram : 0, stride};
  if (!shards)
    return words;
  const Sharding least = shards->squeezed();
  const uint32_t count = least.cores.size();
  words.front() |= abi::kAccessorSharded;
  words.push_back(least.tensorPages.size());
  words.push_back(count | (least.contiguous ? kContiguous : 0));
  words.insert(words.end(), least.tensorPages.begin(), least.tensorPages.end());
  words.insert(words.end(), least.shardPages.begin(), least.shardPages.end());
  for (uint32_t i = 0; i < count; ++i) {
    const Coord core = inDram ? least.cores[i] : owner->chip().translated(least.cores[i]);
    if (i % 2 == 0)
      words.push_back(0);
    words.back() |= (core.x << 8 | core.y) << i % 2 * 16;
  }
  return words;
}

Buffer::~Buffer() {
  if (!ownsAddress)
    return;
  const std::scoped_lock lock(owner->mutex);
  owner->memoryOf(memory).buffers.erase(base);
  owner->allocatorOf(memory, isSmall).release(base);
}

} // namespace tw::tensix
