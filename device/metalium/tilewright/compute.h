// A compute kernel is compiled once for each of its three processors. Each call of the compute
// API keeps only the part that belongs to the processor being compiled.
#pragma once

#include "tilewright/base.h"

#ifdef TRISC_UNPACK
#define UNPACK(statement) statement
#else
#define UNPACK(statement)
#endif

#ifdef TRISC_MATH
#define MATH(statement) statement
#else
#define MATH(statement)
#endif

#ifdef TRISC_PACK
#define PACK(statement) statement
#else
#define PACK(statement)
#endif

namespace ckernel {}
using namespace ckernel;

namespace tw {

using abi::FpuOp, abi::Part;

ALWI void fpuInit(FpuOp op, Part part = Part::Whole, uint32_t transpose = 0) {
  UNPACK(host::fpuInit(abi::operation(op, part), transpose));
  MATH(host::fpuInit(abi::operation(op, part), transpose));
}

ALWI void fpuTile(FpuOp op, Part part, uint32_t a, uint32_t b, uint32_t i, uint32_t j,
                  uint32_t dst) {
  UNPACK(host::unpackTiles(abi::operation(op, part), a, b, i, j));
  MATH(host::fpuRun(abi::operation(op, part), dst));
}

} // namespace tw
