# What the build needs to know of the host. With the sources beside it, this is all that a port to
# another processor or operating system changes.

# Vector clocks need SSE4's maximum. That level's own tuning would split AVX2's loads in two.
set(TW_HOST_VECTOR_OPTIONS -march=x86-64-v2 -mtune=generic -mprfchw)
# Highway's targets that the TPC simulator is not compiled for.
set(TW_HOST_SKIPPED_SIMD "(HWY_SSSE3|HWY_SSE4|HWY_AVX3_DL)")
# Those that the Tensix simulator is not compiled for, as the baseline serves almost as well.
set(TW_HOST_RARE_SIMD HWY_SSE4)

set(TW_HOST_LINKER ld.lld)
# A call into a layer that is not named is an error, and a call within one is direct.
set(TW_HOST_LAYER_OPTIONS LINKER:--no-undefined LINKER:-Bsymbolic-functions)
# See OldRuntime.cpp.
set(TW_HOST_OLD_RUNTIME_OPTIONS
    LINKER:--wrap=_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE)
set(TW_HOST_OWN_FOLDER "$ORIGIN")
set(TW_HOST_SANITIZER_FOLDER lib/linux)
