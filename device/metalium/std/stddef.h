// Freestanding: kernels are compiled without the host's headers.
#pragma once

using size_t = __SIZE_TYPE__;
using ptrdiff_t = __PTRDIFF_TYPE__;

#define NULL __null
#define offsetof(type, member) __builtin_offsetof(type, member)
