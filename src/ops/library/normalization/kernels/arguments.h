// What the host and the kernel of a normalisation agree on. Both include this file.
#pragma once

#include <cstdint>

namespace normalization {

enum class Kind : uint8_t { Softmax, Layer, RootMeanSquare };

/// A norm over several chips takes two launches, between which the chips gather their sums.
enum class Stage : uint8_t { Whole, Sums, FromSums };

/// The compile-time arguments, in this order.
struct Recipe {
  Kind kind;
  Stage stage;
  bool onFpu;
  bool approximates;
  bool stable; ///< A softmax subtracts the maximum.
  bool scales; ///< The input is multiplied by a number.
  bool padded;
  // The buffers of the optional operands, or 0.
  uint32_t addend;
  uint32_t weight;
  uint32_t bias;
  uint32_t sums;

  constexpr bool isSoftmax() const { return kind == Kind::Softmax; }
  /// Whether it needs the maximum or the sum of a line.
  constexpr bool foldsValues() const {
    return isSoftmax() ? stable : kind == Kind::Layer && stage != Stage::FromSums;
  }
  constexpr bool centres() const {
    return isSoftmax() ? stable : kind == Kind::Layer && stage != Stage::Sums;
  }
  constexpr uint32_t sumsPerChip() const { return kind == Kind::Layer ? 2 : 1; }

  // Which lines of tiles the FPU's kernel has to make. A spare one holds squares or weighted terms.
  constexpr bool makesValues() const { return addend != 0 || scales || (padded && foldsValues()); }
  constexpr bool makesTerms() const { return isSoftmax() || centres(); }
  constexpr bool needsSpare() const {
    return weight != 0 || (!isSoftmax() && stage != Stage::FromSums);
  }
};

/// Circular buffers from compute to itself, counted from `lines::kOwn`.
enum Own : uint8_t {
  kCentreOffset,    ///< What a line is shifted by,
  kScaleOffset,     ///< and what it is then multiplied by.
  kConstantsOffset, ///< This and the others serve the FPU.
  kBetweenOffset,   ///< A block, between two steps.
  kFirstOffset,     ///< A line: its values, and later the spare one.
  kSecondOffset,    ///< Its terms, or if it needs none the spare one.
};

/// The tiles of the constants.
enum Constant : uint8_t { kOnes, kZeros, kFactor, kConstantCount };

} // namespace normalization
