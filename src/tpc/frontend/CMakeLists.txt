# The tables, the options and the half of instruction selection that does not see LLVM.
add_library(tw_tpc_language OBJECT
  Job.cpp LookupCache.cpp Options.cpp Paths.cpp
  language/ConversionFamilies.cpp language/Families.cpp language/MemoryFamilies.cpp
          language/Headers.cpp language/Intrinsics.cpp language/Switches.cpp
  language/Types.cpp
  select/Configuration.cpp select/Conversions.cpp select/Emitter.cpp select/IntrinsicCalls.cpp)
target_link_libraries(tw_tpc_language PRIVATE tw_settings fmt::fmt-header-only)
set_source_files_properties(Options.cpp PROPERTIES
  COMPILE_DEFINITIONS TW_VERSION="${SKBUILD_PROJECT_VERSION}")

tw_layer(tw_tpc_frontend
  SOURCES Driver.cpp Kernel.cpp
          optimize/Calls.cpp optimize/Casts.cpp
          optimize/Compounds.cpp
          optimize/Division.cpp optimize/Indices.cpp optimize/Inline.cpp
          optimize/Legalize.cpp optimize/LocalFaults.cpp
          optimize/Memory.cpp optimize/Optimize.cpp optimize/Printf.cpp
          optimize/Unroll.cpp
          parse/Declarations.cpp parse/Dialect.cpp parse/Expressions.cpp parse/Library.cpp
          parse/Messages.cpp parse/Parse.cpp parse/Restrictions.cpp parse/Target.cpp
          select/Assembly.cpp select/Operators.cpp select/Select.cpp
  PUBLIC tw_support
  PRIVATE tw_tpc_language tw_tpc_asm tw_tpc_backend tw_cc llvm::clang-cpp fmt::fmt-header-only)
target_precompile_headers(tw_tpc_frontend PRIVATE Precompiled.h)
# These wait on Clang and LLVM, and compile several times faster without optimisation.
foreach(target tw_tpc_language tw_tpc_frontend)
  target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
