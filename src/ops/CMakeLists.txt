# tensor/ is below framework/, that below the kits, and those below the library's families. Each kit
# and family is a folder. Its sources are built, and its kernels/ and golden.py shipped.
file(GLOB sources CONFIGURE_DEPENDS tensor/*.cpp framework/*.cpp descriptors/*.cpp
     kits/*/*.cpp library/*/*.cpp)
tw_layer(tw_ops SOURCES ${sources} PUBLIC tw_tensix PRIVATE tw_tpc_sim)
target_precompile_headers(tw_ops PRIVATE Operation.h)
# Nearly all of this code runs once for a launch, so it is compiled quickly rather than well.
target_compile_options(tw_ops PRIVATE $<$<CONFIG:Release>:-O1>)
set_source_files_properties(tensor/Tensor.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                            COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */kernels */*/kernels)
foreach(folder ${folders})
  string(REGEX REPLACE "^(.*/)?([^/]+)/kernels$" "\\2" name ${folder})
  tw_resources(${folder} ops/${name})
endforeach()
file(GLOB families CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/library library/*)
foreach(family ${families})
  install(FILES library/${family}/golden.py DESTINATION tilewright/ops/${family})
endforeach()

# What an operation outside this tree is built with: Operation.h, the kits, and all that they include.
install(DIRECTORY ./ DESTINATION tilewright/include/ops FILES_MATCHING PATTERN *.h
        PATTERN library EXCLUDE PATTERN Signature.h EXCLUDE PATTERN Session.h EXCLUDE)
foreach(header support/Checks support/DataFormat support/Diagnostic support/Poll support/Program
        support/Text support/TileShape support/host/Memory
        tensix/chip/Allocator tensix/chip/Buffer tensix/chip/Chip
        tensix/chip/Device tensix/chip/PageUse tensix/chip/Rewind tensix/chip/Sharding
        tensix/chip/UnwrittenPages tensix/data/Arithmetic
        tensix/launch/Simulator tensix/run/LaunchOptions tensix/run/Snapshot trace/Report
        trace/Timeline trace/Totals)
  get_filename_component(layer ${header} DIRECTORY)
  install(FILES ${CMAKE_SOURCE_DIR}/src/${header}.h DESTINATION tilewright/include/${layer})
endforeach()
configure_file(${CMAKE_SOURCE_DIR}/cmake/TilewrightConfig.cmake.in TilewrightConfig.cmake @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/TilewrightConfig.cmake DESTINATION tilewright/cmake)
# What `tilewright new-op` copies.
install(DIRECTORY ${CMAKE_SOURCE_DIR}/examples/operations/axpy DESTINATION tilewright/templates
        REGEX "/axpy/(build|__pycache__|\\..*)$" EXCLUDE)
