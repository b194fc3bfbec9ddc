#include "tensix/data/numerics/exact/AddedError.h"

#include "tensix/data/numerics/TileMath.h"
#include "tensix/data/numerics/vector/Interpreter.h"

#include <cmath>
#include <vector>

namespace tw::tensix {
namespace {

std::byte* bytesIn(FloatTile& tile) { return reinterpret_cast<std::byte*>(tile.data()); }

/// What the command's DST can hold of a slot.
void cut(const Command& command, const std::byte* slot, FloatTile& held) {
  std::memcpy(held.data(), slot, kSlotBytes);
  if (!command.wideDst)
    for (float& value : held)
      value = fromBFloat16(toBFloat16(value));
}

/// `rounded` and `unrounded` are the results for the cut operands.
void addDifference(const FloatTile& rounded, const FloatTile& unrounded, float* exact) {
  for (size_t i = 0; i < kTileElements; ++i) {
    const float sum = exact[i] + (rounded[i] - unrounded[i]);
    const bool isSame =
        std::bit_cast<uint32_t>(rounded[i]) == std::bit_cast<uint32_t>(unrounded[i]);
    const float changed = exact[i] == unrounded[i] || !std::isfinite(sum) ? rounded[i] : sum;
    exact[i] = isSame ? exact[i] : changed;
  }
}

void computeVector(const Command& command, const std::function<void()>& computeExactly,
                   std::span<FloatTile> rounded, std::span<FloatTile> unrounded) {
  const VectorProgram& program = programOf(command);
  for (uint32_t slot = 0; slot < kDstSlots; ++slot) {
    if (((program.reads | program.writes) >> slot & 1) != 0) {
      cut(command, command.out + slot * kSlotBytes, rounded[slot]);
      unrounded[slot] = rounded[slot];
    }
  }
  executeVectorAside(command, bytesIn(rounded.front()));
  executeVectorAside(withoutRounding(command), bytesIn(unrounded.front()));
  computeExactly();
  for (uint32_t slot = 0; slot < kDstSlots; ++slot)
    if (program.effects[slot].stored != 0 && program.effects[slot].elements == DstElements::Floats)
      addDifference(rounded[slot], unrounded[slot],
                    reinterpret_cast<float*>(command.out + slot * kSlotBytes));
}

} // namespace

void computeWithError(const Command& command, const std::function<void()>& computeExactly) {
  thread_local std::vector<FloatTile> room(2 * kDstSlots + 3);
  if (command.kind == Command::Kind::Vector) {
    computeVector(command, computeExactly, room, std::span(room).subspan(kDstSlots));
    return;
  }
  const size_t count = size_t{command.rows} * command.columns;
  const std::span rounded = std::span(room).first(count);
  const std::span unrounded = std::span(room).subspan(kDstSlots, count);
  for (size_t i = 0; i < count; ++i) {
    cut(command, command.out + i * kSlotBytes, rounded[i]);
    unrounded[i] = rounded[i];
  }

  // The narrow bytes in L1 are the cut form of their values already.
  Command onCut = command;
  FloatTile* spare = &room[2 * kDstSlots];
  for (const std::byte** operand : {&onCut.a, &onCut.b, &onCut.c}) {
    if (*operand && (command.kind == Command::Kind::Sfpu || *operand == command.out)) {
      cut(command, *operand, *spare);
      *operand = bytesIn(*spare++);
    }
  }
  onCut.out = bytesIn(rounded.front());
  execute(onCut);
  onCut.out = bytesIn(unrounded.front());
  execute(withoutRounding(onCut));

  computeExactly();
  for (size_t i = 0; i < count; ++i)
    addDifference(rounded[i], unrounded[i], reinterpret_cast<float*>(command.out + i * kSlotBytes));
}

void packExactly(const Command& command, FloatTile& tile) {
  Command exact = withoutRounding(command);
  exact.formatA = DataFormat::Float32;
  exact.out = bytesIn(tile);
  execute(exact);
}

void packWithError(const Command& command, FloatTile& tile) {
  FloatTile slot;
  FloatTile page;
  cut(command, command.a, slot);
  Command onCut = command;
  onCut.formatA = command.formatB;
  onCut.a = bytesIn(slot);
  onCut.out = bytesIn(page);

  const auto used = [&](FloatTile& values) {
    return std::span(values).first(command.tileA.elements());
  };
  FloatTile unrounded = {};
  if (command.accumulate) {
    encodeElements(used(tile), onCut.formatA, onCut.out);
    decodeElements(onCut.out, onCut.formatA, used(unrounded));
  }
  packExactly(onCut, unrounded);
  execute(onCut);
  FloatTile rounded = {};
  decodeElements(onCut.out, onCut.formatA, used(rounded));

  packExactly(command, tile);
  addDifference(rounded, unrounded, tile.data());
}

} // namespace tw::tensix
