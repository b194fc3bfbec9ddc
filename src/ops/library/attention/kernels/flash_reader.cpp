// Feeds flash attention: finds which keys each job sees, reads them chunk by chunk, makes the masks
// of the tiles that are seen in part, and passes states up the team's tree. See flash.h.

#include "flash.h"
#include "tiles.h"

namespace {

using namespace attention;
using namespace flash;

constexpr bool has(Feature feature) { return (get_compile_time_arg_val(0) & feature) != 0; }

template <Operand Which>
auto operand() {
  return tensorAt<Which, 1>();
}

/// The keys that one query sees.
struct Sight {
  uint32_t first;
  uint32_t end;
};

/// A bit for each of a tile's keys, from `key` on, that is out of sight.
uint32_t hiddenKeys(Sight sight, uint32_t key) {
  const auto below = [&](uint32_t limit) {
    return limit >= key + kSide ? ~0U : (1U << (limit - least(limit, key))) - 1;
  };
  return below(sight.first) | ~below(sight.end);
}

/// Eight elements of a bfloat4_b tile: -inf for each of the lowest bits that is set.
uint32_t elementsOf(uint32_t hidden) {
  hidden &= 0xFF;
  if (hidden == 0 || hidden == 0xFF)
    return hidden == 0 ? 0 : 0xCCCCCCCC;
  hidden = (hidden | hidden << 12) & 0x000F000F;
  hidden = (hidden | hidden << 6) & 0x03030303;
  return ((hidden | hidden << 3) & 0x11111111) * 0xC;
}

class Reader {
public:
  void run() {
    for (uint32_t round = 0; member.jobAt(plan, round) < plan.jobs; ++round) {
      const Job job(plan, member.jobAt(plan, round), has(kDecodes));
      position = positionOf(job);
      const Span span = spanOf(job);
      cb_reserve_back(kSpan, 1);
      *reinterpret_cast<tt_l1_ptr Span*>(get_write_ptr(kSpan)) = span;
      cb_push_back(kSpan, 1);
      if (span.first >= span.end)
        continue;
      feedQueries(job);
      for (uint32_t tile = span.first; tile < span.end; tile += plan.keyChunk)
        feedChunk(job, span, tile, least(plan.keyChunk, span.end - tile));
      exchangeStates(span);
      if constexpr (has(kHasSink))
        for (uint32_t row = 0; row < span.rows && member.part == 0; ++row)
          feedSink(has(kDecodes) ? job.firstTile() + row : job.head);
    }
  }

private:
  uint32_t positionOf(const Job& job) {
    if constexpr (has(kReadsPositions))
      return positionRow.at(operand<kPositions>(), 0, has(kDecodes) ? job.user : 0);
    return get_common_arg_val<uint32_t>(kOperandCount + kWordsOf<Plan> + job.user);
  }

  Sight sightOf(uint32_t row) {
    const uint32_t token = has(kDecodes) ? position : position + row;
    Sight sight = {token - least(token, plan.behind), least(plan.keys, token + plan.ahead + 1)};
    if constexpr (has(kPacked)) {
      const auto boundary = [&](uint32_t index) {
        return tableRow.at(operand<kTable>(), 0, index);
      };
      while (sequence > 0 && boundary(sequence) > token)
        --sequence;
      while (sequence + 2 < plan.boundaries && boundary(sequence + 1) <= token)
        ++sequence;
      sight = {most(sight.first, boundary(sequence)), least(sight.end, boundary(sequence + 1))};
    }
    return sight;
  }

  Span spanOf(const Job& job) {
    if (has(kDecodes) && position == kNone)
      return {job.rowTiles(), 0, 0, 0, 0, 0, 0};
    if constexpr (has(kReadsPositions)) {
      const uint32_t positionsInCache = has(kDecodes) ? plan.keys : plan.keys + 1 - plan.queries;
      ASSERT(position < positionsInCache);
    }
    const Sight top = sightOf(job.firstRow);
    const Sight bottom = sightOf(job.endRow - 1);
    const uint32_t first = top.first / kSide;
    const uint32_t tiles = most(first, tilesFor(bottom.end)) - first;
    const uint32_t step = plan.parts * plan.granule;
    const uint32_t share = (tiles + step - 1) / step * plan.granule;
    uint32_t children = 0;
    while ((member.part >> children & 1) == 0 && share * (member.part + (1U << children)) < tiles)
      ++children;
    return {job.rowTiles(),
            first + share * member.part,
            first + least(tiles, share * (member.part + 1)),
            tilesFor(bottom.first),
            top.end / kSide,
            tilesFor(position + job.firstRow + kSide + plan.ahead),
            children};
  }

