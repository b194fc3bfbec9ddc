// The host's memory for one tensor, and the part of it that each box may touch.
#pragma once

#include "tpc/isa/Instruction.h"

#include <optional>

namespace tw::tpc::sim {

using Coordinates = std::array<uint32_t, kDims>;

struct Box {
  Coordinates offset{};
  Coordinates size{1, 1, 1, 1, 1};
};

/// Along one dimension of a tensor, member i of the index space touches the elements from
/// `startA * i + startB` to `endA * i + endB`.
struct DimensionPattern {
  uint32_t indexDim = 0; ///< The dimension of the index space that i counts along.
  double startA = 0;
  double startB = 0;
  double endA = 0;
  double endB = 0;
};

/// By the tensor's dimensions. Every member may touch the whole of one that has no pattern.
using AccessPattern = std::array<std::optional<DimensionPattern>, kDims>;

struct Array {
  std::string name; ///< "argument 2 ('out')".
  std::byte* data = nullptr;
  Type type = Type::U32;
  Coordinates sizes{1, 1, 1, 1, 1};
  /// In elements; that of dimension 0 is 1. Without them, the array is contiguous.
  std::optional<Coordinates> strides;
  uint32_t padding = 0; ///< The bits of one element.
  bool writable = false;
  uint8_t checkedDims = kAllDims; ///< The coordinates of the others are ignored.
  AccessPattern pattern;
  bool isFromGlue = false; ///< Glue code has chosen the kernel for this array's type.

  Coordinates elementStrides() const;
  /// From the first element to the end of the last.
  uint64_t bytes() const;
  /// Of the element that holds this byte.
  Coordinates coordinatesOf(const std::byte* byte) const;
  /// "element (5, 2) of argument 2 ('out')".
  std::string describe(const std::byte* byte) const;
};

/// "(5, 2)", without the last dimensions where `sizes` has 1.
std::string coordinatesText(const Coordinates& coordinates, const Coordinates& sizes);

} // namespace tw::tpc::sim
