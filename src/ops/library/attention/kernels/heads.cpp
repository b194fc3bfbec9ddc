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
/// Where both data-movement processors run this kernel, each has its own scratch memory.
constexpr uint32_t kOwnScratch = kScratch + get_compile_time_arg_val(2);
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
  for (uint32_t row = elementsIn(unit.row, offset); row < end; ++row)
    writeRows(tile, get_tile_size(kOwnScratch), row,
              target.get_noc_addr((unit.row * kSide + row - offset) * stride + page),
              unit.head % kSide, 1);
}

/// A row of a user's tile goes to each head. The rows after the last user's become zero.
template <typename Pages>
void dealToHeads(const Layout& layout, uint32_t index, uint32_t tile, const Pages& target,
                 uint32_t zeros) {
  const Plan& plan = layout.plan;
  const uint32_t headTiles = tilesFor(layout.section.wideHeads);
  const uint32_t user = index / plan.size / headTiles;
  const uint32_t headTile = index / plan.size % headTiles;
  const uint32_t next = user % kSide + 1;
  const uint32_t bytes = get_tile_size(kOwnScratch);
  for (uint32_t row = 0; row < elementsIn(headTile, layout.section.heads); ++row) {
    const uint32_t head = user / kSide * layout.section.heads + headTile * kSide + row;
    const uint64_t address = target.get_noc_addr(head * plan.size + index % plan.size);
    writeRows(tile, bytes, row, address, next - 1, 1);
    if (user + 1 == plan.tokens)
      writeRows(zeros, bytes, next, address, next, kSide - next);
  }
}

/// Returns a tile of zeros, which lies after the batch.
uint32_t makeZeros() {
  const uint32_t zeros = get_write_ptr(kOwnScratch) + kBatch * get_tile_size(kOwnScratch);
  for (uint32_t done = 0; done < get_tile_size(kOwnScratch); done += MEM_ZEROS_SIZE)
    noc_async_read(get_noc_addr(MEM_ZEROS_BASE), zeros + done, MEM_ZEROS_SIZE);
  return zeros;
}

template <uint32_t Index>
void moveSection(uint32_t offset) {
  constexpr bool kTransposes = has(kTransposesKeys) && Index == kKeySection;
  const auto end = get_arg_val<uint32_t>(2 * Index + 1);
  const auto source = tensorAt<2 * Index, kOwnWords>();
  const auto target = tensorAt<2 * Index + 1, kOwnWords>();
  const Layout layout = {recordAt<Plan>(kPlanAt),
                         recordAt<Section>(kPlanAt + kWordsOf<Plan> + Index * kWordsOf<Section>)};
  const uint32_t bytes = get_tile_size(kOwnScratch);
  for (auto first = get_arg_val<uint32_t>(2 * Index); first < end; first += kBatch) {
    const uint32_t count = least(kBatch, end - first);
    const uint32_t zeros = has(kJoins) && has(kDecodes) ? makeZeros() : 0;
    if constexpr (kTransposes)
      cb_reserve_back(kToTranspose, kBatch);
    uint32_t tiles = get_write_ptr(kTransposes ? uint32_t{kToTranspose} : kOwnScratch);
    for (uint32_t i = 0; i < count; ++i)
      noc_async_read_page(has(kJoins) ? first + i : layout.widePage(layout.unitAt(first + i)),
                          source, tiles + i * bytes);
    noc_async_read_barrier();

    if constexpr (kTransposes) {
      // Transposed, a block float's padding would share exponents with real elements.
      for (uint32_t i = 0; i < count && isBlockFloat(bytes); ++i)
        clearPadding(tiles + i * bytes, bytes,
                     elementsIn(layout.unitAt(first + i).row, layout.plan.tokens), kSide);
      cb_push_back(kToTranspose, kBatch);
      cb_wait_front(kTransposed, kBatch);
      tiles = get_read_ptr(kTransposed);
    }
    for (uint32_t index = first; index < first + count; ++index, tiles += bytes) {
      if constexpr (has(kDecodes) && has(kJoins))
        dealToHeads(layout, index, tiles, target, zeros);
      else if constexpr (has(kDecodes))
        dealToUsers(layout, index, tiles, target, offset);
      else if constexpr (has(kJoins))
        noc_async_write_page(layout.widePage(layout.unitAt(index)), target, tiles);
      else
        noc_async_write_page(kTransposes ? layout.transposedPage(layout.unitAt(index)) : index,
                             target, tiles);
    }
    noc_async_writes_flushed();
    if constexpr (kTransposes)
      cb_pop_front(kTransposed, kBatch);
  }
  if constexpr (Index + 1 < kSections)
    moveSection<Index + 1>(offset);
}

} // namespace

void kernel_main() {
  uint32_t firstUser = 0;
  if constexpr (has(kReadsOffset)) {
    const auto plan = recordAt<Plan>(kPlanAt);
    firstUser = IndexRow(kOffsetRow + kOwnScratch).at(tensorAt<kPlanAt - 1, kOwnWords>(), 0, 0);
    const uint32_t spareUsers = plan.wideTokens - plan.tokens;
    ASSERT(firstUser <= spareUsers);
  }
  moveSection<0>(firstUser);
  noc_async_write_barrier();
}
