#include "tensix/fabric/Routes.h"

#include "support/Diagnostic.h"
#include "support/Text.h"

namespace tw::tensix {
namespace {

using enum Direction;

[[noreturn]] void refuse(std::string message, std::string hint = {}) {
  throw Error(ErrorKind::Value, std::move(message), std::move(hint));
}

class RouteBuilder {
public:
  RouteBuilder(const Topology& topology, uint32_t source, Direction first)
      : topology(topology), source(source), first(first) {}

  void operator()(Straight line) {
    if (topology.config == FabricConfig::Neighbours && line.hops != 1)
      refuse("with FABRIC_1D_NEIGHBOR_EXCHANGE, a packet can go only one hop", "use FABRIC_1D");
    follow(Hop::kFirst, first, line.hops);
  }

  // Each router sends the packet on as it would one of its own chip's, so a first hop that leads
  // elsewhere is not made good: one along the row never turns.
  void operator()(ToChip target) {
    if (target.chip >= topology.chips() || target.chip == source)
      refuse(concat("the packet is for chip ", target.chip,
                    target.chip == source ? ", which is its sender's" : ", which the mesh lacks"));
    const Direction usual = *topology.directionTo(source, target.chip);
    uint16_t last = extend(Hop::kFirst, first, false);
    while (chipAfter(last) != target.chip) {
      last = extend(last, *topology.directionTo(chipAfter(last), target.chip), false);
      if (chipAfter(last) == source || (first <= West) != (usual <= West))
        refuse(concat("the connection leads ", nameOf(first), ", but the way to chip ", target.chip,
                      " begins to the ", nameOf(usual)),
               "connect to that chip, or ask get_next_hop_router_direction()");
    }
    hops[last].delivers = true;
  }

  /// A trunk along the row; or one along the column, whose chips have a branch to either side.
  void operator()(const Rectangle& rectangle) {
    const auto extent = [&](Direction each) { return rectangle.extents[uint32_t(each)]; };
    const bool hasColumn = extent(North) + extent(South) != 0;
    const Direction back = Direction(uint32_t(first) ^ 1);
    if (extent(first) == 0 || extent(back) != 0 || hasColumn != (first > West))
      refuse(concat("a multicast that leaves to the ", nameOf(first), " cannot spread ",
                    extent(East), " east, ", extent(West), " west, ", extent(North), " north and ",
                    extent(South), " south"),
             "send a packet each way: east, west, and north and south with their rows");
    for (const Direction each : {East, West, North, South})
      if (extent(each) >= (each <= West ? topology.columns : topology.rows))
        refuse(concat("the multicast spreads ", extent(each), " chips to the ", nameOf(each),
                      ", which a mesh of ", topology.rows, " x ", topology.columns, " lacks"));
    uint16_t trunk = Hop::kFirst;
    for (uint32_t step = 0; step < extent(first); ++step) {
      trunk = extend(trunk, first, true);
      if (hasColumn)
        branch(trunk, extent(East), extent(West));
    }
  }

  Route hops;

private:
  uint32_t chipAfter(uint16_t hop) const { return hop == Hop::kFirst ? source : hops[hop].to; }

  /// Adds a hop after another, and returns its number.
  uint16_t extend(uint16_t parent, Direction direction, bool delivers) {
    const uint32_t from = chipAfter(parent);
    const std::optional<uint32_t> to = topology.neighbour(from, direction);
    if (!to)
      refuse(concat("the packet's route leaves the mesh: chip ", from, " has no neighbour to the ",
                    nameOf(direction)));
    hops.push_back(
        {parent, static_cast<uint8_t>(from), static_cast<uint8_t>(*to), direction, delivers});
    return hops.size() - 1;
  }

  void follow(uint16_t last, Direction direction, uint64_t wanted) {
    for (; wanted != 0; wanted >>= 1)
      last = extend(last, direction, wanted & 1);
  }

  /// With both branches on a ring, each chip is reached the shorter way.
  void branch(uint16_t trunk, uint32_t east, uint32_t west) {
    const uint32_t length = topology.columns;
    const bool takesShorter = east != 0 && west != 0 && topology.wraps(East);
    std::array<uint64_t, 2> wanted = {};
    for (const Direction side : {East, West})
      for (uint32_t away = 1; away <= (side == East ? east : west); ++away) {
        const bool goesRound = takesShorter && 2 * away >= length + (side == East);
        wanted[(side == West) != goesRound] |= uint64_t{1}
                                               << ((goesRound ? length - away : away) - 1);
      }
    follow(trunk, East, wanted[0]);
    follow(trunk, West, wanted[1]);
  }

  const Topology& topology;
  const uint32_t source;
  const Direction first;
};

} // namespace

Route routeOf(const Topology& topology, uint32_t from, Direction direction,
              const Destination& destination) {
  RouteBuilder builder(topology, from, direction);
  std::visit(builder, destination);
  return std::move(builder.hops);
}

} // namespace tw::tensix
