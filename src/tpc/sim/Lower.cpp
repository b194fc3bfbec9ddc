// A bundle reads all its sources before any slot writes. So its instructions are put in an order
// in which readers come before writers, and where there is none, a source is copied first.
//
// Whatever varies an instruction without changing its arithmetic is a step of its own, which keeps
// the number of functions small:
//
//   add.f32 V0, V1, S2, VP3    =>    t0 = broadcast S2
//                                    t1 = add V1, t0
//                                    V0 = blend t1, V0 by VP3

#include "tpc/sim/Lower.h"

#include "tpc/sim/Core.h"
#include "tpc/sim/Handlers.h"
#include "tpc/sim/Lanes.h"
#include "tpc/sim/Tables.h"

#include <map>
#include <utility>

namespace tw::tpc::sim {
namespace {

using Order = std::array<Slot, kSlots.size()>;

bool isVector(const Operand& reg) {
  return reg.kind == Kind::V || reg.kind == Kind::VP || reg.kind == Kind::VSpecial ||
         reg == Operand::reg(Kind::H, static_cast<uint32_t>(Control::ZeroPoint));
}

/// The caches change no value here, and no debugger listens.
bool hasEffect(Op op) {
  return op != Op::Nop && op != Op::Dbg && op != Op::Prefetch && op != Op::CacheFlush &&
         op != Op::CacheInvalidate && op != Op::Event;
}

void unsupported(Core&, const Step& step) {
  throw Fault{&step, "is a form that the simulator does not implement"};
}

uint32_t sizeOf(const Operand& reg) {
  if (isVector(reg))
    return kVectorBytes;
  return reg.kind == Kind::I || reg.kind == Kind::AD ? file::kIndexBytes : file::kWord;
}

/// Calls `visit(slot, read)` for each read of what an earlier instruction in the order has written.
template <typename Visitor>
void forEachLateRead(const DecodedBundle& bundle, const Order& order, Visitor visit) {
  for (auto reader = order.begin(); reader != order.end(); ++reader)
    for (const Read& read : bundle.effectsOf(*reader).reads)
      if (std::any_of(order.begin(), reader, [&](Slot writer) {
            const Effects& effects = bundle.effectsOf(writer);
            return overlap(effects.write, read.reg, read.dims) != 0 ||
                   overlap(effects.increment, read.reg, read.dims) != 0;
          }))
        visit(*reader, read);
}

/// Memory cannot be copied, so LOAD stays before STORE, and an MMIO store stays last.
Order orderOf(const DecodedBundle& bundle) {
  Order order = kSlots;
  Order best = order;
  size_t fewest = SIZE_MAX;
  do {
    if (std::ranges::find(order, Slot::Store) < std::ranges::find(order, Slot::Load) ||
        (order.back() != Slot::Store && bundle[Slot::Store].has(Switch::Mmio)))
      continue;
    size_t copies = 0;
    forEachLateRead(bundle, order, [&](Slot, const Read&) { ++copies; });
    if (copies < fewest) {
      fewest = copies;
      best = order;
    }
  } while (fewest != 0 && std::ranges::next_permutation(order).found);
  return best;
}

class Lowering {
public:
  explicit Lowering(const Code& code) : code(code), unit(vectorUnit()) {}

  Steps run() {
    for (uint32_t index = 0; index < code.size(); ++index) {
      steps.firstOf.push_back(steps.all.size());
      lowerBundle(index);
    }
    steps.firstOf.push_back(steps.all.size());
    return std::move(steps);
  }

private:
  void lowerBundle(uint32_t index) {
    const DecodedBundle& bundle = code.bundles[index];
    const Order order = orderOf(bundle);
    nextTemporary = file::kTemporaries;
    copies.clear();
    forEachLateRead(bundle, order, [&](Slot slot, const Read& read) {
      step = {.bundle = index, .instruction = &bundle[slot]};
      const uint32_t copy = copies[{slot, read.role}] = temporary(read.reg.count);
      const uint32_t size = sizeOf(read.reg);
      for (uint32_t offset = 0; offset < read.reg.count * size; offset += size)
        emit(copierOf(size), copy + offset, registerPlace(read.reg) + offset);
    });
    for (const Slot slot : order) {
      step = {.bundle = index, .instruction = &bundle[slot]};
      if (hasEffect(bundle[slot].op))
        lowerInstruction(bundle[slot]);
    }
  }

