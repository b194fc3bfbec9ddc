// A copy, page by page, with which the framework brings a result to its place. If one side has
// shards in L1, their cores move the pages themselves, and no page makes a stop on its way.

#include "ops/framework/DeviceOperation.h"
#include "ops/framework/Programs.h"
#include "ops/framework/Registry.h"
#include "ops/framework/Shards.h"

namespace tw::ops {
namespace {

/// DRAM can be read only to an aligned address.
bool canFetch(const Tensor& output, const Tensor& input) {
  return hasShardsInL1(output) &&
         output.buffer()->pageStride() % input.device()->alignment(input.buffer()->space()) == 0;
}

/// Each processor that moves data takes half of every shard. DRAM is quicker if one NoC carries all
/// its reads and the other all its writes, unless the pages are too short to keep one busy.
Program copyAtShards(const Tensor& local, const Tensor& remote, bool reads) {
  constexpr uint64_t kLongPage = 128;
  const tensix::Sharding& shards = *local.buffer()->sharding();
  const ShardCores cores(local);
  const auto count = static_cast<uint32_t>(shards.shards());
  const auto run = static_cast<uint32_t>(shards.shardsPerCore());
  const auto pages = static_cast<uint32_t>(shards.pagesPerShard());
  const bool alone =
      remote.memoryConfig().space == tensix::MemorySpace::Dram && local.pageBytes() >= kLongPage;
  const uint32_t middle = alone ? pages : dividedUp(pages, 2);
  Program program = {.grid = cores.grid, .buffers = {cores.bufferOn(local, 0, "shards")}};
  for (const KernelRole role : {KernelRole::Reader, KernelRole::Writer}) {
    const bool isFirst = (role == KernelRole::Reader) == reads;
    if (!isFirst && middle == pages)
      continue;
    Kernel kernel = loadKernel(role, "framework/copy_shards.cpp", {local, remote});
    kernel.compileTimeArgs = {reads};
    kernel.commonRuntimeArgs = {static_cast<uint32_t>(local.pageBytes()),
                                shards.contiguous ? 1 : static_cast<uint32_t>(shards.cores.size()),
                                isFirst ? 0 : middle, isFirst ? middle : pages};
    cores.place(kernel, [&](uint32_t core) -> std::vector<uint32_t> {
      if (shards.contiguous)
        return {core * run, (core + 1) * run};
      return {core, count};
    });
    program.kernels.push_back(std::move(kernel));
  }
  return program;
}

Program copyThroughBuffers(const Tensor& input, const Tensor& output) {
  constexpr uint64_t kBatchBytes = 8192; // A row may be longer than L1.
  const uint64_t piece = tensix::alignUp(std::min(input.pageBytes(), kBatchBytes),
                                         input.device()->chip().dramReadAlignment);
  const WorkSplit split =
      split_work_to_cores(*output.device(), input.pages() * dividedUp(input.pageBytes(), piece));
  const uint64_t batch = std::min<uint64_t>(kBatchBytes / piece, dividedUp(split.mostPerNode(), 2));
  Program program = {.grid = split.grid, .buffers = {byteBuffer(0, "batches", piece * batch)}};
  for (const bool reads : {true, false}) {
    Kernel kernel = loadKernel(reads ? KernelRole::Reader : KernelRole::Writer,
                               "framework/copy_pages.cpp", {reads ? input : output});
    kernel.compileTimeArgs = {reads};
    kernel.commonRuntimeArgs = {static_cast<uint32_t>(input.pageBytes()),
                                static_cast<uint32_t>(piece), static_cast<uint32_t>(batch)};
    kernel.runtimeArgs = split.ranges();
    program.kernels.push_back(std::move(kernel));
  }
  return program;
}

struct Clone {
  struct operation_attributes_t {};
  struct tensor_args_t {
    Tensor input_tensor;
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  struct MultiCore {
    static Program create(A, T tensors, Tensor& output) {
      const Tensor& input = tensors.input_tensor;
      if (canFetch(output, input))
        return copyAtShards(output, input, true);
      if (hasShardsInL1(input))
        return copyAtShards(input, output, false);
      return copyThroughBuffers(input, output);
    }
  };
  using program_factory_t = std::variant<MultiCore>;

  static void validate_on_program_cache_miss(A, T) {}
  static TensorSpec compute_output_specs(A, T tensors) { return tensors.input_tensor.spec(); }
  static bool supports_small_tiles(A, T) { return true; }
  static bool supports_in_place(A, T) { return true; }
  static bool supports_split_rows(A, T) { return true; }
};

} // namespace

Tensor clone(const Tensor& input, const Output& output) {
  if (output.dtype && output.dtype != input.dtype())
    return deliver(input, output);
  const MemoryConfig& own = input.memoryConfig();
  const MemoryConfig wanted = output.output_tensor ? output.output_tensor->memoryConfig()
                                                   : output.memory_config.value_or(own);
  const MemoryConfig memory = completed(wanted, input.spec(), input.device()->chip(), own);
  if (canHold(memory, input.spec()) && pageColumnsOf(memory, input.spec()) != input.pageColumns())
    return call("ttnn.to_memory_config", {input}, output); // Rows must be cut anew.
  return launch<Clone>({}, {input}, output);
}

} // namespace tw::ops
