#include "tensix/precision/Checkpoints.h"

#include <cstring>

namespace tw::tensix::precision {

void Checkpoints::Region::save(Moment moment) {
  contents[moment].reserve(pieces * bytes);
  for (size_t i = 0; i < pieces; ++i)
    contents[moment].insert(contents[moment].end(), first + i * stride, first + i * stride + bytes);
}

void Checkpoints::Region::restore(Moment moment) const {
  for (size_t i = 0; i < pieces; ++i)
    std::copy_n(contents[moment].data() + i * bytes, bytes, first + i * stride);
}

Checkpoints::Checkpoints(Machine& machine)
    : buffers{.first = machine.l1(0) + machine.layout.buffersBegin,
              .stride = machine.chip.l1Bytes,
              .bytes = machine.layout.buffersEnd - machine.layout.buffersBegin,
              .pieces = machine.cores().back().worker + 1} {
  buffers.save(kBefore);
  for (Buffer* tensor : machine.tensors)
    add(*tensor);
  watch(machine);
}

void Checkpoints::watch(Machine& machine) {
  machine.reachesUnlisted = [this](Buffer& tensor) { add(tensor); };
}

void Checkpoints::add(Buffer& tensor) {
  if (std::ranges::count(all, &tensor) != 0)
    return;
  all.push_back(&tensor);
  unwritten.push_back({tensor.unwritten, tensor.unwritten});
  Region& region = ofTensors.emplace_back(
      Region{.first = tensor.bytes(0, 0),
             .stride = static_cast<size_t>(tensor.bytes(1, 0) - tensor.bytes(0, 0)),
             .bytes = tensor.bankBytes(),
             .pieces = tensor.banks()});
  region.save(kBefore);
  if (hasEnded) // Only a trial has reached it.
    region.save(kAfter);
}

void Checkpoints::saveAfter() {
  hasEnded = true;
  buffers.save(kAfter);
  for (size_t i = 0; i < all.size(); ++i) {
    ofTensors[i].save(kAfter);
    unwritten[i][kAfter] = all[i]->unwritten;
  }
}

void Checkpoints::restore(Moment moment) const {
  buffers.restore(moment);
  for (size_t i = 0; i < all.size(); ++i) {
    ofTensors[i].restore(moment);
    all[i]->unwritten = unwritten[i][moment];
  }
}

bool Checkpoints::isAsBefore(size_t tensor, const std::byte* page) const {
  const Region& region = ofTensors[tensor];
  const size_t offset = page - region.first;
  const size_t saved = offset / region.stride * region.bytes + offset % region.stride;
  return std::memcmp(page, &region.contents[kBefore][saved], all[tensor]->pageBytes()) == 0;
}

} // namespace tw::tensix::precision
