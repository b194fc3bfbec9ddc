#include "ttl/Compiler.h"

int main(int argc, char** argv) { return tw::ttl::optMain(argc, argv); }
