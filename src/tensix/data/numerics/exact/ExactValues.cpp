#include "tensix/data/numerics/exact/ExactValues.h"

#include "tensix/data/numerics/TileMath.h"
#include "tensix/data/numerics/exact/AddedError.h"

#include <functional>

namespace tw::tensix {
namespace {

bool isNarrowFloat(DataFormat format) {
  return format == DataFormat::BFloat16 || isBlockFloat(format);
}

size_t distance(const std::byte* from, const std::byte* to) {
  return reinterpret_cast<uintptr_t>(to) - reinterpret_cast<uintptr_t>(from);
}

} // namespace

struct CarriedValues {
  const std::byte* from; ///< Where the notes think that they are.
  ExactValues::Notes notes;
};

ExactValues::Home& ExactValues::homeOf(const std::byte* bytes) const {
  return homes[std::min({distance(memories.l1, bytes) / memories.l1Bytes,
                         distance(memories.registers, bytes) / memories.registerBytes,
                         size_t{memories.cores}})];
}

bool ExactValues::isInTensor(const std::byte* bytes) const {
  if (const size_t offset = distance(memories.l1, bytes);
      offset < memories.cores * memories.l1Bytes)
    return offset % memories.l1Bytes >= memories.tensorsBegin;
  return distance(memories.registers, bytes) >= memories.cores * memories.registerBytes;
}

void ExactValues::forget(const std::byte* bytes, size_t size) {
  Home& home = homeOf(bytes);
  const std::scoped_lock lock(home.mutex);
  home.notes.erase(bytes, size);
}

bool ExactValues::knows(const std::byte* bytes, size_t size) const {
  Home& home = homeOf(bytes);
  const std::scoped_lock lock(home.mutex);
  return !home.notes.within(bytes, size).empty();
}

std::shared_ptr<const CarriedValues> ExactValues::carry(const std::byte* bytes, size_t size) const {
  auto carried = std::make_shared<CarriedValues>(bytes);
  Home& home = homeOf(bytes);
  const std::scoped_lock lock(home.mutex);
  carried->notes.replace(bytes, size, home.notes.within(bytes, size));
  return carried;
}

void ExactValues::restore(const CarriedValues& carried, size_t offset, const std::byte* to,
                          size_t size) {
  if (tensorsRound && isInTensor(to))
    return;
  Home& home = homeOf(to);
  const std::scoped_lock lock(home.mutex);
  home.notes.replace(to, size, carried.notes.within(carried.from + offset, size));
}

void ExactValues::copied(const std::byte* from, const std::byte* to, size_t size) {
  Home& source = homeOf(from);
  Home& target = homeOf(to);
  // Where tensors round, DRAM has no notes, and all cores would queue for its lock.
  const auto hasNotes = [&](const Home& home) { return !tensorsRound || &home != &homes.back(); };
  if (!hasNotes(target))
    return;
  Notes::Pieces moved;
  if (hasNotes(source) && !(tensorsRound && isInTensor(to))) {
    const std::scoped_lock lock(source.mutex);
    moved = source.notes.within(from, size);
  }
  const std::scoped_lock lock(target.mutex);
  target.notes.replace(to, size, std::move(moved));
}

void ExactValues::read(const std::byte* bytes, DataFormat format, std::span<float> values) const {
  decodeElements(bytes, format, values);
  Home& home = homeOf(bytes);
  const std::scoped_lock lock(home.mutex);
  home.notes.forEach(bytes, bytesOf(format, values.size()),
                     [&](size_t position, const auto& piece) {
                       const WideTile& wide = *piece.note;
                       if (wide.format != format)
                         return;
                       if (values.size() == kTileElements && piece.size == info(format).tileBytes)
                         std::ranges::copy(wide.values, values.begin());
                       else
                         forEachCopiedElement(
                             format, values.size(), position, piece.offset, piece.size,
                             [&](size_t here, size_t there) { values[here] = wide.values[there]; });
                     });
}

void ExactValues::widen(const std::byte*& tiles, DataFormat& format, TileShape shape,
                        uint32_t& stride, std::span<FloatTile> room) const {
  if (!tiles || !isNarrowFloat(format))
    return;
  for (size_t i = 0; i < room.size(); ++i)
    read(tiles + i * stride, format, std::span(room[i]).first(shape.elements()));
  tiles = std::as_bytes(room).data();
  format = DataFormat::Float32;
  stride = sizeof(FloatTile);
}

void ExactValues::compute(Command command) const {
  // A matmul step reads rows + columns tiles, which is too much for the stack of a fiber.
  thread_local std::vector<FloatTile> operands(kDstSlots + 1);
  if (command.kind == Command::Kind::Fpu) {
    const std::span<FloatTile> room = operands;
    widen(command.a, command.formatA, command.tileA, command.words[0], room.first(command.rows));
    widen(command.b, command.formatB, command.tileB, command.words[1], room.last(command.columns));
  }
  execute(withoutRounding(command));
}

void ExactValues::pack(const Command& command) {
  std::byte* tile = command.out;
  const DataFormat format = command.formatA;
  if (!isNarrowFloat(format)) {
    execute(withoutRounding(command));
    forget(tile, command.bytesA());
    return;
  }
  auto wide = std::make_shared<WideTile>(format);
  const std::span values = std::span(wide->values).first(command.tileA.elements());
  if (command.accumulate)
    read(tile, format, values);
  if (isChips(command.arithmetic))
    packWithError(command, wide->values);
  else
    packExactly(command, wide->values);
  // Rounded as the host does, since these bytes may be the final result.
  encodeElements(values, format, tile);
  Home& home = homeOf(tile);
  const std::scoped_lock lock(home.mutex);
  home.notes.set(tile, {std::move(wide), command.bytesA()});
}

void ExactValues::run(const Command& command) {
  switch (command.kind) {
  case Command::Kind::Copy:
    execute(command);
    copied(command.a, command.out, command.words[0]);
    break;
  case Command::Kind::Tilize:
  case Command::Kind::Untilize:
    execute(command);
    forEachRun(command, std::bind_front(&ExactValues::copied, this));
    break;
  case Command::Kind::Pack:
    pack(command);
    break;
  case Command::Kind::Await:
  case Command::Kind::Compare:
  case Command::Kind::Probe:
  case Command::Kind::Clear:
    execute(command);
    break;
  default: // It computes in DST.
    if (isChips(command.arithmetic))
      computeWithError(command, [&] { compute(command); });
    else
      compute(command);
  }
}

} // namespace tw::tensix
