// A bitonic sort of the runs of 2^Phases keys in one tile.
//
// An element's *number* has ten bits. Phase p orders runs of 2^p, forwards or backwards as bit p
// says, in steps that compare the elements which differ in bit p - 1, then p - 2, and so on.
//
// A step needs its bit to tell registers apart. Five bits of a number choose its vector, and a
// *pass* loads the eight vectors that differ in three of them. Two more choose the row of lanes,
// and SFPTRANSP exchanges those with two of the three. So one pass makes up to five steps. The last
// three bits choose the lane within its row, and only a transposition of the tile brings them out:
//
//                 row of lanes   vector          lane
//   upright       0 1            2 3 4 5 6       7 8 9
//   transposed    6 7            0 4 5 8 9       1 2 3
//
// Lanes cannot have directions of their own. So from phase 7 on, all runs go forwards, and the keys
// of those that should not are negated meanwhile.
#pragma once

#include "instructions.h"

#ifdef TRISC_MATH
#include <algorithm>
#include <type_traits>

namespace choosing::sfpu {

constexpr uint32_t kKeysAt = 2 * kSlot;
constexpr int kFirstLaneBit = 7;

/// What a bit adds to the place of a vector.
constexpr uint32_t upright(int bit) {
  return bit == 6 ? kOddColumns : (bit >= 2 && bit <= 5 ? kFourRows << (bit - 2) : 0);
}
constexpr uint32_t transposed(int bit) {
  const uint32_t ofFace = bit == 4 ? kLowerFace : (bit == 5 ? kRightFace : 0);
  return bit == 0 ? kOddColumns : (bit >= 8 ? kFourRows << (bit - 8) : ofFace);
}

/// The bits that are in the registers' numbers, and then those in the rows of lanes.
template <int A, int B, int C, int RowA, int RowB>
struct Held {
  using Exchanged = Held<RowA, RowB, C, A, B>;
  static constexpr int kBits[] = {A, B, C, RowA, RowB};

  /// 5 if it is not held.
  static constexpr int placeOf(int bit) {
    int place = 0;
    while (place < 5 && kBits[place] != bit)
      ++place;
    return place;
  }
};

/// A kind of pass, with the two bits that choose among its four turns.
template <typename Registers, int OuterA, int OuterB, uint32_t (*Distance)(int)>
struct Pass {
  using Start = Registers;
  static constexpr int kOuter[] = {OuterA, OuterB};

  static constexpr uint32_t placeOf(uint32_t number) {
    return (number & 1) * Distance(Start::kBits[0]) +
           (number >> 1 & 1) * Distance(Start::kBits[1]) +
           (number >> 2) * Distance(Start::kBits[2]);
  }
  static constexpr uint32_t kOuterDistances[] = {Distance(OuterA), Distance(OuterB)};
};
using Low = Pass<Held<2, 3, 4, 0, 1>, 5, 6, upright>;
using Middle = Pass<Held<4, 5, 6, 0, 1>, 2, 3, upright>;
using High = Pass<Held<8, 9, 5, 6, 7>, 0, 4, transposed>;

template <uint32_t Count, typename Body>
sfpi_inline void repeat(Body body) {
  if constexpr (Count != 0) {
    repeat<Count - 1>(body);
    body(std::integral_constant<uint32_t, Count - 1>());
  }
}

template <int Phases, bool Descending>
class Network {
public:
  /// The phases that stay within an upright tile.
  static void begin() {
    pass<Low, 1, 0, 5, 0>();
    if constexpr (Phases >= 6) {
      pass<Middle, 6, 5, 6, 4>();
      pass<Low, 6, 3, 6, 0>();
    }
    if constexpr (Phases >= 7) {
      negate<7>();
      pass<Middle, 7, 6, 7, 4>();
      pass<Low, 7, 3, 7, 0>();
      negate<7, 8>();
    }
  }

  /// A later phase begins on the transposed tile, and ends on the upright one.
  template <int Phase>
  static void beginPhase() {
    pass<High, Phase, Phase - 1, Phase, 5>();
  }
  template <int Phase>
  static void endPhase() {
    pass<Low, Phase, 4, Phase, 0>();
    negate<Phase, Phase + 1>();
  }

  /// Finds only the first 32 of each run. Of the bits from 5 on that lie within a run, their
  /// numbers have those of the vector clear, and those of the lane set.
  static void select() {
    pass<Low, 1, 0, 5, 0>();
    repeat<Phases - 5>([](auto round) {
      constexpr int kBit = 5 + decltype(round)::value;
      constexpr uint32_t kDropped = kBit == 5 ? 1 : 3;
      keepBetter<kBit>();
      negate<kBit + 1, Phases, 8>();
      pass<Low, kBit + 1, 4, kBit + 1, 0, kDropped>();
      negate<kBit + 1, Phases, 8>();
    });
  }

private:
  /// Negates the keys that have just one of two bits. Only a lane's bits within a run count.
  template <int Bit, int Other = Phases, uint32_t Vectors = 32>
  static void negate() {
    if constexpr (Bit >= kFirstLaneBit && Bit < Phases) {
      everywhere();
      copy<0, kLaneNumbers>();
      shift<0, 30 + kFirstLaneBit - Bit>();
      if constexpr (Other < Phases) {
        copy<1, kLaneNumbers>();
        shift<1, 30 + kFirstLaneBit - Other>();
        flipBits<0, 1>();
      }
      onlyWhere<0, kNegative>();
#pragma GCC unroll 32
      for (uint32_t i = 0; i < Vectors; ++i) {
        const uint32_t place = kKeysAt + i % 16 * kFourRows + i / 16 * upright(6);
        load<0>(place);
        TTI_SFPMOV(0, 0, 0, 1); // With the other sign.
        store<0>(place);
      }
      everywhere();
    }
  }

