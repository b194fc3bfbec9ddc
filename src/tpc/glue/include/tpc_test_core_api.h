// Runs what glue code has instantiated on Tilewright's TPC simulator. This header is C++11.
#pragma once

#include "gc_interface.h"
#include "tpc_kernel_lib_interface.h"
#include "tpc_test_core_types.h"

#include <vector>

namespace tpc_tests {

/// Runs the whole index space on one core, and returns its cycles. The descriptors are the inputs',
/// the outputs' and then the auxiliary tensors'. printf writes to standard output, and warnings go
/// to standard error. A fault throws a `std::runtime_error`; if nothing catches that, the program
/// prints it and exits with 1.
unsigned RunSimulation(const tpc_lib_api::HabanaKernelParams& params,
                       const tpc_lib_api::HabanaKernelInstantiation& instantiation,
                       const std::vector<TensorDesc2>& descriptors, VPEStats& statistics,
                       TestMode mode = e_defaultMode);
unsigned RunSimulation(const gcapi::HabanaKernelParams_t& params,
                       const gcapi::HabanaKernelInstantiation_t& instantiation,
                       const std::vector<TensorDesc>& descriptors, VPEStats& statistics,
                       TestMode mode = e_defaultMode);

template <typename Params, typename Instantiation>
unsigned RunSimulation(const Params& params, const Instantiation& instantiation,
                       const std::vector<TensorDesc2>& descriptors, TestMode mode = e_defaultMode) {
  VPEStats unused;
  return RunSimulation(params, instantiation, descriptors, unused, mode);
}

} // namespace tpc_tests
