// Writes the kernel headers that exist only inside the JIT to a folder, for linters and editors.

#include "tensix/jit/ApiHeaders.h"

#include <filesystem>
#include <fstream>
#include <iostream>

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: tilewright-api-headers FOLDER\n";
    return 2;
  }
  for (const auto& [name, text] : tw::tensix::generatedHeaders()) {
    const std::filesystem::path path =
        argv[1] / std::filesystem::path(name).lexically_relative(tw::tensix::apiFolder());
    std::error_code ignored; // The write below fails too.
    std::filesystem::create_directories(path.parent_path(), ignored);
    if (!(std::ofstream(path) << text)) {
      std::cerr << "cannot write " << path << '\n';
      return 1;
    }
  }
}
