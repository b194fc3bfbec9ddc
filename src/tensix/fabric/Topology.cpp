#include "tensix/fabric/Topology.h"

namespace tw::tensix {
namespace {

bool isAlongRow(Direction direction) { return direction <= Direction::West; }

bool ascends(Direction direction) {
  return direction == Direction::East || direction == Direction::South;
}

} // namespace

std::string_view nameOf(Direction direction) {
  constexpr std::string_view kNames[] = {"east", "west", "north", "south"};
  return kNames[static_cast<size_t>(direction)];
}

bool Topology::wraps(Direction direction) const {
  const bool alongRow = isAlongRow(direction);
  return (alongRow ? columns : rows) > 2 &&
         (config == FabricConfig::Ring || config == FabricConfig::TorusXY ||
          config == (alongRow ? FabricConfig::TorusX : FabricConfig::TorusY));
}

std::optional<uint32_t> Topology::neighbour(uint32_t chip, Direction direction) const {
  uint32_t row = chip / columns;
  uint32_t column = chip % columns;
  uint32_t& place = isAlongRow(direction) ? column : row;
  const uint32_t length = isAlongRow(direction) ? columns : rows;
  if (place == (ascends(direction) ? length - 1 : 0) && !wraps(direction))
    return std::nullopt;
  place = (place + (ascends(direction) ? 1 : length - 1)) % length;
  return row * columns + column;
}

// Along the column first, and then along the row. Halfway round a ring, north and east win.
std::optional<Direction> Topology::directionTo(uint32_t from, uint32_t to) const {
  const bool sameRow = from / columns == to / columns;
  if (from == to || (!sameRow && from % columns != to % columns && !isTwoDimensional()))
    return std::nullopt;
  const uint32_t length = sameRow ? columns : rows;
  const uint32_t here = sameRow ? from % columns : from / columns;
  const uint32_t there = sameRow ? to % columns : to / columns;
  const Direction up = sameRow ? Direction::East : Direction::South;
  const Direction down = sameRow ? Direction::West : Direction::North;
  const uint32_t upwards = (there + length - here) % length;
  if (wraps(up))
    return 2 * upwards < length + sameRow ? up : down;
  return there > here ? up : down;
}

} // namespace tw::tensix
