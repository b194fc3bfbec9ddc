// For each of this member's lines: exchanges the parts of its statistics with the team, and then
// stores the results.

#include "protocol.h"
#include "walk/pages.h"
#include "walk/protocol.h"

#include "records.h"

#include <algorithm>
#include <tt-metalium/constants.hpp>

namespace {

using namespace lines;
using namespace tt::constants;
using walk::kResult;

constexpr auto kDelivery = static_cast<Delivery>(get_compile_time_arg_val(0));
constexpr bool kInTeam = get_compile_time_arg_val(1);
constexpr bool kPartIsRow = get_compile_time_arg_val(2); ///< Or else it is a whole tile.
constexpr auto kResultArgs = TensorAccessorArgs<3>();
// The common runtime arguments: the address, the plan, and then the axes.
constexpr uint32_t kAxes = 1 + kPlanWords;

/// The element of a tile at which the left or the right half of a row begins.
constexpr uint32_t startOf(uint32_t row, uint32_t half) {
  return (row / FACE_HEIGHT * 2 + half) * FACE_HW + row % FACE_HEIGHT * FACE_WIDTH;
}

volatile tt_l1_ptr uint32_t* wordAt(uint32_t address) {
  return reinterpret_cast<volatile tt_l1_ptr uint32_t*>(address);
}

/// Each member writes its part into the leader's buffer, and the leader multicasts them all.
///
/// Nobody asks for room. The buffer holds two exchanges, and a member makes its part of one only
/// after it has used the one before. So once the leader has had all parts of an exchange, the other
/// half of every member's buffer is free.
class Team {
public:
  Team(const Plan& plan, const Member& member) : plan(plan), member(member) {}

  void exchange() {
    cb_wait_front(kPartial, 1);
    cb_reserve_back(kGathered, plan.gatheredTiles);
    const uint32_t gathered = get_write_ptr(kGathered);
    sendPart(get_read_ptr(kPartial), gathered);
    cb_pop_front(kPartial, 1);
    ++done;
    if (member.rank == 0) {
      noc_semaphore_wait_min(wordAt(arrived), done * (plan.members - 1));
      share(gathered);
    } else {
      noc_semaphore_inc(atLeader(arrived), 1);
      noc_semaphore_wait_min(wordAt(shared), done);
    }
    cb_push_back(kGathered, plan.gatheredTiles);
  }

private:
  static constexpr uint32_t kElementBytes = sizeof(uint32_t);
  static constexpr uint32_t kTileBytes = TILE_HW * kElementBytes;

  void sendPart(uint32_t part, uint32_t gathered) const {
    if constexpr (kPartIsRow) {
      const uint32_t tile = gathered + member.rank / TILE_HEIGHT * kTileBytes;
      for (uint32_t half = 0; half < 2; ++half)
        noc_async_write(part + startOf(0, half) * kElementBytes,
                        atLeader(tile + startOf(member.rank % TILE_HEIGHT, half) * kElementBytes),
                        FACE_WIDTH * kElementBytes);
    } else {
      noc_async_write(part, atLeader(gathered + member.rank * kTileBytes), kTileBytes);
    }
    noc_async_write_barrier();
  }

  void share(uint32_t gathered) const {
    const auto& [low, high] = member.corners;
    const uint32_t others = (high[0] - low[0] + 1) * (high[1] - low[1] + 1) - 1;
    const bool inUpperFaces = kPartIsRow && plan.members <= FACE_HEIGHT;
    noc_semaphore_set(wordAt(shared), done);
    noc_async_write_multicast(gathered, atAll(gathered),
                              inUpperFaces ? kTileBytes / 2 : plan.gatheredTiles * kTileBytes,
                              others, /*linked=*/true);
#ifdef ARCH_BLACKHOLE // Its signal could pass the data.
    noc_async_writes_flushed();
#endif
    noc_semaphore_set_multicast(shared, atAll(shared), others);
    noc_async_writes_flushed();
  }

