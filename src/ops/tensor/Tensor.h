// A tensor as ttnn has it: a shape, a format and a layout, with its pages on the host or a device.
// On a mesh it has pages of its own on each chip, at one address, and its shape is that of each.
#pragma once

#include "ops/tensor/Mesh.h"
#include "ops/tensor/Sharding.h"
#include "support/TileShape.h"

#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace tw::ops {

/// A page is one tile, or one row of the tensor or of a shard.
enum class Layout : uint8_t { Tile, RowMajor };

struct TensorSpec {
  Shape shape;
  DataFormat format = DataFormat::BFloat16;
  Layout layout = Layout::Tile;
  TileShape tile; ///< A row-major tensor has the full one.

  /// With at least two dimensions, and the last two in whole tiles, if the layout is tiled.
  Shape paddedShape() const;
  uint64_t elements() const;
  /// Of an interleaved tensor. `Tensor` has those of any placement.
  uint64_t pages() const;
  uint64_t pageBytes() const;
  /// Whether every element keeps its page and place under this shape.
  bool keepsPagesAs(const Shape& other) const;

  bool operator==(const TensorSpec&) const = default;
};

/// Copies and views share their storage, and so its end: see `deallocate`.
class Tensor {
public:
  /// Without a device, on the host. Its pages count as unwritten.
  /// Throws `Error` if `config` cannot hold the tensor, or the memory has no room.
  Tensor(TensorSpec spec, DevicePtr device, MemoryConfig config = {});
  /// On the host, with pages for each of so many chips.
  static Tensor onHost(TensorSpec spec, uint32_t chips, MemoryConfig config = {});

  const TensorSpec& spec() const { return description; }
  const Shape& shape() const { return description.shape; }
  DataFormat dtype() const { return description.format; }
  Layout layout() const { return description.layout; }
  TileShape tile() const { return description.tile; }
  const DevicePtr& device() const { return owner; }
  const MemoryConfig& memoryConfig() const { return memory; }
  /// The first chip's, and null for a tensor on the host. Throws `Error` if it is deallocated.
  tensix::Buffer* buffer() const { return sharedBuffer().get(); }
  const std::shared_ptr<tensix::Buffer>& sharedBuffer(uint32_t chip = 0) const;
  tensix::UnwrittenPages& unwritten(uint32_t chip = 0) const {
    return owner ? sharedBuffer(chip)->unwritten : pagesOn(chip).unwrittenOnHost;
  }

  uint32_t chips() const { return chosen.empty() ? storage->chips.size() : chosen.size(); }
  /// A view of the pages on some of its chips, in their order. Its device is that part of the mesh.
  Tensor onChips(const std::vector<uint32_t>& indices) const;
  Tensor onChip(uint32_t index) const { return onChips({index}); }
  /// Undoes `onChips`.
  Tensor onAllChips() const;
  /// What `onAllChips().onChips` needs to give this tensor.
  std::vector<uint32_t> chosenChips() const;

  uint32_t pageColumns() const { return columnsOfPage; }
  uint32_t pagesPerRow() const;
  uint64_t pages() const;
  uint64_t pageBytes() const;
  /// Whether it is row-major, with pages that are not just its rows.
  bool hasSplitRows() const;
  /// Rows are padded to whole pages.
  Shape paddedShape() const;
  /// Whether it lies there, or in shards of that kind if `wanted` lacks their spec.
  bool liesIn(const MemoryConfig& wanted) const;

  bool isAllocated() const;
  bool sharesStorageWith(const Tensor& other) const { return storage == other.storage; }
  /// The tensors that have this storage, with this one.
  size_t owners() const { return storage.use_count(); }
  /// Frees the device's memory, for every copy and view too. On the host it does nothing.
  void deallocate(SourceLocation where = {}) const;
  /// The same tensor with the same memory, which this one and its aliases lose.
  Tensor movedOut() const;
  /// Throws `Error`, which calls the tensor `name` and says where it was deallocated.
  void requireAllocated(std::string_view name = "the tensor") const;

  /// Both take the elements in row-major order, without padding, in the tensor's own format, or
  /// as float32 if that is a block float.
  /// Writing sets the padding to zero, and gives every chip the same. Only one chip can be read.
  void write(std::span<const std::byte> elements);
  void read(std::span<std::byte> elements) const;
  /// `write` for a tensor of bfloat16, from float32.
  void writeRounded(std::span<const std::byte> elements);
  /// Takes the very bits of a tensor with the same spec, and with as many chips or with one.
  void copyFrom(const Tensor& other);
  /// Takes the bits of `count` pages of a tensor with the same size of page, on any device.
  void copyPages(uint64_t to, const Tensor& other, uint64_t from, uint64_t count);
  /// The same storage under another shape, if that leaves every element in its page and place.
  std::optional<Tensor> viewAs(Shape shape) const;
  /// The same pages under another shape, wherever that puts the elements, if it has as many of them
  /// and they stay in their places. Padding may become elements.
  std::optional<Tensor> reinterpretedAs(Shape shape) const;

  // ttnn's names, for factories that come from there.
  const Tensor& mesh_tensor() const { return *this; }
  const TensorSpec& tensor_spec() const { return description; }
  Extents logical_shape() const { return {shape()}; }
  Extents padded_shape() const { return {paddedShape()}; }
  uint64_t logical_volume() const { return description.elements(); }
  uint64_t physical_volume() const { return padded_shape().volume(); }
  uint32_t element_size() const { return isBlockFloat(dtype()) ? 1 : info(dtype()).elementBytes; }
  bool is_sharded() const { return memory.isSharded(); }
  const std::optional<ShardSpec>& shard_spec() const { return memory.shardSpec; }

  /// Among the tensors of the launch whose factory was handed this one.
  std::optional<uint32_t> launchIndex;
  /// The caller of an operation had no other tensor with this storage.
  bool cameAlone = false;

private:
  struct Pages {
    std::shared_ptr<tensix::Buffer> buffer;
    host::Memory onHost;
    tensix::UnwrittenPages unwrittenOnHost{0};
  };
  struct Storage {
    DevicePtr device;
    std::vector<Pages> chips;
    SourceLocation freedAt;
  };

  Pages& pagesOn(uint32_t chip) const {
    return storage->chips[chosen.empty() ? chip : chosen[chip]];
  }
  void addPagesOnHost();
  /// Calls `copy` with each chip's pages and those of `other` for it, unless both have one chip.
  bool copiedByChip(const Tensor& other, const std::function<void(Tensor&, const Tensor&)>& copy);
  void repeatFirstChip();
  std::optional<Tensor> withSamePages(Shape shape) const;
  std::byte* page(uint64_t index) const;
  template <typename Move>
  void forEachRun(size_t bytes, bool writes, Move move) const;

  TensorSpec description;
  DevicePtr owner;
  MemoryConfig memory;
  uint32_t columnsOfPage = kTileSide;
  std::shared_ptr<Storage> storage = std::make_shared<Storage>();
  std::vector<uint32_t> chosen; ///< Of the storage's chips. Empty for all.
};

} // namespace tw::ops
