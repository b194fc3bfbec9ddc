# Chooses the compiler, the linker and the compiler cache. Runs before project().

find_program(TW_CLANG clang-22 NO_CMAKE_PATH REQUIRED)
find_program(TW_CLANGXX NAMES clang++-22 clang++ NO_CMAKE_PATH REQUIRED)
if(NOT CMAKE_CXX_COMPILER)
  set(CMAKE_C_COMPILER ${TW_CLANG})
  set(CMAKE_CXX_COMPILER ${TW_CLANGXX})
endif()

find_program(TW_CCACHE ccache)
if(TW_CCACHE)
  # The base directory lets checkouts share results; the sloppiness admits precompiled headers.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${CMAKE_SOURCE_DIR}
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${TW_CCACHE})
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
