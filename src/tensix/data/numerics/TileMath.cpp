#include "tensix/data/numerics/TileMath.h"

#include "support/CopyRun.h"
#include "tensix/data/numerics/Engines.h"
#include "tensix/data/numerics/Probe.h"
#include "tensix/data/numerics/SmallTiles.h"
#include "tensix/data/numerics/functions/Functions.h"
#include "tensix/data/numerics/vector/Interpreter.h"

#include <cstring>

namespace tw::tensix {
namespace {

constexpr Engines kChip = {chip::copy, chip::elementwise, chip::matmul, chip::reduce, chip::pack};
constexpr Engines kFast = {fast::copy, fast::elementwise, fast::matmul, fast::reduce, fast::pack};
/// A reduction of integers is refused before it becomes a command.
constexpr Engines kIntegers = {integers::copy, integers::elementwise, integers::matmul, nullptr,
                               integers::pack};

const Engines& enginesFor(const Command& command) {
  if (isInteger(command.formatA))
    return kIntegers;
  return isChips(command.arithmetic) ? kChip : kFast;
}

void runOnFullTiles(const Command& given, const FpuOperands& operands) {
  const Engines& engines = enginesFor(given);
  Command command = given;
  command.a = operands.tiles[0];
  command.b = given.b ? operands.tiles[given.rows] : nullptr;
  switch (command.op) {
  case abi::FpuOp::None:
    break;
  case abi::FpuOp::Copy:
  case abi::FpuOp::Transpose:
  case abi::FpuOp::Broadcast:
    engines.copy(command);
    break;
  case abi::FpuOp::Add:
  case abi::FpuOp::Sub:
  case abi::FpuOp::Mul:
    engines.elementwise(command);
    break;
  case abi::FpuOp::Matmul:
    engines.matmul(command, operands);
    break;
  case abi::FpuOp::Sum:
  case abi::FpuOp::Max:
    engines.reduce(command);
    break;
  }
}

} // namespace

void executeFpu(const Command& command, const FpuOperands& operands) {
  if (command.hasSmallTiles()) [[unlikely]]
    runOnFullTiles(command, widened(command, operands));
  else
    runOnFullTiles(command, operands);
}

void execute(const Command& command) {
  switch (command.kind) {
  case Command::Kind::Await:
    break;
  case Command::Kind::Copy:
    std::memmove(command.out, command.a, command.words[0]);
    break;
  case Command::Kind::Compare:
    if (std::memcmp(command.a, command.b, command.words[0]) != 0)
      *command.out = std::byte{1};
    break;
  case Command::Kind::Probe:
    executeProbe(command, operandsOf(command));
    break;
  case Command::Kind::Fpu:
    executeFpu(command, operandsOf(command));
    break;
  case Command::Kind::Sfpu:
    executeFunction(command);
    break;
  case Command::Kind::Vector:
    executeVector(command);
    break;
  case Command::Kind::Clear:
    std::memset(command.out, 0, kSlotBytes);
    break;
  case Command::Kind::Tilize:
  case Command::Kind::Untilize:
    forEachRun(command, [](const std::byte* from, std::byte* to, size_t bytes) {
      copyRun(to, from, bytes);
    });
    break;
  case Command::Kind::Pack:
    if (command.tileA.isFull()) [[likely]]
      enginesFor(command).pack(command);
    else
      packSmallTile(command, enginesFor(command).pack);
    break;
  }
}

} // namespace tw::tensix
