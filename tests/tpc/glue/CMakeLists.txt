# A project that knows Tilewright only through the vendor's cache variables.
cmake_minimum_required(VERSION 3.16)
project(shifted CXX ASM)

set(CMAKE_CXX_FLAGS "-std=c++11 -Wall -Werror")
include_directories(${TPC_INCLUDE_DIR} ${TPC_TESTS_CORE_INCLUDE_DIR})
add_custom_command(OUTPUT shifted.o
  COMMAND ${TPC_COMPILER_PATH} -march=gaudi -c ${CMAKE_SOURCE_DIR}/shifted.c
  COMMAND ${TPC_DISASSEMBLER_PATH} --triple tpc -d shifted.o > shifted.tpcasm)
set_source_files_properties(object.S PROPERTIES OBJECT_DEPENDS ${CMAKE_BINARY_DIR}/shifted.o)
add_library(object OBJECT object.S)

add_library(new SHARED glue.cpp $<TARGET_OBJECTS:object>)
add_library(old SHARED old_glue.cpp $<TARGET_OBJECTS:object>)
add_executable(simulate simulate.cpp)
target_link_libraries(simulate new old
  ${TPC_TEST_CORE_LIBRARY} ${TPCSIM_SHARED_LIBRARY} ${TPC_ELF_READER_LIBRARY})
