// Launches kernels that are written in C++.
#pragma once

#include "ops/tensor/Tensor.h"

#include <gmock/gmock.h>

namespace tw::test {

/// One node, with buffers 0 and 1 of two bfloat16 tiles and buffer 2 of two float32 tiles. The
/// first line of each body is line 1 of "/<role>.cpp", and `tensor` is a tile in DRAM.
class HandWritten : public testing::Test {
protected:
  HandWritten() {
    for (const uint32_t index : {0, 1, 2})
      program.buffers.push_back({.index = index,
                                 .name = concat("cb", index),
                                 .format = index == 2 ? DataFormat::Float32 : DataFormat::BFloat16,
                                 .blocks = 2});
  }

  void add(KernelRole role, const std::string& body, const std::string& before = "") {
    std::string prefix;
    if (role == KernelRole::Compute)
      for (const char* header : {"common", "tile_move_copy", "eltwise_binary", "eltwise_unary/exp"})
        prefix += concat("#include \"api/compute/", header, ".h\"\n");
    const std::string name = std::array{"reader", "writer", "compute"}[static_cast<size_t>(role)];
    const char* accessor = "const auto tensor = TensorAccessor(TensorAccessorArgs<0>(), "
                           "get_common_arg_val<uint32_t>(0));";
    program.kernels.push_back(
        {.name = name,
         .role = role,
         .path = concat('/', name, ".cpp"),
         .source = concat(prefix, "#line 100\n", before, "\nvoid kernel_main() {",
                          role == KernelRole::Compute ? "" : accessor, "\n#line 1\n", body, "\n}"),
         .tensors = {0},
         .runtimeArgs = {{0, 7}}});
  }

  /// The text of the error, or nothing.
  std::string launch() {
    tensix::Buffer* const tensors[] = {tensor.buffer()};
    try {
      report = device->launch(program, tensors, {});
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  }

  std::string launchReader(const std::string& body, const std::string& before = "") {
    program.kernels.clear();
    add(KernelRole::Reader, body, before);
    return launch();
  }

  ops::DevicePtr mesh = std::make_shared<ops::Mesh>(tensix::chipNamed("wormhole"));
  std::shared_ptr<tensix::Simulator> device = mesh->card(0);
  ops::Tensor tensor{{.shape = {32, 32}}, mesh};
  Program program;
  trace::Report report;
};

inline auto faultAt(const std::string& place, const std::string& phrase) {
  return testing::AllOf(testing::StartsWith(place), testing::HasSubstr(phrase));
}

} // namespace tw::test
