// The framework's checks of the sizes of tiles.
#pragma once

#include "ops/tensor/Tensor.h"

namespace tw::ops::detail {

/// For an operation that does not say that it takes small tiles.
void requireFullTiles(std::string_view argument, const Tensor& tensor);

/// For a tensor that is to take a result.
void requireTile(std::string_view argument, const Tensor& tensor, TileShape tile);

} // namespace tw::ops::detail
