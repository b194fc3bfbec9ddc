tw_layer(tw_cc SOURCES Compile.cpp PUBLIC tw_support llvm::LLVM PRIVATE llvm::clang-cpp)
