#include "ops/library/attention/MoveHeads.h"

namespace tw::ops {

using namespace attention;
using namespace heads;

Program MoveHeads::MultiCore::create(A attributes, T tensors, std::vector<Tensor>& outputs) {
  const auto has = [&](Feature feature) { return (attributes.features & feature) != 0; };
  const Tensor& input = tensors.input_tensors.front();
  std::vector<Tensor> operands;
  Words common = wordsOf(attributes.plan);
  Words units;
  uint64_t allUnits = 0;
  for (const Result& result : attributes.results) {
    const Tensor& source = tensors.input_tensors[result.source];
    operands.insert(operands.end(), {source, outputs[units.size()]});
    appendRecord(common, result.section);
    units.push_back(has(kJoins) ? source.pages()
                                : source.pages() / result.section.wideHeads * result.section.heads);
    allUnits += units.back();
  }
  operands.push_back(tensors.batch_offset.value_or(input));

  // Single rows cost a processor more than they cost the NoC, so both processors move them.
  const uint32_t processors = has(kDecodes) ? 2 : 1;
  const uint32_t rows =
      has(kJoins) ? attributes.results.front().section.heads : attributes.plan.tokens;
  const uint32_t fewestUnits = has(kDecodes) ? std::max(1U, kBatch / rows) : 1;
  const uint64_t wanted = dividedUp(allUnits, processors * fewestUnits);
  const Tensor& heads = has(kJoins) ? input : outputs.front();
  const Crew crew =
      has(kDecodes) ? Crew::first(*input.device(), wanted) : Crew::near(heads, wanted);
  const bool followsShards = !has(kDecodes) && heads.memoryConfig().isSharded();
  const auto rangesOf = [&](uint32_t worker) {
    const uint32_t workers = processors * crew.size();
    const Words all = shareOf(worker, workers, allUnits);
    Words ranges;
    uint32_t before = 0;
    for (const uint32_t count : units) {
      const Words own = shareOf(worker, workers, count);
      for (const uint32_t end : {0, 1})
        ranges.push_back(followsShards ? own[end]
                                       : std::clamp(all[end], before, before + count) - before);
      before += count;
    }
    return ranges;
  };

  const bool sharesNoc =
      has(kDecodes) && !has(kJoins) && input.memoryConfig().space == tensix::MemorySpace::Dram;
  Program program = crew.program();
  for (const uint32_t processor : {0, 1}) {
    Kernel kernel = loadKernel(processor == 0 ? KernelRole::Reader : KernelRole::Writer,
                               "attention/heads.cpp", operands);
    kernel.compileTimeArgs = {attributes.features | (sharesNoc ? kSharesNoc : 0U),
                              static_cast<uint32_t>(units.size()), processor};
    kernel.commonRuntimeArgs = common;
    kernel.sharesNoc = sharesNoc;
    crew.add(program, std::move(kernel), [&](uint32_t member) {
      // They change places from core to core, so that uneven shares load both NoCs alike.
      return rangesOf(member * processors + (member + processor) % processors);
    });
  }
  for (uint32_t own = 0; own < processors; ++own) {
    program.buffers.push_back(tileBuffer(kTiles + own, "tiles", input.dtype(), 2, kBatch));
    if (has(kDecodes) && has(kJoins))
      program.buffers.push_back(tileBuffer(kZeros + own, "zeros", input.dtype(), 1));
    if (tensors.batch_offset)
      program.buffers.push_back(indexBuffer(kOffsetRow + own, "offset", tensors.batch_offset));
  }
  if (has(kTransposesKeys)) {
    program.compute.fp32Dst = input.dtype() == DataFormat::Float32;
    crew.add(program, loadKernel(KernelRole::Compute, "attention/transpose_keys.cpp"), rangesOf);
    program.buffers.push_back(exactBuffer(kToTranspose, "keys", input.dtype(), 2 * kBatch));
    program.buffers.push_back(tileBuffer(kTransposed, "transposed", input.dtype(), 2, kBatch));
  }
  return program;
}

std::vector<TensorSpec> MoveHeads::compute_output_specs(A attributes, T tensors) {
  std::vector<TensorSpec> specs;
  specs.reserve(attributes.results.size());
  for (const Result& result : attributes.results)
    specs.push_back({result.shape, tensors.input_tensors.front().dtype()});
  return specs;
}

std::vector<Tensor> MoveHeads::create_output_tensors(A attributes, T tensors) {
  std::vector<Tensor> outputs;
  for (const TensorSpec& spec : compute_output_specs(attributes, tensors))
    outputs.emplace_back(spec, tensors.input_tensors.front().device(),
                         attributes.results[outputs.size()].memory);
  return outputs;
}

} // namespace tw::ops
