#include "tensix/fabric/Routes.h"

#include "support/Diagnostic.h"
#include "support/Text.h"

#include <bit>

namespace tw::tensix {
namespace {

bool isAlongRow(Direction direction) { return direction <= Direction::West; }

bool ascends(Direction direction) {
  return direction == Direction::East || direction == Direction::South;
}

class RouteBuilder {
public:
  RouteBuilder(const Topology& topology, uint32_t source) : topology(topology), source(source) {}

  /// Adds a hop after another, and returns its number.
  uint16_t extend(uint16_t parent, Direction direction, bool delivers) {
    const uint32_t from = chipAfter(parent);
    const std::optional<uint32_t> to = topology.neighbour(from, direction);
    if (!to)
      throw Error(ErrorKind::Value, concat("the packet's route leaves the mesh: chip ", from,
                                           " has no neighbour to the ", nameOf(direction)));
    hops.push_back(
        {parent, static_cast<uint8_t>(from), static_cast<uint8_t>(*to), direction, delivers});
    return hops.size() - 1;
  }

  uint16_t reach(Direction first, uint32_t target) {
    if (target >= topology.chips() || target == source)
      throw Error(ErrorKind::Value,
                  concat("the packet is for chip ", target,
                         target == source ? ", which is its sender's" : ", which the mesh lacks"));
    uint16_t last = extend(Hop::kFirst, first, false);
    while (chipAfter(last) != target) {
      last = extend(last, *topology.directionTo(chipAfter(last), target), false);
      if (chipAfter(last) == source)
        throw Error(
            ErrorKind::Value,
            concat("the connection leads ", nameOf(first), ", away from chip ", target),
            concat("send on a connection to the ", nameOf(*topology.directionTo(source, target))));
    }
    hops[last].delivers = true;
    return last;
  }

  /// A trunk goes on in the packet's direction. If that is along a column, each of its chips has a
  /// branch to either side.
  void spread(Direction direction, uint32_t start, uint32_t ranges) {
    const auto range = [&](Direction each) { return ranges >> 8 * uint32_t(each) & 0xFF; };
    uint16_t trunk = reach(direction, start);
    for (uint32_t reached = 1;; ++reached) {
      if (!isAlongRow(direction)) {
        for (const Direction side : {Direction::East, Direction::West})
          for (uint32_t count = 0, last = trunk; count < range(side); ++count)
            last = extend(last, side, true);
      }
      if (reached >= range(direction))
        break;
      trunk = extend(trunk, direction, true);
    }
  }

  Route hops;

private:
  uint32_t chipAfter(uint16_t hop) const { return hop == Hop::kFirst ? source : hops[hop].to; }

  const Topology& topology;
  const uint32_t source;
};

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

// Along the column first, and then along the row.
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
  if (wraps(up) && 2 * upwards != length)
    return 2 * upwards < length ? up : down;
  return there > here ? up : down;
}

Route routeOf(const Topology& topology, uint32_t from, Direction direction,
              const abi::PacketHeader& header) {
  using Kind = abi::PacketHeader::Route;
  if (header.route == Kind::None || header.route > Kind::Multicast ||
      (header.route == Kind::Straight && header.hops == 0))
    throw Error(ErrorKind::Value, "the packet's header has no route",
                "set one, as with fabric_set_unicast_route()");
  if ((header.route != Kind::Straight) != topology.isTwoDimensional())
    throw Error(ErrorKind::Value,
                topology.isTwoDimensional()
                    ? "the packet's route counts hops, but the fabric is FABRIC_2D"
                    : "the packet's route names a chip, but the fabric is FABRIC_1D");
  RouteBuilder builder(topology, from);
  if (header.route == Kind::ToChip) {
    builder.reach(direction, header.chip);
  } else if (header.route == Kind::Multicast) {
    builder.spread(direction, header.chip, header.hops);
  } else {
    uint16_t last = Hop::kFirst;
    for (uint32_t wanted = header.hops; wanted != 0; wanted >>= 1)
      last = builder.extend(last, direction, wanted & 1);
  }
  return std::move(builder.hops);
}

} // namespace tw::tensix
