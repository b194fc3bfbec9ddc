#include "tensix/KernelImage.h"

#include "support/Resources.h"
#include "support/Text.h"

#include <dlfcn.h>
#include <future>
#include <mutex>

namespace tw::tensix {
namespace {

using Image = std::shared_ptr<const KernelImage>;

constexpr size_t kCachedImages = 1024;

decltype(&twCompileKernel) openJit() {
  const std::filesystem::path path = resourceRoot() / "lib/libtw_tensix_jit.so";
  void* library = dlopen(path.c_str(), RTLD_NOW);
  if (!library)
    throw Error(ErrorKind::Runtime, concat("cannot load the kernel compiler: ", dlerror()));
  return reinterpret_cast<decltype(&twCompileKernel)>(dlsym(library, "twCompileKernel"));
}

Image compile(const KernelRequest& request) {
  static const auto compileKernel = openJit();
  auto image = std::make_shared<KernelImage>();
  compileKernel(request, *image);
  return image;
}

} // namespace

std::vector<Image> loadKernels(std::span<const KernelRequest> requests) {
  static std::mutex mutex;
  // Never destroyed: at exit, the JIT that owns the code may be gone first.
  static auto& cache = *new std::map<KernelRequest, Image>;
  const std::scoped_lock lock(mutex);
  if (cache.size() > kCachedImages)
    cache.clear();

  std::vector<Image> images(requests.size());
  std::vector<std::future<Image>> pending(requests.size());
  for (size_t i = 0; i < requests.size(); ++i) {
    if (const auto found = cache.find(requests[i]); found != cache.end())
      images[i] = found->second;
    else
      pending[i] = std::async(std::launch::async, compile, std::cref(requests[i]));
  }
  for (size_t i = 0; i < requests.size(); ++i)
    if (pending[i].valid())
      cache[requests[i]] = images[i] = pending[i].get();
  return images;
}

} // namespace tw::tensix
