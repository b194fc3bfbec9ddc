// A compute kernel is compiled once for each of its three processors. Each call of the compute
// API keeps only the part that belongs to the processor being compiled.
//
// The calls take what any generation of the API takes. A trailing `uint32_t = 0` is the source line
// that later generations pass, and a trailing `auto...` stands for template options that choose
// between implementations with one meaning.
#pragma once

#include "tilewright/base.h"

#ifdef TRISC_UNPACK
#define UNPACK(...) __VA_ARGS__
#else
#define UNPACK(...)
#endif

#ifdef TRISC_MATH
#define MATH(...) __VA_ARGS__
#else
#define MATH(...)
#endif

#ifdef TRISC_PACK
#define PACK(...) __VA_ARGS__
#else
#define PACK(...)
#endif

// The oldest entry point, `namespace NAMESPACE { void MAIN {..} }`, is `kernel_main` by another
// name.
#define NAMESPACE tw_kernel
#define MAIN kernel_main()
namespace NAMESPACE {
void MAIN asm("_Z11kernel_mainv");
}
#pragma clang deprecated(NAMESPACE, "Metalium has removed ; its successor is a plain kernel_main()")

namespace ckernel {

/// A matmul takes its first operand in SrcB, and so asks for `Reverse`.
enum class SrcOrder : uint8_t { Regular, Reverse };

enum class EltwiseBinaryType : uint8_t {
  ELWADD = static_cast<uint8_t>(tw::abi::FpuOp::Add),
  ELWSUB = static_cast<uint8_t>(tw::abi::FpuOp::Sub),
  ELWMUL = static_cast<uint8_t>(tw::abi::FpuOp::Mul),
};
using enum EltwiseBinaryType;

/// The faces on which an SFPU call works: the upper two, the left two, or all. The last two are
/// for SFPI functions, which are then called once; `None` is not 0, which is a call without a mode.
enum class VectorMode : uint8_t { R = 1, C = 2, RC = 4, RC_custom = 6, None = 8 };

} // namespace ckernel

using namespace ckernel;

namespace tw {

using abi::FpuOp, abi::Part, abi::Route;

ALWI void fpuInit(uint32_t operation, uint32_t options = 0) {
  UNPACK(host::fpuInit(operation, options));
  MATH(host::fpuInit(operation, options));
}

/// An init also programs its loops for the tiles of its buffers.
ALWI void fpuInitFor(uint32_t a, uint32_t b, uint32_t operation, uint32_t options = 0) {
  fpuInit(operation, options);
  UNPACK(setTiles(abi::TileSetting::Operands, a, b));
}

ALWI void fpuTile(uint32_t operation, uint32_t a, uint32_t b, uint32_t i, uint32_t j, uint32_t dst,
                  uint32_t row = 0) {
  UNPACK(host::unpackTiles(operation, a, b, i, j, row));
  MATH(host::fpuRun(operation, dst));
}

/// An operation that reads one circular buffer.
ALWI void fpuTile(uint32_t operation, uint32_t cb, uint32_t index, uint32_t dst) {
  fpuTile(operation, cb, cb, index, index, dst);
}

/// The start-up that a full init of the older generations includes.
ALWI void fullInit(uint32_t srcA, uint32_t srcB, uint32_t out) {
  host::computeStartup(srcA, srcB, out, abi::Startup::FullInit);
}

} // namespace tw
