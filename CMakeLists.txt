cmake_minimum_required(VERSION 3.25)

include(cmake/Toolchain.cmake)
project(Tilewright LANGUAGES C CXX)
include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

option(TILEWRIGHT_BUILD_TESTS "Build the C++ unit tests" OFF)

add_subdirectory(src/support)
add_subdirectory(src/cc)
add_subdirectory(src/trace)
add_subdirectory(src/ttl)
add_subdirectory(src/tensix)
add_subdirectory(src/ops)
add_subdirectory(src/bindings)
add_subdirectory(tools)
if(TILEWRIGHT_BUILD_TESTS)
  add_subdirectory(tests/unit)
endif()

tw_resources(device device)
install(FILES python/_tilewright_ttnn_finder.py python/tilewright_ttnn_fallback.pth DESTINATION .)
