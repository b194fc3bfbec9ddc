// Sorts the tiles that sort_tiles.cpp gathers; see network.h.
//
// A *key* is a bfloat16 above its element's number. The SFPU compares by sign and magnitude, so the
// number is complemented where the larger magnitude comes first. The sort is then stable.

#include "network.h"

namespace {

using namespace choosing;

constexpr int kPhases = kLeastPhases + get_compile_time_arg_val(0);
constexpr bool kDescending = get_compile_time_arg_val(1);
constexpr bool kInPairs = get_compile_time_arg_val(2);
constexpr bool kSelects = get_compile_time_arg_val(3); ///< Only the first 32 of a run are wanted.
constexpr int kLatePhases = kSelects || kPhases < 8 ? 0 : kPhases - 7;
constexpr uint32_t kKeySlot = 2;

#ifdef TRISC_MATH
using namespace choosing::sfpu;
using Sort = Network<kPhases, kDescending>;
constexpr Test kIsComplemented = kDescending ? kNotNegative : kNegative;

/// Slots 0 and 1 have the transposed strips whose bit 4 is clear and set. In them a row's `side`
/// chooses the even or the odd columns, bit 5 the lower faces, and bit 6 the right ones.
inline void makeKeys(uint32_t side) {
  constexpr uint32_t kOfLane = 3;
  constexpr uint32_t kOnes = 4;
  prepareForValues();
  setLowerHalf<kOnes, 0xFFFF>();
  copy<0, kLaneNumbers>();
  shift<0, 28>();
  shift<0, kFirstLaneBit - 29>();
  copy<kOfLane, kLaneNumbers>();
  shift<kOfLane, -4>();
  flipBits<kOfLane, 0>();
  for (uint32_t high = 0; high < 8; ++high) { // Bits 4 to 6.
    const uint32_t from = (high & 1) * kSlot + (high >> 1 & 1) * kLowerFace +
                          (high >> 2) * kRightFace + side * kOddColumns;
    const uint32_t to = kKeysAt + (high & 3) * upright(4) + (high >> 2) * upright(6);
#pragma GCC unroll 4
    for (uint32_t low = 0; low < 16; low += 4) {
      loadValue<0, true>(from + low);
      onlyWhere<0, kIsComplemented>();
      flipBits<0, kOnes>();
      everywhere();
      TT_SFPIADD(16 * high + low, kOfLane, 2, 5); // Adds the immediate, and sets no condition.
      flipBits<0, 2>();
      store<0>(to + low);
    }
  }
}

/// Slots 0 and 1 have the transposed keys of the two sides. It leaves strips of values there, and
/// of indices in the next two: bit 6 chooses the slot, 4 the lower faces, 5 the right ones, and 8,
/// 7 and 9, from the lowest, the strip of a face.
inline void makeStrips() {
  everywhere();
  setLowerHalf<0, (1 << kPhases) - 1>();
  keepAsConstant();
  for (uint32_t turn = 0; turn < 16; ++turn) {
    const uint32_t first = (turn & 1) * kOddColumns + (turn >> 1) * 2 * kFourRows;
    const auto placeOf = [&](uint32_t number) {
      return first + number % 2 * kSlot + number / 2 * kFourRows;
    };
    repeat<4>([&](auto number) { load<decltype(number)::value>(placeOf(number)); });
    transposeRegisters();
    repeat<4>([&](auto number) {
      constexpr uint32_t kKey = decltype(number)::value;
      constexpr uint32_t kIndex = 4;
      copy<kIndex, kKey>();
      onlyWhere<kKey, kIsComplemented>();
      flipBits<kIndex, kConstant>();
      everywhere();
      TTI_SFPAND(0, kConstant, kIndex, 0);
      store<kIndex>(placeOf(kKey) + 2 * kSlot);
      shift<kKey, -16>();
      store<kKey>(placeOf(kKey));
    });
  }
}

inline void sortUpright(uint32_t side) {
  makeKeys(side);
  if constexpr (kSelects)
    Sort::select();
  else
    Sort::begin();
}

/// There are two for each late phase.
template <int Round>
inline void sortAgain() {
  if constexpr (Round % 2 == 0)
    Sort::beginPhase<8 + Round / 2>();
  else
    Sort::endPhase<8 + Round / 2>();
}
#endif

void passOn(bool isSorted) {
  if (!isSorted || kInPairs) {
    push(kKeySlot, kKeys);
    return;
  }
  push(kKeySlot, kSorted);
  push(kKeySlot, kSorted + 1);
}

/// The two sides take turns, so that one is transposed while the SFPU works on the other.
template <int Round = 0>
void laterRounds() {
  if constexpr (Round < 2 * kLatePhases) {
#pragma GCC unroll 1
    for (uint32_t side = 0; side <= kInPairs; ++side)
      section(
          [] {
            loadTransposed(kKeys, kKeySlot);
            cb_pop_front(kKeys, 1);
            ON_SFPU(sortAgain<Round>());
          },
          [] { passOn(Round + 1 == 2 * kLatePhases); });
    laterRounds<Round + 1>();
  }
}

void finishPair() {
  section(
      [] {
        for (uint32_t side = 0; side < 2; ++side) {
          loadTransposed(kKeys, side);
          cb_pop_front(kKeys, 1);
        }
        ON_SFPU(makeStrips());
        for (uint32_t slot = 0; slot < 4; ++slot)
          topk_uint16_move_dest_tile_to_pack_half<true>(slot);
      },
      [] {
        for (uint32_t slot = 0; slot < 4; ++slot)
          push(slot, kSorted + slot % 2);
      });
}

} // namespace

void kernel_main() {
  compute_kernel_hw_startup(kRaw, kKeys);
  const auto sides = get_common_arg_val<uint32_t>(0);
  const auto end = get_arg_val<uint32_t>(1);
  for (auto job = get_arg_val<uint32_t>(0); job < end; ++job) {
#pragma GCC unroll 1
    for (uint32_t turn = 0; turn <= kInPairs; ++turn) {
      [[maybe_unused]] const uint32_t side = turn + (job & (sides - 1));
      section(
          [&] {
            loadTransposed(kRaw, 0);
            loadTransposed(kRaw + 1, 1);
            ON_SFPU(sortUpright(side));
          },
          [] { passOn(kLatePhases == 0); });
    }
    cb_pop_front(kRaw, 1);
    cb_pop_front(kRaw + 1, 1);
    laterRounds();
    if constexpr (kInPairs)
      finishPair();
  }
}
