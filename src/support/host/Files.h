// Shared libraries, and what else std::filesystem leaves to the operating system.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tw::host {

/// The file name of the shared library that CMake calls `target`.
std::string libraryName(std::string_view target);

/// The file from which this code was loaded.
std::filesystem::path thisLibrary();

class Library {
public:
  /// When its undefined symbols are looked up.
  enum class Binding : bool { AtFirstCall, Now };

  /// It stays loaded. If it cannot be loaded, throws a `std::runtime_error` with the reason.
  Library(const std::filesystem::path& path, Binding binding);

  void* symbol(const char* name) const;

private:
  void* handle;
};

/// Makes the folder and its missing parents, for their owner alone. It ignores failure.
void makePrivateFolders(const std::filesystem::path& folder);

} // namespace tw::host
