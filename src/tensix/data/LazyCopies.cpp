#include "tensix/data/LazyCopies.h"

#include "tensix/data/numerics/Probe.h"
#include "tensix/data/numerics/TileMath.h"

#include <algorithm>
#include <cstring>

namespace tw::tensix {

void LazyCopies::cover(const Areas& newAreas, uint32_t count) {
  areas = newAreas;
  extent = areas.bytes == 0 ? 0 : (count - 1) * areas.stride + areas.bytes;
}

std::span<LazyCopies::Note> LazyCopies::notesOf(const std::byte* at, size_t bytes) const {
  const size_t offset = offsetOf(at);
  if (offset >= extent || bytes == 0)
    return {};
  return {notes() + offset / kPieceBytes,
          notes() + (std::min(offset + bytes, extent) - 1) / kPieceBytes + 1};
}

const std::byte* LazyCopies::originalOf(const std::byte* at, size_t bytes) const {
  const std::span<const Note> pieces = notesOf(at, bytes);
  const size_t within = offsetOf(at) % kPieceBytes;
  if (within + bytes > pieces.size() * kPieceBytes || pieces.empty() || !pieces[0])
    return nullptr;
  for (size_t i = 1; i < pieces.size(); ++i)
    if (pieces[i] != pieces[i - 1] + kPieceBytes)
      return nullptr;
  return pieces[0] + within;
}

void LazyCopies::settle(const std::byte* at, size_t bytes, bool replaced) {
  for (Note& note : notesOf(at, bytes)) {
    if (!note)
      continue;
    std::byte* piece = areas.first + (&note - notes()) * kPieceBytes;
    if (!replaced || piece < at || piece + kPieceBytes > at + bytes)
      std::memcpy(piece, note, kPieceBytes);
    note = nullptr;
  }
}

const std::byte* LazyCopies::forReading(const std::byte* at, size_t bytes) {
  if (const std::byte* original = originalOf(at, bytes))
    return original;
  settle(at, bytes);
  return at;
}

void LazyCopies::complete(uint32_t area) { settle(areas.first + area * areas.stride, areas.bytes); }

void LazyCopies::forget(uint32_t area) {
  std::ranges::fill(notesOf(areas.first + area * areas.stride, areas.bytes), nullptr);
}

void LazyCopies::copy(Command command) {
  const size_t bytes = command.words[0];
  const std::byte* source = forReading(command.a, bytes);
  const size_t offset = offsetOf(command.out);
  if ((command.fromConstant || source != command.a) && offset < extent &&
      (offset | bytes) % kPieceBytes == 0 && offset % areas.stride + bytes <= areas.bytes) {
    for (size_t done = 0; done < bytes; done += kPieceBytes)
      notes()[(offset + done) / kPieceBytes] = source + done;
    return;
  }
  settle(command.out, bytes, true);
  command.a = source;
  execute(command);
}

void LazyCopies::run(const Command& command) {
  const size_t tileBytes = command.bytesA();
  switch (command.kind) {
  case Command::Kind::Copy:
    copy(command);
    return;
  case Command::Kind::Compare: {
    Command direct = command;
    direct.a = forReading(command.a, command.words[0]);
    direct.b = forReading(command.b, command.words[0]);
    execute(direct);
    return;
  }
  case Command::Kind::Probe:
  case Command::Kind::Fpu: {
    FpuOperands operands = operandsOf(command);
    for (size_t i = 0; i < operands.count; ++i)
      operands.tiles[i] =
          forReading(operands.tiles[i], i < command.rows ? tileBytes : command.bytesB());
    (command.kind == Command::Kind::Fpu ? executeFpu : executeProbe)(command, operands);
    return;
  }
  case Command::Kind::Pack:
    settle(command.out, tileBytes, command.accumulate == 0);
    break;
  case Command::Kind::Tilize:
  case Command::Kind::Untilize:
    settle(command.kind == Command::Kind::Tilize ? command.a : command.out,
           size_t{kTileSide - 1} * command.words[0] + tileBytes / kTileSide);
    break;
  case Command::Kind::Await:
  case Command::Kind::Sfpu:
  case Command::Kind::Vector:
  case Command::Kind::Clear:
    break;
  }
  execute(command);
}

void LazyCopies::prefetch(const Command& command) const {
  const auto fetch = [](const std::byte* from, size_t bytes) {
    constexpr size_t kLineBytes = 64;
    for (size_t offset = 0; offset < std::min(bytes, kPieceBytes); offset += kLineBytes)
      __builtin_prefetch(from + offset, 0, 2);
  };
  if (command.kind == Command::Kind::Copy && !command.fromConstant) {
    fetch(command.out, command.words[0]);
  } else if (command.kind == Command::Kind::Pack) {
    fetch(command.out, kPieceBytes);
  } else if (command.kind == Command::Kind::Fpu) {
    const FpuOperands operands = operandsOf(command);
    for (size_t i = 0; i < operands.count; ++i)
      if (const std::byte* original = originalOf(operands.tiles[i], 1))
        fetch(original, kPieceBytes);
  }
}

} // namespace tw::tensix
