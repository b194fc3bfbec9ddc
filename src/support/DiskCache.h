// The cache of compiled code that processes share.
//
// An entry is a file, named by a hash of its key and of this build of Tilewright. It appears whole,
// by a rename, and begins with a checksum, so there are no locks, and whatever a killed process or
// a bad disk leaves is only a miss. Where the folder cannot be written, nothing is kept.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace tw {

class CacheEntry {
public:
  /// The folder is the one that the environment names now.
  explicit CacheEntry(std::string_view key);

  std::optional<std::string> load() const;
  void store(std::string_view contents) const;

private:
  std::string checksumOf(std::string_view contents) const;

  std::filesystem::path path; ///< Empty if the environment names no folder.
};

} // namespace tw
