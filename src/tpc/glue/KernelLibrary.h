// A shared library of TPC kernels and their glue, asked for a node as a graph compiler would ask.
#pragma once

#include "support/host/Files.h"
#include "tpc/glue/Exchange.h"

#include <map>
#include <mutex>
#include <set>

namespace tw::tpc::glue {

class KernelLibrary {
public:
  /// It may have either interface, and stays loaded. Throws an `Error` for any other file.
  explicit KernelLibrary(const std::filesystem::path& path);

  /// Without a generation, those of all, each once.
  std::vector<std::string> guids(const std::optional<std::string>& march) const;

  /// The node uses the request's arrays in place. An output that the glue binds to an input is
  /// given that input's elements now. Throws an `Error` if the glue refuses.
  Node instantiate(const Request& request);

private:
  std::vector<std::string> guidsOn(const Device& device) const;
  const Device& deviceFor(const Request& request) const;
  Node ask(const Request& request, const Device& device, void* params) const;
  void probe(const Request& request, const Device& device);

  std::string path;
  host::Library library;
  tpc_lib_api::pfnGetKernelGuids getGuids;
  tpc_lib_api::pfnInstantiateTpcKernel instantiateKernel;
  gcapi::pfnGetKernelNames getNames;
  gcapi::pfnHabanaKernel instantiateOldKernel;

  std::mutex mutex;
  std::set<std::pair<std::string, size_t>> probed; ///< GUIDs, and sizes of their parameters.
  std::map<std::string, std::shared_ptr<sim::Kernel>> kernels; ///< By their objects.
};

} // namespace tw::tpc::glue