  void lowerInstruction(const Instruction& instruction) {
    const Operand& dest = instruction.dest;
    const bool isMasked =
        instruction.predicate.kind == Kind::VP && instruction.predicate.value != 0;
    const uint32_t predicate =
        instruction.predicate.value == 0 ? file::kSp : source(Role::Predicate);
    if (!isMasked && instruction.op != Op::Loop) {
      step.guard = predicate;
      step.polarity = instruction.polarity;
    }
    const uint32_t a = operand(Role::A);
    const uint32_t b = operand(Role::B);
    const uint32_t c = operand(Role::C);
    const uint32_t d = instruction.op == Op::Loop ? predicate : operand(Role::D);
    const uint32_t e = operand(Role::E);
    std::tie(step.a, step.b, step.c, step.d, step.e) = std::tuple(a, b, c, d, e);
    step.old = source(Role::Dest);
    if (isStore(instruction.op))
      step.old = isMasked ? predicate : file::kVp;
    const bool isConstant = (dest.kind == Kind::SP || dest.kind == Kind::VP) && dest.value == 0;
    const uint32_t place = !dest.present() || isConstant ? temporary() : registerPlace(dest);
    const uint32_t result = step.dest = isMasked ? temporary(dest.count) : place;
    select(instruction);
    if (instruction.has(Switch::Increment))
      emit(advanceAddress, registerPlace(instruction.a), a);
    if (!isMasked || !dest.present())
      return;
    for (uint32_t offset = 0; offset < dest.count * kVectorBytes; offset += kVectorBytes) {
      const auto [set, clear] =
          instruction.polarity ? std::pair(place, result) : std::pair(result, place);
      emit(unit.blend, place + offset, set + offset, clear + offset, predicate);
    }
  }

  void select(const Instruction& instruction) {
    const Op op = instruction.op;
    for (const Switch which : kLaneSwitches)
      step.mode |= instruction.has(which) ? laneFlag(which) : 0;
    if (const Handler handler = isCompare(op) && instruction.b.kind == Kind::I
                                    ? compareIndices
                                    : sumHandler(instruction))
      return emit(handler);
    if (exchangesOperands(op))
      std::swap(step.a, step.b);
    if (op == Op::Mac)
      step.c = step.old;

    if (op == Op::Mov || op == Op::SetIndx) {
      lowerMove(instruction);
    } else if (op == Op::MovIrfDim) {
      emit(copyWord, step.dest, step.a + instruction.get(Switch::Dim) * file::kWord);
    } else if (isSelect(op)) {
      lowerSelect(instruction);
    } else if (instruction.has(Switch::X2) && is(op, OpClass::Rounds)) {
      lowerPair(instruction);
    } else if (instruction.has(Switch::AlsoConverts)) {
      step.mode = 1;
      const uint32_t whole = emit(unit.convert, temporary(), step.a);
      step.mode = 0;
      emit(unit.convert);
      emit(unit.copy, step.dest + kVectorBytes, whole);
    } else if (op == Op::Mul && instruction.dest.count == 2 && laneBytes(instruction.type) == 4) {
      const uint32_t low = temporary();
      emit(unit.lanewise(instruction), low, step.a, step.b);
      emit(unit.lanewise(Instruction(instruction).set(Switch::Upper32)), step.dest + kVectorBytes,
           step.a, step.b);
      emit(unit.copy, step.dest, low);
    } else if (const Handler handler = handlerOf(instruction)) {
      emit(handler);
    } else if (instruction.slot == Slot::Vpu) {
      emit(unit.lanewise(instruction));
    } else if (instruction.dest.kind == Kind::I) {
      emitForEachDim(scalarLanewise(instruction));
    } else {
      emit(scalarLanewise(instruction));
    }
  }

