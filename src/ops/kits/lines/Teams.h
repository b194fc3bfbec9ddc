// Which cores take which lines. A line is the tiles that share a statistic, such as a row of tiles
// for a softmax. Where lines are few or long, a team of cores shares each of them.
#pragma once

#include "ops/Operation.h"
#include "ops/kits/lines/kernels/protocol.h"

namespace tw::ops {

/// A tensor's tiles, seen as lines along some of its axes.
struct LineSpace {
  Shape shape;                ///< In elements, with at least two axes.
  std::vector<uint32_t> axes; ///< Ascending.
  bool flat = false;          ///< See `lines::Fetch::Flat`. The line is then the last axis.

  Shape extents() const; ///< In tiles.
  uint32_t length() const;
  uint32_t count() const;
  /// Whether a line takes in all rows, or all columns, of its tiles.
  bool overRows() const;
  bool overColumns() const;
};

struct Teams {
  struct Node {
    tensix::Coord core;
    lines::Member member;
  };

  uint32_t size = 1;      ///< Of each.
  uint32_t pitch = 0;     ///< The tiles of the longest part of a line.
  uint32_t mostLines = 0; ///< Of one team.
  bool onShards = false;  ///< Each node has the part that lies in its shard of the input.
  std::vector<Node> nodes;
};

/// What a line costs, by which teams are chosen.
struct LineCosts {
  uint32_t cyclesPerTile;
  uint32_t exchanges;
  uint64_t enough = 0; ///< Of the teams that take no more cycles than this, the smallest are best.
};

/// The ways to share the lines of `input` among the cores of `area`, or of the whole chip, from the
/// quickest. Each has shorter parts than those before it, for when these do not fit L1. The first
/// follows the input's shards, if they are rectangles of whole lines or parts, and there is no
/// area.
std::vector<Teams> possibleTeams(const Tensor& input, const LineSpace& space,
                                 const LineCosts& costs, const std::optional<NodeRange>& area);

/// The largest rectangle of `cores`. Refuses cores that the chip does not have.
std::optional<NodeRange> areaOf(std::string_view argument, const std::optional<Cores>& cores,
                                const Device& device);

} // namespace tw::ops
