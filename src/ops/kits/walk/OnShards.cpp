#include "ops/kits/walk/OnShards.h"

namespace tw::ops {

void moveOntoShards(Program& program, const Walk& walk, const Tensor& result) {
  uint32_t inPlace = 0;
  for (size_t i = 0; i < walk.operands.size(); ++i)
    inPlace |= uint32_t{haveAlikeShards(walk.operands[i].tensor, result)} << i;
  if (inPlace == 0 || walk.guides || !result.memoryConfig().shardSpec)
    return;

  const tensix::Sharding& shards = *result.buffer()->sharding();
  const uint32_t tiles = result.buffer()->bankBytes() / result.tile().bytes(result.dtype());
  const ShardCores cores(result);
  program.grid = cores.grid;
  for (CircularBufferSpec& buffer : program.buffers) {
    const bool isResult = buffer.index == walk::kResult;
    if (isResult || (inPlace >> buffer.index & 1) != 0) {
      const bool isExact = buffer.unpackToDst;
      buffer = cores.bufferOn(isResult ? result : walk.operands[buffer.index].tensor, buffer.index,
                              buffer.name);
      buffer.unpackToDst = isExact;
      buffer.rawPageBytes = 0;
      buffer.blocks = tiles;
    }
    buffer.nodes = cores.nodes;
  }

  const auto argumentsOf = [&](uint32_t shard) -> std::vector<uint32_t> {
    if (result.layout() == Layout::RowMajor)
      return {0, tiles};
    const uint32_t across = shards.tensorPages[1];
    const uint32_t columns = shards.shardPages[1];
    const uint32_t top = shard / shards.shardsAlong(1) * shards.shardPages[0];
    const uint32_t left = shard % shards.shardsAlong(1) * columns;
    const uint32_t rows = std::min(shards.shardPages[0], shards.tensorPages[0] - top);
    return {0,     rows * columns, top * across + left, columns, std::min(columns, across - left),
            across};
  };
  std::erase_if(program.kernels,
                [](const Kernel& each) { return each.role == KernelRole::Writer; });
  for (Kernel& kernel : program.kernels) {
    cores.place(kernel, argumentsOf);
    if (kernel.role == KernelRole::Reader)
      kernel.defines["IN_PLACE"] = std::to_string(inPlace);
  }
}

bool rowsFillAlikeShards(const std::vector<Tensor>& operands, const TensorSpec& result,
                         const Output& output) {
  if (result.layout != Layout::RowMajor || result.elements() == 0)
    return false;
  const MemoryConfig& memory = operands.front().memoryConfig();
  if (!memory.shardSpec || output.memory_config != memory)
    return false;
  const auto [height, width] = memory.shardSpec->shape;
  const auto hasNoGaps = [&](DataFormat format) {
    return width * info(format).elementBytes % tensix::kL1Alignment == 0;
  };
  return height * width % kTileElements == 0 && hasNoGaps(result.format) &&
         std::ranges::all_of(operands, [&](const Tensor& operand) {
           return haveAlikeShards(operand, operands.front()) && hasNoGaps(operand.dtype());
         });
}

Output placedByShards(const std::vector<Tensor>& operands, const TensorSpec& result,
                      Output output) {
  const auto coresOf = [](const Tensor& operand) {
    const std::optional<tensix::Sharding>& shards = operand.buffer()->sharding();
    return shards ? shards->cores.size() : 0;
  };
  const auto widest = std::ranges::max_element(operands, {}, coresOf);
  if (output.output_tensor || widest == operands.end() || coresOf(*widest) == 0)
    return output;
  const MemoryConfig& own = widest->memoryConfig();
  if (output.memory_config)
    output.memory_config = completed(*output.memory_config, result, widest->device()->chip(), own);
  else
    output.memory_config = widest->shape() == result.shape ? own : fitted(own, result);
  return output;
}

} // namespace tw::ops
