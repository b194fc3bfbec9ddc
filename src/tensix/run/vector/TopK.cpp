// The calls of api/compute/topk.h. Each becomes one trace, as if SFPI code had run.
//
// The networks compare rows of the tiles. So the trace first gathers each row that is needed into
// one vector, and scatters it again at the end. The chip does it otherwise, and only the results
// and the cycles are its own.

#include "tensix/run/compute/Engines.h"
#include "tensix/run/vector/SortingNetwork.h"
#include "tensix/run/vector/VectorUnit.h"

#include "tilewright/topk_calls.h"

namespace tw::tensix::api {
namespace {

using abi::SortCall;
using enum abi::VectorOp;

constexpr uint32_t kIndexSlots = 2; ///< From a value to its index.
constexpr uint32_t kRowsInSlot = 2 * kVectorsInTile;
constexpr uint32_t kLowerHalf = 0xFFFF;
constexpr uint32_t kPlaces = SortingNetwork::kPlaces;

using Four = std::array<TraceId, 4>;

/// The rows of two slots, each as one vector.
class Rows {
public:
  Rows(VectorUnit& unit, uint32_t slot, abi::DstFormat format)
      : unit(unit), slot(slot), format(format) {}

  TraceId& operator[](uint32_t place) {
    Four& group = groups[place / 4];
    if (group[0] == 0) {
      for (uint32_t i = 0; i < 4; ++i)
        group[i] = unit.load(rowOf(place / 4, i), format, abi::kCursorStays);
      group = transposed(group);
    }
    return group[place % 4];
  }

  void store() {
    for (uint32_t group = 0; group < groups.size(); ++group) {
      if (groups[group][0] == 0)
        continue;
      const Four vectors = transposed(groups[group]);
      for (uint32_t i = 0; i < 4; ++i)
        unit.store(rowOf(group, i), format, abi::kCursorStays, vectors[i]);
    }
  }

private:
  /// Four rows of a tile lie in the even and the odd columns of two faces.
  uint32_t rowOf(uint32_t group, uint32_t i) const {
    return slot * kRowsInSlot + group / 4 * 2 * kFaceSide + group % 4 * 4 + i / 2 * kFaceSide +
           i % 2 * 2;
  }

  Four transposed(const Four& from) {
    Four to = from;
    for (uint32_t i = 0; i < 4; ++i)
      for (uint32_t row = 0; row < 4; ++row)
        to[i] = row == i ? to[i] : unit.part(MoveRow, {to[i], from[row]}, 4 * row + i);
    return to;
  }

  VectorUnit& unit;
  uint32_t slot;
  abi::DstFormat format;
  std::array<Four, kPlaces / 4> groups = {};
};

class Sorter {
public:
  Sorter(VectorUnit& unit, uint32_t options)
      : unit(unit), self(unit.self), options(options),
        network(!has(abi::kSortFused), has(abi::kSortStable)),
        values(unit, 0, has(abi::kSortFused | abi::kSortStamped) ? abi::Bits32 : abi::Usual),
        indices(unit, kIndexSlots, self.core->compute.config.fp32Dst ? abi::Bits32 : abi::Bits16) {}

  void sort(bool ascending, uint32_t last, uint32_t first, uint32_t endStep, uint32_t firstStep) {
    requireInit();
    requireWithin("i_end_phase", last, 0, kLastPhase);
    requireWithin("i_start_phase", first, 0, last);
    if (first == last && last > 3 && firstStep > endStep) {
      requireWithin("i_start_step", firstStep, 5, kLastPhase + 1);
      requireWithin("i_end_step", endStep, 4, firstStep);
    }
    if (first != 0 && !unit.sorting.hasSorted)
      self.report(Check::Init, "a sort from a later phase replays loads that nothing has recorded",
                  "sort from phase 0 first, with no init, fuse or rebuild between the two");
    unit.sorting.hasSorted = true;
    unit.sorting.rebuild.reset();
    for (uint32_t phase = first; phase <= last; ++phase)
      network.addPhase(phase, ascending, first == last ? firstStep : phase + 1,
                       first == last ? endStep : 4);
    runNetwork();
  }

  void merge(uint32_t round, uint32_t k) {
    requireInit();
    requireWithin("m_iter", round, 0, kLastPhase);
    requireRunLength(k);
    network.addMerge(round, k, !has(abi::kSortLargest));
    if (has(abi::kSortStamped)) {
      const uint32_t length = std::min(k, kTileSide);
      for (const auto& [first, second, reversed] : network.comparisons) {
        const uint32_t left = std::min(first, second);
        const uint32_t right = std::max(first, second);
        values[left] = tagged(withoutTag(values[left]), left % length);
        values[right] = tagged(withoutTag(values[right]), (left % length) ^ (2 * k - 1));
      }
      spend(13 * network.comparisons.size());
    }
    runNetwork();
  }

