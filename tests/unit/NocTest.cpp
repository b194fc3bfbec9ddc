#include "tensix/Noc.h"

#include <gtest/gtest.h>

namespace tw::tensix {
namespace {

constexpr uint32_t kBytes = 8192;
constexpr uint32_t kFlits = kBytes / 32 + 1;

const Chip& wormhole() { return chipNamed("wormhole"); }

/// How much a write delays a second one that is issued at the same moment.
Cycles delay(uint32_t firstNoc, Coord a, Coord b, uint32_t secondNoc, Coord c, Coord d) {
  Noc noc(wormhole());
  const Cycles alone = Noc(wormhole()).write(secondNoc, c, {d}, kBytes, 0).sent;
  noc.write(firstNoc, a, {b}, kBytes, 0);
  return noc.write(secondNoc, c, {d}, kBytes, 0).sent - alone;
}

TEST(Noc, TransfersContendOnlyWhereTheirRoutesMeet) {
  EXPECT_EQ(delay(0, {1, 1}, {4, 2}, 0, {2, 1}, {3, 5}), kFlits); // Both go along row 1.
  EXPECT_EQ(delay(0, {1, 1}, {4, 2}, 0, {2, 2}, {3, 5}), 0);
  EXPECT_EQ(delay(0, {1, 1}, {4, 2}, 1, {1, 1}, {4, 2}), 0);
  EXPECT_EQ(delay(0, {9, 1}, {2, 1}, 0, {1, 1}, {3, 1}), kFlits); // Round the end of the ring.
  EXPECT_EQ(delay(1, {1, 5}, {9, 2}, 1, {1, 4}, {2, 3}), kFlits); // NoC 1 goes up column 1 first.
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
