tw_layer(tw_support
  SOURCES BlockFloat.cpp Checks.cpp Diagnostic.cpp DiskCache.cpp Resources.cpp TileFunctions.cpp
  PRIVATE ${CMAKE_DL_LIBS})
