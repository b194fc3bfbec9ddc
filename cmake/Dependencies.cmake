# Finds the libraries that we build on, and wraps each in a target.

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR NOT CMAKE_CXX_COMPILER_VERSION MATCHES "^22\\.")
  # With g++, hasTrait<>() silently returns false for operations defined inside libMLIR.
  message(FATAL_ERROR "Tilewright builds with clang-22 only, not with ${CMAKE_CXX_COMPILER}")
endif()

find_program(TW_MLIR_TBLGEN mlir-tblgen PATHS ${TW_LLVM_PREFIX}/bin NO_DEFAULT_PATH REQUIRED)

foreach(name LLVM MLIR clang-cpp)
  find_library(TW_LIB_${name} ${name} PATHS ${TW_LLVM_PREFIX}/lib NO_DEFAULT_PATH REQUIRED)
  add_library(llvm::${name} SHARED IMPORTED)
  set_target_properties(llvm::${name} PROPERTIES IMPORTED_LOCATION ${TW_LIB_${name}}
                        INTERFACE_INCLUDE_DIRECTORIES ${TW_LLVM_PREFIX}/include)
endforeach()

find_package(Threads REQUIRED)
find_package(hwy CONFIG REQUIRED)
find_package(Boost CONFIG REQUIRED COMPONENTS context)
find_package(fmt CONFIG REQUIRED)
find_package(cereal CONFIG REQUIRED)
find_path(TW_XXHASH xxhash.h REQUIRED)
if(TTLANG_ENABLE_PERF_TRACE)
  find_package(nlohmann_json 3.11 CONFIG REQUIRED)
  find_path(TW_PROTOZERO protozero/pbf_builder.hpp REQUIRED)
endif()
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
