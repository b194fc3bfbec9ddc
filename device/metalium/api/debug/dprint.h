// DPRINT in both of its forms, `DPRINT("x={}\n", x)` and `DPRINT << x << ENDL()`.
//
// A print is always compiled in, and asks the simulator whether its node prints. So the code, and
// with it the count of cycles, is the same whether printing is on or off.
#pragma once

#include "api/debug/dprint_tile.h"
#include "api/debug/waypoint.h"

namespace tw {

/// True while this processor prints. At its end the clock is put back to where it began.
class PrintScope {
public:
  /// What the compute processor `reader` prints appears among the lines of `speaker`.
  ALWI explicit PrintScope(uint32_t reader = abi::kThisProcessor,
                           uint32_t speaker = abi::kThisProcessor)
      : prints(host::printBegin(reader, speaker) != 0) {}
  PrintScope(const PrintScope&) = delete;
  ALWI ~PrintScope() { host::printEnd(); }

  ALWI explicit operator bool() const { return prints; }

private:
  bool prints;
};

/// A value that carries its own kind.
template <abi::Printed Kind>
struct Tagged {
  uint32_t bits = 0;
};

ALWI void printValue(abi::Printed kind, uint64_t bits) {
  host::printValue(static_cast<uint32_t>(kind), bits);
}

template <abi::Printed Kind>
ALWI void printTagged(Tagged<Kind> value) {
  printValue(Kind, value.bits);
}

template <typename T>
ALWI void printArgument(T value) {
  using enum abi::Printed;
  if constexpr (__is_same(T, bool))
    printValue(Bool, value);
  else if constexpr (__is_same(T, char))
    printValue(Char, value);
  else if constexpr (__is_same(T, float))
    printValue(Float, __builtin_bit_cast(uint32_t, value));
  else if constexpr (__is_same(T, double))
    printValue(Double, __builtin_bit_cast(uint64_t, value));
  else if constexpr (__is_enum(T))
    printArgument(+static_cast<__underlying_type(T)>(value));
  else if constexpr (__is_integral(T))
    printValue(__is_signed(T) ? Signed : Unsigned, value);
  else if constexpr (__is_pointer(T))
    printValue(__is_convertible(T, const char*) ? Text : Pointer,
               reinterpret_cast<uint32_t>(value));
  else if constexpr (__is_convertible(T, Slice))
    host::printSlice(value.cb, value.tile, value.rows, value.columns, value.flags);
  else if constexpr (requires { printTagged(value); })
    printTagged(value);
  else
    static_assert(false, "DPRINT cannot print a value of this type");
}

} // namespace tw

struct bf16_t : tw::Tagged<tw::abi::Printed::Float> {
  ALWI bf16_t(uint16_t value) : Tagged{uint32_t{value} << 16} {}
};

using BF16 = bf16_t;

struct F32 : tw::Tagged<tw::abi::Printed::Float> {
  ALWI F32(float value) : Tagged{__builtin_bit_cast(uint32_t, value)} {}
};

#define TW_MANIPULATOR(name, kind, parameter, value)                                               \
  struct name : tw::Tagged<tw::abi::Printed::kind> {                                               \
    ALWI name(parameter) : Tagged{value} {}                                                        \
  }
TW_MANIPULATOR(U32, Unsigned, uint32_t value, value);
TW_MANIPULATOR(SETW, Width, uint8_t width, width);
TW_MANIPULATOR(SETPRECISION, Precision, uint8_t digits, digits);
TW_MANIPULATOR(ENDL, Char, , '\n');
TW_MANIPULATOR(FIXED, Fixed, , 0);
TW_MANIPULATOR(DEFAULTFLOAT, DefaultFloat, , 0);
TW_MANIPULATOR(HEX, Base, , 16);
TW_MANIPULATOR(OCT, Base, , 8);
TW_MANIPULATOR(DEC, Base, , 10);
#undef TW_MANIPULATOR

#define CTSTR(literal) static_cast<const char*>(literal)

struct DebugPrinter {
  template <typename... Arguments>
  ALWI DebugPrinter operator()(const char* format, Arguments... arguments) const {
    (tw::printArgument(arguments), ...);
    tw::host::printFormatted(reinterpret_cast<uint32_t>(format));
    return {};
  }
};

template <typename T>
__attribute__((
    deprecated("Metalium has removed printing with <<; its successor is DPRINT(format, ...)")))
ALWI DebugPrinter
operator<<(DebugPrinter printer, T value) {
  tw::printArgument(value);
  tw::host::printStreamed();
  return printer;
}

namespace tw {
/// Takes the printer after the last `<<`, so that both arms of DPRINT's conditional are void.
struct PrintEnd {
  ALWI void operator&(DebugPrinter) const {}
};
} // namespace tw

// NOLINTNEXTLINE(bugprone-macro-parentheses): `<< x` must bind to its end.
#define DPRINT !::tw::PrintScope() ? void() : ::tw::PrintEnd() & ::DebugPrinter()
#define DEVICE_PRINT DPRINT

// These two are for generated kernels, which define them otherwise on a chip. The first makes one
// print of a whole statement, and the second reads a tensor for it without using the network.
#define TW_PRINTING(...) if (const ::tw::PrintScope twScope{__VA_ARGS__})
#define TW_PRINT_FETCH(source, destination, size) ::tw::host::printFetch(source, destination, size)

namespace tw {
/// `LoneArgument(), x` prints x if it is a format, and otherwise only runs it.
struct LoneArgument {
  ALWI void operator,(const char* format) const { DPRINT(format); }
};
} // namespace tw

// The forms for one processor take a format and its arguments or, in older kernels, a statement.
#define TW_PRINT_ONE(...) (::tw::LoneArgument(), ({ __VA_ARGS__; }));
#define TW_PRINT_ONE_OF_SEVERAL(...) DPRINT(__VA_ARGS__);
#define TW_PRINT_HERE(first, ...)                                                                  \
  TW_PRINT_ONE##__VA_OPT__(_OF_SEVERAL)(first __VA_OPT__(, ) __VA_ARGS__)

#ifdef TRISC_UNPACK
#define DPRINT_UNPACK TW_PRINT_HERE
#else
#define DPRINT_UNPACK(...)
#endif

#ifdef TRISC_MATH
#define DPRINT_MATH TW_PRINT_HERE
#else
#define DPRINT_MATH(...)
#endif

#ifdef TRISC_PACK
#define DPRINT_PACK TW_PRINT_HERE
#else
#define DPRINT_PACK(...)
#endif

#if !defined(COMPILE_FOR_TRISC) && NOC_INDEX == 0
#define DPRINT_DATA0 TW_PRINT_HERE
#else
#define DPRINT_DATA0(...)
#endif

#if !defined(COMPILE_FOR_TRISC) && NOC_INDEX == 1
#define DPRINT_DATA1 TW_PRINT_HERE
#else
#define DPRINT_DATA1(...)
#endif

#define DEVICE_PRINT_UNPACK DPRINT_UNPACK
#define DEVICE_PRINT_MATH DPRINT_MATH
#define DEVICE_PRINT_PACK DPRINT_PACK
#define DEVICE_PRINT_DATA0 DPRINT_DATA0
#define DEVICE_PRINT_DATA1 DPRINT_DATA1
