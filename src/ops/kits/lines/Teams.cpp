#include "ops/kits/lines/Teams.h"

namespace tw::ops {
namespace {

using tensix::Coord;

/// Beyond this, a team that exchanges whole tiles needs too much L1 for them.
constexpr uint32_t kMostWholeParts = 32;

constexpr uint32_t kMostWithoutRelays = 24;

/// `coreOf` gives the core of each rank in the team.
void place(lines::Member& member, const LineSpace& space, uint32_t size,
           const std::function<Coord(uint32_t)>& coreOf, const NodeRange& box) {
  const bool hasRelays = size > kMostWithoutRelays && (space.overRows() || space.overColumns());
  const uint32_t group = hasRelays ? lines::kRelayed : size;
  const uint32_t within = member.rank % group;
  const Coord parent = coreOf(within == 0 ? 0 : member.rank - within);
  member.parent[0] = parent.x;
  member.parent[1] = parent.y;
  member.rows = within == 0 ? std::min(group, size - member.rank) : 1;
  member.children = member.rows - 1 + (member.rank == 0 ? (size - 1) / group : 0);
  std::ranges::copy(box.first, member.corners[0]);
  std::ranges::copy(box.last, member.corners[1]);
}

NodeRange boxAround(std::span<const Coord> cores) {
  const auto [left, right] = std::ranges::minmax(cores, {}, &Coord::x);
  const auto [top, bottom] = std::ranges::minmax(cores, {}, &Coord::y);
  return {{left.x, top.y}, {right.x, bottom.y}};
}

/// The shards of one row of shards are a team. Its multicast must not reach another team.
std::optional<Teams> onShards(const Tensor& input, const LineSpace& space) {
  const MemoryConfig& memory = input.memoryConfig();
  if (!memory.shardSpec || memory.layout == TensorMemoryLayout::NdSharded ||
      memory.space != tensix::MemorySpace::L1 || input.layout() != Layout::Tile ||
      space.overRows() || space.axes.size() != 1 || !space.overColumns())
    return std::nullopt;
  const std::vector<Coord>& cores = input.buffer()->sharding()->cores;
  const uint32_t rows = memory.shardSpec->shape[0] / kTileSide;
  const uint32_t pitch = memory.shardSpec->shape[1] / kTileSide;
  Teams teams = {dividedUp(space.length(), pitch), pitch, rows, true};
  const uint32_t count = dividedUp(space.count(), rows);
  if (count * teams.size > cores.size())
    return std::nullopt;
  const auto used = std::span(cores).first(count * teams.size);
  for (uint32_t team = 0; team < count; ++team) {
    const auto own = used.subspan(team * teams.size, teams.size);
    const NodeRange box = boxAround(own);
    const auto inBox = [&](Coord core) { return box.contains(core.x, core.y); };
    if (std::ranges::count_if(used, inBox) != teams.size)
      return std::nullopt;
    for (uint32_t rank = 0; rank < teams.size; ++rank) {
      lines::Member member = {team * rows, std::min((team + 1) * rows, space.count()), rank * pitch,
                              std::min(pitch, space.length() - rank * pitch), rank};
      place(member, space, teams.size, [&](uint32_t each) { return own[each]; }, box);
      teams.nodes.push_back({own[rank], member});
    }
  }
  return teams;
}

/// Teams of one shape in an area.
struct Tiling {
  Grid team;
  Grid places; ///< For a team.
  uint32_t count;
  uint64_t cycles;
};

Teams dealt(const LineSpace& space, const NodeRange& area, const Tiling& tiling) {
  const uint32_t size = tiling.team.size();
  const uint32_t length = space.length();
  const WorkSplit work = {{tiling.count, 1}, space.count()};
  const WorkSplit parts = {tiling.team, length};
  Teams teams = {size, parts.mostPerNode(), work.mostPerNode()};
  for (uint32_t team = 0; team < tiling.count; ++team) {
    // Along diagonals, so that a few teams share few links of the NoC.
    const uint32_t row = team % tiling.places.y;
    const uint32_t column = (team / tiling.places.y + row) % tiling.places.x;
    const uint32_t left = area.first[0] + column * tiling.team.x;
    const uint32_t top = area.first[1] + row * tiling.team.y;
    const auto coreOf = [&](uint32_t rank) {
      return Coord(left + rank % tiling.team.x, top + rank / tiling.team.x);
    };
    for (uint32_t rank = 0; rank < size; ++rank) {
      lines::Member member = {work.begin(team), work.begin(team + 1), parts.begin(rank),
                              parts.begin(rank + 1) - parts.begin(rank), rank};
      place(member, space, size, coreOf,
            {{left, top}, {left + tiling.team.x - 1, top + tiling.team.y - 1}});
      teams.nodes.push_back({coreOf(rank), member});
    }
  }
  return teams;
}

/// Roughly, as measured on Wormhole.
uint64_t cyclesOfLine(const LineSpace& space, const LineCosts& costs, uint32_t members) {
  constexpr uint32_t kFold = 600;
  constexpr uint32_t kExchange = 1500;
  const uint32_t perMember = space.overRows() || space.overColumns() ? 40 : 450;
  const uint32_t exchange = members == 1 ? 0 : kExchange + members * perMember;
  return uint64_t{dividedUp(space.length(), members)} * costs.cyclesPerTile +
         costs.exchanges * (kFold + exchange);
}

} // namespace

Shape LineSpace::extents() const {
  Shape result = flat ? shape : tilesOf(shape);
  if (flat)
    result.back() = dividedUp(shape.back(), kTileElements);
  return result;
}

uint32_t LineSpace::length() const {
  const Shape all = extents();
  uint32_t tiles = 1;
  for (const uint32_t axis : axes)
    tiles *= all[axis];
  return tiles;
}

uint32_t LineSpace::count() const { return TensorSpec{extents()}.elements() / length(); }
bool LineSpace::overRows() const { return flat || std::ranges::count(axes, shape.size() - 2) != 0; }
bool LineSpace::overColumns() const { return std::ranges::count(axes, shape.size() - 1) != 0; }

std::vector<Teams> possibleTeams(const Tensor& input, const LineSpace& space,
                                 const LineCosts& costs, const std::optional<NodeRange>& area) {
  const Grid workers = input.device()->chip().workers;
  const NodeRange box = area.value_or(NodeRange{{0, 0}, {workers.x - 1, workers.y - 1}});
  const Grid room = {box.last[0] - box.first[0] + 1, box.last[1] - box.first[1] + 1};
  const uint32_t largest = std::min(
      space.length(), space.overRows() || space.overColumns() ? room.size() : kMostWholeParts);
  std::vector<Tiling> tilings;
  for (uint32_t y = 1; y <= room.y; ++y) {
    for (uint32_t x = 1; x <= room.x && x * y <= largest; ++x) {
      const uint32_t each = dividedUp(space.count(), (room.x / x) * (room.y / y));
      tilings.push_back({{x, y},
                         {room.x / x, room.y / y},
                         dividedUp(space.count(), each),
                         std::max(each * cyclesOfLine(space, costs, x * y), costs.enough)});
    }
  }
  std::ranges::sort(tilings, {}, [](const Tiling& each) {
    return std::tuple(each.cycles, each.team.size(), each.team.y);
  });

  std::vector<Teams> all;
  if (std::optional<Teams> own = area ? std::nullopt : onShards(input, space))
    all.push_back(std::move(*own));
  uint32_t shortest = UINT32_MAX;
  for (const Tiling& tiling : tilings) {
    if (const uint32_t pitch = dividedUp(space.length(), tiling.team.size()); pitch < shortest) {
      all.push_back(dealt(space, box, tiling));
      shortest = pitch;
    }
  }
  return all;
}

std::optional<NodeRange> areaOf(std::string_view argument, const std::optional<Cores>& cores,
                                const Device& device) {
  if (!cores)
    return std::nullopt;
  const Grid workers = device.chip().workers;
  if (cores->empty())
    refuse(argument, "at least one core", "none");
  std::vector<bool> has(workers.size());
  for (const auto& core : *cores) {
    if (core.x >= workers.x || core.y >= workers.y)
      refuse(argument, concat("within the chip's ", workers.x, " x ", workers.y, " cores"),
             concat("with the core (", uint32_t{core.x}, ", ", uint32_t{core.y}, ")"));
    has[core.y * workers.x + core.x] = true;
  }
  NodeRange best = {};
  uint32_t most = 0;
  for (const auto& corner : *cores) {
    uint32_t end = workers.x;
    for (uint32_t y = corner.y; y < workers.y && has[y * workers.x + corner.x]; ++y) {
      const auto row = has.begin() + y * workers.x;
      end = std::find(row + corner.x, row + end, false) - row;
      if (const uint32_t size = (end - corner.x) * (y - corner.y + 1); size > most) {
        best = {{corner.x, corner.y}, {end - 1, y}};
        most = size;
      }
    }
  }
  return best;
}

} // namespace tw::ops
