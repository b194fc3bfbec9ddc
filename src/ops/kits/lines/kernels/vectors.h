// SFPI code that the tile functions lack: masks, folds and scans down a tile, and arithmetic on
// just the vectors that hold a statistic. `ON_VECTORS` calls a function with the cursor in a slot.
//
// A vector holds four rows of eight columns. Four vectors, the *quarters*, hold the same four rows:
// the even and the odd columns of the left face, and then of the right one. `subvec_transp` turns
// them into one vector for each row, and back. No other vector may be live across that call.
#pragma once

#include "api/compute/common.h"
#include "protocol.h"

#include <type_traits>

#define ON_VECTORS(slot, function, ...)                                                            \
  MATH((SFPU_UNARY_INIT(unused),                                                                   \
        _llk_math_eltwise_unary_sfpu_params_(function, slot, VectorMode::None, ##__VA_ARGS__)))

namespace lines {

/// Where a statistic lies in its tile.
enum class Form : uint8_t { Row, Column, Whole };

} // namespace lines

#ifdef TRISC_MATH
#include "llk_math_eltwise_unary_sfpu_macros.h"
#include "sfpi.h"

namespace lines::vectors {

using namespace sfpi;

constexpr int kInSlot = 32;
constexpr int kGroups = 8; ///< Of four rows.
constexpr uint32_t kSignBit = 0x80000000;

constexpr int at(int group, int quarter) {
  return group / 4 * 16 + quarter / 2 * 8 + group % 4 * 2 + quarter % 2;
}

/// `Format` is Float32, also for a 16-bit DST, or Int32 or UInt32.
template <DataFormat Format>
using Lanes = std::conditional_t<Format == DataFormat::Float32, vFloat, vUInt>;

template <typename T = vFloat>
sfpi_inline T spread(uint32_t bits) {
  return as<T>(vUInt(bits));
}

/// Twice the number of each lane, which is 16 times its row plus its column in the quarter.
sfpi_inline vInt laneIds() { return vConstTileId; }

template <DataFormat Format>
inline void fill(uint32_t bits) {
  const auto filler = spread<Lanes<Format>>(bits);
#pragma GCC unroll 32
  for (int i = 0; i < kInSlot; ++i)
    dst_reg[i] = filler;
}

// These three put `bits` in all other elements. They select, so NaNs and infinities go too.

template <DataFormat Format>
inline void keepRows(int rows, uint32_t bits) {
  const auto filler = spread<Lanes<Format>>(bits);
  vInt lane = laneIds() - rows * 16;
#pragma GCC unroll 8
  for (int group = 0; group < kGroups; ++group, lane += 64) {
    v_if(lane >= 0) {
#pragma GCC unroll 4
      for (int quarter = 0; quarter < 4; ++quarter)
        dst_reg[at(group, quarter)] = filler;
    }
    v_endif;
  }
}

template <DataFormat Format>
inline void keepColumns(int columns, uint32_t bits) {
  const auto filler = spread<Lanes<Format>>(bits);
  const vInt column = laneIds() & 15;
#pragma GCC unroll 4
  for (int quarter = 0; quarter < 4; ++quarter) {
    v_if(column >= columns - quarter / 2 * 16 - quarter % 2) {
#pragma GCC unroll 8
      for (int group = 0; group < kGroups; ++group)
        dst_reg[at(group, quarter)] = filler;
    }
    v_endif;
  }
}

/// The first elements in the order of memory.
template <DataFormat Format>
inline void keepFirst(int elements, uint32_t bits) {
  const auto filler = spread<Lanes<Format>>(bits);
  for (int i = 0; i < kInSlot; ++i) {
    v_if(laneIds() >= elements - i / 2 * 64 - i % 2) { dst_reg[i] = filler; }
    v_endif;
  }
}

/// The chip orders floats by sign and magnitude. This gives every NaN the sign with which it wins,
/// and makes the two zeros one.
template <Fold How>
inline void orientNans() {
  const vFloat nan = spread(How == Fold::Max ? 0x7FC00000 : 0xFFC00000);
#pragma GCC unroll 8
  for (int i = 0; i < kInSlot; ++i) {
    const vFloat value = dst_reg[0];
    const vInt magnitude = as<vInt>(setsgn(value, 0));
    v_if(magnitude == 0) { dst_reg[0] = as<vFloat>(magnitude); }
    v_elseif(magnitude > 0x7F800000) { dst_reg[0] = nan; }
    v_endif;
    dst_reg++;
  }
}

/// Turns two's complement into bits that have the same order by sign and magnitude, or back.
sfpi_inline vUInt reordered(vUInt bits) {
  v_if(as<vInt>(bits) < 0) { bits ^= ~kSignBit; }
  v_endif;
  return bits;
}

template <Fold How, DataFormat Format>
sfpi_inline Lanes<Format> merge(Lanes<Format> a, Lanes<Format> b) {
  if constexpr (How == Fold::Sum) {
    return a + b;
  } else if constexpr (Format == DataFormat::Float32 && How == Fold::Product) {
    return a * b;
  } else if constexpr (Format == DataFormat::Float32) {
    return How == Fold::Max ? sfpi::max(a, b) : sfpi::min(a, b);
  } else if constexpr (How == Fold::Product) { // Wormhole has no instruction for it.
    vUInt product = 0;
#pragma GCC unroll 1
    for (int bit = 0; bit < 32; ++bit) {
      product <<= 1;
      v_if(as<vInt>(b) < 0) { product += a; }
      v_endif;
      b <<= 1;
    }
    return product;
  } else {
    constexpr uint32_t kFlip = Format == DataFormat::UInt32 ? kSignBit : 0;
    const vSMag first = as<vSMag>(reordered(a ^ kFlip));
    const vSMag second = as<vSMag>(reordered(b ^ kFlip));
    const vSMag chosen = How == Fold::Max ? sfpi::max(first, second) : sfpi::min(first, second);
    return reordered(as<vUInt>(chosen)) ^ kFlip;
  }
}

/// A 16-bit DST cuts a float short. Adding what was cut off once more rounds it to nearest instead.
sfpi_inline void storeRounded(int index, vFloat value) {
  dst_reg[index] = value;
  if constexpr (!DST_ACCUM_MODE) {
    const vFloat kept = dst_reg[index];
    v_if(kept != value) { dst_reg[index] = value + (value - kept); }
    v_endif;
  }
}

template <Fold How, DataFormat Format>
sfpi_inline Lanes<Format> foldQuarter(int quarter) {
  Lanes<Format> total = dst_reg[at(0, quarter)];
#pragma GCC unroll 8
  for (int group = 1; group < kGroups; ++group)
    total = merge<How, Format>(total, dst_reg[at(group, quarter)]);
  return total;
}

/// Makes the first row of the tile of a vector that holds a row, and the other rows zero.
template <typename T>
sfpi_inline void leaveRow(T a) {
  T b = spread<T>(0);
  T c = spread<T>(0);
  T d = spread<T>(0);
  subvec_transp(a, b, c, d);
  dst_reg[at(0, 0)] = a;
  dst_reg[at(0, 1)] = b;
  dst_reg[at(0, 2)] = c;
  dst_reg[at(0, 3)] = d;
#pragma GCC unroll 32
  for (int i = 4; i < kInSlot; ++i)
    dst_reg[at(i / 4, i % 4)] = spread<T>(0);
}

/// Adds up the first rows one by one, with the running sum in DST. So it has the width of DST, as
/// the FPU's sums have.
inline void addDown(int rows) {
#pragma GCC unroll 8
  for (int group = 0; group < kGroups; ++group) {
    if (4 * group >= rows)
      break;
    vFloat a = dst_reg[at(group, 0)];
    vFloat b = dst_reg[at(group, 1)];
    vFloat c = dst_reg[at(group, 2)];
    vFloat d = dst_reg[at(group, 3)];
    subvec_transp(a, b, c, d);
    if (group != 0)
      a += dst_reg[0];
    storeRounded(0, a);
    storeRounded(0, b + dst_reg[0]);
    storeRounded(0, c + dst_reg[0]);
    storeRounded(0, d + dst_reg[0]);
  }
  leaveRow<vFloat>(dst_reg[0]);
}

/// Folds the 32 rows into the first, and makes the others zero. From `rows` on they change nothing.
template <Fold How, DataFormat Format>
inline void foldDown([[maybe_unused]] int rows) {
  if constexpr (How == Fold::Sum && !DST_ACCUM_MODE) {
    addDown(rows);
  } else {
    auto a = foldQuarter<How, Format>(0);
    auto b = foldQuarter<How, Format>(1);
    auto c = foldQuarter<How, Format>(2);
    auto d = foldQuarter<How, Format>(3);
    subvec_transp(a, b, c, d);
    leaveRow(merge<How, Format>(merge<How, Format>(a, b), merge<How, Format>(c, d)));
  }
}

/// Newton's steps from a guess by the bits. The last is left out for an approximation.
constexpr int kSteps = APPROX ? 2 : 3;

sfpi_inline vFloat reciprocal(vFloat x) {
  vFloat y = as<vFloat>(vInt(0x7EF311C7) - as<vInt>(x));
  for (int step = 0; step < kSteps; ++step)
    y += y * (1.0F - x * y);
  // The guess fails where the result is too small for a float, as that of infinity is.
  const vInt bits = as<vInt>(x);
  v_if(bits > 0x7E800000 && bits <= 0x7F800000) { y = 0.0F; }
  v_endif;
  return y;
}

sfpi_inline vFloat inverseRoot(vFloat x) {
  vFloat y = as<vFloat>(vInt(0x5F3759DF) - as<vInt>(as<vUInt>(x) >> 1));
  for (int step = 0; step < kSteps; ++step)
    y += 0.5F * y * (1.0F - x * y * y);
  v_if(is_inf(x)) { y = 0.0F; }
  v_endif;
  return y;
}

/// With a correction, so that the mean of equal values is that value.
sfpi_inline vFloat quotient(vFloat total, const Finishing& with) {
  const vFloat inverse = spread(with.inverse);
  vFloat result = total * inverse;
  v_if(is_finite(result)) { result += (total - result * spread(with.divisor)) * inverse; }
  v_endif;
  return result;
}

template <Finish What, Form Where>
inline void finish(Finishing with) {
  constexpr int kCount = Where == Form::Whole ? kInSlot : (Where == Form::Row ? 4 : kGroups);
#pragma GCC unroll 4
  for (int i = 0; i < kCount; ++i) {
    const int index = Where == Form::Whole ? i : (Where == Form::Row ? at(0, i) : at(i, 0));
    vFloat value = dst_reg[index];
    if constexpr (What == Finish::Reciprocal) {
      value = reciprocal(value);
    } else if constexpr (What == Finish::InverseRoot) {
      value = inverseRoot(value * spread(with.inverse) + spread(with.constant));
    } else {
      value = quotient(value, with);
      if constexpr (What == Finish::Root) {
        const vFloat root = value * inverseRoot(value);
        v_if(is_finite(value)) { value = root; }
        v_endif;
      }
      value *= spread(with.constant);
    }
    storeRounded(index, value);
  }
}

} // namespace lines::vectors
#endif