  /// The row of tiles of the cache that holds a tile of the job's keys.
  uint32_t cacheRowOf(const Job& job, uint32_t tile) {
    const Paging& paging = plan.paging;
    uint32_t block = paging.blocks == 1 ? 0 : job.user;
    if constexpr (has(kPaged)) {
      block = tableRow.at(operand<kTable>(), job.user, paging.entryOf(tile), paging.narrowEntries);
      const uint32_t blocksInCache = paging.blocks;
      ASSERT(block < blocksInCache);
    }
    return paging.rowOf(block, job.keyHead, tile);
  }

  /// Reads a row of tiles to places that are `stride` bytes apart.
  template <Operand Which>
  static void readRow(uint32_t page, uint32_t count, uint32_t address, uint32_t stride) {
    const auto tensor = operand<Which>();
    for (uint32_t i = 0; i < count; ++i)
      noc_async_read_page(page + i, tensor, address + i * stride);
  }

  /// In a decode step many cores want the same tiles, so each takes only its own rows.
  void feedQueries(const Job& job) const {
    const uint32_t depth = tilesFor(plan.depth);
    const uint32_t bytes = get_tile_size(kQuery);
    const uint32_t page = (job.matrix * tilesFor(plan.queries) + job.firstTile()) * depth;
    cb_reserve_back(kQuery, plan.queryChunk * depth);
    const uint32_t address = get_write_ptr(kQuery);
    if constexpr (has(kDecodes)) {
      readZeros(address, job.rowTiles() * depth * bytes);
      noc_async_read_barrier();
      for (uint32_t i = 0; i < job.rowTiles() * depth; ++i) {
        const uint32_t first = elementsIn(job.firstTile() + i / depth, job.firstRow);
        readRows(operand<kQueries>().get_noc_addr(page + i), address + i * bytes, bytes, first,
                 elementsIn(job.firstTile() + i / depth, job.endRow) - first);
      }
    } else {
      readRow<kQueries>(page, job.rowTiles() * depth, address, bytes);
    }
    noc_async_read_barrier();
    cb_push_back(kQuery, plan.queryChunk * depth);
  }

  void feedChunk(const Job& job, const Span& span, uint32_t first, uint32_t count) {
    const uint32_t depth = tilesFor(plan.depth);
    const uint32_t width = tilesFor(plan.width);
    const uint32_t keyBytes = get_tile_size(kKey);
    const uint32_t valueBytes = get_tile_size(kValue);
    cb_reserve_back(kKey, plan.keyChunk * depth);
    cb_reserve_back(kValue, plan.keyChunk * width);
    const uint32_t keys = get_write_ptr(kKey);
    const uint32_t values = get_write_ptr(kValue);
    for (uint32_t i = 0; i < count; ++i) {
      const uint32_t row = cacheRowOf(job, first + i);
      readRow<kKeys>(row * depth, depth, keys + i * keyBytes, plan.keyChunk * keyBytes);
      readRow<kValues>(row * width, width, values + i * width * valueBytes, valueBytes);
    }
    noc_async_read_barrier();
    // Padding may hold anything, and neither a mask nor a weight of zero would undo a NaN.
    const uint32_t last = count - 1;
    const uint32_t realRows = elementsIn(first + last, plan.keys);
    for (uint32_t i = 0; i < depth; ++i)
      clearPadding(keys + (i * plan.keyChunk + last) * keyBytes, keyBytes, realRows, kSide);
    for (uint32_t i = 0; i < width; ++i)
      clearPadding(values + (last * width + i) * valueBytes, valueBytes, realRows, kSide);
    cb_push_back(kKey, plan.keyChunk * depth);
    cb_push_back(kValue, plan.keyChunk * width);

    for (uint32_t row = job.firstTile(); row < job.firstTile() + span.rows; ++row) {
      const uint32_t seen = span.keysFor(row - job.firstTile(), first, count);
      if constexpr (has(kMasked))
        feedMask(job, row, first, seen);
      for (uint32_t tile = first; tile < first + seen; ++tile)
        if (!span.isClear(tile))
          feedEdge(job, row, tile);
    }
  }

