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

/// Each member writes its part into the leader's buffer, perhaps by way of a relay's, and the
/// leader multicasts them all.
///
/// Nobody asks for room. The buffer holds two exchanges, and a member makes its part of one only
/// after it has used the one before. So once the leader has had all parts of an exchange, the other
/// half of every member's buffer is free.
class Team {
public:
  Team(const Plan& plan, const Member& member) : plan(plan), member(member) {}

  /// Whatever it can do before the part comes, it does then. Unless it `shares`, only the leader
  /// gets the parts.
  void exchange(bool shares) {
    const uint32_t rank = member.rank;
    const uint32_t children = member.children;
    const uint32_t rows = member.rows;
    const uint64_t parent = get_noc_addr(x(member.parent), y(member.parent), 0);
    const uint32_t tiles = plan.gatheredTiles;
    const uint32_t gathered = get_write_ptr(kGathered);
    const uint32_t place =
        gathered + (kPartIsRow ? rank / TILE_HEIGHT * kTileBytes +
                                     startOf(rank % TILE_HEIGHT, 0) * kElementBytes
                               : rank * kTileBytes);
    const uint64_t to = children == 0 ? parent + place : get_noc_addr(place);
    const Audience all = rank == 0 && shares ? audience() : Audience{};
    ++done;
    cb_wait_front(kPartial, 1);
    if (shares || rank == 0)
      cb_reserve_back(kGathered, tiles);
    send(get_read_ptr(kPartial), to, 1);
    if (children != 0) {
      noc_semaphore_wait_min(wordAt(arrived), done * children);
      if (rank != 0)
        send(place, parent + place, rows);
    }
    if (rank != 0)
      noc_semaphore_inc(parent + arrived, 1);
    if (shares)
      rank == 0 ? share(gathered, all) : noc_semaphore_wait_min(wordAt(shared), done);
    if (shares || rank == 0)
      cb_push_back(kGathered, tiles);
    cb_pop_front(kPartial, 1);
  }

private:
  static constexpr uint32_t kElementBytes = sizeof(uint32_t);
  static constexpr uint32_t kTileBytes = TILE_HW * kElementBytes;

  static void send(uint32_t from, uint64_t to, uint32_t parts) {
    if constexpr (kPartIsRow) {
      constexpr uint32_t kRight = startOf(0, 1) * kElementBytes;
      noc_async_write(from, to, parts * FACE_WIDTH * kElementBytes);
      noc_async_write(from + kRight, to + kRight, parts * FACE_WIDTH * kElementBytes);
    } else {
      noc_async_write(from, to, kTileBytes);
    }
    noc_async_write_barrier();
  }

  struct Audience {
    uint64_t cores;
    uint32_t count;
    uint32_t bytes;
  };

  Audience audience() const {
    const auto& [low, high] = member.corners;
    const uint32_t* start = member.corners[noc_index];
    const uint32_t* end = member.corners[1 - noc_index];
    const bool inUpperFaces = kPartIsRow && plan.members <= FACE_HEIGHT;
    return {get_noc_multicast_addr(x(start), y(start), x(end), y(end), 0),
            (high[0] - low[0] + 1) * (high[1] - low[1] + 1) - 1,
            inUpperFaces ? kTileBytes / 2 : plan.gatheredTiles * kTileBytes};
  }

  void share(uint32_t gathered, const Audience& all) const {
    noc_semaphore_set(wordAt(shared), done);
    noc_async_write_multicast(gathered, all.cores + gathered, all.bytes, all.count,
                              /*linked=*/true);
#ifdef ARCH_BLACKHOLE // Its signal could pass the data.
    noc_async_writes_flushed();
#endif
    noc_semaphore_set_multicast(shared, all.cores + shared, all.count);
    noc_async_writes_flushed();
  }

  static uint32_t x(const uint32_t* core) { return worker_logical_col_to_virtual_col[core[0]]; }
  static uint32_t y(const uint32_t* core) { return worker_logical_row_to_virtual_row[core[1]]; }

  const Plan& plan;
  const Member& member;
  const uint32_t arrived = get_semaphore(kArrived);
  const uint32_t shared = get_semaphore(kShared);
  uint32_t done = 0;
};

