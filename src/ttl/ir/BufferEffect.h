// Something that a `ttl.call` is declared to do to a buffer. The front end shares this, so it needs
// none of MLIR's headers.
#pragma once

#include <cstdint>

namespace tw::ttl {

struct BufferEffect {
  /// The order is used: those before `Wait` are the producer's.
  enum class Action : uint8_t { Reserve, Push, Wait, Pop, Inspect };

  Action action;
  int64_t tiles;
};

} // namespace tw::ttl
