// First-fit allocation of the address range that all banks of a memory share.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>

namespace tw::tensix {

constexpr uint64_t alignUp(uint64_t value, uint64_t alignment) {
  return (value + alignment - 1) / alignment * alignment;
}

class Allocator {
public:
  enum class Direction : uint8_t { Up, Down };

  Allocator(uint32_t begin, uint32_t end, uint32_t alignment, Direction direction);

  std::optional<uint32_t> allocate(uint64_t bytes) { return allocateInAll({{this}}, bytes); }
  /// Takes the first place that is free in all of them, which must differ only in what they hold.
  static std::optional<uint32_t> allocateInAll(std::span<Allocator* const> all, uint64_t bytes);
  void release(uint32_t address);

  /// The lowest address in use, or the end of the range.
  uint32_t lowest() const { return used.empty() ? end : used.begin()->first; }
  uint32_t largestGap() const;
  uint32_t size() const { return end - begin; }
  uint32_t allocated() const;

private:
  template <typename Visit>
  void forEachGap(Visit visit) const;
  /// The first free place that does not come before `start`, in the direction of allocation.
  std::optional<uint32_t> firstFit(uint64_t size, uint32_t start) const;

  uint32_t begin;
  uint32_t end;
  uint32_t alignment;
  Direction direction;
  std::map<uint32_t, uint32_t> used; ///< Size by address.
};

} // namespace tw::tensix
