#include "tpc/frontend/select/Conversions.h"

#include "tpc/isa/Floats.h"

#include <bit>

namespace tw::tpc::frontend {
namespace {

constexpr unsigned kDualGroups = 4;

bool isUnsigned(Type type) { return !isFloat(type) && !isSigned(type); }
uint32_t signBit(Type type) { return 1U << (8 * laneBytes(type) - 1); }

Operation conversion(const Source& value, Type from, Type to, Rounding rounding) {
  return Operation{Op::Convert, from, value.file, value}
      .set(Switch::TargetType, to)
      .set(Switch::Round, rounding);
}

/// Moves the lanes of `bytes` bytes each so that the bits of their numbers turn right by `turn`:
/// lane n of the result is lane rotr(n, turn). SHUFFLE stays within a dual group, so each of the
/// source's is first copied to all four.
Source rotateLaneNumbers(Emitter& emitter, const Source& value, unsigned bytes, unsigned turn) {
  const auto apply = [&](Op op, const Source& a, auto b) {
    return emitter.binary(op, Type::U8, a, b);
  };
  const Source byte = emitter.one(
      {Op::Mov, Type::None, Kind::V, {Kind::VSpecial, Operand::reg(Kind::VSpecial, kLaneId8)}});
  const uint32_t number = 0xff & ~(bytes - 1);
  const Source down = apply(Op::And, apply(Op::Shr, byte, turn), number);
  const Source up = apply(Op::Shl, apply(Op::And, byte, number), std::popcount(number) - turn);
  const Source origin = apply(Op::Or, apply(Op::Or, down, up), apply(Op::And, byte, bytes - 1));

  Source result{Kind::V};
  for (unsigned group = 0; group < kDualGroups; ++group) {
    Operation move{.result = Kind::V, .a = value, .b = Source::field(~0U)};
    Source spread = value;
    if (has(emitter.arch, Feature::AllDualGroups)) {
      move.op = Op::MovDualGroupAll;
      spread = emitter.one(move.set(Switch::Sources, group * 0x55).set(Switch::WriteEnables, 0xff));
    } else {
      move.op = Op::MovDualGroup;
      move.set(Switch::SourceDualGroup, group).set(Switch::WriteLower).set(Switch::WriteUpper);
      for (unsigned step = 1; step < kDualGroups; ++step) {
        move.tied = {spread};
        spread = emitter.one(move.set(Switch::DestDualGroup, group ^ step));
      }
    }
    const Source within = apply(Op::Xor, origin, group << 6);
    const Source control = emitter.one(
        {Op::SelLess, Type::U8, Kind::V, within, Source::constant(Kind::V, 64, Type::U8),
         apply(Op::Or, within, 0x80U), Source::constant(Kind::V, 0)});
    result = emitter.one({.op = Op::Shuffle,
                          .type = Type::U8,
                          .result = Kind::V,
                          .a = spread,
                          .b = control,
                          .tied = {result}});
  }
  return result;
}

Source undoInterleave(Emitter& emitter, const Source& value, Type lane, size_t ratio) {
  const unsigned bytes = laneBytes(lane);
  return rotateLaneNumbers(emitter, value, bytes,
                           std::countr_zero(kVectorBytes / bytes) - std::countr_zero(ratio));
}

Sources widen(Emitter& emitter, const Source& value, Type from, Type to, Rounding rounding) {
  if (from == Type::BF16) {
    Sources pair = emitter.emit(
        conversion(value, from, Type::F32, Rounding::NearestEven).set(Switch::AllLanes));
    for (Source& half : pair)
      half = convertLanes(emitter, half, Type::F32, to, rounding);
    return pair;
  }
  const unsigned bits = 8 * laneBytes(from);
  const Type wide = integerOf(laneBytes(to), true);
  Sources results;
  for (unsigned low = 0; low < 8 * laneBytes(to); low += bits) {
    Source part = low == 0 ? value : emitter.binary(Op::Shr, Type::U32, value, low);
    Type reached = isUnsigned(to) ? to : wide;
    if (isUnsigned(from)) {
      part = emitter.binary(Op::And, wide, part, (1U << bits) - 1);
    } else {
      reached = to == Type::BF16 ? wide : to;
      part = emitter.one(conversion(part, from, reached, Rounding::NearestEven));
    }
    results.push_back(convertLanes(emitter, part, reached, to, rounding));
  }
  return results;
}

/// Converts an integer to a float with a sticky bit, so that rounding the float to bf16 gives the
/// same result as rounding the integer directly.
Source withStickyBit(Emitter& emitter, const Source& value) {
  const auto apply = [&](Op op, const Source& a, auto b) {
    return emitter.binary(op, Type::U32, a, b);
  };
  const Source sticky = apply(Op::Or, value, apply(Op::Add, apply(Op::And, value, 0xffU), 0xffU));
  const Source exact =
      emitter.one({Op::SelLess, Type::U32, Kind::V, value, Source::constant(Kind::V, 1 << 24),
                   value, apply(Op::And, sticky, ~0xffU)});
  return convertLanes(emitter, exact, Type::U32, Type::F32, Rounding::NearestEven);
}

Source narrow(Emitter& emitter, Sources registers, Type from, Type to, Rounding rounding) {
  if (to == Type::BF16 && from == Type::I32) {
    Sources result;
    for (size_t lane = 0; lane < registers.size(); ++lane) {
      Operation convert =
          conversion(registers[lane], from, to, rounding).set(Switch::LaneSel, lane);
      convert.tied = result;
      result = emitter.emit(convert);
    }
    return result.front();
  }
  if (to == Type::BF16) {
    if (from == Type::U32)
      for (Source& value : registers)
        value = withStickyBit(emitter, value);
    Operation convert = conversion(registers[0], Type::F32, to, rounding).set(Switch::AllLanes);
    convert.restOfA = {registers[1]};
    return emitter.one(convert);
  }
  const Type wide = integerOf(laneBytes(from), isSigned(to));
  for (Source& value : registers) {
    const Type whole = isFloat(from) ? integerOf(laneBytes(from), true) : from;
    value = convertLanes(emitter, convertLanes(emitter, value, from, whole, rounding), whole, wide,
                         rounding);
  }
  constexpr std::array kOps{Op::ConvertUint16, Op::ConvertInt16, Op::ConvertUint32,
                            Op::ConvertInt32};
  return narrowWithShift(emitter, kOps[2 * (laneBytes(from) == 4) + isSigned(to)], registers,
                         Source::constant(Kind::V, 0), to, Rounding::NearestEven, false);
}

/// Gaudi3 narrows 16 bits only one lane at a time.
Sources emitOnAllLanes(Emitter& emitter, Operation convert) {
  if (convert.op == Op::Convert || emitter.exists(convert))
    return emitter.emit(convert);
  Operation lane = convert.set(Switch::AllLanes, 0);
  lane.restOfA.clear();
  lane.tied = emitter.emit(lane);
  lane.a = convert.restOfA.front();
  lane.b = emitter.binary(Op::Shr, Type::U16, convert.b, 8U);
  return emitter.emit(lane.set(Switch::LaneSel));
}

} // namespace

Sources convertAllLanes(Emitter& emitter, Operation convert, Type from, Type to, bool inOrder) {
  const unsigned wider = laneBits(to) / laneBits(from), narrower = laneBits(from) / laneBits(to);
  if (!inOrder || wider == 1)
    return emitOnAllLanes(emitter, convert);
  const Source guard = std::exchange(convert.guard, {});
  const Sources tied = std::exchange(convert.tied, {});
  if (wider > 1)
    convert.a = rotateLaneNumbers(emitter, convert.a, laneBytes(from), std::countr_zero(wider));
  // Four-bit lanes cannot be moved, so the bytes on the other side make up for it.
  const auto exchangeBytes = [&](Source& first, Source& second) {
    const auto apply = [&](Op op, const Source& a, auto b) {
      return emitter.binary(op, Type::U16, a, b);
    };
    const Source low = apply(Op::Or, apply(Op::And, first, 0xffU), apply(Op::Shl, second, 8U));
    second = apply(Op::Or, apply(Op::Shr, first, 8U), apply(Op::And, second, 0xff00U));
    first = low;
  };
  if (kNibbles.has(to))
    exchangeBytes(convert.a, convert.restOfA.front());
  Sources results = emitOnAllLanes(emitter, convert);
  if (kNibbles.has(from))
    exchangeBytes(results[0], results[1]);
  if (narrower > 1)
    results[0] = undoInterleave(emitter, results[0], to, narrower);
  for (size_t member = 0; member < tied.size() && guard.file != Kind::None; ++member)
    results[member] = emitter.select(guard, results[member], tied[member]);
  return results;
}

uint32_t powerOfTwo(Type type, unsigned exponent) {
  return FloatFormat::of(type).encode(std::ldexp(1, static_cast<int>(exponent)), Rounding::Zero);
}

Sources emitConvert(Emitter& emitter, Operation convert) {
  const Type from = convert.type, to = convert.details.targetType();
  // The hardware converts the largest f32 values to i8 and i16 wrongly, and has no CONVERT from i16
  // to i8.
  const bool isFaulty = from == Type::F32 && (to == Type::I8 || to == Type::I16);
  if (!has(emitter.arch, Feature::FaultyNarrowing) ||
      (!isFaulty && (from != Type::I16 || to != Type::I8)))
    return emitter.emit(convert);
  if (isFaulty)
    convert.a = emitter.one(conversion(convert.a, from, Type::I32, convert.details.rounding()));
  convert.op = isFaulty ? Op::ConvertInt32 : Op::ConvertInt16;
  convert.type = Type::None;
  convert.b = Source::constant(convert.a.file, 0);
  return emitter.emit(convert.set(Switch::TargetType, 0)
                          .set(Switch::Round, Rounding::NearestEven)
                          .set(Switch::To16, to == Type::I16));
}

Source convertLanes(Emitter& emitter, const Source& value, Type from, Type to, Rounding rounding) {
  if (from == to)
    return value;
  const bool rounds = isFloat(from) || isFloat(to);
  if (has(emitter.arch, Feature::EveryConversion))
    return emitter.one(conversion(value, from, to, rounds ? rounding : Rounding::NearestEven));
  const Kind file = value.file;
  const Type whole = integerOf(laneBytes(from), true);
  if (isUnsigned(from) && isSigned(to))
    return emitter.binary(Op::Min, from, value, signBit(to) - 1);
  if (isFloat(from) && isUnsigned(to)) {
    // For the upper half of the range, the top bit's value is subtracted before converting.
    const Source top = Source::constant(file, powerOfTwo(from, laneBits(from) - 1), from);
    const Source isLarge = emitter.compare(Op::CmpGeq, from, value, top);
    const Source reduced = emitter.one({.op = Op::Sub,
                                        .type = from,
                                        .result = file,
                                        .a = value,
                                        .b = top,
                                        .guard = isLarge,
                                        .tied = {value}});
    const Source low =
        emitter.binary(Op::Max, whole, emitter.one(conversion(reduced, from, whole, rounding)), 0U);
    return emitter.one({.op = Op::Or,
                        .type = to,
                        .result = file,
                        .a = low,
                        .b = Source::constant(file, signBit(to), to),
                        .guard = isLarge,
                        .tied = {low}});
  }
  if (from == Type::U32 && to == Type::F32) {
    // The upper half of the range is halved, with its last bit kept for the rounding.
    const Source isLarge = emitter.compare(Op::CmpLess, whole, value, Source::constant(file, 0));
    const Source odd = emitter.binary(Op::And, from, value, 1U);
    const Source half = emitter.binary(Op::Or, from, emitter.binary(Op::Shr, from, value, 1U), odd);
    const Source real =
        emitter.one(conversion(emitter.select(isLarge, half, value), whole, to, rounding));
    return emitter.one({.op = Op::Add,
                        .type = to,
                        .result = file,
                        .a = real,
                        .b = real,
                        .guard = isLarge,
                        .tied = {real}});
  }
  return emitter.one(conversion(value, from, to, rounds ? rounding : Rounding::NearestEven));
}

Sources convertTuple(Emitter& emitter, const Sources& registers, Type from, Type to,
                     Rounding rounding, bool inOrder) {
  Sources results;
  const unsigned wider = laneBytes(to) / laneBytes(from),
                 narrower = laneBytes(from) / laneBytes(to);
  for (auto first = registers.begin(); first != registers.end(); first += std::max(narrower, 1U)) {
    if (wider == 1) {
      results.push_back(convertLanes(emitter, *first, from, to, rounding));
    } else if (wider > 1) {
      const Source dealt =
          inOrder ? rotateLaneNumbers(emitter, *first, laneBytes(from), std::countr_zero(wider))
                  : *first;
      for (const Source& part : widen(emitter, dealt, from, to, rounding))
        results.push_back(part);
    } else {
      const Source mixed = narrow(emitter, {first, first + narrower}, from, to, rounding);
      results.push_back(inOrder ? undoInterleave(emitter, mixed, to, narrower) : mixed);
    }
  }
  return results;
}

Source narrowWithShift(Emitter& emitter, Op op, std::span<const Source> registers,
                       const Source& shift, Type to, Rounding rounding, bool inOrder) {
  Sources result;
  for (size_t lane = 0; lane < registers.size(); ++lane)
    result = emitter.emit(
        Operation{.op = op, .result = Kind::V, .a = registers[lane], .b = shift, .tied = result}
            .set(Switch::LaneSel, lane)
            .set(Switch::Round, rounding)
            .set(Switch::To16, laneBytes(to) == 2));
  return inOrder ? undoInterleave(emitter, result.front(), to, registers.size()) : result.front();
}

} // namespace tw::tpc::frontend
