#include "tensix/data/numerics/Probe.h"

#include "tensix/data/numerics/Elements.h"
#include "tensix/data/numerics/SmallTiles.h"

#include <atomic>
#include <cmath>

namespace tw::tensix {
namespace {

/// Whoever adds this to a score means to remove it from a softmax.
constexpr float kMasking = -1e4F;

class Probe {
public:
  Probe(const Command& command, const FpuOperands& operands)
      : command(command), operands(command.hasSmallTiles() ? widened(command, operands) : operands),
        dataRows(side(0)), dataColumns(side(1)),
        rows(std::min<uint32_t>(side(2), command.tileA.height)),
        columns(command.op == abi::FpuOp::Matmul
                    ? side(3)
                    : std::min<uint32_t>(side(3), command.tileA.width)) {}

  bool answer() const {
    switch (static_cast<Question>(command.function)) {
    case Question::IsNonzero:
      return anyDoubtful([](float a, float) { return a != 0; });
    case Question::AddsTo:
      return anyDoubtful([](float a, float b) { return a != 0 && b > kMasking; });
    case Question::Exceeds:
      return anyDoubtful([](float a, float b) { return !(a <= b); });
    case Question::Undercuts:
      return anyDoubtful([](float a, float b) { return !(a >= b); });
    case Question::WinsLine:
      return winsLine();
    case Question::GivesTerm:
      return givesTerm();
    }
    return false;
  }

private:
  uint32_t side(uint32_t field) const { return kTileSide - (command.words[2] >> 8 * field & 0xFF); }

  FloatTile tile(size_t index) const {
    FloatTile elements = {};
    if (index < operands.count)
      decodeElements(operands.tiles[index],
                     index < command.rows ? command.formatA : command.formatB, elements);
    return elements;
  }

  template <typename Holds>
  bool anyDoubtful(Holds holds) const {
    const FloatTile a = tile(0);
    const FloatTile b = tile(1);
    for (uint32_t row = 0; row < rows; ++row)
      for (uint32_t column = row < dataRows ? dataColumns : 0; column < columns; ++column)
        if (holds(a[tileOffset(row, column)], b[tileOffset(row, column)]))
          return true;
    return false;
  }

  bool winsLine() const {
    const FloatTile a = tile(0);
    const auto resultOf = [&](uint32_t row, uint32_t column) {
      return tileOffset(command.part == abi::Part::Column ? row : 0,
                        command.part == abi::Part::Row ? column : 0);
    };
    FloatTile largest;
    largest.fill(-INFINITY);
    if (command.c)
      decodeElements(command.c, DataFormat::Float32, largest);
    for (uint32_t row = 0; row < std::min(rows, dataRows); ++row)
      for (uint32_t column = 0; column < std::min(columns, dataColumns); ++column)
        largest[resultOf(row, column)] =
            std::max(largest[resultOf(row, column)], a[tileOffset(row, column)]);
    for (uint32_t row = 0; row < rows; ++row)
      for (uint32_t column = row < dataRows ? dataColumns : 0; column < columns; ++column)
        if (!(a[tileOffset(row, column)] <= largest[resultOf(row, column)]))
          return true;
    return false;
  }

  /// A bit for each doubtful step along the inner dimension.
  struct Factors {
    uint32_t nonzero = 0;
    uint32_t nonFinite = 0;
  };

  Factors factors(size_t first, size_t end, uint32_t lines, bool innerIsAcross) const {
    Factors found;
    for (size_t index = first; index < end; ++index) {
      const FloatTile elements = tile(index);
      for (uint32_t line = 0; line < lines; ++line) {
        for (uint32_t k = dataColumns; k < kTileSide; ++k) {
          const float value = elements[innerIsAcross ? tileOffset(line, k) : tileOffset(k, line)];
          found.nonzero |= uint32_t{value != 0} << k;
          found.nonFinite |= uint32_t{!std::isfinite(value)} << k;
        }
      }
    }
    return found;
  }

  bool givesTerm() const {
    const Factors left = factors(0, command.rows, rows, true);
    const Factors right = factors(command.rows, operands.count, columns, command.transposes != 0);
    return ((left.nonzero & right.nonzero) | left.nonFinite | right.nonFinite) != 0;
  }

  const Command& command;
  const FpuOperands operands;
  const uint32_t dataRows;
  const uint32_t dataColumns;
  const uint32_t rows;
  const uint32_t columns;
};

} // namespace

void executeProbe(const Command& command, const FpuOperands& operands) {
  const std::atomic_ref flag(*command.out); // The cores that run one kernel share it.
  if (flag.load(std::memory_order_relaxed) == std::byte{0} && Probe(command, operands).answer())
    flag.store(std::byte{1}, std::memory_order_relaxed);
}

} // namespace tw::tensix
