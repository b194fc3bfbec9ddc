// The members of a tensor that concern its several chips.

#include "ops/tensor/Tensor.h"

#include <algorithm>
#include <numeric>

namespace tw::ops {

Tensor Tensor::onHost(TensorSpec spec, uint32_t chips, MemoryConfig config) {
  Tensor tensor(std::move(spec), nullptr, std::move(config));
  while (tensor.chips() < chips)
    tensor.addPagesOnHost();
  return tensor;
}

void Tensor::addPagesOnHost() {
  storage->chips.push_back({.onHost = host::Memory(std::max<uint64_t>(pageBytes() * pages(), 1)),
                            .unwrittenOnHost = tensix::UnwrittenPages(pages())});
}

const std::shared_ptr<tensix::Buffer>& Tensor::sharedBuffer(uint32_t chip) const {
  if (!pagesOn(chip).buffer)
    requireAllocated();
  return pagesOn(chip).buffer;
}

bool Tensor::isAllocated() const {
  for (uint32_t chip = 0; owner && chip < chips(); ++chip)
    if (!pagesOn(chip).buffer)
      return false;
  return true;
}

void Tensor::deallocate(SourceLocation where) const {
  if (owner && isAllocated())
    storage->freedAt = std::move(where);
  for (uint32_t chip = 0; chip < chips(); ++chip)
    pagesOn(chip).buffer.reset();
}

Tensor Tensor::movedOut() const {
  Tensor result = *this;
  result.chosen.clear();
  result.storage = std::make_shared<Storage>(Storage{.device = owner});
  for (uint32_t chip = 0; chip < chips(); ++chip)
    result.storage->chips.push_back({.buffer = std::move(pagesOn(chip).buffer)});
  return result;
}

Tensor Tensor::onChips(const std::vector<uint32_t>& indices) const {
  if (indices.empty() || std::ranges::max(indices) >= chips())
    throw Error(ErrorKind::Value, concat("a tensor of ", counted(chips(), "shard"),
                                         " has no shards [", joined(indices, ", "), ']'));
  Tensor view = *this;
  view.launchIndex.reset();
  view.owner = owner ? owner->part(indices) : nullptr;
  view.chosen = indices;
  if (!chosen.empty())
    for (uint32_t& index : view.chosen)
      index = chosen[index];
  return view;
}

Tensor Tensor::onAllChips() const {
  Tensor view = *this;
  view.owner = storage->device;
  view.chosen.clear();
  return view;
}

std::vector<uint32_t> Tensor::chosenChips() const {
  if (!chosen.empty())
    return chosen;
  std::vector<uint32_t> all(chips());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

bool Tensor::copiedByChip(const Tensor& other,
                          const std::function<void(Tensor&, const Tensor&)>& copy) {
  if (other.chips() != 1 && other.chips() != chips())
    throw Error(ErrorKind::Value, concat("a tensor of ", other.chips(), " shards does not fit ",
                                         counted(chips(), "device")));
  if (chips() == 1)
    return false;
  for (uint32_t chip = 0; chip < chips(); ++chip) {
    Tensor target = onChip(chip);
    copy(target, other.onChip(other.chips() == 1 ? 0 : chip));
  }
  return true;
}

void Tensor::repeatFirstChip() {
  for (uint32_t chip = 1; chip < chips(); ++chip)
    onChip(chip).copyPages(0, onChip(0), 0, pages());
}

} // namespace tw::ops
