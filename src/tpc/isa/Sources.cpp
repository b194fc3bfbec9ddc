// The section holds its version (1) on a line, and then for each of the object's files its length
// in bytes on a line, and its text.
#include "tpc/isa/Sources.h"

#include "support/RememberedSources.h"
#include "support/Text.h"

#include <algorithm>
#include <charconv>

namespace tw::tpc {
namespace {

constexpr std::string_view kVersionLine = "1\n";

} // namespace

std::string writeSources(const Object& object) {
  if (std::ranges::all_of(object.sources, &std::string::empty))
    return {};
  std::string bytes(kVersionLine);
  for (const std::string& text : object.sources)
    bytes += concat(text.size(), '\n', text);
  return bytes;
}

void readSources(std::string_view bytes, Object& object) {
  if (!bytes.starts_with(kVersionLine))
    return;
  bytes.remove_prefix(kVersionLine.size());
  std::vector<std::string> sources;
  while (sources.size() < object.files.size()) {
    size_t size = 0;
    const auto [end, error] = std::from_chars(bytes.begin(), bytes.end(), size);
    bytes = {end, bytes.end()};
    if (error != std::errc() || !bytes.starts_with('\n') || size >= bytes.size())
      return;
    sources.emplace_back(bytes.substr(1, size));
    bytes.remove_prefix(size + 1);
  }
  object.sources = std::move(sources);
}

void rememberSources(const Object& object) {
  for (size_t file = 0; file < object.files.size(); ++file)
    rememberSource(object.files[file], object.sources.empty() ? "" : object.sources[file]);
}

} // namespace tw::tpc
