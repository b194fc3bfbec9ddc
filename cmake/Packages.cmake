# Names all the system packages that are missing, at once. Runs before project(), which would stop at
# the compiler. Each line of packages.txt is a Debian package, and a file that shows it to be there.

find_program(TW_LLVM_CONFIG llvm-config-22)
if(TW_LLVM_CONFIG)
  execute_process(COMMAND ${TW_LLVM_CONFIG} --prefix OUTPUT_VARIABLE TW_LLVM_PREFIX
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()

set(missing "")
file(STRINGS ${CMAKE_CURRENT_LIST_DIR}/packages.txt lines)
foreach(line ${lines})
  separate_arguments(line)
  list(FILTER line EXCLUDE REGEX "^$")
  list(POP_FRONT line package kind name)
  unset(found)
  if(kind STREQUAL "program")
    find_program(found ${name} NO_CACHE)
  elseif(kind STREQUAL "header")
    find_file(found ${name} PATHS /usr/include /usr/local/include NO_CACHE)
  elseif(kind STREQUAL "library")
    find_file(found lib${name}.so PATHS /usr /usr/local ${CMAKE_PREFIX_PATH}
              PATH_SUFFIXES lib lib64 lib/x86_64-linux-gnu NO_CACHE)
  elseif(TW_LLVM_PREFIX AND EXISTS ${TW_LLVM_PREFIX}/${name})
    set(found TRUE)
  endif()
  if(NOT found)
    list(APPEND missing ${package})
  endif()
endforeach()
if(Python_INCLUDE_DIR AND NOT EXISTS ${Python_INCLUDE_DIR}/Python.h)
  list(APPEND missing python3-dev)
endif()

if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR "Tilewright is built from source here, and system packages are missing. "
          "On Debian 12, run this; elsewhere, install their equivalents:\n"
          "  sudo apt-get install ${missing}\n")
endif()
