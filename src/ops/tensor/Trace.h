// Launches that are recorded once, and replayed many times on the same addresses.
//
// As on a card, nothing runs while a trace is captured, and the trace owns no tensor: what the
// program frees is free. A replay then writes wherever its intermediate results lay. We give each
// of those a buffer for as long as the replay needs it, and a tensor that has since been put at the
// same address counts as unwritten afterwards, so that its next use is reported.
#pragma once

#include "ops/tensor/Tensor.h"
#include "tensix/chip/Rewind.h"

namespace tw::ops {

/// Those of one launch, chip by chip.
using Reports = std::vector<trace::Report>;

/// The one way to launch on a device. Its trace takes the launch if it is capturing one, and then
/// there are no reports. Throws `Error` unless the tensors are all on the device.
Reports runOrRecord(const DevicePtr& device, const Workload& workload,
                    std::span<const Tensor> tensors, const tensix::LaunchOptions& options,
                    const std::optional<trace::Operation>& operation = {});

class Trace {
public:
  /// Begins the capture, also of launches on submeshes and parts of `device`. Throws `Error` if
  /// any of its chips is capturing already.
  explicit Trace(DevicePtr device);
  Trace(const Trace&) = delete;
  Trace& operator=(const Trace&) = delete;
  ~Trace();

  void record(const DevicePtr& on, const Workload& workload,
              std::span<const std::vector<tensix::Buffer*>> tensors,
              const std::optional<trace::Operation>& operation);
  void end();

  void replay(const tensix::LaunchOptions& options,
              const std::function<void(Reports)>& afterLaunch) const;

private:
  using Key = std::pair<const Card*, uint64_t>; ///< With a buffer's serial number.
  using Intermediates = std::map<Key, std::shared_ptr<tensix::Buffer>>;

  struct Storage {
    tensix::Buffer::Place place;
    std::weak_ptr<tensix::Buffer> original;
    bool isOlder = false; ///< Than the capture.
    /// Its pages, if the host wrote them during the capture. They come back if they are lost.
    std::vector<std::byte> constant;
    size_t lastStep = 0;
  };
  struct Share {
    std::vector<Key> tensors;
    tensix::Rewind::Moment moment;
  };
  struct Step {
    DevicePtr device;
    std::vector<std::unique_ptr<Program>> programs; ///< To which `workload` points.
    Workload workload;
    std::vector<Share> chips;
    std::optional<trace::Operation> operation;
  };

  void stopCapturing();
  std::shared_ptr<tensix::Buffer> bufferFor(const std::shared_ptr<Card>& card, const Key& key,
                                            Intermediates& intermediates) const;
  Reports replay(const Step& step, Intermediates& intermediates,
                 const tensix::LaunchOptions& options) const;

  DevicePtr device;
  std::map<const Card*, tensix::Rewind::Moment> beginnings;
  std::map<Key, Storage> storages;
  std::vector<Step> steps;
};

} // namespace tw::ops
