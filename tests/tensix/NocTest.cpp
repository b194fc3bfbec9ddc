#include "tensix/fabric/Noc.h"

#include <gtest/gtest.h>

namespace tw::tensix {
namespace {

constexpr uint32_t kBytes = 8192;
constexpr uint32_t kFlits = kBytes / 32 + 1;

const Chip& wormhole() { return chipNamed("wormhole"); }

/// How much a write delays a second one that is issued at the same moment.
Cycles delay(uint32_t firstNoc, Coord a, Coord b, uint32_t secondNoc, Coord c, Coord d,
             uint32_t bytes = kBytes) {
  Noc noc(wormhole());
  const Cycles alone = Noc(wormhole()).write(secondNoc, c, {d}, bytes, 0).arrived;
  noc.write(firstNoc, a, {b}, kBytes, 0);
  return noc.write(secondNoc, c, {d}, bytes, 0).arrived - alone;
}

TEST(Noc, TransfersContendOnlyWhereTheirRoutesMeet) {
  EXPECT_GE(delay(0, {1, 1}, {4, 2}, 0, {2, 1}, {3, 5}), kFlits); // Both go along row 1.
  EXPECT_EQ(delay(0, {1, 1}, {4, 2}, 0, {2, 2}, {3, 5}), 0);
  EXPECT_EQ(delay(0, {1, 1}, {4, 2}, 1, {1, 1}, {4, 2}), 0);
  EXPECT_GE(delay(0, {9, 1}, {2, 1}, 0, {1, 1}, {3, 1}), kFlits); // Round the end of the ring.
  EXPECT_GE(delay(1, {1, 5}, {9, 2}, 1, {1, 4}, {2, 3}), kFlits); // NoC 1 goes up column 1 first.
}

TEST(Noc, ASignalPassesOtherCoresDataButNotItsOwn) {
  EXPECT_EQ(delay(0, {1, 1}, {4, 1}, 0, {2, 1}, {4, 1}, 4), 0);

  Noc noc(wormhole());
  noc.write(0, {1, 1}, {{4, 1}}, 8 * kBytes, 0);
  const Cycles data = noc.write(0, {2, 1}, {{4, 1}}, kBytes, 0).arrived;
  EXPECT_GE(noc.write(0, {2, 1}, {{4, 1}}, 4, 1).arrived, data);
}

TEST(Noc, HoldsBackOnlyTheCoreWhoseTrafficHasQueuedUp) {
  Noc noc(wormhole());
  noc.write(0, {1, 1}, {{4, 1}}, 64, 0);
  EXPECT_EQ(noc.acceptsAt(0, {1, 1}), 0);
  noc.write(0, {1, 1}, {{4, 1}}, 16 * kBytes, 0);
  EXPECT_GT(noc.acceptsAt(0, {1, 1}), 13 * kFlits);
  EXPECT_EQ(noc.acceptsAt(1, {1, 1}), 0);
  EXPECT_EQ(noc.acceptsAt(0, {2, 1}), 0);
}

TEST(Noc, LinkedMulticastsReserveTheirPathOnce) {
  constexpr Coord kTargets[] = {{2, 1}, {3, 1}, {4, 1}};
  const auto fiveOf = [&](bool linked) {
    Noc noc(wormhole());
    for (int i = 0; i < 4; ++i)
      noc.multicast(0, {1, 1}, kTargets, kBytes, linked, 0);
    return noc.multicast(0, {1, 1}, kTargets, kBytes, false, 0).arrived;
  };
  EXPECT_EQ(fiveOf(false) - fiveOf(true), 4 * 3 * wormhole().timing.multicastHop);
}

TEST(Noc, AMulticastLoadsEachLinkOfItsTreeOnce) {
  constexpr Coord kTargets[] = {{1, 2}, {2, 1}, {2, 2}, {3, 1}, {3, 2}};
  Noc noc(wormhole());
  noc.multicast(0, {1, 1}, kTargets, kBytes, false, 0);
  const std::vector<Noc::LinkLoad> loads = noc.linkLoads();
  EXPECT_EQ(loads.size(), 5);
  EXPECT_EQ(std::ranges::count(loads, true, &Noc::LinkLoad::alongY), 3);
  for (const Noc::LinkLoad& load : loads) {
    EXPECT_EQ(load.from.y, 1);
    EXPECT_EQ(load.busy, kFlits);
  }
}

TEST(Noc, ABankServesBothNetworksAtItsOwnRate) {
  Noc noc(wormhole());
  Cycles done = 0;
  for (uint32_t i = 0; i < 1000; ++i)
    done = noc.read(i % 2, {1, 1}, {{0, 1}, 3}, 2048, 0);
  EXPECT_NEAR(1000.0 * 2048 / static_cast<double>(done), 22.2, 0.4);
}

TEST(Chip, BlackholeCoordinatesAreNotDense) {
  EXPECT_EQ(chipNamed("blackhole").translated({7, 0}), (Coord{10, 2}));
  EXPECT_EQ(wormhole().translated({7, 0}), (Coord{25, 18}));
}

} // namespace
} // namespace tw::tensix