  void feedMask(const Job& job, uint32_t row, uint32_t first, uint32_t count) {
    const uint32_t bytes = get_tile_size(kMask);
    cb_reserve_back(kMask, plan.keyChunk);
    const uint32_t address = get_write_ptr(kMask);
    readRow<kMasks>(job.user * plan.maskUserStride + job.head * plan.maskHeadStride +
                        row * tilesFor(plan.maskColumns) + first,
                    count, address, bytes);
    noc_async_read_barrier();
    clearPadding(address + (count - 1) * bytes, bytes, kSide,
                 elementsIn(first + count - 1, plan.maskColumns));
    cb_push_back(kMask, plan.keyChunk);
  }

  void feedEdge(const Job& job, uint32_t rowTile, uint32_t tile) {
    const uint32_t key = tile * kSide;
    const auto sightAt = [&](uint32_t row) {
      return sightOf(least(rowTile * kSide + row, job.endRow - 1));
    };
    const Sight top = sightAt(0);
    const Sight bottom = sightAt(kSide - 1);
    const bool isHidden = bottom.end <= key || top.first >= key + kSide;
    const bool isClear = bottom.first <= key && top.end >= key + kSide;
    const bool rowsDiffer = !isHidden && !isClear && !has(kDecodes);

    cb_reserve_back(kEdges, 1);
    auto* const exponents = reinterpret_cast<tt_l1_ptr uint8_t*>(get_write_ptr(kEdges));
    auto* const elements = reinterpret_cast<tt_l1_ptr uint32_t (*)[2]>(exponents + kFaceRows);
    memset(exponents, 0xFF, kFaceRows);
    if (isHidden || isClear) {
      memset(elements, isHidden ? 0xCC : 0, kSide * kSide / 2);
    } else {
      // From one row to the next, few words change.
      uint32_t words[4] = {};
      for (uint32_t row = 0, hidden = 0; row < kSide; ++row) {
        const uint32_t before = hidden;
        if (row == 0 || rowsDiffer)
          hidden = hiddenKeys(sightAt(row), key);
        auto* const left = elements + faceRowOf(row);
#pragma GCC unroll 4
        for (uint32_t i = 0; i < 4; ++i) {
          if (((hidden ^ before) >> 8 * i & 0xFF) != 0)
            words[i] = elementsOf(hidden >> 8 * i);
          left[i / 2 * kHalf][i % 2] = words[i];
        }
      }
    }
    cb_push_back(kEdges, 1);
  }

  static void feedSink(uint32_t page) {
    cb_reserve_back(kSink, 1);
    noc_async_read_page(page, operand<kSinks>(), get_write_ptr(kSink));
    noc_async_read_barrier();
    cb_push_back(kSink, 1);
  }

  /// Each child has its own place in the inbox and its own semaphore, so none waits to send.
  void exchangeStates(const Span& span) const {
    if (plan.parts == 1)
      return;
    const uint32_t tiles = span.rows * plan.stateTiles();
    const uint32_t inbox = get_write_ptr(kInbox);
    for (uint32_t child = 0; child < span.children; ++child) {
      cb_reserve_back(kInbox, tiles);
      noc_semaphore_wait(reinterpret_cast<volatile tt_l1_ptr uint32_t*>(get_semaphore(child)), 1);
      cb_push_back(kInbox, tiles);
    }
    if (member.part == 0)
      return;
    const uint32_t place = __builtin_ctz(member.part);
    const uint32_t bytes = tiles * get_tile_size(kOutbox);
    cb_wait_front(kOutbox, tiles);
    noc_async_write(get_read_ptr(kOutbox),
                    get_noc_addr(member.parentX, member.parentY, inbox + place * bytes), bytes);
    noc_async_write_barrier();
    noc_semaphore_inc(get_noc_addr(member.parentX, member.parentY, get_semaphore(place)), 1);
    noc_async_atomic_barrier();
    cb_pop_front(kOutbox, tiles);
  }

  const Plan plan = recordAt<Plan>(kOperandCount);
  const Member member = recordAt<Member, false>(0);
  IndexRow positionRow{kPositionRow};
  IndexRow tableRow{kTableRow};
  uint32_t position = 0;
  uint32_t sequence = 0; ///< The packed sequence of the query last asked about.
};

} // namespace

void kernel_main() { Reader().run(); }
