# How a layer is built and where it goes.
#
# Each layer is a shared library linked with --no-undefined, so a call into a layer that it does
# not name is a link error. The build tree mirrors the installed package (lib/, bin/, device/,
# ops/), so a library finds its resources in the same way in both.

set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/lib)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
set(CMAKE_INSTALL_RPATH ${TW_HOST_OWN_FOLDER} ${TW_HOST_OWN_FOLDER}/lib ${TW_HOST_OWN_FOLDER}/../lib
    ${TW_LLVM_PREFIX}/lib)

# Without -ffp-contract=off, results would depend on whether the host has fused multiply-add.
add_compile_options(-ffp-contract=off -fno-semantic-interposition -fvisibility-inlines-hidden
                    "SHELL:-Xclang -fno-pch-timestamp")
add_link_options(--ld-path=${TW_LLVM_PREFIX}/bin/${TW_HOST_LINKER})

if(TILEWRIGHT_SANITIZE)
  add_compile_options(-fsanitize=${TILEWRIGHT_SANITIZE} -fno-sanitize-recover=all -O1
                      -gline-tables-only)
  if(TILEWRIGHT_SANITIZE STREQUAL "thread")
    # Its own record of calls cannot follow fibers, so its reports have one frame.
    add_compile_options(-fno-sanitize-thread-func-entry-exit)
  endif()
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-resource-dir OUTPUT_VARIABLE resources
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  add_link_options(-fsanitize=${TILEWRIGHT_SANITIZE} -shared-libsan
                   LINKER:-rpath,${resources}/${TW_HOST_SANITIZER_FOLDER})
endif()

add_library(tw_settings INTERFACE)
target_include_directories(tw_settings INTERFACE ${CMAKE_SOURCE_DIR}/src)
target_compile_options(tw_settings INTERFACE -Wall -Wextra -Werror -Wno-unused-parameter
                       -Wno-missing-field-initializers)

function(tw_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE")
  add_library(${name} SHARED ${arg_SOURCES})
  target_link_libraries(${name} PUBLIC tw_settings ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  target_link_options(${name} PRIVATE ${TW_HOST_LAYER_OPTIONS})
  install(TARGETS ${name} LIBRARY DESTINATION tilewright/lib)
endfunction()

# Ships a folder of files that are read at run time; see support/Resources.h.
function(tw_resources folder destination)
  get_filename_component(parent ${CMAKE_BINARY_DIR}/${destination} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${CMAKE_BINARY_DIR}/${destination} SYMBOLIC)
  install(DIRECTORY ${folder}/ DESTINATION tilewright/${destination})
endfunction()
