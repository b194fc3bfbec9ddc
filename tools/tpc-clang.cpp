// tpc-clang: compiles TPC-C and assembles TPC assembly.
#include "tpc/frontend/Driver.h"

int main(int argc, char** argv) { return tw::tpc::runCompiler({argv + 1, argv + argc}); }