  template <typename Registers, int Phase, int Bit, bool Backwards>
  sfpi_inline static void step() {
    constexpr uint32_t kDistance = 1 << Registers::placeOf(Bit);
    constexpr int kGuide = Phase < std::min(Phases, kFirstLaneBit) ? Registers::placeOf(Phase) : 5;
    constexpr uint32_t kRows = kGuide == 3   ? p_sfpswap::ROWS_02_MAX
                               : kGuide == 4 ? p_sfpswap::ROWS_01_MAX
                                             : p_sfpswap::ALL_ROWS_MAX;
    repeat<8>([](auto number) {
      constexpr uint32_t kFirst = decltype(number)::value;
      constexpr bool kTurns = kGuide < 3 ? (kFirst >> kGuide & 1) != 0 : kGuide == 5 && Backwards;
      if constexpr ((kFirst & kDistance) == 0)
        order<Descending != kTurns, kFirst, kFirst + kDistance, kRows>();
    });
  }

  template <typename Start, typename Registers, int Phase, int Bit, int LastPhase, int LastBit,
            bool Backwards>
  sfpi_inline static void steps() {
    if constexpr (Registers::placeOf(Bit) > 2) {
      transposeRegisters();
      steps<Start, typename Registers::Exchanged, Phase, Bit, LastPhase, LastBit, Backwards>();
    } else {
      step<Registers, Phase, Bit, Backwards>();
      if constexpr (Phase != LastPhase || Bit != LastBit)
        steps<Start, Registers, Phase + (Bit == 0), (Bit == 0 ? Phase : Bit - 1), LastPhase,
              LastBit, Backwards>();
      else if constexpr (!std::is_same_v<Registers, Start>)
        transposeRegisters();
    }
  }

  /// From one step through another. It leaves out the turns that have a bit of `Dropped`.
  template <typename Kind, int Phase, int Bit, int LastPhase, int LastBit, uint32_t Dropped = 0>
  static void pass() {
    using Start = typename Kind::Start;
    constexpr uint32_t kBackwards =
        LastPhase < Phases ? (Kind::kOuter[0] == LastPhase) + 2 * (Kind::kOuter[1] == LastPhase)
                           : 0;
    constexpr uint32_t kFirstOuter = Kind::kOuterDistances[0];
    constexpr uint32_t kSecondOuter = Kind::kOuterDistances[1];
#pragma GCC unroll 1
    for (uint32_t turn = 0; turn < 4; turn += Dropped + 1) {
      const uint32_t first = kKeysAt + (turn & 1) * kFirstOuter + (turn >> 1) * kSecondOuter;
      repeat<8>([&](auto number) {
        constexpr uint32_t kRegister = decltype(number)::value;
        constexpr uint32_t kPlace = Kind::placeOf(kRegister);
        load<kRegister>(first + kPlace);
      });
      if ((turn & kBackwards) != 0)
        steps<Start, Start, Phase, Bit, LastPhase, LastBit, kBackwards != 0>();
      else
        steps<Start, Start, Phase, Bit, LastPhase, LastBit, false>();
      repeat<8>([&](auto number) {
        constexpr uint32_t kRegister = decltype(number)::value;
        constexpr uint32_t kPlace = Kind::placeOf(kRegister);
        store<kRegister>(first + kPlace);
      });
    }
  }

  /// Of two runs in opposite directions, the better at each place are the best of both.
  template <int Bit>
  static void keepBetter() {
    constexpr uint32_t kVectors = Bit == 5 ? 16 : 8;
#pragma GCC unroll 16
    for (uint32_t i = 0; i < kVectors; ++i) {
      const uint32_t place = kKeysAt + i % 8 * kFourRows + i / 8 * upright(6);
      load<0>(place);
      if constexpr (Bit < kFirstLaneBit) {
        load<1>(place + upright(Bit));
      } else {
        repeat<1 << (Bit - kFirstLaneBit)>([](auto turn) { // Each lane takes the one before it.
          TTI_SFPSHFT2(0, (decltype(turn)::value == 0 ? 0 : 1), 1, 3);
          TTI_SFPNOP;
        });
      }
      order<Descending, 0, 1>();
      store<0>(place);
    }
  }
};

} // namespace choosing::sfpu
#endif