  static uint32_t x(const uint32_t* core) { return worker_logical_col_to_virtual_col[core[0]]; }
  static uint32_t y(const uint32_t* core) { return worker_logical_row_to_virtual_row[core[1]]; }

  uint64_t atLeader(uint32_t address) const {
    return get_noc_addr(x(member.leader), y(member.leader), address);
  }
  uint64_t atAll(uint32_t address) const {
    const uint32_t* start = member.corners[noc_index];
    const uint32_t* end = member.corners[1 - noc_index];
    return get_noc_multicast_addr(x(start), y(start), x(end), y(end), address);
  }

  const Plan& plan;
  const Member& member;
  const uint32_t arrived = get_semaphore(kArrived);
  const uint32_t shared = get_semaphore(kShared);
  uint32_t done = 0;
};

/// Stores the tile at `from`, or some rows of it. `index` counts the results of its line.
template <typename Accessor>
void deliver(const Plan& plan, const Accessor& result, uint32_t line, uint32_t index,
             uint32_t from) {
  constexpr uint32_t kElementBytes = get_tile_size(kResult) / TILE_HW;
  const uint32_t across = (plan.width + TILE_WIDTH - 1) / TILE_WIDTH;
  const uint32_t down = (plan.height + TILE_HEIGHT - 1) / TILE_HEIGHT;
  if constexpr (kDelivery == Delivery::Tiles) {
    noc_async_write_page(walk::pageAt(line * plan.length + plan.place(index), kAxes, 1, 0), result,
                         from);
  } else if constexpr (kDelivery == Delivery::PerLine) {
    noc_async_write_page(line * plan.results + index, result, from);
  } else if constexpr (kDelivery == Delivery::FirstRows) {
    const uint32_t matrix = line / across / plan.height;
    const uint32_t row = line / across % plan.height;
    const uint32_t page = (matrix * down + row / TILE_HEIGHT) * across + line % across;
    for (uint32_t half = 0; half < 2; ++half)
      noc_async_write_page(page, result, from + startOf(0, half) * kElementBytes,
                           FACE_WIDTH * kElementBytes,
                           startOf(row % TILE_HEIGHT, half) * kElementBytes);
  } else {
    const uint32_t top = line / across % down * TILE_HEIGHT;
    const uint32_t firstPage = line / across / down * plan.height + top;
    for (uint32_t row = 0; row < TILE_HEIGHT && top + row < plan.height; ++row)
      for (uint32_t half = 0, left = line % across * TILE_WIDTH; half < 2 && left < plan.width;
           ++half, left += FACE_WIDTH)
        noc_async_write_page(firstPage + row, result, from + startOf(row, half) * kElementBytes,
                             std::min<uint32_t>(FACE_WIDTH, plan.width - left) * kElementBytes,
                             left * kElementBytes);
  }
}

} // namespace

void kernel_main() {
  const auto result = TensorAccessor(kResultArgs, get_common_arg_val<uint32_t>(0));
  const auto plan = commonRecord<Plan>(1);
  const auto member = ownMember();
  constexpr bool kByPosition = kDelivery == Delivery::Tiles;
  const uint32_t count = kByPosition ? member.count : plan.results;
  Team team(plan, member);
  for (uint32_t line = member.firstLine; line < member.endLine; ++line) {
    if constexpr (kInTeam)
      for (uint32_t i = 0; i < plan.exchanges; ++i)
        team.exchange();
    for (uint32_t i = 0; i < count && kDelivery != Delivery::Shard; ++i) {
      cb_wait_front(kResult, 1);
      if (kByPosition || member.rank == 0)
        deliver(plan, result, line, kByPosition ? member.first + i : i, get_read_ptr(kResult));
      noc_async_writes_flushed();
      cb_pop_front(kResult, 1);
    }
  }
  noc_async_write_barrier();
  noc_async_atomic_barrier();
}
