// What program factories share: splitting work over cores, loading kernels, and circular buffers.
#pragma once

#include "ops/tensor/Tensor.h"
#include "support/Program.h"

#include <variant>

namespace tw::ops {

/// ttnn's `compute_kernel_config`.
struct ComputeKernelConfig {
  MathFidelity math_fidelity = MathFidelity::HiFi4;
  bool math_approx_mode = false;
  bool fp32_dest_acc_en = false;
  bool packer_l1_acc = false;
  bool dst_full_sync_en = false;

  /// For `Program::compute`.
  ComputeConfig compute() const {
    return {math_fidelity, fp32_dest_acc_en, dst_full_sync_en, math_approx_mode};
  }
};

/// Units of work, dealt in runs to the nodes of a grid. Every node has at least one.
struct WorkSplit {
  Grid grid;
  uint32_t units = 0;

  /// A node has the units from `begin(node)` up to `begin(node + 1)`.
  uint32_t begin(uint32_t node) const { return uint64_t{node} * units / grid.size(); }
  uint32_t mostPerNode() const { return (units - 1) / grid.size() + 1; }
  /// For `Kernel::runtimeArgs`: each node's first unit, its end, and then `more`.
  std::vector<std::vector<uint32_t>> ranges(const std::vector<uint32_t>& more = {}) const;
};

/// The smallest grid on which the busiest node has as little to do as it can.
WorkSplit split_work_to_cores(const Device& device, uint64_t units);

/// The bytes below the tensors in each core's L1, for circular buffers. A cached program that no
/// longer fits is created again.
uint32_t freeL1Bytes(const Device& device);

/// Reads a kernel. "walk/reader.cpp" is kernels/reader.cpp of that kit or family, and a kernel
/// includes their headers in the same way; an absolute path is any file.
///
/// `tensors` are those that the factory was handed, or copies of them. In their order, each appends
/// its TensorAccessorArgs to the compile-time arguments, and its address at every launch is a
/// common runtime argument. `Kernel::commonRuntimeArgs` follow the addresses.
Kernel loadKernel(KernelRole role, const std::string& path,
                  const std::vector<Tensor>& tensors = {});

/// For `CircularBufferSpec::backing` and `Kernel::tensors`.
uint32_t launchIndexOf(const Tensor& tensor);

/// A circular buffer of `blocks` times `tilesPerBlock` tiles.
CircularBufferSpec tileBuffer(uint32_t index, std::string name, DataFormat format,
                              uint32_t blocks = 2, uint32_t tilesPerBlock = 1);
/// A buffer whose tiles keep all their bits on their way to DST.
CircularBufferSpec exactBuffer(uint32_t index, std::string name, DataFormat format, uint32_t tiles);

/// One whose pages are plain bytes. Their size is rounded up so that DRAM can be read into each.
CircularBufferSpec byteBuffer(uint32_t index, std::string name, uint64_t pageBytes,
                              uint32_t pages = 2);

/// The format in which a 32-bit DST holds a tensor's elements: Float32, Int32 or UInt32.
DataFormat formatInDst(DataFormat format);

/// The cycles of so much work if every core has an equal share.
uint64_t sharedOut(const Tensor& onDevice, double cycles);
/// What the functions of TileFunctions.h with these names take for one tile.
uint32_t cyclesOf(std::initializer_list<std::string_view> functions);

/// What a factory returns in place of a `Program` to give each chip of the mesh its own. They run
/// together, and may send each other packets.
struct MeshWorkload {
  std::vector<Program> programs; ///< Row by row. One without kernels leaves its chip idle.
  std::optional<tensix::FabricConfig> fabric; ///< For a mesh that was opened without one.
};

/// What a factory returns in place of a `Program` to launch a TPC kernel.
struct TpcProgram {
  std::string path; ///< TPC-C, assembly (.s) or an object (.o); found as by `loadKernel`.
  std::string march = "gaudi";
  std::vector<std::string> options; ///< Those of tpc-clang.
  /// Stands for one of the launch's tensors. The kernel sees its elements without padding, and its
  /// last axis as dimension 0.
  struct TensorArgument {
    TensorArgument(const Tensor& tensor) : index(launchIndexOf(tensor)) {}
    uint32_t index;
  };
  std::vector<std::variant<TensorArgument, int32_t, float>> arguments; ///< In `main`'s order.
  std::vector<uint32_t> indexSpace = {1};                              ///< Dimension 0 first.
};

} // namespace tw::ops
