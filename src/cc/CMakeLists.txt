tw_layer(tw_cc
  SOURCES Compile.cpp Gcc17.cpp Limits.cpp
  PUBLIC tw_support llvm::LLVM
  PRIVATE llvm::clang-cpp)
