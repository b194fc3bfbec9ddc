// What convolutions and poolings share: the geometry of their windows, their images in rows, and
// where ttnn puts their results. Pairs have the height first.
#pragma once

#include "ops/Operation.h"
#include "ops/kits/product/Distribution.h"
#include "ops/kits/product/kernels/arguments.h"

namespace tw::ops::convolution {

using product::Pair;

/// Two numbers for both ends of each axis, or four: top, bottom, left and right.
using Padding = std::variant<Pair, std::array<uint32_t, 4>>;

enum class SliceType : uint8_t { DRAMSliceHeight, DRAMSliceWidth, L1Full };

struct SliceConfig {
  SliceType slice_type;
  uint32_t num_slices = 0;
};

/// `SliceConfig` must have been registered.
void registerPooling();

struct Geometry {
  uint32_t images;
  Pair image;
  Pair kernel;
  Pair stride;
  Padding padding;
  Pair dilation = {1, 1};
  bool roundsUp = false; ///< PyTorch's `ceil_mode`.

  /// Refuses a geometry without any window, or with more pixels than can be counted.
  product_arguments::Windows windows() const;
};

/// Refuses an image that has not those pixels, or has fewer channels.
void requireImage(const Tensor& input, const Geometry& geometry, uint32_t channels);

/// The image as (1, 1, pixels, `width`), row-major and with a pixel in each page. Beyond
/// `channels` it holds zeros. If it has to be copied for that, a small copy lies in height shards.
Tensor pixelsOf(const Tensor& input, uint32_t channels, uint32_t width);

/// Refuses all but height, width and block shards.
void requireShards(std::string_view argument, TensorMemoryLayout layout);

/// For a result of `extent` tiles: height shards, unless another kind uses over twice their cores.
TensorMemoryLayout widestLayout(Pair extent, Grid grid);

} // namespace tw::ops::convolution
