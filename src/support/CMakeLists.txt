tw_layer(tw_support
  SOURCES BlockFloat.cpp Checks.cpp Diagnostic.cpp DiskCache.cpp RememberedSources.cpp
          Resources.cpp TileFunctions.cpp TileRules.cpp
          host/Cpu.cpp host/Files.cpp host/Memory.cpp host/OldRuntime.cpp host/Probe.cpp
  PRIVATE ${CMAKE_DL_LIBS})
install(FILES host/preload.py DESTINATION tilewright RENAME _preload.py)