  void rebuild(bool ascending, uint32_t round, uint32_t k, uint32_t logK, bool skipsSecond) {
    requireInit();
    requireWithin("m_iter", round, 0, kLastPhase);
    requireRunLength(k);
    requireWithin("logk", logK, std::min(std::countr_zero(k), 5),
                  k < kTileSide ? std::countr_zero(k) : kLastPhase + 1);
    const std::pair<uint32_t, uint32_t> shape = {round, std::min(logK, 5U)};
    if (const auto& latest = unit.sorting.rebuild;
        latest && latest->first == round && *latest != shape && !has(abi::kSortStable))
      self.report(Check::Init, "this rebuild replays what the one before recorded for another k",
                  "call topk_tile_init() between them");
    unit.sorting.rebuild = shape;
    unit.sorting.hasSorted = false;
    network.addRebuild(round, logK, ascending, skipsSecond);
    // The chip may sort the second tile all the same, but its caller need not have loaded one.
    ComputeUnit& compute = self.core->compute;
    if (skipsSecond && logK < 6 && (compute.section(compute.committed).slots.written & 2) == 0)
      std::erase_if(network.comparisons, [](auto each) { return each.first >= kTileSide; });
    runNetwork();
  }

  void fuse() {
    forgetRecordings();
    forVectors(0, kIndexSlots, 9, [&](uint32_t row, TraceId value) {
      const TraceId index = masked(load(row + kIndexSlots * kRowsInSlot), kLowerHalf);
      return unit.part(Or, {value, inOrderOfTies(value, index, kLowerHalf)});
    });
  }

  void defuse(uint32_t tiles) {
    forgetRecordings();
    requireWithin("num_tiles", tiles, 1, kIndexSlots);
    forVectors(0, tiles, 10, [&](uint32_t row, TraceId key) {
      unit.store(row + kIndexSlots * kRowsInSlot, abi::Bits32, abi::kCursorStays,
                 inOrderOfTies(key, masked(key, kLowerHalf), kLowerHalf));
      return masked(key, ~kLowerHalf);
    });
    readyToPack = ((1U << tiles) - 1) << kIndexSlots;
  }

  void stamp(uint32_t tile, uint32_t firstRank) {
    requireWithin("dst_tile_index", tile, 0, 1);
    requireWithin("rank_base", firstRank, firstRank / kTileSide * kTileSide,
                  std::min(firstRank, tagMask()) / kTileSide * kTileSide);
    Rows words(unit, tile, abi::Bits32);
    for (uint32_t row = 0; row < kTileSide; ++row)
      words[row] = tagged(withOneZero(withoutTag(words[row])), firstRank + row);
    words.store();
    spend(13 * kVectorsInTile + kVectorsInTile / 2);
  }

  void stripTags(uint32_t slot) {
    requireWithin("idst", slot, 0, 1);
    forVectors(slot, 1, 3, [&](uint32_t, TraceId word) { return withoutTag(word); });
  }

  void joinZeros() {
    forVectors(0, kIndexSlots, 7, [&](uint32_t, TraceId word) { return withOneZero(word); });
  }

  void moveToPackHalf(uint32_t slot) {
    requireWithin("idst", slot, 0, 2 * kIndexSlots - 1);
    forVectors(slot, 1, 3, [&](uint32_t, TraceId word) { return masked(word, kLowerHalf); });
    readyToPack = 1U << slot;
  }

  void requireWithin(const char* name, uint32_t value, uint32_t least, uint32_t most) const {
    if (value < least || value > most)
      self.fault(
          Check::Unsupported,
          concat("this call of topk.h cannot take ", static_cast<int32_t>(value), " as its ", name),
          least >= most ? concat("it takes ", most)
                        : concat("it takes from ", least, " to ", most));
  }

  uint32_t readyToPack = 0; ///< The slots in which it has left uint16 for the packer.

private:
  static constexpr uint32_t kLastPhase = 15;

  bool has(uint32_t option) const { return (options & option) != 0; }
  uint32_t tagMask() const { return (1U << (options >> abi::kSortTagShift & 31)) - 1; }

  void requireRunLength(uint32_t k) const {
    if (k < 4 || k > 1U << kLastPhase || !std::has_single_bit(k))
      self.fault(Check::Unsupported, concat("this call of topk.h cannot take ", k, " as its k"),
                 "it takes a power of two from 4 on");
  }

  void requireInit() const {
    const VectorUnit::Sorting& sorting = unit.sorting;
    const Setting<const TileFunction*>& other = self.core->compute.sfpuFunction;
    if (!sorting.fused || other.value)
      self.report(Check::Init, "this operation needs topk_tile_init() as the latest SFPU init", {},
                  other.value ? self.notesAt(other.site, "the latest SFPU init is here")
                              : std::vector<Note>());
    else if (*sorting.fused != has(abi::kSortFused))
      self.report(Check::InitArguments, "this call and topk_tile_init() disagree on fused keys",
                  "only without them do the indices move with the values",
                  self.notesAt(sorting.site, "the init is here"));
    if (has(abi::kSortOtherWidth))
      self.report(Check::Format, "is_fp32_dest_acc_en of this call is not that of the kernel",
                  "pass DST_ACCUM_MODE");
  }

