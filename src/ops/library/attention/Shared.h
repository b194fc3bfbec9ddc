// What the operations of this family share on the host: the cores that they run on, and the checks
// of their operands.
#pragma once

#include "ops/Operation.h"
#include "ops/framework/Config.h"
#include "ops/library/attention/kernels/paging.h"

namespace tw::ops {

using OptionalTensor = std::optional<Tensor>;
using Words = std::vector<uint32_t>;

/// The cores of a program, which need not be a rectangle.
struct Crew {
  Cores cores;

  /// The chip's first cores, row by row: `wanted` of them, if it has so many.
  static Crew first(const Device& device, uint64_t wanted);
  /// The cores of a tensor's height shards in L1, which then work on their own data; or else
  /// `first`.
  static Crew near(const Tensor& tensor, uint64_t wanted);

  uint32_t size() const { return cores.size(); }
  Program program() const;
  /// Adds a kernel, with the runtime arguments that `argumentsOf` gives for each member's number.
  void add(Program& program, Kernel kernel,
           const std::function<Words(uint32_t)>& argumentsOf) const;
};

/// The first unit and the end of one of several equal shares.
Words shareOf(uint32_t member, uint32_t members, uint64_t units);

/// A record, and more words after it.
template <typename Record>
Words wordsOf(const Record& record, const Words& more = {}) {
  Words words;
  appendRecord(words, record);
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

/// For `compute_program_hash`.
template <typename... Members>
uint64_t hashOf(const Members&... members) {
  return std::hash<std::string>()(
      reflection::describe(std::tuple(members...), reflection::Purpose::Key));
}

/// Scratch memory for one row of a tensor of indices.
CircularBufferSpec indexBuffer(uint32_t index, std::string name, const OptionalTensor& indices);

/// A tensor of floats of that rank, in tiles. ttnn takes no other layout.
Tensor tiledFloats(std::string_view argument, const Tensor& tensor, size_t rank = 4);

/// A tensor of 32-bit indices in whole rows, of which the first has at least `count`.
OptionalTensor indicesOf(std::string_view argument, const OptionalTensor& tensor, uint32_t count);

/// Another view of a paged cache's blocks. A zero keeps the cache's own.
struct PagedCacheGeometryOverride {
  uint32_t block_size = 0;
  uint32_t num_kv_heads = 0;
};

struct PageTable {
  std::string_view argument;
  OptionalTensor tensor;
  std::optional<PagedCacheGeometryOverride> geometry;
  std::optional<uint32_t> modulo;

  /// Checks the table against a cache of tokens that are `width` long, and leaves it in whole rows.
  attention::Paging pagingOf(const Tensor& cache, uint32_t width, uint32_t users);
};

/// The tokens that each user has room for.
uint32_t capacityOf(const Tensor& cache, const attention::Paging& paging);

/// One for each user, each below `end` or else -1.
Words checkedPositions(std::string_view argument, const std::vector<int64_t>& positions,
                       uint32_t users, uint32_t end);

} // namespace tw::ops
