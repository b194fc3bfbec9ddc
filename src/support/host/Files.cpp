#include "support/host/Files.h"

#include "support/Text.h"

#include <dlfcn.h>
#include <sys/stat.h>

namespace tw::host {

std::string libraryName(std::string_view target) { return concat("lib", target, ".so"); }

std::filesystem::path thisLibrary() {
  static const char anchor = 0;
  Dl_info library{};
  dladdr(&anchor, &library);
  return std::filesystem::canonical(library.dli_fname);
}

Library::Library(const std::filesystem::path& path, Binding binding)
    : handle(dlopen(path.c_str(), binding == Binding::Now ? RTLD_NOW : RTLD_LAZY)) {
  if (!handle)
    throw std::runtime_error(dlerror());
}

void* Library::symbol(const char* name) const { return dlsym(handle, name); }

void makePrivateFolders(const std::filesystem::path& folder) {
  if (mkdir(folder.c_str(), S_IRWXU) != 0 && errno == ENOENT && folder.has_relative_path()) {
    makePrivateFolders(folder.parent_path());
    mkdir(folder.c_str(), S_IRWXU);
  }
}

} // namespace tw::host
