// Writes tokens into a cache; see cache_plan.h. A unit is a tile of the input. Only the rows of
// those tokens change, so padding never reaches the cache.

#include "cache_plan.h"
#include "tiles.h"

namespace {

using namespace attention;
using namespace cache;

constexpr auto kForm = static_cast<Form>(get_compile_time_arg_val(0));
constexpr bool has(Feature feature) { return (get_compile_time_arg_val(1) & feature) != 0; }
constexpr uint32_t kBuffers = get_compile_time_arg_val(2) * kBufferCount;
constexpr uint32_t kBytes = get_tile_size(kBuffers + kSource);

template <Operand Which>
auto operand() {
  return tensorAt<Which, 3>();
}

class Writer {
public:
  void run() {
    const uint32_t tiles = get_write_ptr(kBuffers + kSource);
    const auto end = get_arg_val<uint32_t>(1);
    for (auto first = get_arg_val<uint32_t>(0); first < end; first += plan.batch) {
      const uint32_t count = least(plan.batch, end - first);
      for (uint32_t i = 0; i < count; ++i)
        noc_async_read_page(first + i, operand<kInput>(), tiles + i * kBytes);
      if constexpr (has(kReadsIndices)) // They arrive with the first tiles.
        indexAt(0);
      noc_async_read_barrier();
      for (uint32_t i = 0; i < count; ++i)
        write(first + i, tiles + i * kBytes);
      applyPatches();
      noc_async_writes_flushed();
    }
    noc_async_write_barrier();
  }

private:
  /// Some rows of a tile of the input, and their place in the cache.
  struct Rows {
    uint32_t tile, from, count, page, to;
  };

  uint32_t indexAt(uint32_t entry) {
    if constexpr (has(kReadsIndices))
      return indexRow.at(operand<kIndices>(), 0, entry);
    return get_common_arg_val<uint32_t>(kOperandCount + kWordsOf<Plan> + entry);
  }

  void write(uint32_t unit, uint32_t tile) {
    const uint32_t column = unit % plan.width;
    const uint32_t rowTile = unit / plan.width % tilesFor(plan.rows);
    const uint32_t matrix = unit / plan.width / tilesFor(plan.rows);
    const uint32_t heads = plan.paging.heads;
    if constexpr (kForm == Form::Tokens) {
      uint32_t length = plan.rows;
      if constexpr (has(kReadsLength))
        length = least(length, lengthRow.at(operand<kLength>(), 0, 0));
      const uint32_t user = indexAt(matrix / heads);
      const uint32_t usersInCache = plan.users;
      ASSERT(user < usersInCache);
      // In a ring, a later tile may take this one's place, or its first rows'.
      const uint32_t ring = plan.paging.ringTiles;
      const uint32_t first = ring != 0 ? elementsIn(rowTile + ring, length) : 0;
      if (const uint32_t end = elementsIn(rowTile, length); first < end)
        put(tile, first, end - first, user, matrix % heads, plan.offset + rowTile * kSide + first,
            column);
    } else if constexpr (kForm == Form::Heads) {
      const uint32_t position = indexAt(matrix);
      for (uint32_t row = 0; row < elementsIn(rowTile, heads) && position != kNone; ++row)
        put(tile, row, 1, plan.users == 1 ? 0 : matrix, rowTile * kSide + row, position, column);
    } else {
      const uint32_t end = elementsIn(rowTile, plan.offset + plan.users);
      const uint32_t position = indexAt(0);
      inTurn(elementsIn(rowTile, plan.offset), end, unit, [&](uint32_t row) {
        put(tile, row, 1, rowTile * kSide + row - plan.offset, matrix, position, column);
      });
    }
  }

  void put(uint32_t tile, uint32_t from, uint32_t count, uint32_t user, uint32_t head,
           uint32_t position, uint32_t column) {
    const Paging& paging = plan.paging;
    const uint32_t positionsInCache = paging.entries * paging.blockTiles * kSide;
    if (paging.ringTiles == 0)
      ASSERT(position < positionsInCache);
    uint32_t block = user;
    if constexpr (has(kPaged)) {
      block = tableRow.at(operand<kTable>(), user, paging.entryOf(position / kSide),
                          paging.narrowEntries);
      if (kForm == Form::Tokens && block == kNone)
        return;
      const uint32_t blocksInCache = paging.blocks;
      ASSERT(block < blocksInCache);
    }
    const uint32_t page = paging.rowOf(block, head, position / kSide) * plan.width + column;
    if (count == kSide) {
      noc_async_write_page(page, cache, tile);
    } else if constexpr (!isBlockFloat(kBytes)) {
      writeRows(tile, kBytes, from, cache.get_noc_addr(page), position % kSide, count);
    } else {
      noc_async_read_page(page, cache, patchedAt(waiting));
      patches[waiting++] = {tile, from, count, page, position % kSide};
      if (waiting == kBatch || paging.ringTiles != 0)
        applyPatches();
    }
  }

  static uint32_t patchedAt(uint32_t i) { return get_write_ptr(kBuffers + kPatched) + i * kBytes; }

  /// A block float's exponents are single bytes, too small for the NoC. So its tiles are read,
  /// changed here, and written back.
  void applyPatches() {
    if (waiting == 0)
      return;
    constexpr uint32_t kRowBytes = kBytes / kFaceRows - 1;
    noc_async_read_barrier();
    for (uint32_t i = 0; i < waiting; ++i) {
      const Rows& rows = patches[i];
      const auto* source = reinterpret_cast<tt_l1_ptr uint8_t*>(rows.tile);
      auto* target = reinterpret_cast<tt_l1_ptr uint8_t*>(patchedAt(i));
      for (uint32_t half = 0; half < 2 * rows.count; ++half) {
        const uint32_t from = faceRowOf(rows.from + half / 2) + half % 2 * kHalf;
        const uint32_t to = faceRowOf(rows.to + half / 2) + half % 2 * kHalf;
        target[to] = source[from];
        memcpy(target + kFaceRows + to * kRowBytes, source + kFaceRows + from * kRowBytes,
               kRowBytes);
      }
      noc_async_write_page(rows.page, cache, patchedAt(i));
    }
    noc_async_write_barrier();
    waiting = 0;
  }

  const Plan plan = recordAt<Plan>(kOperandCount);
  const decltype(operand<kCache>()) cache = operand<kCache>();
  IndexRow indexRow{kBuffers + kIndexRow};
  IndexRow tableRow{kBuffers + kTableRow};
  IndexRow lengthRow{kBuffers + kLengthRow};
  Rows patches[isBlockFloat(kBytes) ? kBatch : 1] = {};
  uint32_t waiting = 0;
};

} // namespace

void kernel_main() { Writer().run(); }
