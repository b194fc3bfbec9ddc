// The intrinsics that read and write the core's configuration: descriptors, modes and counters.
#include "tpc/frontend/select/CallArguments.h"

namespace tw::tpc::frontend {
namespace {

struct ConfigurationSelector : CallArguments {
  using CallArguments::CallArguments;

  Sources setCounter() {
    const uint32_t low = static_cast<uint32_t>(Control::FirstSqueezeCounter) +
                         2 * bounded(*row.find(Use::Counter), 7);
    for (const uint32_t half : {0, 1}) {
      Operation move{.op = Op::Mov,
                     .result = Kind::H,
                     .a = half == 0 ? argument(Use::A) : Source::constant(Kind::S, 0),
                     .guard = guard()};
      move.details.access.isVolatile = true;
      emitter.function.values[emitter.one(move).operand.value].fixed =
          static_cast<int8_t>(low + half);
    }
    return {};
  }

  Source configurationAddress() {
    const MmioMap& layout = generationOf(emitter.arch).mmio;
    if (row.lowering == Lowering::Semaphore)
      return Source::constant(Kind::S, layout.semaphore);
    if (!row.find(Use::Tensor))
      return Source::constant(Kind::S, row.lowering == Lowering::RoundingMode
                                           ? layout.rounding
                                           : layout.conversionRounding);
    const auto times = [&](Use use, uint32_t most, uint32_t bytes) {
      if (argument(use).isConstant())
        bounded(*row.find(use), most);
      return emitter.binary(Op::Mul, Type::I32, argument(use), bytes);
    };
    Source offset = times(Use::Tensor, lastTensor(), layout.descriptorBytes);
    uint32_t field = row.lowering == Lowering::Padding          ? MmioMap::kPadding
                     : row.lowering == Lowering::PrefetchStride ? MmioMap::kPrefetchStride
                                                                : 0;
    if (row.find(Use::Dimension)) {
      field = MmioMap::kDimensions + (row.lowering == Lowering::DimSize ? 0 : 4);
      offset = emitter.binary(Op::Add, Type::I32, offset,
                              times(Use::Dimension, kDims - 1, layout.dimensionBytes));
    }
    return emitter.binary(Op::Add, Type::I32, offset, layout.descriptors + field);
  }

  /// Copies a tensor's base address to that of the user's tables of one size.
  Sources nameTable() {
    const uint32_t base =
        generationOf(emitter.arch).mmio.userTables + 8 * row.implied.front().value;
    for (const uint32_t offset : {0, 4}) {
      Operation load{Op::LdL, Type::None, Kind::S,
                     emitter.binary(Op::Add, Type::I32, configurationAddress(), offset)};
      Operation store{.op = Op::StL,
                      .a = Source::constant(Kind::S, base + offset),
                      .c = emitter.one(load.set(Switch::Mmio))};
      store.details.access.isVolatile = true;
      emitter.emit(store.set(Switch::Mmio));
    }
    return {};
  }

  Sources accessWord() {
    Operation access{row.op, Type::None, row.result->file, configurationAddress()};
    access.set(Switch::Mmio);
    access.details.access.isVolatile = row.op == Op::StL || row.lowering == Lowering::Semaphore;
    if (row.op == Op::StL) {
      // A narrow padding value is repeated to fill the word.
      const unsigned bits = 8 * laneBytes(row.type);
      access.c = emitter.binary(Op::Mul, Type::U32, emitter.extend(argument(Use::C), bits, false),
                                static_cast<uint32_t>(~0U / ((1ULL << bits) - 1)));
    }
    return emitter.emit(access);
  }
};

} // namespace

Sources selectConfiguration(Emitter& emitter, const Call& call) {
  ConfigurationSelector selector(emitter, call);
  switch (call.intrinsic.lowering) {
  case Lowering::SetCounter:
    return selector.setCounter();
  case Lowering::UserTable:
    return selector.nameTable();
  default:
    return selector.accessWord();
  }
}

} // namespace tw::tpc::frontend
