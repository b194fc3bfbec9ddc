#include "support/Resources.h"

#include "support/host/Files.h"

namespace tw {

const std::filesystem::path& resourceRoot() {
  static const std::filesystem::path root = host::thisLibrary().parent_path().parent_path();
  return root;
}

} // namespace tw