/// For the leader: stores the tile at `from`, or some of it. `index` counts the results of its
/// line.
template <typename Accessor>
void deliver(const Plan& plan, const Accessor& result, uint32_t line, uint32_t index,
             uint32_t from) {
  constexpr uint32_t kElementBytes = get_tile_size(kResult) / TILE_HW;
  const uint32_t across = (plan.width + TILE_WIDTH - 1) / TILE_WIDTH;
  const uint32_t down = (plan.height + TILE_HEIGHT - 1) / TILE_HEIGHT;
  if constexpr (kDelivery == Delivery::PerLine) {
    noc_async_write_page(line * plan.results + index, result, from);
  } else if constexpr (kDelivery == Delivery::FirstRows) {
    const uint32_t matrix = line / across / plan.height;
    const uint32_t row = line / across % plan.height;
    const uint32_t page = (matrix * down + row / TILE_HEIGHT) * across + line % across;
    for (uint32_t half = 0; half < 2; ++half)
      noc_async_write_page(page, result, from + startOf(0, half) * kElementBytes,
                           FACE_WIDTH * kElementBytes,
                           startOf(row % TILE_HEIGHT, half) * kElementBytes);
  } else if constexpr (kDelivery == Delivery::Elements) {
    const uint32_t offset = line % plan.width * kElementBytes;
    const uint32_t aligned = get_write_ptr(kAligned) + offset % L1_ALIGNMENT;
    *wordAt(aligned) = *wordAt(from);
    noc_async_write_page(line / plan.width, result, aligned, kElementBytes, offset);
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

/// Stores a tile for each of the member's positions, a few at a time.
class Positions {
public:
  Positions(const Plan& plan, const Member& member) : plan(plan), member(member) {}

  template <typename Accessor>
  void deliver(const Accessor& result, uint32_t line) const {
    // A short part's first tiles should not wait for the others.
    const uint32_t group = member.count > kBatch ? kGroup : 1;
    for (uint32_t done = 0; done < member.count; done += group) {
      const uint32_t tiles = std::min(group, member.count - done);
      uint64_t targets[kGroup];
      for (uint32_t i = 0; i < tiles; ++i)
        targets[i] = result.get_noc_addr(
            walk::pageAt(line * plan.length + plan.place(member.first + done + i), kAxes, 1, 0));
      const uint32_t front = get_read_ptr(kResult);
      const uint32_t turn = group == 1 ? 0 : member.turn % kGroup;
      cb_wait_front(kResult, tiles);
      inTurn(tiles, turn, [&](uint32_t i) {
        const uint32_t tile = front + i * kTileBytes;
        noc_async_write(tile < end ? tile : tile - (end - ring), targets[i], kTileBytes);
      });
      noc_async_writes_flushed();
      for (uint32_t i = 0; i < tiles; ++i) // They may pass the end of the ring.
        cb_pop_front(kResult, 1);
    }
  }

private:
  static constexpr uint32_t kGroup = kBatch / 2;
  static constexpr uint32_t kTileBytes = get_tile_size(kResult);

  const Plan& plan;
  const Member& member;
  const uint32_t ring = get_read_ptr(kResult);
  const uint32_t end = ring + get_local_cb_interface(kResult).fifo_num_pages * kTileBytes;
};

} // namespace

void kernel_main() {
  const auto result = TensorAccessor(kResultArgs, get_common_arg_val<uint32_t>(0));
  const auto plan = commonRecord<Plan>(1);
  const auto member = ownMember();
  const Positions positions(plan, member);
  Team team(plan, member);
  for (uint32_t line = member.firstLine; line < member.endLine; ++line) {
    if constexpr (kInTeam)
      for (uint32_t i = 0; i < plan.exchanges; ++i)
        team.exchange(!leaderDelivers(kDelivery) || line + 1 != member.endLine ||
                      i + 1 != plan.exchanges);
    if constexpr (kDelivery == Delivery::Tiles)
      positions.deliver(result, line);
    for (uint32_t i = 0; leaderDelivers(kDelivery) && i < plan.results; ++i) {
      cb_wait_front(kResult, 1);
      if (member.rank == 0)
        deliver(plan, result, line, i, get_read_ptr(kResult));
      noc_async_writes_flushed();
      cb_pop_front(kResult, 1);
    }
  }
  noc_async_write_barrier();
  noc_async_atomic_barrier();
}
