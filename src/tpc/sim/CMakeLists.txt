tw_layer(tw_tpc_sim
  SOURCES Addresses.cpp Arguments.cpp Array.cpp Blocks.cpp Boxes.cpp Code.cpp Control.cpp Core.cpp
          Hazards.cpp History.cpp Inquiry.cpp Integers.cpp Interpreter.cpp Kernel.cpp Lower.cpp
          Memory.cpp Monitor.cpp Movement.cpp Printf.cpp Profile.cpp Regions.cpp Runner.cpp
          ScalarUnit.cpp SmallFloats.cpp Special.cpp Stalls.cpp Tables.cpp Trial.cpp Unsupported.cpp
          VectorUnit.cpp Watches.cpp
  PUBLIC tw_tpc_isa tw_trace hwy::hwy
  PRIVATE fmt::fmt-header-only Threads::Threads)
# A register is read as lanes of any type. Without FMA or SSE4, some loops cannot be vectorised.
target_compile_options(tw_tpc_sim PRIVATE -fno-strict-aliasing -fno-math-errno -Wno-pass-failed)
target_compile_definitions(tw_tpc_sim PUBLIC "HWY_DISABLED_TARGETS=${TW_HOST_SKIPPED_SIMD}")
