// The first stage of a sort of tiled bfloat16. The workers gather strips into tiles, in which the
// SFPU sorts runs of up to 1,024, and write what comes of them. Each worker has half of the strips,
// except that only the reader's NoC is good for reading DRAM, and only the writer's for writing it.
//
// An element's *number* in its tile has the run's pair above its place in the run. sort_compute.cpp
// says where each number lies.

#include "keys.h"
#include "worker.h"

namespace {

using namespace choosing;

constexpr uint32_t kPhases = kLeastPhases + get_compile_time_arg_val(1);
constexpr auto kFinish = static_cast<Finish>(get_compile_time_arg_val(2));
using Word = Bits<get_compile_time_arg_val(3)>; ///< An index, or the position in an entry.
constexpr bool kSelects = get_compile_time_arg_val(4);
constexpr bool kTakesGroups = get_compile_time_arg_val(5);
constexpr bool kDescending = get_compile_time_arg_val(6);
constexpr bool kReadsDram = get_compile_time_arg_val(7);
constexpr bool kWritesDram = get_compile_time_arg_val(8);

enum Tensor : uint8_t { kInput, kGroups, kValues, kIndices, kTensors };
using Entry = std::conditional_t<sizeof(Word) == 2, uint32_t, uint64_t>;

constexpr uint32_t kTileElements = 1 << kMostPhases;
constexpr uint32_t kRun = 1 << kPhases;
constexpr uint32_t kGroupsInRun = kRun / kGroup;
constexpr uint32_t kFace = 256;
constexpr uint32_t kFaceBytes = kFace * sizeof(uint16_t);
constexpr uint32_t kStripBytes = kStripElements * sizeof(uint16_t);

constexpr uint32_t bit(uint32_t number, uint32_t which) { return number >> which & 1; }

/// Where the strip that begins with this number lies, on its way in and on its way out.
constexpr uint32_t rawPlace(uint32_t number) {
  return (number >> 5 & 3) * kFace + (number >> 7) * kStripElements;
}
constexpr uint32_t sortedPlace(uint32_t number) {
  return (2 * bit(number, 4) + bit(number, 5)) * kFace +
         (bit(number, 8) + 2 * bit(number, 7) + 4 * bit(number, 9)) * kStripElements;
}
/// The first of 16 keys, which lie one below the other.
constexpr uint32_t keyPlace(uint32_t number) { return (number >> 4 & 3) * kFace + (number >> 6); }

/// One run of a job.
struct Place {
  uint32_t first; ///< Its first number.
  uint32_t run;
  uint32_t matrix;
  uint32_t row; ///< Of the pair.
  uint32_t side;
};

class Worker {
public:
  void read(uint32_t job) {
    if constexpr (kTakesGroups)
      readGroups(job, chosen[job % 2]);
    if constexpr (kReadsDram && kWorker != 0)
      return;
    startReads(job);
    awaitReads();
    forHalves<kReadsDram, 0>([&](uint32_t half) {
      if (plan.input.width % kGroup != 0)
        padLastGroups(job, half);
      fence();
      cb_push_back(kRaw + half, 1);
    });
  }

  void write(uint32_t job) {
    constexpr uint32_t kTiles = kFinish == Finish::InPairs ? 2 : 1;
    forHalves<kWritesDram, 1>([&](uint32_t half) {
      cb_wait_front(kSorted + half, kTiles);
      fence();
      forRuns(job, [&](const Place& at) {
        if constexpr (kFinish == Finish::InPairs)
          writeStrips(at, half);
        else
          writeFromKeys(at, half, chosen[job % 2] + at.first / kGroup);
      });
      noc_async_writes_flushed();
      fence();
      cb_pop_front(kSorted + half, kTiles);
    });
  }

private:
  /// A worker has its own half, unless the work is all that of `Owner`.
  template <bool HasOwner, uint32_t Owner, typename Visit>
  static void forHalves(Visit visit) {
    if constexpr (!HasOwner)
      visit(kWorker);
    else if constexpr (kWorker == Owner)
      for (uint32_t half = 0; half < 2; ++half)
        visit(half);
  }

