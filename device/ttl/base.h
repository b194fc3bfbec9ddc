// What every header of this folder starts from.
//
// The folder is the runtime of kernels that are generated from TT-Lang. Apart from rings.h it
// uses only Metalium's API. It is copied beside exported kernels, so it must also build with
// Metalium's GCC as C++17.
#pragma once

#include <cstdint>

#ifdef COMPILE_FOR_TRISC
#include "api/compute/common.h"
#else
#include "api/dataflow/dataflow_api.h"
#endif

// For the functions through which a long kernel makes its calls, so that each is compiled once.
// Without lines of their own, their faults and cycles count for the line that calls them. The
// same must hold for whatever they inline.
#ifdef __clang__
#define TTL_OUT_OF_LINE static __attribute__((noinline, nodebug, nomerge))
#define TTL_INLINE FORCE_INLINE __attribute__((nodebug, nomerge))
#else
#define TTL_INLINE FORCE_INLINE
#define TTL_OUT_OF_LINE static __attribute__((noinline, noclone))
#endif
