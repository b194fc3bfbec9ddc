// The runtime's side of one instantiation: it describes the tensors to the glue, and gives it
// larger buffers for as long as it asks for them.
#pragma once

#include "tpc/glue/Node.h"

namespace tw::tpc::glue {

struct Operand {
  sim::Array array;
  uint32_t rank = 1;
};

struct Request {
  std::string guid;
  std::optional<std::string> march; ///< By default, the first of `devices()` that has the GUID.
  std::vector<Operand> inputs, outputs;
  std::string params;
};

/// Both return a node with only its instance and the storage of its auxiliary tensors. `params`
/// stands for the request's. They throw an `Error` if the glue refuses.
Node exchange(tpc_lib_api::pfnInstantiateTpcKernel glue, const Request& request,
              const Device& device, void* params);
Node exchange(gcapi::pfnHabanaKernel glue, const Request& request, const Device& device,
              void* params);

} // namespace tw::tpc::glue
