// Global memory as the checks see it. Arrays that share any byte form one *region*, so that an
// access is known by its place whichever argument it goes through.
#pragma once

#include "tpc/sim/Array.h"
#include "tpc/sim/Code.h"

#include <bitset>

namespace tw::tpc::sim {

/// What the code may do to its tensors, on any path.
struct TensorUse {
  explicit TensorUse(const Code& code);

  std::bitset<kMostTensors> loaded, stored;
  bool reinterprets = false; ///< An access may be to a part of an element.
  bool followsData = false;  ///< A tensor's contents may decide where the kernel goes or stores.
  bool takesLocks = false;
  bool needsOrder = false; ///< Boxes add into memory, and would round differently in another order.
};

/// Some granules of a region.
struct Granules {
  uint64_t first = 0;
  uint64_t end = 0;
};

struct Region {
  std::byte* data = nullptr;
  uint64_t bytes = 0;
  uint32_t shift = 0; ///< Every access is to whole granules, of `1 << shift` bytes.
  uint32_t arrays = 0;
  bool isLoaded = false;
  bool isStored = false;

  uint64_t granules() const { return (bytes >> shift) + 1; }
  Granules granulesOf(const std::byte* memory, uint32_t count) const {
    const uint64_t offset = memory - data;
    return {offset >> shift, ((offset + count - 1) >> shift) + 1};
  }
  std::byte* at(uint64_t granule) const { return data + (granule << shift); }
};

struct Regions {
  Regions(std::span<const Array> arrays, const TensorUse& use);

  std::vector<Region> all;
  std::vector<uint32_t> ofArray;
};

/// A bit for each granule. It takes no memory until one is set.
class Marks {
public:
  /// Returns whether any of them was set before.
  bool set(Granules some, const Region& region);
  bool any(Granules some) const;
  bool meets(const Marks& other) const;
  /// Whether it has some of the other's granules, and not all.
  bool splits(const Marks& other) const;
  void add(Marks&& other);
  /// Adds the granules that both have.
  void addShared(const Marks& a, const Marks& b);
  /// Adds those of `some` that `other` has.
  void addShared(const Marks& other, Granules some);

private:
  std::vector<uint64_t> words;
};

/// What a run has done to the regions that it may store to. It is cheap to keep, and says only
/// whether a closer look is needed.
struct Footprint {
  struct OfRegion {
    Marks loaded, loadedTwice, stored;
    Marks combined; ///< By read-modify-write stores.
  };

  void load(uint32_t number, const Region& region, Granules some);
  void store(uint32_t number, const Region& region, Granules some, bool combines);
  void add(Footprint&& other);
  bool isStored(uint32_t number, Granules some) const;
  /// Whether all that is stored has been treated alike: stored once, never loaded afterwards, and
  /// loaded before never, once or more often.
  bool isRegular() const;

  std::array<OfRegion, kMostTensors> regions;
  bool storesTwice = false; ///< To one place; two read-modify-write stores do not count.
  bool loadsStored = false;
};

} // namespace tw::tpc::sim