  /// Null for what is lane-wise.
  Handler handlerOf(const Instruction& instruction) {
    const Op op = instruction.op;
    const bool movesVector = instruction.dest.kind == Kind::V || instruction.c.kind == Kind::V;
    if (isConvert(op) || op == Op::Nearbyint)
      return instruction.type == Type::I64 ? narrowLongInteger : unit.convert;
    if (const Handler handler = smallFloatHandler(instruction))
      return handler;
    if (instruction.has(Switch::RoundAway))
      return shiftAwayFromZero;
    if (isLookup(op)) // Hazards.cpp reports a table that is missing.
      return !instruction.b.isImm() || findTable(code.arch, instruction.b.value) ? lookUp
                                                                                 : unsupported;
    if (isTensorLoad(op) || isTensorStore(op)) {
      step.mode = instruction.b.value;
      const bool isPlain = (op == Op::LdTnsr || op == Op::StTnsr) && movesVector &&
                           instruction.b.isImm() && step.mode < kMostTensors &&
                           !instruction.d.present() && !instruction.e.present() &&
                           !instruction.has(Switch::Pack) && !instruction.has(Switch::Unpack);
      if (isTensorLoad(op))
        return isPlain ? unit.loadTensor : loadTensor;
      return isPlain ? unit.storeTensor : storeTensor;
    }
    if (isLocalVectorLoad(op))
      return op == Op::LdLV && movesVector ? unit.loadLocal : loadVector;
    if (isLocalVectorStore(op))
      return op == Op::StLV && movesVector && instruction.predicate.kind == Kind::SP
                 ? unit.storeLocal
                 : storeVector;
    if (op == Op::LdG)
      return movesVector && !instruction.e.present() ? unit.loadElement : loadGlobal;
    if (isJump(op)) {
      step.mode = code.targetOf(step.bundle).value_or(Core::kNoJump);
      if (step.mode == Core::kNoJump)
        std::tie(step.b, step.c) = std::pair(bundleAddresses(), constant(code.size()));
      return jump;
    }
    if (op == Op::Loop)
      step.mode = code.bundleFrom(step.bundle, instruction.d.value).value_or(0) - 1;
    static const std::map<Op, Handler> kOthers{{Op::Halt, halt},
                                               {Op::CalcFpSpecial, fixSpecialValues},
                                               {Op::Loop, startLoop},
                                               {Op::UdivStep, divideStep},
                                               {Op::Udiv4Step, divideStep},
                                               {Op::Udiv, divide},
                                               {Op::FclassLimit, classifyWithLimits},
                                               {Op::MovDualGroupPack, moveGroups},
                                               {Op::LdDirect, loadTensor},
                                               {Op::StDirect, storeTensor},
                                               {Op::Shuffle, shuffle},
                                               {Op::Pack, pack},
                                               {Op::Unpack, unpack},
                                               {Op::GetLutEntry, findInterval},
                                               {Op::MovDualGroup, moveGroups},
                                               {Op::MovDualGroupAll, moveGroups},
                                               {Op::MovGroup, moveGroups},
                                               {Op::Msac, multiplyAndScale},
                                               {Op::GenAddr, generateAddress},
                                               {Op::PrmtIndx, permuteIndex},
                                               {Op::LdL, loadScalar},
                                               {Op::StL, storeScalar},
                                               {Op::StG, storeGlobal},
                                               {Op::Aso, changeSemaphore}};
    const auto found = kOthers.find(op);
    return found == kOthers.end() ? nullptr : found->second;
  }

  void lowerMove(const Instruction& instruction) {
    const Kind to = instruction.dest.kind;
    const Kind from = instruction.a.kind;
    if (to == Kind::I && (from != Kind::I || instruction.get(Switch::Dims) != kAllDims))
      emitForEachDim(copyWord);
    else if (to == Kind::SP)
      emit(copyLowBit);
    else if ((to == Kind::AD) != (from == Kind::AD))
      emit(to == Kind::AD ? writeAddress : readAddress);
    else if ((to == Kind::V && from == Kind::VP) || (to == Kind::VP && from == Kind::V))
      emit(to == Kind::V ? moveFromPredicate : moveToPredicate);
    else if (const uint32_t size = sizeOf(instruction.dest); size == sizeOf(instruction.a))
      for (uint32_t offset = 0; offset < instruction.dest.count * size; offset += size)
        emit(copierOf(size), step.dest + offset, step.a + offset);
    else
      emit(to == Kind::VP ? moveToPredicate : broadcasterOf(instruction.type));
  }

  /// Two operations on floats: with b for the first register, and with d for the second.
  void lowerPair(const Instruction& instruction) {
    const Operand& addend = instruction.op == Op::Mac ? instruction.dest : instruction.c;
    const auto second = [](uint32_t place, const Operand& operand) {
      return place + (operand.count - 1) * kVectorBytes;
    };
    const Handler handler = unit.lanewise(instruction);
    const uint32_t first = emit(handler, temporary(), step.a, step.b, step.c);
    emit(handler, step.dest + kVectorBytes, second(step.a, instruction.a), step.d,
         second(step.c, addend));
    emit(unit.copy, step.dest, first);
  }

  void lowerSelect(const Instruction& instruction) {
    const uint32_t holds = temporary();
    const Handler small = smallFloatHandler(instruction);
    emit(small ? small : unit.lanewise(instruction), holds, step.a, step.b);
    if (instruction.dest.count == 1) {
      emit(unit.blend, step.dest, step.c, step.d, holds);
      return;
    }
    if (exchangesOperands(instruction.op))
      std::swap(step.a, step.b);
    const uint32_t chosen = temporary();
    emit(unit.blend, chosen, step.c, step.d, holds);
    emit(unit.blend, step.dest + kVectorBytes, step.a, step.b, holds);
    emit(unit.copy, step.dest, chosen);
  }

