// What the host and the kernels of a program on lines agree on. Both include this file.
#pragma once

#include <cstdint>

namespace lines {

inline constexpr uint32_t kMostOperands = 5;

/// Circular buffers. Operand i arrives in buffer i, and results leave through `walk::kResult`.
enum Buffer : uint8_t {
  kAligned = 15, ///< The writer's own, for an element that must be aligned as in the result.
  kStaged = 17,  ///< From compute to itself, to be transposed.
  kPartial,      ///< From compute to the writer: this member's part of a statistic.
  kGathered,     ///< Back from the writer: the parts of the whole team.
  kOwn,          ///< This and those after it are the operation's own.
};

enum Semaphore : uint8_t {
  kArrived, ///< At the leader and at relays: how often the others have sent parts.
  kShared,  ///< At the others: how often the leader has sent them all.
};

enum class Fold : uint8_t { Sum, Product, Max, Min };

/// What makes a statistic of a total t, with a divisor n and a constant c.
enum class Finish : uint8_t {
  None,
  Mean,        ///< t / n * c
  Root,        ///< sqrt(t / n) * c
  InverseRoot, ///< 1 / sqrt(t / n + c)
  Reciprocal,  ///< 1 / t
};

/// Bits of floats.
struct Finishing {
  uint32_t divisor;
  uint32_t inverse; ///< Of the divisor.
  uint32_t constant;
};

/// How the reader brings an operand.
enum class Fetch : uint8_t {
  Tiles,
  FirstRows,  ///< Of each tile, only the first row.
  Sticks,     ///< Each 32 elements of a row-major vector become the first row of a tile.
  Flat,       ///< Each 1,024 elements of a row become a tile, as they lie.
  Shard,      ///< The buffer is the node's own shard, so nothing moves.
  PerLine,    ///< Every member gets the same few tiles for a line, before all else.
  RowPerLine, ///< Their first rows, unless they are block floats. Lines may share them.
};

/// How the writer stores the results.
enum class Delivery : uint8_t {
  Tiles,     ///< One for each position.
  Shard,     ///< The same, into the node's own shard, so nothing moves.
  PerLine,   ///< A few tiles for each line. Only the leader stores them, as for those below.
  FirstRows, ///< The first row of a line's tile becomes part of a row of a tiled tensor.
  Rows,      ///< The rows of a line's tile become parts of rows of a row-major tensor.
  Elements,  ///< Its first element, of 32 bits, becomes one element of a row-major tensor.
};

/// Then no other member needs the parts of a team's very last exchange.
constexpr bool leaderDelivers(Delivery delivery) { return delivery >= Delivery::PerLine; }

/// Each packet holds up the link into the leader. So in a large team whose parts are rows, the
/// first of every so many members is a relay, which collects their parts and sends them on as one.
inline constexpr uint32_t kRelayed = 8;

/// The reader waits for at most this many tiles of each operand at a time.
inline constexpr uint32_t kBatch = 8;

/// Calls `visit` with the numbers below `count`, beginning at one that `turn` picks.
template <typename Visit>
constexpr void inTurn(uint32_t count, uint32_t turn, Visit visit) {
  uint32_t i = turn < count ? turn : turn % count;
  for (uint32_t left = count; left != 0; --left, i = i + 1 == count ? 0 : i + 1)
    visit(i);
}

/// The common runtime arguments of all three kernels.
struct Plan {
  uint32_t length;   ///< Of a line, in tiles.
  uint32_t pitch;    ///< The pages that a member's part takes in a buffer that holds it whole.
  uint32_t reversed; ///< Whether lines are taken from their end.
  uint32_t batch;
  uint32_t members;
  uint32_t exchanges; ///< For each line.
  uint32_t gatheredTiles;

  // A line has a tile with padding at the end of every so many tiles; 0 if it has none.
  uint32_t columnsPeriod;
  uint32_t rowsPeriod;
  uint32_t rowTiles;    ///< How many tiles in succession have padded rows.
  uint32_t realColumns; ///< Of a tile with padding. If the line is flat, its real elements.
  uint32_t realRows;

  uint32_t results; ///< For each line, if the leader stores them.
  uint32_t height;  ///< Of the matrices into which rows are delivered.
  uint32_t width;
  /// By operand: the sticks in a page, the bytes of a flat row, or the tiles for each line.
  uint32_t amounts[kMostOperands];

  constexpr uint32_t place(uint32_t step) const { return reversed ? length - 1 - step : step; }
};

/// The runtime arguments of one node.
struct Member {
  uint32_t firstLine;
  uint32_t endLine;
  uint32_t first; ///< Its part of each line.
  uint32_t count;
  uint32_t rank;          ///< In the team, whose leader has 0.
  uint32_t parent[2];     ///< The member to which it sends its part: its relay, or the leader.
  uint32_t children;      ///< The members that send theirs to it.
  uint32_t rows;          ///< The parts that it sends on, with its own.
  uint32_t corners[2][2]; ///< Of a rectangle that holds this team and no other.
  /// How many nodes before it begin at the same bank of DRAM. So that they do not queue there, each
  /// begins its batches at another tile.
  uint32_t turn;
};

} // namespace lines
