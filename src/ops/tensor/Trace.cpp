#include "ops/tensor/Trace.h"

#include <algorithm>

namespace tw::ops {
namespace {

using tensix::Buffer, tensix::Rewind;

std::vector<std::byte> pagesOf(const Buffer& buffer) {
  std::vector<std::byte> bytes;
  for (uint32_t index = 0; index < buffer.pages(); ++index)
    bytes.insert(bytes.end(), buffer.page(index), buffer.page(index) + buffer.pageBytes());
  return bytes;
}

void restore(Buffer& buffer, std::span<const std::byte> bytes) {
  for (size_t index = 0; index < buffer.pages(); ++index)
    std::ranges::copy(bytes.subspan(index * buffer.pageBytes(), buffer.pageBytes()),
                      buffer.page(index));
  buffer.unwritten.setAll(false);
}

} // namespace

Trace::Trace(DevicePtr owner) : device(std::move(owner)), beginning(Rewind::now(*device)) {
  device->requireOpen();
  if (Trace* none = nullptr; !device->capture.compare_exchange_strong(none, this))
    throw Error(ErrorKind::Value, "the device is capturing a trace already",
                "end that with ttnn.end_trace_capture");
}

Trace::~Trace() {
  if (device->capture == this)
    device->capture = nullptr;
}

void Trace::record(const Program& program, std::span<const std::shared_ptr<Buffer>> tensors,
                   std::optional<trace::Operation> operation) {
  Step step = {program, {}, Rewind::now(*device), std::move(operation)};
  for (const std::shared_ptr<Buffer>& buffer : tensors) {
    const auto [entry, isNew] = storages.try_emplace(buffer->serial(), buffer->place(), buffer);
    if (isNew && buffer->serial() > beginning.allocations && buffer->unwritten.count() == 0)
      entry->second.constant = pagesOf(*buffer);
    entry->second.lastStep = steps.size();
    step.tensors.push_back(buffer->serial());
  }
  steps.push_back(std::move(step));
}

void Trace::end() {
  if (device->capture != this)
    throw Error(ErrorKind::Value, "the capture of this trace has ended already");
  device->capture = nullptr;
}

/// A model may free its input within the trace, and allocate a like tensor at the same address to
/// put the next input in.
Buffer* Trace::existing(const Storage& storage) const {
  if (const std::shared_ptr<Buffer> original = storage.original.lock())
    return original.get();
  const Buffer::Place& was = storage.place;
  Buffer* now = device->tensorAt(was.space, was.address);
  const bool standsIn = was.serial <= beginning.allocations && now &&
                        now->address() == was.address && now->pageBytes() == was.pageBytes &&
                        now->pages() == was.pages && now->sharding() == was.sharding;
  return standsIn ? now : nullptr;
}

void Trace::replay(const tensix::LaunchOptions& options,
                   const std::function<void(trace::Report)>& afterLaunch) const {
  if (device->capture)
    throw Error(ErrorKind::Value, "a trace cannot be replayed while one is being captured",
                "call ttnn.end_trace_capture first");
  std::map<uint64_t, std::shared_ptr<Buffer>> intermediates;
  for (size_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    std::vector<std::shared_ptr<Buffer>> held;
    std::vector<Buffer*> tensors;
    for (const uint64_t serial : step.tensors) {
      const Storage& storage = storages.at(serial);
      if (Buffer* buffer = existing(storage)) {
        held.push_back(buffer->shared_from_this());
      } else {
        std::shared_ptr<Buffer>& intermediate = intermediates[serial];
        if (!intermediate)
          intermediate = std::make_shared<Buffer>(device, storage.place);
        held.push_back(intermediate);
      }
      tensors.push_back(held.back().get());
      if (!storage.constant.empty() && held.back()->unwritten.count() != 0)
        restore(*held.back(), storage.constant);
    }
    trace::Report report = [&] {
      Rewind rewind(*device, step.moment, tensors);
      trace::Report outcome = device->launch(step.program, tensors, options);
      rewind.overwriteL1(outcome.l1Bytes);
      return outcome;
    }();
    for (const uint64_t serial : step.tensors)
      if (storages.at(serial).lastStep == index)
        intermediates.erase(serial);
    report.operation = step.operation;
    if (report.operation)
      report.operation->cacheHit = true;
    afterLaunch(std::move(report));
  }
}

} // namespace tw::ops
