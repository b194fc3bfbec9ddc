#include "ops/tensor/Trace.h"

#include <algorithm>
#include <deque>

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

/// A model may free its input within the trace, and allocate a like tensor at the same address to
/// put the next input in.
Buffer* standInFor(const Buffer::Place& was, const Card& card) {
  Buffer* now = card.tensorAt(was.space, was.address);
  const bool isLike = now && now->address() == was.address && now->pageBytes() == was.pageBytes &&
                      now->pages() == was.pages && now->sharding() == was.sharding;
  return isLike ? now : nullptr;
}

void attribute(Reports& reports, const std::optional<trace::Operation>& operation) {
  for (trace::Report& report : reports)
    report.operation = operation;
}

} // namespace

Reports runOrRecord(const DevicePtr& device, const Workload& workload,
                    std::span<const Tensor> tensors, const tensix::LaunchOptions& options,
                    const std::optional<trace::Operation>& operation) {
  if (workload.programs.size() != 1 && workload.programs.size() != device->size())
    throw Error(ErrorKind::Value,
                concat("a mesh of ", counted(device->size(), "device"), " cannot run ",
                       counted(workload.programs.size(), "program")));
  std::vector<std::vector<Buffer*>> buffers(device->size());
  std::vector<std::shared_ptr<Buffer>> kept; // Even if another thread deallocates one.
  for (const Tensor& tensor : tensors) {
    if (!tensor.buffer() || tensor.device() != device)
      throw Error(ErrorKind::Value, "a tensor of the launch is not on its device");
    for (uint32_t chip = 0; chip < buffers.size(); ++chip)
      buffers[chip].push_back(kept.emplace_back(tensor.sharedBuffer(chip)).get());
  }
  if (Trace* capture = device->capture()) {
    capture->record(device, workload, buffers, operation);
    return {};
  }
  Reports reports = device->run(workload, buffers, options);
  attribute(reports, operation);
  return reports;
}

Trace::Trace(DevicePtr owner) : device(std::move(owner)) {
  device->requireOpen();
  for (uint32_t chip = 0; chip < device->size(); ++chip) {
    Card& card = *device->card(chip);
    beginnings[&card] = Rewind::now(card);
    if (Trace* none = nullptr; !card.capture.compare_exchange_strong(none, this)) {
      stopCapturing();
      throw Error(ErrorKind::Value, "the device is capturing a trace already",
                  "end that with ttnn.end_trace_capture");
    }
  }
}

Trace::~Trace() { stopCapturing(); }

void Trace::stopCapturing() {
  for (uint32_t chip = 0; chip < device->size(); ++chip)
    if (device->card(chip)->capture == this)
      device->card(chip)->capture = nullptr;
}

void Trace::record(const DevicePtr& on, const Workload& workload,
                   std::span<const std::vector<Buffer*>> tensors,
                   const std::optional<trace::Operation>& operation) {
  Step step = {.device = on, .workload = workload, .operation = operation};
  if (step.operation)
    step.operation->cacheHit = true;
  for (Program*& program : step.workload.programs)
    if (program)
      program = step.programs.emplace_back(std::make_unique<Program>(*program)).get();
  for (uint32_t chip = 0; chip < on->size(); ++chip) {
    const Card* card = on->card(chip).get();
    Share& share = step.chips.emplace_back(Share{.moment = Rewind::now(*card)});
    for (Buffer* buffer : tensors[chip]) {
      const bool isOlder = buffer->serial() <= beginnings.at(card).allocations;
      const auto [entry, isNew] = storages.try_emplace({card, buffer->serial()}, buffer->place(),
                                                       buffer->weak_from_this(), isOlder);
      if (isNew && !isOlder && buffer->unwritten.count() == 0)
        entry->second.constant = pagesOf(*buffer);
      entry->second.lastStep = steps.size();
      share.tensors.push_back(entry->first);
    }
  }
  steps.push_back(std::move(step));
}

void Trace::end() {
  if (device->card(0)->capture != this)
    throw Error(ErrorKind::Value, "the capture of this trace has ended already");
  stopCapturing();
}

std::shared_ptr<Buffer> Trace::bufferFor(const std::shared_ptr<Card>& card, const Key& key,
                                         Intermediates& intermediates) const {
  const Storage& storage = storages.at(key);
  // A replay keeps to one buffer, even if the host lets go of it between two steps.
  std::shared_ptr<Buffer>& buffer = intermediates[key];
  if (!buffer)
    buffer = storage.original.lock();
  if (Buffer* standIn = !buffer && storage.isOlder ? standInFor(storage.place, *card) : nullptr)
    buffer = standIn->shared_from_this();
  if (!buffer)
    buffer = std::make_shared<Buffer>(card, storage.place);
  if (!storage.constant.empty() && buffer->unwritten.count() != 0)
    restore(*buffer, storage.constant);
  return buffer;
}

Reports Trace::replay(const Step& step, Intermediates& intermediates,
                      const tensix::LaunchOptions& options) const {
  const Mesh& mesh = *step.device;
  std::vector<std::shared_ptr<Buffer>> held;
  std::vector<std::vector<Buffer*>> tensors(mesh.size());
  std::map<const Card*, uint32_t> chips; // A launch takes its cards in this order too.
  for (uint32_t chip = 0; chip < mesh.size(); ++chip) {
    chips[mesh.card(chip).get()] = chip;
    for (const Key& key : step.chips[chip].tensors)
      tensors[chip].push_back(
          held.emplace_back(bufferFor(mesh.card(chip), key, intermediates)).get());
  }
  std::deque<std::optional<Rewind>> rewinds(mesh.size());
  for (const auto [card, chip] : chips)
    rewinds[chip].emplace(*mesh.card(chip), step.chips[chip].moment, tensors[chip]);
  Reports reports = mesh.run(step.workload, tensors, options);
  for (uint32_t chip = 0; chip < mesh.size(); ++chip)
    rewinds[chip]->overwriteL1(reports[chip].l1Bytes);
  attribute(reports, step.operation);
  return reports;
}

void Trace::replay(const tensix::LaunchOptions& options,
                   const std::function<void(Reports)>& afterLaunch) const {
  if (device->isCapturing())
    throw Error(ErrorKind::Value, "a trace cannot be replayed while one is being captured",
                "call ttnn.end_trace_capture first");
  Intermediates intermediates;
  for (size_t index = 0; index < steps.size(); ++index) {
    Reports reports = replay(steps[index], intermediates, options);
    for (const Share& share : steps[index].chips)
      for (const Key& key : share.tensors)
        if (storages.at(key).lastStep == index)
          intermediates.erase(key);
    afterLaunch(std::move(reports));
  }
}

} // namespace tw::ops
