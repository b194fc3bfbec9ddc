#include "tensix/KernelImage.h"

#include "support/Resources.h"
#include "support/Text.h"

#include <algorithm>
#include <deque>
#include <dlfcn.h>
#include <fstream>
#include <future>
#include <mutex>

namespace tw::tensix {
namespace {

using Image = std::shared_ptr<const KernelImage>;

constexpr size_t kCachedImages = 1024;
constexpr size_t kParallelCompilations = 8;

decltype(&twCompileKernel) openJit() {
  const std::filesystem::path path = resourceRoot() / "lib/libtw_tensix_jit.so";
  void* library = dlopen(path.c_str(), RTLD_NOW);
  if (!library)
    throw Error(ErrorKind::Runtime, concat("cannot load the kernel compiler: ", dlerror()));
  return reinterpret_cast<decltype(&twCompileKernel)>(dlsym(library, "twCompileKernel"));
}

/// Generated lines give way to the Python that they come from.
Diagnostic throughOrigins(Diagnostic error, const Kernel& kernel) {
  const auto trace = [&](SourceLocation& place) {
    if (const auto found = kernel.origins.find(place.line);
        place.file == kernel.path && found != kernel.origins.end())
      place = found->second.location;
  };
  trace(error.location);
  for (Note& note : error.notes)
    trace(note.location);
  return error;
}

Image compile(const KernelRequest& request) {
  static const auto compileKernel = openJit();
  auto image = std::make_shared<KernelImage>();
  try {
    compileKernel(request.input, *image);
  } catch (const Error& error) {
    throw Error(throughOrigins(error.diagnostic(), *request.kernel));
  }
  return image;
}

std::optional<std::string> contentsOf(const std::string& path) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent))
    return std::nullopt;
  return concat(std::ifstream(path, std::ios::binary).rdbuf());
}

/// By contents, because a file can change twice within one tick of its timestamp.
bool isCurrent(const KernelImage& image) {
  return std::ranges::all_of(
      image.headers, [](const auto& header) { return contentsOf(header.first) == header.second; });
}

} // namespace

std::vector<Image> loadKernels(std::span<const KernelRequest> requests) {
  static std::mutex mutex;
  // Never destroyed: at exit, the JIT that owns the code may be gone first.
  static auto& cache = *new std::map<KernelInput, Image>;
  const std::scoped_lock lock(mutex);
  if (cache.size() > kCachedImages)
    cache.clear();

  std::vector<Image> images(requests.size());
  std::deque<std::pair<size_t, std::future<Image>>> running;
  const auto finishOldest = [&] {
    auto& [index, result] = running.front();
    images[index] = result.get();
    cache[requests[index].input] = images[index];
    running.pop_front();
  };
  for (size_t i = 0; i < requests.size(); ++i) {
    const auto found = cache.find(requests[i].input);
    if (found != cache.end() && isCurrent(*found->second)) {
      images[i] = found->second;
      continue;
    }
    if (running.size() == kParallelCompilations)
      finishOldest();
    running.emplace_back(i, std::async(std::launch::async, compile, std::cref(requests[i])));
  }
  while (!running.empty())
    finishOldest();
  return images;
}

} // namespace tw::tensix
