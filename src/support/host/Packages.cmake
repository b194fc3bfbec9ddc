# Finds LLVM, and names all the packages that are missing, at once, with the commands that install
# them on this system. Runs before project(), which would stop at the compiler, or as a script.
#
# Each line of packages.txt has a package's name in Debian and in conda-forge, and a file that shows
# it to be there.

function(tw_is_llvm_22 result program)
  execute_process(COMMAND ${program} --version OUTPUT_VARIABLE version)
  if(NOT version MATCHES "^22\\.")
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

find_program(TW_LLVM_CONFIG NAMES llvm-config-22 llvm-config NAMES_PER_DIR VALIDATOR tw_is_llvm_22)
if(TW_LLVM_CONFIG)
  execute_process(COMMAND ${TW_LLVM_CONFIG} --prefix OUTPUT_VARIABLE TW_LLVM_PREFIX
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  list(APPEND CMAKE_PREFIX_PATH ${TW_LLVM_PREFIX}) # A conda environment has the rest there too.
endif()

file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/packages.txt lines)
if(TILEWRIGHT_BUILD_TESTS)
  list(APPEND lines "libgtest-dev gtest header gtest/gtest.h" "libgmock-dev gmock header gmock/gmock.h"
       "llvm-22-tools llvm-tools=22 llvm */FileCheck|*/llvm/FileCheck")
endif()
set(missing "")
set(from_conda "")
foreach(line ${lines})
  separate_arguments(line)
  list(FILTER line EXCLUDE REGEX "^$")
  list(POP_FRONT line package conda_package kind name)
  list(APPEND from_conda ${conda_package})
  set(patterns "")
  if(kind STREQUAL "llvm" AND TW_LLVM_PREFIX)
    string(REPLACE "|" ";" patterns ${name})
    list(TRANSFORM patterns PREPEND ${TW_LLVM_PREFIX}/)
  endif()
  foreach(prefix /usr /usr/local ${CMAKE_PREFIX_PATH})
    if(kind STREQUAL "header")
      list(APPEND patterns ${prefix}/include/${name})
    elseif(kind STREQUAL "library")
      list(APPEND patterns ${prefix}/lib*/lib${name}.so ${prefix}/lib/*/lib${name}.so)
    endif()
  endforeach()
  file(GLOB found ${patterns})
  if(NOT found)
    list(APPEND missing ${package})
  endif()
endforeach()
if(Python_INCLUDE_DIR AND NOT EXISTS ${Python_INCLUDE_DIR}/Python.h)
  list(APPEND missing python3-dev)
endif()
if(NOT missing)
  return()
endif()

list(JOIN missing " " missing)
list(REMOVE_DUPLICATES from_conda)
list(JOIN from_conda " " from_conda)
cmake_host_system_information(RESULT system QUERY DISTRIB_ID)
cmake_host_system_information(RESULT release QUERY DISTRIB_VERSION_ID)
cmake_host_system_information(RESULT codename QUERY DISTRIB_VERSION_CODENAME)
if(system STREQUAL "debian" AND release VERSION_GREATER_EQUAL 12)
  set(commands "  sudo apt-get install ${missing}\n")
elseif(system STREQUAL "ubuntu" AND release VERSION_GREATER_EQUAL 24.04)
  string(CONCAT commands
    "  wget -qO- https://apt.llvm.org/llvm-snapshot.gpg.key |"
    " sudo tee /etc/apt/trusted.gpg.d/apt.llvm.org.asc\n"
    "  sudo add-apt-repository --yes"
    " 'deb https://apt.llvm.org/${codename}/ llvm-toolchain-${codename}-22 main'\n"
    "  sudo apt-get install ${missing}\n")
else()
  # Older releases have no LLVM 22, or libraries that are too old for it.
  string(CONCAT commands
    "  conda create --yes --name tilewright --override-channels --channel conda-forge ${from_conda}\n"
    "  conda activate tilewright\n")
endif()
message(FATAL_ERROR "Tilewright is built from source here, and needs LLVM 22 and some libraries. "
        "Run these commands, and try again:\n${commands}")
