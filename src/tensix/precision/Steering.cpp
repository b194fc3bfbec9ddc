#include "tensix/precision/Steering.h"

#include "tensix/run/compute/Costs.h"

namespace tw::tensix::precision {
namespace {

using abi::FpuOp;
using Kind = Command::Kind;

/// Null for a tile that is not in a buffer. Buffers may share memory, so the format counts too.
const CircularBufferSpec* bufferOf(const Processor& self, const std::byte* tile,
                                   DataFormat format) {
  const uintptr_t address =
      reinterpret_cast<uintptr_t>(tile) - reinterpret_cast<uintptr_t>(self.core->l1);
  for (const CircularBuffer& buffer : self.core->buffers)
    if (address - buffer.address < uint64_t{buffer.pages} * buffer.pageBytes &&
        buffer.spec->format == format)
      return buffer.spec;
  return nullptr;
}

bool readsFloat32(const Command& command) {
  const auto isOne = [&](const std::byte* tile, DataFormat format) {
    return tile && tile != command.out && format == DataFormat::Float32;
  };
  return isOne(command.a, command.formatA) || isOne(command.b, command.formatB);
}

/// The exact arithmetic keeps it, but a reference that did would hide what it loses.
bool castsToBFloat16(const Command& command) {
  static const uint32_t cast = indexOf(*findTileFunction("round_to_bfloat16"));
  return command.kind == Kind::Sfpu && command.function == cast;
}

bool mayRound(const Command& command) {
  if (command.kind == Kind::Vector)
    return true;
  if (command.kind == Kind::Sfpu)
    return tileFunctions()[command.function].gives == TileFunction::Values::Floats;
  if (command.kind == Kind::Pack)
    return !isInteger(command.formatA) && command.formatA != DataFormat::Float32;
  if (command.kind != Kind::Fpu || isInteger(command.formatA))
    return false;
  return command.op >= FpuOp::Add ||
         (readsFloat32(command) && !(command.direct && command.wideDst));
}

Rounding roundingOf(const Command& command, const CircularBufferSpec* target) {
  if (command.kind == Kind::Pack)
    return {.kind = Rounding::Kind::Pack,
            .subject = target->name,
            .operations = {command.accumulate ? "a sum" : "a pack"},
            .format = command.formatA,
            .isHarmless =
                !command.wideDst && !command.accumulate && command.formatA == DataFormat::BFloat16};
  Rounding rounding = {.narrowDst = !command.wideDst};
  if (command.kind == Kind::Vector) {
    rounding.operations = {"SFPI code"};
    return rounding;
  }
  if (command.kind == Kind::Sfpu) {
    rounding.operations = {std::string(tileFunctions()[command.function].name)};
    if (command.approximate) {
      rounding.kind = Rounding::Kind::Approximation;
      rounding.subject = rounding.operations.front();
    }
    return rounding;
  }
  constexpr const char* kNames[] = {"",    "copy", "transpose", "broadcast",  "add",
                                    "sub", "mul",  "matmul",    "reduce_sum", "reduce_max"};
  rounding.operations = {kNames[static_cast<size_t>(command.op)]};
  rounding.kind = command.op >= FpuOp::Matmul ? Rounding::Kind::Sums : Rounding::Kind::Elementwise;
  rounding.cutsFloat32 = readsFloat32(command) && !command.direct;
  if (command.op == FpuOp::Mul || command.op == FpuOp::Matmul || command.op == FpuOp::Sum)
    rounding.fidelity = command.fidelity;
  return rounding;
}

/// The part of a command that `roundingOf` looks at.
uint32_t variantOf(const Command& command) {
  const bool packs = command.kind == Kind::Pack;
  return static_cast<uint32_t>(command.kind) | static_cast<uint32_t>(command.op) << 4 |
         uint32_t{command.approximate} << 8 | uint32_t{packs && command.accumulate} << 9 |
         uint32_t{!packs && readsFloat32(command)} << 10 | uint32_t{command.function} << 16;
}

} // namespace

const Treatment& Steering::treatmentOf(const Processor& self, const Command& command) {
  const CircularBufferSpec* target = nullptr;
  if (command.kind == Kind::Pack) {
    target = bufferOf(self, command.out, command.formatA);
    target = target ? target : self.core->compute.packTarget; // It is on its way to rows.
  }
  const auto [entry, isNew] =
      treatments.try_emplace({self.image, self.site, variantOf(command), target});
  if (isNew) {
    Rounding rounding = roundingOf(command, target);
    rounding.line = caller ? *caller : self.locate(self.site);
    entry->second = choose(rounding);
    if (entry->second.packAs)
      packedAs[target] = *entry->second.packAs;
  }
  return entry->second;
}

void Steering::noteOperands(const Processor& self, const Command& command) {
  for (const CircularBufferSpec* buffer :
       {bufferOf(self, command.a, command.formatA), bufferOf(self, command.b, command.formatB)})
    if (buffer)
      (command.op >= FpuOp::Add ? uses[buffer].feedsFpu : uses[buffer].isCopiedToDst) = true;
}

void Steering::submit(const Processor& self, Command command) {
  Machine& machine = *self.machine;
  if (command.kind == Kind::Fpu)
    noteOperands(self, command);
  // The library casts only so that the pack which follows rounds ties to even.
  const bool isPartOfPack = caller && castsToBFloat16(command);
  const Treatment treatment =
      mayRound(command) && !isPartOfPack ? treatmentOf(self, command) : Treatment{false};
  if (!treatment.rounds && machine.exactValues()) {
    if (castsToBFloat16(command)) // It works in place.
      return;
    command.arithmetic = Arithmetic::Exact;
  }
  command.wideDst |= treatment.hasWideDst;

  // The engine itself counts the cycles of the command as it was.
  Processor& processor = machine.processorAt(self.number);
  if (command.approximate && treatment.isAccurate) {
    const auto cycles = [&](bool approximate) {
      return costs::sfpu(*self.timing, tileFunctions()[command.function], approximate,
                         command.part == abi::Part::Whole ? 4 : 2);
    };
    processor.clock += std::max(cycles(false), cycles(true)) - cycles(true);
    command.approximate = false;
  }
  if (command.kind == Kind::Pack) {
    const auto cycles = [&](DataFormat format) {
      return costs::pack(*self.timing, format, command.tileA, command.accumulate != 0);
    };
    command.formatB = treatment.packAs.value_or(command.formatA);
    processor.clock += cycles(command.formatB) - cycles(command.formatA);
  }
  machine.executor.push(*self.core->log, command);
}

void Steering::sends(const Processor& self, uint32_t source, NocPort::Transfer& transfer) {
  const CircularBuffer* buffer = self.core->bufferAt(source);
  if (!buffer)
    return;
  if (std::string& tensor = uses[buffer->spec].tensor; transfer.tensor && tensor.empty())
    tensor = self.machine->describeTensor(*transfer.tensor);
  if (const auto wider = packedAs.find(buffer->spec); wider != packedAs.end())
    transfer.bytes = uint64_t{transfer.bytes} * buffer->spec->tile.bytes(wider->second) /
                     buffer->spec->tileBytes();
}

} // namespace tw::tensix::precision
