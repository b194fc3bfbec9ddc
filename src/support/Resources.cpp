#include "support/Resources.h"

#include <dlfcn.h>

namespace tw {

const std::filesystem::path& resourceRoot() {
  static const char anchor = 0;
  static const std::filesystem::path root = [] {
    Dl_info library{};
    dladdr(&anchor, &library);
    return std::filesystem::canonical(library.dli_fname).parent_path().parent_path();
  }();
  return root;
}

} // namespace tw
