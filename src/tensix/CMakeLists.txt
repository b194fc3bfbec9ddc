# The folders depend one way, in this order; tools/layers.py checks that.
set(sources jit/KernelImage.cpp)
foreach(folder chip engine fabric data run observe precision launch)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${folder}/*.cpp)
  list(APPEND sources ${found})
endforeach()
tw_layer(tw_tensix SOURCES ${sources} PUBLIC tw_support tw_trace hwy::hwy Boost::context Threads::Threads)
target_include_directories(tw_tensix PUBLIC ${CMAKE_SOURCE_DIR}/device/metalium)
set_property(SOURCE observe/FarEnds.cpp PROPERTY INCLUDE_DIRECTORIES ${CMAKE_SOURCE_DIR})
target_link_options(tw_tensix PRIVATE ${TW_HOST_OLD_RUNTIME_OPTIONS})
target_compile_definitions(tw_tensix PRIVATE FMT_HEADER_ONLY)
target_compile_options(tw_tensix PRIVATE ${TW_HOST_VECTOR_OPTIONS} -fno-math-errno)
# These tell a denormal from zero by its bits. Unless Clang knows that denormals may count as zero, it
# turns such a test into a comparison of floats.
file(GLOB vectorised CONFIGURE_DEPENDS data/numerics/chip/*.cpp data/numerics/fast/*.cpp
     data/numerics/functions/*.cpp data/numerics/vector/*.cpp data/numerics/Integers.cpp)
set_source_files_properties(${vectorised} PROPERTIES COMPILE_OPTIONS -fdenormal-fp-math=dynamic
                            COMPILE_DEFINITIONS HWY_DISABLED_TARGETS=${TW_HOST_RARE_SIMD})
target_precompile_headers(tw_tensix PRIVATE <algorithm> <array> <atomic> <cmath> <condition_variable>
                          <deque> <functional> <list> <map> <memory> <mutex> <optional> <queue> <set> <span>
                          <sstream> <thread> <unordered_map> <vector> <boost/context/fiber.hpp>)
set_source_files_properties(${vectorised} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
# A kernel's call passes through many small files and the observers, and its error messages make each
# look large.
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT TILEWRIGHT_SANITIZE)
  target_compile_options(tw_tensix PRIVATE -flto=thin -fwhole-program-vtables -fno-split-lto-unit)
  target_link_options(tw_tensix PRIVATE -flto=thin -fwhole-program-vtables
                      LINKER:-mllvm,-import-instr-limit=2000 LINKER:-mllvm,-inline-threshold=2000
                      LINKER:--thinlto-cache-dir=${CMAKE_CURRENT_BINARY_DIR}/thinlto)
  # The SIMD routines would only be optimised twice.
  set_property(SOURCE ${vectorised} APPEND PROPERTY COMPILE_OPTIONS -O2 -fno-lto
               -fno-whole-program-vtables)
endif()

# Opened when first needed: importing the package loads no LLVM, and a cached kernel no Clang.
tw_layer(tw_tensix_link SOURCES jit/Link.cpp PRIVATE tw_tensix llvm::LLVM)
file(GLOB sources CONFIGURE_DEPENDS jit/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(KernelImage|Link).cpp$")
tw_layer(tw_tensix_jit SOURCES ${sources} PRIVATE tw_cc tw_tensix)
