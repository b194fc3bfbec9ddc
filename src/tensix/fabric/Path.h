// The kinds of transfer, and the ways that they take.
#pragma once

#include <cstdint>

namespace tw::tensix {

enum class TransferKind : uint8_t { Read, Write, Atomic };

/// Transfers to one target on one NoC and virtual channel stay in order.
struct Path {
  uint8_t noc = 0;
  uint8_t channel = 0;
  uint8_t transaction = 0; ///< Its id plus 1, or 0.
  bool posted = false;

  bool operator==(const Path&) const = default;
};

} // namespace tw::tensix
