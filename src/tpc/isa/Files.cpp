// Whole files in and out, for the tools and for the simulator's loader.
#include "support/Text.h"
#include "tpc/isa/Object.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>
#include <random>

namespace tw::tpc {
namespace {

constexpr size_t kMaxFileBytes = size_t{256} << 20;

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

File open(const std::string& path, const char* mode) {
  if (path == "-")
    return {mode[0] == 'r' ? stdin : stdout, [](std::FILE*) { return 0; }};
  return {std::fopen(path.c_str(), mode), [](std::FILE* file) { return std::fclose(file); }};
}

[[noreturn]] void fail(std::string_view verb, const std::string& path, int error) {
  throw Error(ErrorKind::Value, concat("cannot ", verb, " '", path, "': ", std::strerror(error)));
}

bool tryWrite(const std::string& path, std::string_view contents) {
  const File file = open(path, "wb");
  return file && std::fwrite(contents.data(), 1, contents.size(), file.get()) == contents.size() &&
         std::fflush(file.get()) == 0;
}

} // namespace

std::string readFile(const std::string& path) {
  const File file = open(path, "rb");
  if (!file)
    fail("read", path, errno);
  std::string contents;
  std::array<char, 1 << 16> block;
  while (const size_t size = std::fread(block.data(), 1, block.size(), file.get())) {
    if (contents.size() + size > kMaxFileBytes)
      throw Error(ErrorKind::Value,
                  concat('\'', path, "' is over the limit of ", kMaxFileBytes >> 20, " MiB"));
    contents.append(block.data(), size);
  }
  if (std::ferror(file.get()))
    fail("read", path, errno);
  return contents;
}

void writeFile(const std::string& path, std::string_view contents) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (path == "-" || (fs::exists(status) && !fs::is_regular_file(status))) {
    if (!tryWrite(path, contents)) // A device or a pipe cannot be replaced.
      fail("write", path, errno);
    return;
  }
  const fs::path resolved = fs::canonical(path, error);
  const fs::path target = error ? fs::path(path) : resolved;
  const std::string partial = target.parent_path() / concat(".tpc-", std::random_device()());
  if (!tryWrite(partial, contents) || std::rename(partial.c_str(), target.c_str()) != 0) {
    const int cause = errno;
    fs::remove(partial, error);
    fail("write", path, cause);
  }
}

} // namespace tw::tpc