  void forgetRecordings() {
    unit.sorting.hasSorted = false;
    unit.sorting.rebuild.reset();
  }

  void spend(uint32_t cycles) {
    for (; cycles > UINT8_MAX; cycles -= UINT8_MAX)
      unit.idle(UINT8_MAX);
    unit.idle(cycles);
  }

  TraceId load(uint32_t row) { return unit.load(row, abi::Bits32, abi::kCursorStays); }
  TraceId masked(TraceId word, uint32_t mask) {
    return unit.part(And, {word, unit.constant(mask)});
  }
  TraceId withoutTag(TraceId word) { return masked(word, ~tagMask()); }

  TraceId withOneZero(TraceId word) {
    const TraceId zero = unit.constant(0);
    return unit.part(Select, {unit.part(IsEqual, {masked(word, INT32_MAX), zero}), zero, word});
  }

  /// Words are compared by sign and magnitude. So a number in their lowest bits is complemented
  /// where a larger magnitude comes first, for the lower number to win a tie.
  TraceId inOrderOfTies(TraceId value, TraceId number, uint32_t mask) {
    const TraceId negative = unit.part(IsNegative, {value});
    const TraceId flips =
        unit.part(has(abi::kSortLargest) ? AndNot : And, {unit.constant(mask), negative});
    return unit.part(Xor, {number, flips});
  }

  TraceId tagged(TraceId value, uint32_t rank) {
    return unit.part(Or, {value, inOrderOfTies(value, unit.constant(rank), tagMask())});
  }

  template <typename Rule>
  void forVectors(uint32_t slot, uint32_t slots, uint32_t cyclesEach, Rule rule) {
    for (uint32_t row = slot * kRowsInSlot; row < (slot + slots) * kRowsInSlot; row += 2)
      unit.store(row, abi::Bits32, abi::kCursorStays, rule(row, load(row)));
    spend(slots * kVectorsInTile * cyclesEach);
  }

  TraceId isBelow(uint32_t first, uint32_t second) {
    const TraceId byValue = unit.part(IsBelow, {values[first], values[second]});
    if (!has(abi::kSortStable))
      return byValue;
    const bool turned = has(abi::kSortTiesDescend);
    const TraceId byIndex =
        unit.part(IsBelow, {indices[turned ? second : first], indices[turned ? first : second]});
    return unit.part(Select,
                     {unit.part(IsEqual, {values[first], values[second]}), byIndex, byValue});
  }

  void runNetwork() {
    for (const auto& [first, second, reversed] : network.comparisons) {
      const TraceId below = isBelow(first, second);
      for (Rows* rows : {&values, &indices}) {
        if (rows == &indices && has(abi::kSortFused))
          continue;
        const TraceId a = (*rows)[first];
        const TraceId b = (*rows)[second];
        (*rows)[reversed ? second : first] = unit.part(Select, {below, b, a});
        (*rows)[reversed ? first : second] = unit.part(Select, {below, a, b});
      }
    }
    values.store();
    indices.store();
    spend(network.cycles);
  }

  VectorUnit& unit;
  Processor& self;
  const uint32_t options;
  SortingNetwork network;
  Rows values;
  Rows indices;
};

} // namespace

void vectorSort(Processor& self, uint32_t call, uint32_t options, uint32_t slot, uint32_t p,
                uint32_t q, uint32_t r, uint32_t s, uint32_t t) {
  VectorUnit& unit = VectorUnit::of(self);
  if (static_cast<SortCall>(call) == SortCall::Init) {
    vectorInit(self);
    unit.writeRegister(VectorUnit::kFirstProgrammable, unit.constant(kLowerHalf));
    unit.sorting = {.fused = (options & abi::kSortFused) != 0, .site = self.site};
    return;
  }
  Sorter sorter(unit, options);
  sorter.requireWithin("idst", slot, 0, 0); // The library goes back to slot 0 by itself.
  vectorBegin(self, 0);
  switch (static_cast<SortCall>(call)) {
  case SortCall::LocalSort:
    sorter.sort(p != 0, q, r, s, t);
    break;
  case SortCall::Merge:
    sorter.merge(p, q);
    break;
  case SortCall::Rebuild:
    sorter.rebuild(p != 0, q, r, s, (t & 1) != 0);
    break;
  case SortCall::Fuse:
    sorter.fuse();
    break;
  case SortCall::Defuse:
    sorter.defuse(p);
    break;
  case SortCall::Stamp:
    sorter.stamp(p, q);
    break;
  case SortCall::StripTags:
    sorter.stripTags(p);
    break;
  case SortCall::JoinZeros:
    sorter.joinZeros();
    break;
  case SortCall::MoveToPackHalf:
    sorter.moveToPackHalf(p);
    break;
  default:
    self.fault(Check::Unsupported, concat("topk.h has no call ", call));
  }
  vectorEnd(self);
  ComputeUnit& compute = self.core->compute;
  compute.section(compute.committed).slots.upperHalves |= sorter.readyToPack;
}

} // namespace tw::tensix::api
