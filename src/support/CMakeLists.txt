tw_layer(tw_support
  SOURCES Diagnostic.cpp Resources.cpp TileFunctions.cpp
  PRIVATE ${CMAKE_DL_LIBS})
