#include "tensix/jit/KernelImage.h"

#include "support/DiskCache.h"
#include "support/Resources.h"
#include "support/Serialize.h"
#include "support/Text.h"
#include "support/host/Files.h"

#include <algorithm>
#include <fstream>
#include <future>
#include <mutex>

namespace tw::tensix {
namespace {

using Image = std::shared_ptr<const KernelImage>;

constexpr size_t kCachedImages = 1024;
constexpr size_t kParallelCompilations = 8;

template <typename Function>
Function* open(const char* name, const char* symbol) {
  try {
    const host::Library library(resourceRoot() / "lib" / host::libraryName(name),
                                host::Library::Binding::AtFirstCall);
    return reinterpret_cast<Function*>(library.symbol(symbol));
  } catch (const std::runtime_error& reason) {
    throw Error(ErrorKind::Runtime, concat("cannot load the kernel compiler: ", reason.what()));
  }
}

CompiledKernel compile(const KernelRequest& request) {
  static const auto compileKernel =
      open<decltype(twCompileKernel)>("tw_tensix_jit", "twCompileKernel");
  CompiledKernel compiled;
  try {
    compileKernel(request.input, compiled);
  } catch (const Error& error) {
    throw Error(throughOrigins(error.diagnostic(), *request.kernel));
  }
  return compiled;
}

/// By contents, because a file can change twice within one tick of its timestamp.
bool isCurrent(const CompiledKernel& compiled) {
  return std::ranges::all_of(compiled.files, [](const auto& file) {
    const auto& [path, contents] = file;
    std::error_code absent;
    if (!contents)
      return !std::filesystem::exists(path, absent);
    return std::filesystem::is_regular_file(path, absent) &&
           concat(std::ifstream(path, std::ios::binary).rdbuf()) == contents;
  });
}

CompiledKernel fromDiskOrCompiled(const KernelRequest& request) {
  const CacheEntry entry(toBytes(request.input));
  if (std::optional<std::string> bytes = entry.load())
    if (auto stored = fromBytes<CompiledKernel>(std::move(*bytes)); isCurrent(stored))
      return stored;
  CompiledKernel compiled = compile(request);
  entry.store(toBytes(compiled));
  return compiled;
}

Image link(CompiledKernel compiled, std::span<const HostCall> calls) {
  static const auto linkKernel = open<decltype(twLinkKernel)>("tw_tensix_link", "twLinkKernel");
  auto image = std::make_shared<KernelImage>(std::move(compiled));
  linkKernel(*image, calls);
  return image;
}

} // namespace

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

std::vector<Image> loadKernels(std::span<const KernelRequest> requests,
                               std::span<const HostCall> calls) {
  static std::mutex mutex;
  // Never destroyed: at exit, the JIT that owns the code may be gone first.
  static auto& cache = *new std::map<KernelInput, Image>;
  const std::scoped_lock lock(mutex);
  if (cache.size() > kCachedImages)
    cache.clear();

  std::vector<Image> images(requests.size());
  std::vector<size_t> missing;
  for (size_t i = 0; i < requests.size(); ++i) {
    const auto found = cache.find(requests[i].input);
    if (found != cache.end() && isCurrent(*found->second))
      images[i] = found->second;
    else
      missing.push_back(i);
  }
  // Linking waits for the group: it registers a target with LLVM, which compilations read.
  for (size_t first = 0; first < missing.size(); first += kParallelCompilations) {
    const auto group =
        std::span(missing).subspan(first, std::min(kParallelCompilations, missing.size() - first));
    std::vector<std::future<CompiledKernel>> results;
    for (const size_t i : group)
      results.push_back(std::async(std::launch::async, fromDiskOrCompiled, std::cref(requests[i])));
    std::ranges::for_each(results, &std::future<CompiledKernel>::wait);
    for (size_t n = 0; n < group.size(); ++n)
      images[group[n]] = cache[requests[group[n]].input] = link(results[n].get(), calls);
  }
  return images;
}

} // namespace tw::tensix
