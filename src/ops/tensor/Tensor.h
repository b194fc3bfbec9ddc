// A tensor as ttnn has it: a shape, a format and a layout, with its pages on the host or a device.
#pragma once

#include "ops/tensor/Device.h"
#include "ops/tensor/MemoryConfig.h"
#include "ops/tensor/Shape.h"
#include "support/DataFormat.h"

#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace tw::ops {

/// A page is one tile, or one row.
enum class Layout : uint8_t { Tile, RowMajor };

struct TensorSpec {
  Shape shape;
  DataFormat format = DataFormat::BFloat16;
  Layout layout = Layout::Tile;

  /// With at least two dimensions, and the last two in whole tiles, if the layout is tiled.
  Shape paddedShape() const;
  uint64_t elements() const;
  uint64_t pages() const;
  uint64_t pageBytes() const;

  bool operator==(const TensorSpec&) const = default;
};

/// Copies share their storage.
class Tensor {
public:
  /// Without a device, on the host. Its pages count as unwritten.
  /// Throws `Error` if the tensor is empty or does not fit.
  Tensor(TensorSpec spec, DevicePtr device, MemoryConfig config = {});

  const TensorSpec& spec() const { return description; }
  const Shape& shape() const { return description.shape; }
  DataFormat dtype() const { return description.format; }
  Layout layout() const { return description.layout; }
  const DevicePtr& device() const { return owner; }
  const MemoryConfig& memoryConfig() const { return memory; }
  /// Null for a tensor on the host.
  tensix::Buffer* buffer() const { return onDevice.get(); }
  tensix::UnwrittenPages& unwritten() const {
    return onDevice ? onDevice->unwritten : onHost->unwritten;
  }

  /// Both take the elements in row-major order, without padding, in the tensor's own format, or
  /// as float32 if that is a block float.
  /// Writing sets the padding to zero.
  void write(std::span<const std::byte> elements);
  void read(std::span<std::byte> elements) const;
  /// `write` for a tensor of bfloat16, from float32.
  void writeRounded(std::span<const std::byte> elements);
  /// Takes the very bits of a tensor with the same spec.
  void copyFrom(const Tensor& other);
  /// Takes the bits of `count` pages of a tensor with the same size of page, on any device.
  void copyPages(uint64_t to, const Tensor& other, uint64_t from, uint64_t count);
  /// The same storage under another shape, if that leaves every element in its page and place.
  std::optional<Tensor> viewAs(Shape shape) const;

  /// Among the tensors of the launch whose factory was handed this one.
  std::optional<uint32_t> launchIndex;

private:
  struct HostPages {
    host::Memory memory;
    tensix::UnwrittenPages unwritten;
  };

  std::byte* page(uint64_t index) const;
  template <typename Move>
  void forEachRun(size_t bytes, bool writes, Move move) const;

  TensorSpec description;
  DevicePtr owner;
  MemoryConfig memory;
  std::shared_ptr<tensix::Buffer> onDevice;
  std::shared_ptr<HostPages> onHost;
};

} // namespace tw::ops