  /// Where the operand is before the bundle writes anything. One that is absent is zero.
  uint32_t source(Role role) {
    const Operand& operand = (*step.instruction)[role];
    if (const auto copy = copies.find({step.instruction->slot, role}); copy != copies.end())
      return copy->second;
    return operand.isRegister() ? registerPlace(operand) : constant(operand.value);
  }

  /// The same, in the shape that the instruction computes with.
  uint32_t operand(Role role) {
    const Instruction& instruction = *step.instruction;
    const Operand& given = instruction[role];
    uint32_t place = source(role);
    if ((given.kind == Kind::VSpecial || given.kind == Kind::SSpecial) && given.value == kLfsr) {
      step.mode = sizeOf(given) / file::kWord;
      place = emit(drawRandom, temporary(), place);
      step.mode = 0;
    }
    const bool isControl = instruction.op == Op::Mov || instruction.op == Op::GetLutEntry ||
                           is(instruction.op, OpClass::GroupMove);
    if (instruction.slot != Slot::Vpu || !given.present() || isVector(given) || isControl)
      return place;
    // A shift is the low byte of its lane, whatever the lane's width. On all lanes, a scalar is a
    // word of them.
    const bool isByte =
        isConvert(instruction.op) && role == Role::B && !instruction.has(Switch::AllLanes);
    return emit(broadcasterOf(isByte ? Type::I8 : instruction.type), temporary(), place);
  }

  uint32_t constant(uint32_t value) {
    const auto [entry, isNew] = constants.try_emplace(value, steps.constants.size());
    if (isNew)
      steps.constants.push_back(value);
    return file::kConstants + entry->second * file::kWord;
  }

  uint32_t bundleAddresses() {
    if (addressTable == 0) {
      addressTable = file::kConstants + steps.constants.size() * file::kWord;
      steps.constants.insert(steps.constants.end(), code.addresses.begin(), code.addresses.end());
    }
    return addressTable;
  }

  uint32_t temporary(uint32_t vectors = 1) {
    return std::exchange(nextTemporary, nextTemporary + vectors * kVectorBytes);
  }

  Handler copierOf(uint32_t bytes) const {
    return bytes == kVectorBytes ? unit.copy : (bytes == file::kWord ? copyWord : copyIndex);
  }
  Handler broadcasterOf(Type type) const { return unit.broadcast[laneBytes(type) / 2]; }

  void emit(Handler handler) { emit(handler, step.dest, step.a, step.b, step.c); }

  uint32_t emit(Handler handler, uint32_t dest, uint32_t a, uint32_t b = 0, uint32_t c = 0) {
    Step& added = steps.all.emplace_back(step);
    added.run = handler ? handler : unsupported;
    std::tie(added.dest, added.a, added.b, added.c) = std::tuple(dest, a, b, c);
    return dest;
  }

  void emitForEachDim(Handler handler) {
    const Instruction& instruction = *step.instruction;
    for (uint32_t dim = 0; dim < kDims; ++dim) {
      const auto at = [&](uint32_t place, const Operand& operand) {
        return operand.kind == Kind::I ? place + dim * file::kWord : place;
      };
      if (instruction.get(Switch::Dims) >> dim & 1)
        emit(handler, at(step.dest, instruction.dest), at(step.a, instruction.a),
             at(step.b, instruction.b));
    }
  }

  const Code& code;
  const VectorUnit& unit;
  Steps steps;
  std::map<uint32_t, uint32_t> constants;
  uint32_t addressTable = 0;

  // Of the present bundle.
  uint32_t nextTemporary = 0;
  std::map<std::pair<Slot, Role>, uint32_t> copies;
  Step step; ///< What the present instruction's steps have in common.
};

} // namespace

uint32_t registerPlace(const Operand& reg) {
  const uint32_t offset = reg.value * sizeOf(reg);
  switch (reg.kind) {
  case Kind::V:
    return file::kV + offset;
  case Kind::S:
    return file::kS + offset;
  case Kind::I:
    return file::kI + offset;
  case Kind::AD:
    return file::kAd + offset;
  case Kind::SP:
    return file::kSp + offset;
  case Kind::VP:
    return file::kVp + offset;
  case Kind::H:
    return isVector(reg) ? file::kZeroPoint : file::kH + offset;
  case Kind::VSpecial:
    return reg.value < kLaneId32 ? file::kVectorLfsr
                                 : file::kLaneIds + (reg.value - kLaneId32) * kVectorBytes;
  default:
    return file::kScalarLfsr;
  }
}

Steps lower(const Code& code) { return Lowering(code).run(); }

} // namespace tw::tpc::sim
