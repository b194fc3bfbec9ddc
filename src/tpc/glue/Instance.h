// What glue code has answered about one node, in either interface, as the simulator needs it.
#pragma once

#include "tpc/glue/include/gc_interface.h"
#include "tpc/glue/include/tpc_kernel_lib_interface.h"
#include "tpc/sim/Array.h"

#include <span>
#include <vector>

namespace tw::tpc::glue {

/// A generation's number in each interface.
struct Device {
  std::string_view march;
  std::optional<tpc_lib_api::DeviceId> id;
  gcapi::DeviceId_t oldId;
};
/// A GUID that several of them have is taken from the first.
std::span<const Device> devices();

/// Likewise for the type of a tensor's elements.
struct DataType {
  Type type;
  tpc_lib_api::TensorDataType code;
  gcapi::TensorDataType_t oldCode;
};
std::span<const DataType> dataTypes();

struct Declaration {
  Type type = Type::None; ///< None for a type that the simulator's tensors cannot have.
  sim::AccessPattern pattern;
  uint8_t blankDims = 0;               ///< Those whose mapping the glue has left all zero.
  std::optional<uint32_t> padding;     ///< Of an input.
  std::optional<uint32_t> fill;        ///< What an output holds at the start.
  std::optional<uint32_t> sharedInput; ///< The input whose memory an output must be.
};

struct Auxiliary {
  Type type = Type::None;
  std::vector<uint64_t> sizes;
  bool isScratch = false;
};

struct Instance {
  std::string guid;
  std::string object;
  sim::Coordinates indexSpace{1, 1, 1, 1, 1};
  std::optional<uint32_t> splitDim; ///< Each box must be one member thick in this dimension.
  std::array<uint32_t, tpc_lib_api::MAX_SCALAR_PARAMS> scalars{};
  uint32_t scalarCount = 0;
  std::vector<Declaration> inputs, outputs;
  std::vector<Auxiliary> auxiliaries;

  /// Throws an `Error` that begins "the glue of 'GUID' ".
  [[noreturn]] void refuse(const std::string& cause, std::string hint = {}) const;
};

/// Both throw an `Error` if the answer cannot be run.
Instance instanceOf(const tpc_lib_api::HabanaKernelParams& params,
                    const tpc_lib_api::HabanaKernelInstantiation& answer);
Instance instanceOf(const gcapi::HabanaKernelParams_t& params,
                    const gcapi::HabanaKernelInstantiation_t& answer);

} // namespace tw::tpc::glue
