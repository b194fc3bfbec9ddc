// What the host and the kernels of flash attention agree on. All include this file.
//
// A job is some rows of one matrix of queries, with one head of keys and values. In a prefill the
// rows are a chunk of one head's tokens. In a decode step they are the heads of one token that
// share a head of keys. Teams of cores take jobs in turn. A team of several cores has one job only:
// each member takes a part of the keys, and the results are merged up a binomial tree to part 0.
#pragma once

#include "paging.h"

namespace attention::flash {

enum Buffer : uint8_t {
  // From the reader.
  kSpan,
  kQuery,
  kKey, ///< A chunk, with the keys along its rows of tiles.
  kValue,
  kMask,  ///< A row of a chunk.
  kEdges, ///< A tile of 0 and -inf for each tile of scores that is not wholly visible.
  kSink,
  kInbox, ///< The states of this core's children.
  // The reader's scratch memory.
  kPositionRow,
  kTableRow,
  // From compute to itself.
  kConstants,
  kScaled,
  kScores,
  kWeights,
  kMaximum,
  kFactors,
  /// For each row of tiles: the weighted values, then the weights' sum, then the largest score.
  kState,
  // From compute.
  kOutbox, ///< The state, on its way to the parent.
  kResult,
};

enum Constant : uint8_t { kZeros, kOnes, kLowest, kTiny, kConstantCount };

/// The reader's tensors. The queries stand in for those that are absent.
enum Operand : uint8_t {
  kQueries,
  kKeys,
  kValues,
  kMasks,
  kSinks,
  kPositions,
  kTable, ///< The page table, or the boundaries of packed sequences.
  kOperandCount,
};

/// The first compile-time argument of the reader and of compute is a set of these.
enum Feature : uint8_t {
  kDecodes = 1,
  kMasked = 2,
  kHasSink = 4,
  kReadsPositions = 8,
  kPaged = 16,
  kPacked = 32,
  kApproximates = 64,
};

inline constexpr uint32_t kUnlimited = 1U << 30;

/// The common arguments, after the addresses. The reader's go on with a position for each user,
/// unless a tensor has those: that of the first query in a prefill, and of the token in a decode.
struct Plan {
  uint32_t users;
  uint32_t heads; ///< Of queries in a prefill, and of keys in a decode.
  uint32_t group; ///< The heads of queries for each of keys.
  // In elements.
  uint32_t queries; ///< The rows of a matrix of queries.
  uint32_t keys;
  uint32_t depth;  ///< Of a query or a key.
  uint32_t width;  ///< Of a value.
  uint32_t behind; ///< How far a query sees.
  uint32_t ahead;
  // In tiles.
  uint32_t queryChunk;
  uint32_t keyChunk;
  uint32_t granule; ///< A part's keys are a multiple of it.
  uint32_t maskUserStride;
  uint32_t maskHeadStride;
  uint32_t maskColumns; ///< In elements.

  uint32_t jobs;
  uint32_t teams;
  uint32_t parts;
  uint32_t boundaries;
  uint32_t joinsHeads; ///< Whether the result has its heads side by side.
  float scale;
  Paging paging;

  constexpr uint32_t stateTiles() const { return tilesFor(width) + 2; }
};

/// A core's own arguments.
struct Member {
  uint32_t team;
  uint32_t part;
  uint32_t parentX;
  uint32_t parentY;

  /// The later chunks of a causal prefill cost more. They come first, and are dealt to and fro.
  constexpr uint32_t jobAt(const Plan& plan, uint32_t round) const {
    return round * plan.teams + (round % 2 == 0 ? team : plan.teams - 1 - team);
  }
};

struct Job {
  uint32_t user;
  uint32_t head;
  uint32_t keyHead;
  uint32_t matrix;
  uint32_t firstRow;
  uint32_t endRow;

  constexpr Job(const Plan& plan, uint32_t index, bool decodes)
      : user(index / plan.heads % plan.users), head(index % plan.heads),
        keyHead(decodes ? head : head / plan.group),
        matrix(decodes ? user : user * plan.heads + head),
        firstRow(decodes ? head * plan.group
                         : (plan.jobs - 1 - index) / (plan.users * plan.heads) * plan.queryChunk *
                               kSide),
        endRow(least(plan.queries, firstRow + (decodes ? plan.group : plan.queryChunk * kSide))) {}

  constexpr uint32_t firstTile() const { return firstRow / kSide; }
  constexpr uint32_t rowTiles() const { return tilesFor(endRow) - firstTile(); }
};

/// This core's share of a job, in tiles. It depends on positions, so the reader tells compute.
struct Span {
  uint32_t rows;
  uint32_t first;
  uint32_t end;
  uint32_t clearFirst; ///< Every query sees all the keys from here up to `clearEnd`.
  uint32_t clearEnd;
  uint32_t topEnd;   ///< The first row of tiles sees no key from here on, and each next one more.
  uint32_t children; ///< Child i has the part 2^i after this core's.

  /// How many of a chunk's `count` tiles a row works on: at least one, so that it has a state.
  constexpr uint32_t keysFor(uint32_t row, uint32_t chunk, uint32_t count) const {
    return least(count, most(topEnd + row, chunk + 1) - chunk);
  }
  constexpr bool isClear(uint32_t tile) const { return clearFirst <= tile && tile < clearEnd; }
};

} // namespace attention::flash
