#include "support/DiskCache.h"

#include "support/Resources.h"
#include "support/Text.h"
#include "support/host/Cpu.h"
#include "support/host/Files.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <random>
#include <set>
#include <vector>

namespace tw {
namespace {

namespace fs = std::filesystem;

constexpr size_t kHashDigits = 32;
/// The first two digits of its name put an entry in one of 256 buckets. Each is trimmed alone.
constexpr size_t kBucketDigits = 2;
constexpr uintmax_t kBucketBytes = 2 << 20;

std::string hashOf(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return concat(std::hex, std::setfill('0'), std::setw(kHashDigits / 2), hash.high64,
                std::setw(kHashDigits / 2), hash.low64);
}

/// Changes with any of our libraries or kernel headers, and with the host's instruction set.
std::string describeBuild() {
  std::set<std::string> parts;
  for (const char* folder : {"lib", "device/metalium"})
    for (const auto& file : fs::recursive_directory_iterator(resourceRoot() / folder))
      if (file.is_regular_file())
        parts.insert(concat(file.path().native(), ' ', file.file_size(), ' ',
                            file.last_write_time().time_since_epoch().count()));
  std::string text;
  for (const std::string& part : parts)
    (text += part) += '\n';
  return hashOf(text + host::instructionSet());
}

fs::path cacheFolder() {
  for (const auto& [variable, below] : {std::pair("TILEWRIGHT_CACHE_DIR", "."),
                                        {"XDG_CACHE_HOME", "tilewright"},
                                        {"HOME", ".cache/tilewright"}})
    if (const char* value = std::getenv(variable); value && *value)
      return fs::path(value) / below;
  return {};
}

bool isOurs(const std::string& name) {
  return name.size() >= kHashDigits && name.find_first_not_of("0123456789abcdef.") == name.npos;
}

/// Removes the files that were used longest ago. Those that killed writers left age like any.
void trim(const fs::path& bucket) {
  std::error_code gone;
  std::vector<std::pair<fs::file_time_type, fs::path>> files;
  for (fs::directory_iterator file(bucket, gone), end; file != end; file.increment(gone))
    if (isOurs(file->path().filename()))
      files.emplace_back(file->last_write_time(gone), file->path());
  std::ranges::sort(files, std::greater());
  uintmax_t newer = 0;
  for (const auto& [time, file] : files) {
    if (newer > kBucketBytes)
      fs::remove(file, gone);
    else if (const uintmax_t size = fs::file_size(file, gone); !gone)
      newer += size;
  }
}

} // namespace

CacheEntry::CacheEntry(std::string_view key) : path(cacheFolder()) {
  static const std::string build = describeBuild();
  const std::string name = hashOf(build + hashOf(key));
  if (!path.empty())
    path = path / name.substr(0, kBucketDigits) / name;
}

std::string CacheEntry::checksumOf(std::string_view contents) const {
  return hashOf(path.filename().native() + hashOf(contents));
}

std::optional<std::string> CacheEntry::load() const {
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored))
    return std::nullopt;
  std::string contents = concat(std::ifstream(path, std::ios::binary).rdbuf());
  const std::string checksum = contents.substr(0, kHashDigits);
  contents.erase(0, kHashDigits);
  if (checksum != checksumOf(contents))
    return std::nullopt;
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return contents;
}

void CacheEntry::store(std::string_view contents) const {
  if (path.empty())
    return;
  host::makePrivateFolders(path.parent_path()); // The entries are code that will run.
  const fs::path draft = concat(path.native(), '.', std::random_device()());
  std::ofstream(draft, std::ios::binary) << checksumOf(contents) << contents;
  std::error_code failed;
  fs::rename(draft, path, failed);
  if (failed)
    fs::remove(draft, failed);
  trim(path.parent_path());
}

} // namespace tw
