# A library of one TPC kernel. `tilewright tpc-cmake` sets the two variables; their defaults are where
# the vendor's SDK has these files.
cmake_minimum_required(VERSION 3.16)
project(dequantize CXX)

set(TPC_COMPILER_PATH /usr/bin/tpc-clang CACHE STRING "The TPC-C compiler")
set(TPC_INCLUDE_DIR /usr/lib/habanatools/include CACHE STRING "The headers of the glue interface")

add_custom_command(OUTPUT dequantize.o DEPENDS dequantize.c VERBATIM
  COMMAND ${TPC_COMPILER_PATH} -march=gaudi2 -O2 -Wall -c ${CMAKE_CURRENT_SOURCE_DIR}/dequantize.c)
set_source_files_properties(glue.cpp PROPERTIES
  OBJECT_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/dequantize.o)

add_library(dequantize SHARED glue.cpp)
target_include_directories(dequantize PRIVATE ${TPC_INCLUDE_DIR})
