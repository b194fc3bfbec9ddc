#include "tpc/sim/Regions.h"

#include <bit>
#include <numeric>

namespace tw::tpc::sim {
namespace {

/// Calls `visit(index, mask)` for each word of a bitmap that holds some of the granules.
template <typename Visitor>
void forEachWord(Granules some, Visitor visit) {
  constexpr uint64_t kAll = UINT64_MAX;
  const uint64_t last = (some.end - 1) / 64;
  uint64_t mask = kAll << some.first % 64;
  for (uint64_t index = some.first / 64; index < last; ++index, mask = kAll)
    visit(index, mask);
  visit(last, mask & kAll >> (63 - (some.end - 1) % 64));
}

} // namespace

TensorUse::TensorUse(const Code& code) {
  const Generation& generation = generationOf(code.arch);
  using Tensors = decltype(loaded);
  const Tensors every = ~Tensors();
  std::array<Tensors, fileSize(Kind::AD)> pointedTo;
  bool roams = false; // Any access may reach any array.
  const auto named = [&](const Instruction& access) {
    return access.b.isImm() ? Tensors().set(access.b.value % kMostTensors) : every;
  };
  code.forEachInstruction([&](uint32_t, const Instruction& instruction) {
    const Op op = instruction.op;
    if (op == Op::GenAddr)
      pointedTo[instruction.dest.value % pointedTo.size()] |= named(instruction);
    if (is(op, OpClass::Tensor))
      (isStore(op) ? stored : loaded) |= named(instruction);
    roams |= is(op, OpClass::Direct) || (instruction.dest.kind == Kind::AD && op != Op::GenAddr);
    reinterprets |= instruction.has(Switch::OverridesType) || instruction.has(Switch::Increment);
    followsData |=
        (op == Op::LdG && instruction.dest.kind != Kind::V && instruction.dest.kind != Kind::VP) ||
        op == Op::StTnsrSqueeze;
    takesLocks |= instruction.has(Switch::Exclusive);
    needsOrder |= isStore(op) && instruction.d.present();
    if (op != Op::StL || !instruction.has(Switch::Mmio))
      return;
    const uint32_t address = instruction.a.value;
    const bool isAnywhere = !instruction.a.isImm();
    if (isAnywhere || generation.tensorAt(address) < generation.tensors) {
      const uint32_t offset = address - generation.descriptorOf(generation.tensorAt(address));
      const bool configures = isAnywhere || offset == MmioMap::kConfiguration;
      roams |= isAnywhere || offset < MmioMap::kPadding;
      reinterprets |= configures;
      needsOrder |= configures;
    }
  });
  code.forEachInstruction([&](uint32_t, const Instruction& instruction) {
    if (instruction.op == Op::LdG || instruction.op == Op::StG)
      (instruction.op == Op::StG ? stored : loaded) |=
          pointedTo[instruction.a.value % pointedTo.size()];
  });
  if (roams) {
    loaded = stored = every;
    reinterprets = true;
  }
}

Regions::Regions(std::span<const Array> arrays, const TensorUse& use) : ofArray(arrays.size()) {
  std::vector<uint32_t> order(arrays.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](uint32_t index) { return arrays[index].data; });
  for (const uint32_t index : order) {
    const Array& array = arrays[index];
    if (all.empty() || !std::less()(array.data, all.back().data + all.back().bytes))
      all.push_back({.data = array.data, .shift = use.reinterprets ? 0U : 2U});
    Region& region = all.back();
    const uint64_t offset = array.data - region.data;
    region.bytes = std::max(region.bytes, offset + array.bytes());
    region.shift =
        std::min<uint32_t>(region.shift, std::countr_zero(offset | laneBytes(array.type)));
    region.isLoaded |= use.loaded[index];
    region.isStored |= use.stored[index] && array.writable;
    ++region.arrays;
    ofArray[index] = all.size() - 1;
  }
}

bool Marks::set(Granules some, const Region& region) {
  if (words.empty())
    words.resize(region.granules() / 64 + 1);
  uint64_t before = 0;
  forEachWord(some, [&](uint64_t index, uint64_t mask) {
    before |= words[index] & mask;
    words[index] |= mask;
  });
  return before != 0;
}

bool Marks::any(Granules some) const {
  uint64_t found = 0;
  if (!words.empty())
    forEachWord(some, [&](uint64_t index, uint64_t mask) { found |= words[index] & mask; });
  return found != 0;
}

bool Marks::meets(const Marks& other) const {
  uint64_t shared = 0;
  for (size_t index = 0; index < std::min(words.size(), other.words.size()); ++index)
    shared |= words[index] & other.words[index];
  return shared != 0;
}

void Marks::add(Marks&& other) {
  if (words.empty())
    words = std::move(other.words);
  else
    std::ranges::transform(other.words, words, words.begin(), std::bit_or());
}

bool Marks::splits(const Marks& other) const {
  uint64_t lacking = 0;
  for (size_t index = 0; index < std::min(words.size(), other.words.size()); ++index)
    lacking |= ~words[index] & other.words[index];
  return lacking != 0 && meets(other);
}

void Marks::addShared(const Marks& a, const Marks& b) {
  if (!a.meets(b))
    return;
  words.resize(a.words.size());
  for (size_t index = 0; index < words.size(); ++index)
    words[index] |= a.words[index] & b.words[index];
}

void Marks::addShared(const Marks& other, Granules some) {
  if (!other.any(some))
    return;
  words.resize(other.words.size());
  forEachWord(some,
              [&](uint64_t index, uint64_t mask) { words[index] |= other.words[index] & mask; });
}

void Footprint::load(uint32_t number, const Region& region, Granules some) {
  OfRegion& marks = regions[number];
  marks.loadedTwice.addShared(marks.loaded, some);
  marks.loaded.set(some, region);
  loadsStored |= isStored(number, some);
}

void Footprint::store(uint32_t number, const Region& region, Granules some, bool combines) {
  OfRegion& marks = regions[number];
  if (combines) {
    marks.combined.set(some, region);
    storesTwice |= marks.stored.any(some);
  } else {
    storesTwice |= marks.stored.set(some, region) || marks.combined.any(some);
  }
}

void Footprint::add(Footprint&& other) {
  storesTwice |= other.storesTwice;
  loadsStored |= other.loadsStored;
  for (size_t number = 0; number < regions.size(); ++number) {
    OfRegion &mine = regions[number], &theirs = other.regions[number];
    storesTwice |= mine.stored.meets(theirs.stored) || mine.stored.meets(theirs.combined) ||
                   mine.combined.meets(theirs.stored);
    mine.loadedTwice.add(std::move(theirs.loadedTwice));
    mine.loadedTwice.addShared(mine.loaded, theirs.loaded);
    mine.loaded.add(std::move(theirs.loaded));
    mine.stored.add(std::move(theirs.stored));
    mine.combined.add(std::move(theirs.combined));
  }
}

bool Footprint::isStored(uint32_t number, Granules some) const {
  return regions[number].stored.any(some) || regions[number].combined.any(some);
}

bool Footprint::isRegular() const {
  return !storesTwice && !loadsStored && std::ranges::none_of(regions, [](const OfRegion& marks) {
    return marks.loaded.splits(marks.stored) || marks.loadedTwice.splits(marks.stored) ||
           marks.loaded.meets(marks.combined);
  });
}

} // namespace tw::tpc::sim