  template <typename Visit>
  void forRuns(uint32_t job, Visit visit) const {
    const uint32_t side = job & (plan.sides - 1);
    const uint32_t task = job >> (plan.sides - 1);
    uint32_t pair = task / plan.runs.count() * (kTileElements / kRun);
    Place at = {0, task % plan.runs.count(), pair / plan.input.pairs(),
                pair % plan.input.pairs() * 2, side};
    for (; at.first < kTileElements && pair < plan.pairs; at.first += kRun, ++pair) {
      if (at.row + side < plan.input.height)
        visit(at);
      if (at.row += 2; at.row >= plan.input.height) {
        at.row = 0;
        ++at.matrix;
      }
    }
  }

  /// What lies beyond a row's end comes last, as its numbers are the highest.
  static void pad(uint16_t* strip, uint32_t from) {
    for (uint32_t i = from; i < kStripColumns; ++i)
      strip[i] = strip[kStripColumns + i] = worstOf(kDescending);
  }

  uint32_t groupsOf(const Place& at) const {
    return (plan.runs.elementsOf(at.run) + kGroup - 1) / kGroup;
  }

  uint32_t columnOf(uint32_t job, const Place& at, uint32_t group, uint32_t half) const {
    const uint32_t ofRow =
        kTakesGroups ? chosen[job % 2][at.first / kGroup + group] : at.run * kGroupsInRun + group;
    return ofRow * kGroup + half * kStripColumns;
  }

  void startReads(uint32_t job) const {
    uint16_t* tiles[2] = {};
    forHalves<kReadsDram, 0>([&](uint32_t half) {
      cb_reserve_back(kRaw + half, 1);
      tiles[half] = reinterpret_cast<uint16_t*>(get_write_ptr(kRaw + half));
    });
    forRuns(job, [&](const Place& at) {
      const Strips<kInput, uint16_t> strips(plan.input, at.matrix, at.row);
      const uint32_t count = groupsOf(at);
      // Neighbouring pairs lie in the same tiles, so each begins at another.
      for (uint32_t left = count, group = (at.row + at.side) % count; left != 0; --left) {
        const uint64_t from = strips.at(columnOf(job, at, group, 0));
        const uint32_t place = rawPlace(at.first + group * kGroup);
        forHalves<kReadsDram, 0>([&](uint32_t half) {
          noc_async_read_one_packet(from + half * kFaceBytes, inL1(tiles[half] + place),
                                    kStripBytes);
        });
        group = group + 1 == count ? 0 : group + 1;
      }
      for (uint32_t group = count; group < kGroupsInRun; ++group)
        forHalves<kReadsDram, 0>(
            [&](uint32_t half) { pad(tiles[half] + rawPlace(at.first + group * kGroup), 0); });
    });
  }

  void padLastGroups(uint32_t job, uint32_t half) const {
    auto* const tile = reinterpret_cast<uint16_t*>(get_write_ptr(kRaw + half));
    const uint32_t width = plan.input.width;
    forRuns(job, [&](const Place& at) {
      const uint32_t last = groupsOf(at) - 1;
      if (const uint32_t column = columnOf(job, at, last, half); column + kStripColumns > width)
        pad(tile + rawPlace(at.first + last * kGroup), width - std::min(width, column));
    });
  }

  Tiled resultShape() const { return {plan.input.height, plan.runs.most}; }

  /// They are put in the row's order, since ties are broken by an element's number.
  void readGroups(uint32_t job, uint16_t* groups) {
    const auto listOf = [&](const Place& at) { return lists + 2 * at.first; };
    forRuns(job, [&](const Place& at) {
      const Strips<kGroups, uint16_t> strips(resultShape(), at.matrix, at.row);
      for (uint32_t i = 0; i * kGroup < plan.runs.elementsOf(at.run); i += kStripColumns)
        noc_async_read_one_packet(strips.at(at.run * kGroupsInRun + i), inL1(listOf(at) + 2 * i),
                                  kStripBytes);
    });
    awaitReads();
    forRuns(job, [&](const Place& at) {
      const uint16_t* const list = listOf(at) + at.side * kStripColumns;
      uint16_t* const sorted = groups + at.first / kGroup;
      for (uint32_t i = 0, count = plan.runs.elementsOf(at.run) / kGroup; i < count; ++i) {
        const uint16_t group = list[i + (i & kStripColumns)];
        uint16_t* place = sorted + i;
        for (; place != sorted && place[-1] > group; --place)
          *place = place[-1];
        *place = group;
      }
    });
    fence();
  }

