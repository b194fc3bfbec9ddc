#include "ops/binary/Binary.h"

#include "support/Resources.h"

#include <fstream>

namespace tw::ops {
namespace {

struct Variant {
  const char* name;
  const char* call; ///< Begins the names of its Metalium calls.
};

constexpr Variant kVariants[] = {
    {"ttnn.add", "add"}, {"ttnn.subtract", "sub"}, {"ttnn.multiply", "mul"}};

const Variant& variantOf(BinaryOp op) { return kVariants[static_cast<size_t>(op)]; }

void validate(const BinaryArguments& arguments) {
  const auto refuse = [&](const std::string& problem, std::string hint = {}) {
    throw Error(ErrorKind::Value, concat(variantOf(arguments.op).name, ": ", problem),
                std::move(hint));
  };
  for (const auto& [name, tensor] :
       {std::pair{"first", &arguments.a}, std::pair{"second", &arguments.b}}) {
    if (!tensor->buffer())
      refuse(concat("the ", name, " tensor is on the host"), "pass device= when you make it");
    if (isInteger(tensor->spec().format) ||
        isInteger(arguments.format.value_or(DataFormat::Float32)))
      refuse("integer types are not supported");
    if (tensor->spec().layout != Layout::Tile)
      refuse(concat("the ", name, " tensor is row-major"), "make it with layout=ttnn.TILE_LAYOUT");
  }
  if (arguments.a.buffer()->device() != arguments.b.buffer()->device())
    refuse("the tensors are on different devices");
  if (arguments.a.spec().shape != arguments.b.spec().shape)
    refuse(concat("the shapes ", shapeText(arguments.a.spec().shape), " and ",
                  shapeText(arguments.b.spec().shape),
                  " differ, and broadcasting is not supported"));
}

Kernel loadKernel(const char* name, KernelRole role, std::vector<uint32_t> tensors) {
  const std::filesystem::path path = resourceRoot() / "ops/binary" / concat(name, ".cpp");
  const std::ifstream file(path);
  if (!file)
    throw Error(ErrorKind::Runtime, concat("cannot read ", path));
  return {.name = name,
          .role = role,
          .path = path,
          .source = concat(file.rdbuf()),
          .tensors = std::move(tensors)};
}

Program createProgram(const BinaryArguments& arguments, const Tensor& result) {
  const Grid workers = result.buffer()->device()->chip().workers;
  const uint32_t tiles = result.spec().pages();
  Program program = {.name = variantOf(arguments.op).name};
  program.grid.x = std::min(workers.x, tiles);
  program.grid.y = std::min(workers.y, tiles / program.grid.x);

  // The FPU would cut float32 to TF32, so anything with float32 goes through the SFPU instead.
  const DataFormat formats[] = {arguments.a.spec().format, arguments.b.spec().format,
                                result.spec().format};
  const char* names[] = {"a", "b", "result"};
  for (uint32_t index = 0; index < 3; ++index) {
    const bool wide = formats[index] == DataFormat::Float32;
    program.compute.fp32Dst |= wide;
    program.buffers.push_back({.index = index,
                               .name = names[index],
                               .format = formats[index],
                               .blocks = 4,
                               .unpackToDst = wide});
  }

  program.tensorUses = {{"input_tensor_a", false}, {"input_tensor_b", false}, {"the result"}};
  program.kernels = {loadKernel("reader", KernelRole::Reader, {0, 1}),
                     loadKernel("writer", KernelRole::Writer, {2}),
                     loadKernel("compute", KernelRole::Compute, {})};
  program.kernels.back().defines["BINARY_OP"] = variantOf(arguments.op).call;
  const uint64_t nodes = program.grid.size();
  for (Kernel& kernel : program.kernels)
    for (uint64_t node = 0; node < nodes; ++node)
      kernel.runtimeArgs.push_back({static_cast<uint32_t>(node * tiles / nodes),
                                    static_cast<uint32_t>((node + 1) * tiles / nodes)});
  return program;
}

} // namespace

Launched binary(const BinaryArguments& arguments, const tensix::LaunchOptions& options) {
  validate(arguments);
  TensorSpec spec = arguments.a.spec();
  spec.format = arguments.format.value_or(spec.format);
  Placement placement = arguments.a.placement();
  if (arguments.space)
    placement = {placement.device, *arguments.space};
  const Tensor result(spec, placement);

  tensix::Buffer* const tensors[] = {arguments.a.buffer(), arguments.b.buffer(), result.buffer()};
  return {result, placement.device->launch(createProgram(arguments, result), tensors, options)};
}

} // namespace tw::ops
