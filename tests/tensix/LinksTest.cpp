#include "tensix/fabric/Links.h"

#include <gtest/gtest.h>

#include <random>

namespace tw::tensix {
namespace {

/// The reference is a queue of 64 bits for each link, visited hop by hop.
TEST(Links, AgreeWithAQueueForEachHop) {
  struct Link {
    Cycles queue = 0;
    Cycles busy = 0;
    uint32_t user = 0;
  };
  for (const Coord size : {Coord{10, 12}, Coord{17, 12}, Coord{8, 3}}) {
    std::mt19937 random(size.x);
    Links links(size);
    std::vector<Link> expected(links.count());
    const auto anywhere = [&] {
      return Coord{static_cast<uint8_t>(random() % size.x),
                   static_cast<uint8_t>(random() % size.y)};
    };
    Cycles now = 100;
    for (int step = 1; step <= 20'000; ++step) {
      // Some jumps end just before a moment at which the lanes are counted anew.
      now = step % 1000 == 0 ? (((now >> 29) + 1 + random() % 9) << 29) - 500
                             : now + random() % 30 - 5;
      const uint32_t noc = random() % 2;
      const Coord from = anywhere();
      const Coord to = anywhere();
      const Links::Load load = {static_cast<uint32_t>(random() % 3),
                                static_cast<uint32_t>(1 + random() % 300), 7};
      const bool byHop = random() % 4 == 0;
      Cycles wanted = now;
      Cycles got = byHop ? now : links.carry(noc, from, to, load, now);
      links.forEachLink(noc, from, to, [&](size_t number) {
        Link& link = expected[number];
        const Cycles work = load.cycles + (link.queue > now && link.user != load.user ? 7 : 0);
        link = {std::max(link.queue, now) + work, link.busy + work, load.user};
        wanted = std::max(wanted, link.queue);
        if (byHop)
          got = std::max(got, links.cross(number, load, now));
      });
      ASSERT_EQ(got, wanted) << "step " << step;
    }
    for (size_t number = 0; number < links.count(); ++number)
      EXPECT_EQ(links.busy(number), expected[number].busy);
  }
}

} // namespace
} // namespace tw::tensix
