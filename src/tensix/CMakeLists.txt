tw_layer(tw_tensix
  SOURCES Allocator.cpp Buffer.cpp Chip.cpp Deadlock.cpp Describe.cpp Device.cpp Executor.cpp
          KernelImage.cpp L1Layout.cpp Launch.cpp LazyCopies.cpp Links.cpp Machine.cpp Noc.cpp
          NocPort.cpp Recorder.cpp Scheduler.cpp Signals.cpp Snapshot.cpp TileMath.cpp
          Footprint.cpp
          api/Barriers.cpp api/CircularBuffers.cpp api/DataMovement.cpp api/HostCalls.cpp
          api/Memory.cpp api/NocAddresses.cpp api/Scalar.cpp api/Semaphores.cpp
          races/Explain.cpp races/Knowledge.cpp races/Overwrites.cpp races/Races.cpp
          races/Shadow.cpp races/Word.cpp
  PUBLIC tw_support tw_trace hwy::hwy Boost::context Threads::Threads
  PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(tw_tensix PUBLIC ${CMAKE_SOURCE_DIR}/device/metalium)
# Vector clocks need SSE4's maximum. That level's own tuning would split AVX2's loads in two.
target_compile_options(tw_tensix PRIVATE -march=x86-64-v2 -mtune=generic -mprfchw -fno-math-errno)
# A kernel's call passes through many small files, and its error messages make each look large.
if(CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT TILEWRIGHT_SANITIZE)
  target_compile_options(tw_tensix PRIVATE -flto=thin)
  target_link_options(tw_tensix PRIVATE -flto=thin LINKER:-mllvm,-import-instr-limit=2000
                      LINKER:-mllvm,-inline-threshold=2000
                      LINKER:--thinlto-cache-dir=${CMAKE_CURRENT_BINARY_DIR}/thinlto)
endif()
add_subdirectory(compute)
add_subdirectory(print)
add_subdirectory(validity)

# Opened when first needed: importing the package loads no LLVM, and a cached kernel no Clang.
tw_layer(tw_tensix_link SOURCES jit/Link.cpp PRIVATE tw_tensix llvm::LLVM)
tw_layer(tw_tensix_jit
  SOURCES jit/AccessModes.cpp jit/ApiHeaders.cpp jit/CardBuild.cpp jit/GuestData.cpp
          jit/GuestLoops.cpp jit/GuestLowering.cpp jit/Jit.cpp
          jit/Measure.cpp jit/Provenance.cpp jit/SfpuHeaders.cpp
  PRIVATE tw_cc tw_tensix)
