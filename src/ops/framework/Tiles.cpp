#include "ops/framework/Tiles.h"

#include "ops/framework/Checks.h"

namespace tw::ops::detail {

void requireFullTiles(std::string_view argument, const Tensor& tensor) {
  if (!tensor.tile().isFull())
    lacks(concat("this operation for small tiles, and '", argument, "' has tiles of ",
                 tensor.tile().describe()),
          "ttnn.to_layout(ttnn.untilize(tensor), ttnn.TILE_LAYOUT) has tiles of 32 x 32");
}

void requireTile(std::string_view argument, const Tensor& tensor, TileShape tile) {
  if (tensor.layout() == Layout::Tile && tensor.tile() != tile)
    refuse(argument, concat("in tiles of ", tile.describe()),
           concat("in tiles of ", tensor.tile().describe()));
}

} // namespace tw::ops::detail
