#include "tensix/observe/values/ExactValues.h"

#include "tensix/data/numerics/TileMath.h"

namespace tw::tensix {
namespace {

bool isNarrowFloat(DataFormat format) {
  return format == DataFormat::BFloat16 || isBlockFloat(format);
}

} // namespace

void ExactValues::read(const std::byte* tile, DataFormat format, FloatTile& values) const {
  decodeElements(tile, format, values);
  notes.forEach(tile, info(format).tileBytes, [&](size_t position, const auto& piece) {
    if (piece.note->format == format)
      forEachCopiedElement(
          format, position, piece.offset, piece.size,
          [&](size_t here, size_t there) { values[here] = piece.note->values[there]; });
  });
}

void ExactValues::widen(const std::byte*& tiles, DataFormat& format, uint32_t& stride,
                        std::span<FloatTile> room) const {
  if (!tiles || !isNarrowFloat(format))
    return;
  for (size_t i = 0; i < room.size(); ++i)
    read(tiles + i * stride, format, room[i]);
  tiles = std::as_bytes(room).data();
  format = DataFormat::Float32;
  stride = sizeof(FloatTile);
}

void ExactValues::pack(Command command) {
  std::byte* tile = command.out;
  const DataFormat format = command.formatA;
  if (!isNarrowFloat(format)) {
    execute(command);
    forget(tile, info(format).tileBytes);
    return;
  }
  auto wide = std::make_shared<WideTile>(format);
  if (command.accumulate)
    read(tile, format, wide->values);
  command.formatA = DataFormat::Float32;
  command.out = reinterpret_cast<std::byte*>(wide->values.data());
  execute(command);
  // Rounded as the host does, since these bytes may be the final result.
  if (isBlockFloat(format))
    encodeBlockFloat(wide->values.data(), format, BlockFloatRounding::Host, tile);
  else
    std::ranges::transform(wide->values, reinterpret_cast<uint16_t*>(tile), toBFloat16);
  notes.set(tile, {std::move(wide), info(format).tileBytes});
}

void ExactValues::run(Command command) {
  command.wideDst = true;
  if (command.kind == Command::Kind::Pack) {
    pack(command);
    return;
  }
  if (command.kind == Command::Kind::Fpu) {
    const std::span<FloatTile> room = operands;
    widen(command.a, command.formatA, command.words[0], room.first(command.rows));
    widen(command.b, command.formatB, command.words[1], room.last(command.columns));
  }
  execute(command);
}

} // namespace tw::tensix
