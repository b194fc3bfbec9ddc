#include "tensix/data/numerics/SmallTiles.h"

#include <cstring>
#include <vector>

namespace tw::tensix {
namespace {

constexpr TileShape kFull;

struct alignas(64) Room {
  std::byte bytes[kSlotBytes];
};

/// Copies rows of faces from one tile to another. In a block float, each has its own exponent.
struct RowCopier {
  /// Both count elements.
  void copy(uint32_t fromOffset, uint32_t toOffset) const {
    const uint32_t source = fromOffset / kFaceSide;
    const uint32_t target = toOffset / kFaceSide;
    const bool blocks = isBlockFloat(format);
    const uint32_t bytes =
        (info(format).tileBytes - blocks * kFull.exponentBytes()) / (kTileElements / kFaceSide);
    if (blocks)
      to[target] = from[source];
    std::memcpy(to + blocks * toShape.exponentBytes() + target * bytes,
                from + blocks * fromShape.exponentBytes() + source * bytes, bytes);
  }

  DataFormat format;
  const std::byte* from;
  TileShape fromShape;
  std::byte* to;
  TileShape toShape;
};

/// The rest of the tile is zero or, if it `repeats`, the small tile again.
void widen(const std::byte* tile, DataFormat format, TileShape shape, bool repeats, Room& room) {
  const RowCopier copier = {format, tile, shape, room.bytes, kFull};
  const TileShape filled = repeats ? kFull : shape;
  std::memset(room.bytes, 0, info(format).tileBytes);
  for (uint32_t row = 0; row < filled.height; ++row)
    for (uint32_t column = 0; column < filled.width; column += kFaceSide)
      copier.copy(shape.offsetOf(row % shape.height, column % shape.width),
                  tileOffset(row, column));
}

/// The n-th face of the data meets the first row of the scaler's n-th, wherever the two lie.
void widenScaler(const Command& command, const std::byte* scaler, Room& room) {
  const RowCopier copier = {command.formatB, scaler, command.tileB, room.bytes, kFull};
  const TileShape data = command.tileA;
  std::memset(room.bytes, 0, info(command.formatB).tileBytes);
  for (uint32_t down = 0; down < 2; ++down) {
    for (uint32_t across = 0; across < 2; ++across) {
      const uint32_t face = std::min(down, data.facesDown() - 1) * data.facesAcross() +
                            std::min(across, data.facesAcross() - 1);
      copier.copy(face % command.tileB.faces() * command.tileB.faceRows() * kFaceSide,
                  tileOffset(down * kFaceSide, across * kFaceSide));
    }
  }
}

} // namespace

FpuOperands widened(const Command& command, const FpuOperands& operands) {
  thread_local std::vector<Room> rooms(kDstSlots + 1); // Too much for the stack of a fiber.
  FpuOperands full = operands;
  for (size_t i = 0; i < operands.count; ++i) {
    const bool first = i < command.rows;
    const TileShape shape = first ? command.tileA : command.tileB;
    if (!first && command.op >= abi::FpuOp::Sum)
      widenScaler(command, operands.tiles[i], rooms[i]);
    else if (!shape.isFull())
      widen(operands.tiles[i], first ? command.formatA : command.formatB, shape,
            command.op == abi::FpuOp::Max, rooms[i]);
    else
      continue;
    full.tiles[i] = rooms[i].bytes;
  }
  return full;
}

void packSmallTile(const Command& command, void (*pack)(const Command&)) {
  const TileShape shape = command.tileA;
  Room room;
  if (command.accumulate != 0)
    widen(command.out, command.formatA, shape, false, room);
  Command whole = command;
  whole.out = room.bytes;
  pack(whole);

  const RowCopier copier = {command.formatA, room.bytes, kFull, command.out, shape};
  if (isBlockFloat(command.formatA))
    std::memset(command.out, 0, shape.exponentBytes());
  for (uint32_t row = 0; row < shape.height; ++row)
    for (uint32_t column = 0; column < shape.width; column += kFaceSide)
      copier.copy(tileOffset(row, column), shape.offsetOf(row, column));
}

} // namespace tw::tensix
