#include "tpc/frontend/Paths.h"

#include <filesystem>
#include <ranges>

namespace tw::tpc::frontend {
namespace {

namespace fs = std::filesystem;

/// Clang names a header by putting the folder where it found it before the name in the `#include`.
/// So the longest such folder is taken off again.
std::string storedName(const std::string& file, const Job& job) {
  for (const auto& [from, to] : job.options.prefixMaps | std::views::reverse)
    if (file.starts_with(from))
      return to + file.substr(from.size());
  std::vector<std::string> folders = job.options.includeFolders;
  folders.push_back(fs::path(job.path).parent_path());
  size_t longest = 0;
  for (const std::string& folder : folders)
    if (const std::string prefix = fs::path(folder) / ""; file.starts_with(prefix))
      longest = std::max(longest, prefix.size());
  const fs::path rest = file.substr(longest);
  if (longest == 0 && rest.is_absolute())
    return rest.filename();
  return rest.relative_path().lexically_normal();
}

} // namespace

void detachFromFolders(Object& object, const Job& job) {
  object.sources.clear();
  for (std::string& file : object.files) {
    std::error_code ignored;
    // A name that only a directive gave may belong to an unrelated file in this folder.
    const bool wasRead = job.headers.contains(fs::path(file).lexically_normal()) &&
                         fs::is_regular_file(file, ignored);
    object.sources.push_back(file == job.path ? job.text : wasRead ? readFile(file) : "");
    file = storedName(file, job);
  }
}

} // namespace tw::tpc::frontend