  void writeStrips(const Place& at, uint32_t half) const {
    const auto* const tiles = reinterpret_cast<uint16_t*>(get_read_ptr(kSorted + half));
    const Strips<kValues, uint16_t> values(resultShape(), at.matrix, at.row);
    const Strips<kIndices, uint16_t> indices(resultShape(), at.matrix, at.row);
    for (uint32_t done = 0; done < kRun; done += kGroup) {
      const uint32_t column = (at.row * kGroup + done) % kRun;
      if (column >= plan.runs.most || bit(at.first + column, 6) != half)
        continue;
      const uint64_t places[] = {values.at(column), indices.at(column)};
      for (uint32_t result = 0; result < 2; ++result)
        for (uint32_t face = 0; face < 2; ++face)
          noc_async_write_one_packet(inL1(tiles + result * kTileElements +
                                          sortedPlace(at.first + column) +
                                          face * sortedPlace(kStripColumns)),
                                     places[result] + face * kFaceBytes, kStripBytes);
    }
  }

  void writeFromKeys(const Place& at, uint32_t half, const uint16_t* groups) {
    constexpr uint32_t kLastLanes = kSelects ? (kRun - 1) & ~127U : 0;
    const auto* const keys = reinterpret_cast<uint32_t*>(get_read_ptr(kSorted + half));
    const uint32_t length = plan.runs.lengthOf(at.run);
    for (uint32_t column = half * kStripColumns; column < length; column += kStripElements) {
      const uint32_t count = std::min(kStripColumns, length - column);
      const uint32_t number = at.first + column;
      const uint32_t* const first = keys + keyPlace(number | kLastLanes);
      auto* const entries = made + number;
      auto* const indices = reinterpret_cast<Word*>(entries);
      auto* const values = reinterpret_cast<uint16_t*>(indices + kStripColumns);
      for (uint32_t i = 0; i < count; ++i) {
        const uint32_t key = first[i * kStripColumns];
        const uint32_t place = (bit(key, 31) != kDescending ? ~key : key) % kRun;
        const uint32_t position =
            kTakesGroups ? groups[place / kGroup] * kGroup + place % kGroup : at.run * kRun + place;
        if constexpr (kFinish == Finish::Entries) {
          using Key = Keys<uint16_t, Number::Float>;
          const uint32_t rank = Key::of(key >> 16) ^ (kDescending ? Key::kAll : 0);
          entries[i] = Entry{rank} << 8 * sizeof(Word) | position;
        } else {
          values[i] = key >> 16;
          indices[i] = position;
        }
      }
      fence();
      if constexpr (kFinish == Finish::Entries) {
        const uint32_t row = at.matrix * plan.input.height + at.row + at.side;
        startWrite<kValues>(row * plan.runs.count() + at.run, column, count, entries);
      } else {
        writePart<kValues>(at, column, count, values);
        writePart<kIndices>(at, column, count, indices);
      }
    }
  }

  template <uint32_t Index, typename T>
  void writePart(const Place& at, uint32_t column, uint32_t count, const T* from) const {
    const Strips<Index, T> strips(resultShape(), at.matrix, at.row);
    noc_async_write_one_packet(inL1(from), strips.at(column, at.side), count * sizeof(T));
  }

  const TileSort plan = recordAt<TileSort>(kTensors);
  Memory memory;
  Entry* const made = memory.take<Entry>(kTileElements);
  uint16_t* const lists = memory.take<uint16_t>(2 * kTileElements);
  uint16_t chosen[2][kTileElements / kGroup] = {}; ///< For the job being read, and the one before.
};

} // namespace

void kernel_main() {
  Worker worker;
  const auto first = get_arg_val<uint32_t>(0);
  const auto end = get_arg_val<uint32_t>(1);
  for (uint32_t job = first; job <= end; ++job) { // The SFPU has a job while the last is written.
    if (job != end)
      worker.read(job);
    if (job != first)
      worker.write(job - 1);
  }
  noc_async_write_barrier();
}
