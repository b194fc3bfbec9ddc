cmake_minimum_required(VERSION 3.25)

include(cmake/Toolchain.cmake)
project(Tilewright LANGUAGES C CXX)

option(TILEWRIGHT_BUILD_TESTS "Build the C++ unit tests" OFF)
option(TTLANG_ENABLE_PERF_TRACE "Record what kernels do, and build the profilers" ON)

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

add_subdirectory(src/support)
add_subdirectory(src/cc)
add_subdirectory(src/trace)
add_subdirectory(src/ttl)
add_subdirectory(src/tensix)
add_subdirectory(src/tpc)
add_subdirectory(src/ops)
add_subdirectory(src/bindings)
if(TTLANG_ENABLE_PERF_TRACE)
  target_link_libraries(_trace PRIVATE tw_trace_views)
endif()
add_subdirectory(tools)
if(TILEWRIGHT_BUILD_TESTS)
  add_subdirectory(tests/unit)
endif()

tw_resources(device device)
install(FILES python/_tilewright_ttnn_finder.py python/tilewright_ttnn_fallback.pth DESTINATION .)
