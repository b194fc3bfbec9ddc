tw_layer(tw_tensix
  SOURCES Allocator.cpp Buffer.cpp Chip.cpp Deadlock.cpp Describe.cpp Device.cpp Executor.cpp
          KernelImage.cpp L1Layout.cpp Launch.cpp Machine.cpp Noc.cpp NocPort.cpp Recorder.cpp
          Scheduler.cpp Signals.cpp TileMath.cpp
          api/Barriers.cpp api/CircularBuffers.cpp api/DataMovement.cpp api/HostCalls.cpp
          api/Memory.cpp api/NocAddresses.cpp api/Scalar.cpp api/Semaphores.cpp
          races/Explain.cpp races/Knowledge.cpp races/Races.cpp races/Shadow.cpp races/Word.cpp
  PUBLIC tw_support tw_trace hwy::hwy Boost::context Threads::Threads
  PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(tw_tensix PUBLIC ${CMAKE_SOURCE_DIR}/device/metalium)
add_subdirectory(compute)
add_subdirectory(print)

# Opened at the first launch, so that importing the package does not load LLVM.
tw_layer(tw_tensix_jit
  SOURCES jit/ApiHeaders.cpp jit/GuestData.cpp jit/GuestLoops.cpp jit/GuestLowering.cpp jit/Jit.cpp
          jit/SfpuHeaders.cpp
  PRIVATE tw_cc tw_tensix)
