// Splits or joins heads; see heads.h. A unit is a tile of the source, and the runtime arguments are
// a range of units for each section. The tensors are each section's source and target, and then
// the offset of the first user.

#include "heads.h"
#include "tiles.h"

namespace {

using namespace attention;
using namespace heads;

constexpr bool has(Feature feature) { return (get_compile_time_arg_val(0) & feature) != 0; }
constexpr uint32_t kSections = least(get_compile_time_arg_val(1), kMostSections);
constexpr uint32_t kProcessor = get_compile_time_arg_val(2) % 2;
constexpr uint32_t kOwn = has(kDecodes) ? kProcessor : 0;
/// On NoC 1, all answers from DRAM would crowd into its two columns.
constexpr uint8_t kReadingNoc = has(kSharesNoc) ? 0 : noc_index;
constexpr uint32_t kBytes = get_tile_size(kTiles);
constexpr uint32_t kOwnWords = 3;
constexpr uint32_t kPlanAt = 2 * kSections + 1;

struct Layout {
  Plan plan;
  Section section;

  struct Unit {
    uint32_t batch, head, row, column;
  };

  /// Units are in the order of a prefill's heads.
  Unit unitAt(uint32_t index) const {
    const uint32_t row = index / plan.size;
    const uint32_t head = row / tilesFor(plan.wideTokens);
    return {head / section.heads, head % section.heads, row % tilesFor(plan.wideTokens),
            index % plan.size};
  }

  uint32_t widePage(const Unit& unit) const {
    const uint32_t head = section.first + unit.head / section.perGroup * section.groupStride +
                          unit.head % section.perGroup;
    const uint32_t row = unit.batch * tilesFor(plan.wideTokens) + unit.row;
    return (row * section.wideHeads + head) * plan.size + unit.column;
  }

  uint32_t transposedPage(const Unit& unit) const {
    const uint32_t matrix = unit.batch * section.heads + unit.head;
    return (matrix * plan.size + unit.column) * tilesFor(plan.tokens) + unit.row;
  }
};

/// A row of the tile goes to each user.
template <typename Pages>
void dealToUsers(const Layout& layout, uint32_t index, uint32_t tile, const Pages& target,
                 uint32_t offset) {
  const Layout::Unit unit = layout.unitAt(index);
  const uint32_t stride = tilesFor(layout.section.heads) * layout.plan.size;
  const uint32_t page = unit.head / kSide * layout.plan.size + unit.column;
  const uint32_t end = elementsIn(unit.row, offset + layout.plan.tokens);
  inTurn(elementsIn(unit.row, offset), end, index, [&](uint32_t row) {
    writeRows(tile, kBytes, row,
              target.get_noc_addr((unit.row * kSide + row - offset) * stride + page),
              unit.head % kSide, 1);
  });
}

/// A row of a user's tile goes to each head. The rows after the last user's become zero.
template <typename Pages>
void dealToHeads(const Layout& layout, uint32_t index, uint32_t tile, const Pages& target) {
  const Plan& plan = layout.plan;
  const uint32_t headTiles = tilesFor(layout.section.wideHeads);
  const uint32_t user = index / plan.size / headTiles;
  const uint32_t headTile = index / plan.size % headTiles;
  const uint32_t next = user % kSide + 1;
  inTurn(0, elementsIn(headTile, layout.section.heads), index, [&](uint32_t row) {
    const uint32_t head = user / kSide * layout.section.heads + headTile * kSide + row;
    const uint64_t address = target.get_noc_addr(head * plan.size + index % plan.size);
    writeRows(tile, kBytes, row, address, next - 1, 1);
    if (user + 1 == plan.tokens)
      writeRows(get_write_ptr(kZeros + kOwn), kBytes, next, address, next, kSide - next);
  });
}

template <uint32_t Index>
constexpr bool kTransposes = has(kTransposesKeys) && Index == kKeySection;

template <uint32_t Index>
void readBatch(const Layout& layout, uint32_t first, uint32_t count) {
  constexpr uint32_t kBuffer = kTransposes<Index> ? uint32_t{kToTranspose} : kTiles + kOwn;
  const auto source = tensorAt<2 * Index, kOwnWords>();
  cb_reserve_back(kBuffer, kBatch);
  const uint32_t tiles = get_write_ptr(kBuffer);
  for (uint32_t i = 0; i < count; ++i)
    noc_async_read_page(has(kJoins) ? first + i : layout.widePage(layout.unitAt(first + i)), source,
                        tiles + i * kBytes, 0, kReadingNoc);
  noc_async_read_barrier(kReadingNoc);
  // Transposed, a block float's padding would share exponents with real elements.
  if constexpr (kTransposes<Index> && isBlockFloat(kBytes))
    for (uint32_t i = 0; i < count; ++i)
      clearPadding(tiles + i * kBytes, kBytes,
                   elementsIn(layout.unitAt(first + i).row, layout.plan.tokens), kSide);
  cb_push_back(kBuffer, kBatch);
}

template <uint32_t Index>
void writeBatch(const Layout& layout, uint32_t first, uint32_t count, uint32_t firstUser) {
  constexpr uint32_t kBuffer = kTransposes<Index> ? uint32_t{kTransposed} : kTiles + kOwn;
  const auto target = tensorAt<2 * Index + 1, kOwnWords>();
  cb_wait_front(kBuffer, kBatch);
  uint32_t tile = get_read_ptr(kBuffer);
  for (uint32_t index = first; index < first + count; ++index, tile += kBytes) {
    if constexpr (has(kDecodes) && has(kJoins))
      dealToHeads(layout, index, tile, target);
    else if constexpr (has(kDecodes))
      dealToUsers(layout, index, tile, target, firstUser);
    else if constexpr (has(kJoins))
      noc_async_write_page(layout.widePage(layout.unitAt(index)), target, tile);
    else
      noc_async_write_page(kTransposes<Index> ? layout.transposedPage(layout.unitAt(index)) : index,
                           target, tile);
  }
  noc_async_writes_flushed();
  cb_pop_front(kBuffer, kBatch);
}

template <uint32_t Index>
void moveSection(uint32_t firstUser) {
  const auto end = get_arg_val<uint32_t>(2 * Index + 1);
  for (auto first = get_arg_val<uint32_t>(2 * Index); first < end; first += kBatch) {
    const Layout layout = {recordAt<Plan>(kPlanAt),
                           recordAt<Section>(kPlanAt + kWordsOf<Plan> + Index * kWordsOf<Section>)};
    if constexpr (has(kDecodes) || kProcessor == 0)
      readBatch<Index>(layout, first, least(kBatch, end - first));
    if constexpr (has(kDecodes) || kProcessor == 1)
      writeBatch<Index>(layout, first, least(kBatch, end - first), firstUser);
  }
  if constexpr (Index + 1 < kSections)
    moveSection<Index + 1>(firstUser);
}

} // namespace

void kernel_main() {
  uint32_t firstUser = 0;
  if constexpr (has(kReadsOffset)) {
    const auto plan = recordAt<Plan>(kPlanAt);
    firstUser = IndexRow(kOffsetRow + kOwn).at(tensorAt<kPlanAt - 1, kOwnWords>(), 0, 0);
    const uint32_t spareUsers = plan.wideTokens - plan.tokens;
    ASSERT(firstUser <= spareUsers);
  }
  // They arrive with the first batch.
  if (has(kDecodes) && has(kJoins) && get_arg_val<uint32_t>(0) < get_arg_val<uint32_t>(1))
    readZeros(get_write_ptr(kZeros + kOwn), kBytes);
  moveSection<0>(firstUser);
  noc_async_write_barrier();
}
