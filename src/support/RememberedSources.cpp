#include "support/RememberedSources.h"

#include <fstream>
#include <map>
#include <mutex>
#include <sstream>

namespace tw {
namespace {

std::mutex mutex;
std::map<std::string, std::string> texts;

} // namespace

void rememberSource(const std::string& file, const std::string& text) {
  const std::scoped_lock lock(mutex);
  if (text.empty())
    texts.erase(file);
  else
    texts[file] = text;
}

std::unique_ptr<std::istream> openSource(const std::string& file) {
  if (auto stream = std::make_unique<std::ifstream>(file, std::ios::binary); stream->is_open())
    return stream;
  const std::scoped_lock lock(mutex);
  const auto found = texts.find(file);
  return std::make_unique<std::istringstream>(found == texts.end() ? "" : found->second);
}

} // namespace tw
