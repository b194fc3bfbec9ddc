// The calls by which a kernel prints; see abi.h.
#pragma once

#include <stdint.h>

namespace tw::abi {

/// What the 64 bits of a printed value are. The last ones are the manipulators of `DPRINT <<`.
enum class Printed : uint8_t {
  Signed,
  Unsigned,
  Bool,
  Char,
  Float,
  Double,
  Text,
  Pointer,
  Width,
  Precision,
  Fixed,
  DefaultFloat,
  Base
};

/// The flags of a slice of a tile.
inline constexpr uint32_t kSliceAtWritePointer = 1;
inline constexpr uint32_t kSliceEndsRows = 2;
inline constexpr uint32_t kSliceUntilized = 4;

/// For `printBegin`, beside the numbers of COMPILE_FOR_TRISC.
inline constexpr uint32_t kThisProcessor = 0xFF;

} // namespace tw::abi

// A print is all that lies between `printBegin` and `printEnd`. `printValue` and `printSlice` give
// the arguments, and `printFormatted` or `printStreamed` takes them.
// clang-format off
#define TW_PRINT_CALLS(X)                                                                          \
  X(uint32_t, printBegin, uint32_t reader, uint32_t speaker)                                       \
  X(void, printEnd)                                                                                \
  X(void, printValue, uint32_t kind, uint64_t bits)                                                \
  X(void, printSlice, uint32_t cb, uint32_t tile, uint32_t rows, uint32_t columns, uint32_t flags) \
  X(void, printFormatted, uint32_t format)                                                         \
  X(void, printStreamed)                                                                           \
  X(void, printBuffer, uint32_t cb)                                                                \
  X(void, printDst, uint32_t slot, uint32_t byFace)                                                \
  X(void, printFetch, uint64_t source, uint32_t destination, uint32_t size)
// clang-format on
