// Launches that are recorded once, and replayed many times on the same addresses.
//
// As on a card, nothing runs while a trace is captured, and the trace owns no tensor: what the
// program frees is free. A replay then writes wherever its intermediate results lay. We give each
// of those a buffer for as long as the replay needs it, and a tensor that has since been put at the
// same address counts as unwritten afterwards, so that its next use is reported.
#pragma once

#include "ops/tensor/Device.h"
#include "tensix/chip/Rewind.h"

namespace tw::ops {

class Trace {
public:
  /// Begins the capture. Throws `Error` if the device is capturing already.
  explicit Trace(DevicePtr device);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  void record(const Program& program, std::span<const std::shared_ptr<tensix::Buffer>> tensors,
              std::optional<trace::Operation> operation = {});
  void end();

  void replay(const tensix::LaunchOptions& options,
              const std::function<void(trace::Report)>& afterLaunch) const;

private:
  struct Storage {
    tensix::Buffer::Place place;
    std::weak_ptr<tensix::Buffer> original;
    /// Its pages, if the host wrote them during the capture. They come back if they are lost.
    std::vector<std::byte> constant;
    size_t lastStep = 0;
  };
  struct Step {
    Program program;
    std::vector<uint64_t> tensors; ///< Keys of `storages`.
    tensix::Rewind::Moment moment;
    std::optional<trace::Operation> operation;
  };

  tensix::Buffer* existing(const Storage& storage) const;

  DevicePtr device;
  tensix::Rewind::Moment beginning;
  std::map<uint64_t, Storage> storages; ///< By the buffer's serial number.
  std::vector<Step> steps;
};

} // namespace tw::ops
