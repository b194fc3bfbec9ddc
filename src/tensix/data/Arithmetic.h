// The arithmetics in which a launch can compute; docs/reference/numbers.md describes them.
#pragma once

#include <cstdint>

namespace tw::tensix {

/// What a user chooses.
enum class Numerics : uint8_t {
  Chip,  ///< The chip's bits.
  Fast,  ///< The chip's formats, with the host's sums.
  Exact, ///< float32 throughout.
};

/// What a command follows: the same, with the chip named.
enum class Arithmetic : uint8_t { Wormhole, Blackhole, Fast, Exact };

constexpr bool isChips(Arithmetic arithmetic) { return arithmetic <= Arithmetic::Blackhole; }

} // namespace tw::tensix
