tw_layer(tw_tpc_glue
  SOURCES Exchange.cpp Instance.cpp KernelLibrary.cpp Node.cpp TestCore.cpp
  PUBLIC tw_tpc_sim)
# What kernel libraries and their tests include.
install(DIRECTORY include/ DESTINATION tilewright/include/glue)
