// A tensor as ttnn has it: a shape, a format and a layout, with its pages on the host or a device.
#pragma once

#include "support/DataFormat.h"
#include "tensix/Device.h"

#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace tw::ops {

/// A page is one tile, or one row.
enum class Layout : uint8_t { Tile, RowMajor };

struct TensorSpec {
  std::vector<uint32_t> shape;
  DataFormat format = DataFormat::BFloat16;
  Layout layout = Layout::Tile;

  /// With at least two dimensions, and the last two in whole tiles, if the layout is tiled.
  std::vector<uint32_t> paddedShape() const;
  uint64_t elements() const;
  uint64_t pages() const;
  uint64_t pageBytes() const;

  bool operator==(const TensorSpec&) const = default;
};

/// Where a tensor lives; without a device, on the host.
struct Placement {
  std::shared_ptr<tensix::Device> device;
  tensix::MemorySpace space = tensix::MemorySpace::Dram;
  std::vector<tensix::Coord> shardCores;   ///< Empty if the tensor is interleaved.
  std::array<uint32_t, 2> shardShape = {}; ///< In elements.
};

/// Copies share their storage.
class Tensor {
public:
  /// The contents are unspecified. Throws `Error` if the tensor is empty or does not fit.
  Tensor(TensorSpec spec, const Placement& placement);

  const TensorSpec& spec() const { return description; }
  const Placement& placement() const { return place; }
  /// Null for a tensor on the host.
  tensix::Buffer* buffer() const { return onDevice.get(); }

  /// Both take the elements in row-major order, without padding, in the tensor's own format, or
  /// as float32 if that is a block float.
  /// Writing sets the padding to zero.
  void write(std::span<const std::byte> elements);
  void read(std::span<std::byte> elements) const;
  /// Takes the very bits of a tensor with the same spec.
  void copyFrom(const Tensor& other);

private:
  std::byte* page(uint64_t index) const;
  template <typename Move>
  void forEachRun(size_t bytes, bool writes, Move move) const;

  TensorSpec description;
  Placement place;
  std::shared_ptr<tensix::Buffer> onDevice;
  std::shared_ptr<tensix::HostMemory> onHost;
};

} // namespace tw::ops
