// Freestanding: kernels are compiled without the host's headers.
#pragma once

#include <stddef.h>

// As with Metalium's compiler, unless a kernel builds only with `int`; see jit/CardBuild.cpp.
#ifndef TW_INT32_IS_INT
#define TW_INT32 long
#define TW_LONG(number) number##L
#else
#define TW_INT32 int
#define TW_LONG(number) number
#endif

using int8_t = __INT8_TYPE__;
using int16_t = __INT16_TYPE__;
using int32_t = TW_INT32;
using int64_t = __INT64_TYPE__;
using uint8_t = __UINT8_TYPE__;
using uint16_t = __UINT16_TYPE__;
using uint32_t = unsigned TW_INT32;
using uint64_t = __UINT64_TYPE__;
using intptr_t = __INTPTR_TYPE__;
using uintptr_t = __UINTPTR_TYPE__;

#define INT8_MAX __INT8_MAX__
#define INT16_MAX __INT16_MAX__
#define INT32_MAX TW_LONG(2147483647)
#define INT64_MAX __INT64_MAX__
#define INT8_MIN (-INT8_MAX - 1)
#define INT16_MIN (-INT16_MAX - 1)
#define INT32_MIN (-INT32_MAX - 1)
#define INT64_MIN (-INT64_MAX - 1)
#define UINT8_MAX __UINT8_MAX__
#define UINT16_MAX __UINT16_MAX__
#define UINT32_MAX TW_LONG(4294967295U)
#define UINT64_MAX __UINT64_MAX__
#define SIZE_MAX __SIZE_MAX__
#define UINT32_C(value) TW_LONG(value##U)
#define UINT64_C(value) value##ULL
