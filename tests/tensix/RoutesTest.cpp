// Routes on random meshes, against plain arithmetic on rows and columns.

#include "tensix/fabric/Routes.h"
#include "support/Diagnostic.h"
#include "tensix/fabric/FabricLayout.h"

#include <gmock/gmock.h>

#include <random>
#include <set>

namespace tw::tensix {
namespace {

using enum Direction;
using testing::HasSubstr, testing::ThrowsMessage;

class Routes : public testing::Test {
protected:
  uint32_t below(uint32_t count) { return random() % count; }

  void chooseMesh() {
    const uint32_t kind = below(4);
    mesh = {1 + below(8), 1 + below(8), FabricConfig(uint32_t(FabricConfig::Mesh) + kind)};
    closesRows = kind % 2 == 1 && mesh.columns > 2;
    closesColumns = kind >= 2 && mesh.rows > 2;
  }

  static uint32_t apart(uint32_t a, uint32_t b, uint32_t length, bool closes) {
    const uint32_t direct = std::max(a, b) - std::min(a, b);
    return closes ? std::min(direct, length - direct) : direct;
  }

  /// Also checks that the hops hang together, and that none turns from a row into a column.
  std::multiset<uint32_t> receiversOf(const Route& route, uint32_t source) const {
    std::multiset<uint32_t> receivers;
    for (const Hop& hop : route) {
      const Hop* parent = hop.parent == Hop::kFirst ? nullptr : &route[hop.parent];
      EXPECT_EQ(parent == nullptr, &hop == route.data());
      EXPECT_EQ(hop.from, parent ? parent->to : source);
      EXPECT_EQ(hop.to, mesh.neighbour(hop.from, hop.direction));
      EXPECT_TRUE(!parent ||
                  (parent < &hop && (parent->direction == hop.direction ||
                                     (parent->direction > West && hop.direction <= West))));
      if (hop.delivers)
        receivers.insert(hop.to);
    }
    return receivers;
  }

  std::mt19937 random{7}; // NOLINT(bugprone-random-generator-seed)
  Topology mesh;
  bool closesRows = false;
  bool closesColumns = false;
};

TEST_F(Routes, AUnicastTakesAShortestWay) {
  for (uint32_t trial = 0; trial < 3000; ++trial) {
    chooseMesh();
    const uint32_t from = below(mesh.chips());
    const uint32_t to = below(mesh.chips());
    if (from == to)
      continue;
    const Route route = routeOf(mesh, from, *mesh.directionTo(from, to), ToChip{to});
    ASSERT_EQ(receiversOf(route, from), std::multiset{to}) << "trial " << trial;
    ASSERT_EQ(route.size(),
              apart(from / mesh.columns, to / mesh.columns, mesh.rows, closesColumns) +
                  apart(from % mesh.columns, to % mesh.columns, mesh.columns, closesRows));
  }
}

TEST_F(Routes, AMulticastReachesEachChipOfItsRectangleOnce) {
  for (uint32_t trial = 0; trial < 3000; ++trial) {
    chooseMesh();
    const uint32_t row = below(mesh.rows);
    const uint32_t column = below(mesh.columns);
    const bool south = below(2) == 1;
    const uint32_t depth = below(closesColumns ? mesh.rows : south ? mesh.rows - row : row + 1);
    const uint32_t east = below(closesRows ? mesh.columns : mesh.columns - column);
    const uint32_t west = below(closesRows ? mesh.columns : column + 1);
    if (depth == 0)
      continue;
    std::set<uint32_t> wanted;
    for (uint32_t down = 1; down <= depth; ++down)
      for (uint32_t right = 0; right <= east + west; ++right)
        wanted.insert((south ? row + down : row + mesh.rows - down) % mesh.rows * mesh.columns +
                      (column + mesh.columns + right - west) % mesh.columns);
    const uint32_t from = row * mesh.columns + column;
    const Route route = routeOf(mesh, from, south ? South : North,
                                Rectangle{{east, west, south ? 0 : depth, south ? depth : 0}});
    ASSERT_EQ(receiversOf(route, from), std::multiset(wanted.begin(), wanted.end()))
        << "trial " << trial;
  }
}

TEST_F(Routes, OnARingAPacketCountsHops) {
  for (uint32_t trial = 0; trial < 500; ++trial) {
    mesh = {2, 3 + below(30), FabricConfig::Ring};
    const uint32_t from = below(mesh.columns);
    const uint32_t hops = 1 + below((1U << (mesh.columns - 1)) - 1);
    std::multiset<uint32_t> wanted;
    for (uint32_t away = 1; away < mesh.columns; ++away)
      if (hops >> (away - 1) & 1)
        wanted.insert((from + mesh.columns - away) % mesh.columns);
    ASSERT_EQ(receiversOf(routeOf(mesh, from, West, Straight{hops}), from), wanted);
  }
}

TEST_F(Routes, HalfwayRoundATorusNorthAndEastWin) {
  mesh = {4, 4, FabricConfig::TorusXY};
  EXPECT_EQ(mesh.directionTo(0, 8), North);
  EXPECT_EQ(mesh.directionTo(8, 0), North);
  EXPECT_EQ(mesh.directionTo(0, 2), East);
  EXPECT_EQ(mesh.directionTo(2, 0), East);
}

TEST_F(Routes, RefuseWhatRoutersWouldSendAstray) {
  mesh = {2, 4, FabricConfig::Mesh};
  const auto refuses = [&](Direction first, Destination destination, const char* words) {
    EXPECT_THAT([&] { routeOf(mesh, 1, first, destination); },
                ThrowsMessage<Error>(HasSubstr(words)));
  };
  refuses(East, ToChip{6}, "the way to chip 6 begins to the south");
  refuses(West, ToChip{3}, "the way to chip 3 begins to the east");
  refuses(East, ToChip{8}, "which the mesh lacks");
  refuses(East, Rectangle{{1, 1, 0, 0}}, "cannot spread 1 east, 1 west");
  refuses(East, Rectangle{{1, 0, 0, 1}}, "cannot spread");
  refuses(South, Rectangle{{0, 2, 0, 1}}, "chip 4 has no neighbour to the west");
  mesh.config = FabricConfig::Neighbours;
  refuses(East, Straight{2}, "only one hop");
}

TEST_F(Routes, EveryLinkOfAChipHasARouterOfItsOwn) {
  for (uint32_t trial = 0; trial < 300; ++trial) {
    chooseMesh();
    const FabricLayout layout(chipNamed(trial % 2 ? "wormhole" : "blackhole"), mesh);
    const uint32_t chip = below(mesh.chips());
    std::set<std::pair<int, int>> places;
    for (const Direction direction : {East, West, North, South})
      for (uint32_t link = 0; link < layout.links && mesh.neighbour(chip, direction); ++link) {
        const Coord place = layout.routerOf(abi::connectionTo(direction, link));
        ASSERT_TRUE(places.emplace(place.x, place.y).second) << "trial " << trial;
      }
  }
}

} // namespace
} // namespace tw::tensix
