// The chip's arithmetic as docs/internals/arithmetic.md states it: one value at a time, in doubles,
// which hold every intermediate exactly. It shares no code with the simulator.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

namespace tw::rules {

inline constexpr double kLeastNormal = 0x1p-126;

inline double powerOf(uint32_t bits) {
  const int exponent = static_cast<int>(bits >> 23 & 0xFF);
  return exponent == 0 ? 0 : std::ldexp(1, exponent - 127);
}

/// There are no denormals, infinities or NaNs.
inline double valueOf(uint32_t bits) {
  return (bits >> 31 ? -1 : 1) * powerOf(bits) * (1 + (bits & 0x7FFFFF) * 0x1p-23);
}

inline double roundAway(double x, double unit) { return std::round(x / unit) * unit; }
inline double roundUp(double x, double unit) { return std::floor(x / unit + 0.5) * unit; }
inline double cut(double x, double unit) { return std::trunc(x / unit) * unit; }

/// Rounds to `precision` significant bits, with ties away from zero.
inline uint32_t encode(double x, int precision) {
  if (x != 0)
    x = roundAway(x, std::ldexp(1, std::ilogb(x) + 1 - precision));
  if (std::abs(x) < kLeastNormal)
    return 0;
  return std::bit_cast<uint32_t>(static_cast<float>(std::abs(x) < 0x1p128 ? x : x * INFINITY));
}

struct Term {
  double value = 0;
  double power = 0; ///< What it is aligned by.
};

struct Fpu {
  bool wide;
  bool wormhole;
  int phases;

  uint32_t accumulate(uint32_t dst, std::vector<Term> terms) const {
    std::erase_if(terms, [](Term term) { return term.power < kLeastNormal; });
    double top = powerOf(dst);
    for (const Term term : terms)
      top = std::max(top, term.power);
    if (top == 0)
      return 0;
    const double fine = top * 0x1p-23;
    const double coarse = wide ? fine : top * 0x1p-10;
    double total = roundAway(roundAway(valueOf(dst), fine), coarse);
    for (const Term term : terms)
      total += roundUp(roundUp(term.value, fine), coarse);
    return encode(wormhole && total == -fine ? -16 * top : total, wide ? 24 : 8);
  }

  static Term product(uint32_t srcA, uint32_t srcB, int phase) {
    const double power = powerOf(srcA) * powerOf(srcB);
    if (power == 0)
      return {};
    const double highA = cut(valueOf(srcA), powerOf(srcA) / 16);
    const double highB = cut(valueOf(srcB), powerOf(srcB) / 64);
    const double a = phase % 2 ? cut(valueOf(srcA), powerOf(srcA) / 512) - highA : highA;
    const double b = phase / 2 ? valueOf(srcB) - highB : highB;
    return {a * b, power / (phase % 2 ? 32 : 1) / (phase / 2 ? 128 : 1)};
  }

  /// Of terms that are rounded to 10 bits below the greatest of their powers.
  static Term sum(std::span<const Term> terms) {
    Term total = {.power = std::ranges::max(terms, {}, &Term::power).power};
    for (const Term term : terms)
      total.value += term.value == 0 ? 0 : roundAway(term.value, total.power * 0x1p-10);
    return total;
  }

  uint32_t add(uint32_t dst, uint32_t a, uint32_t b) const {
    return accumulate(dst, {sum({{{valueOf(a), powerOf(a)}, {valueOf(b), powerOf(b)}}})});
  }

  uint32_t multiply(uint32_t dst, uint32_t srcA, uint32_t srcB) const {
    for (int phase = 0; phase < phases; ++phase)
      dst = accumulate(dst, {product(srcA, srcB, phase)});
    return dst;
  }

  uint32_t dot(uint32_t dst, std::span<const uint32_t> srcA, std::span<const uint32_t> srcB) const {
    for (int phase = 0; phase < phases; ++phase) {
      for (size_t first = 0; first < srcA.size(); first += 16) {
        Term products[16];
        for (size_t k = 0; k < 16; ++k)
          products[k] = product(srcA[first + k], srcB[first + k], phase);
        dst = accumulate(dst, {sum({products, 8}), sum({products + 8, 8})});
      }
    }
    return dst;
  }
};

} // namespace tw::rules
