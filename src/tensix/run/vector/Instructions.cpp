// The instructions that a kernel issues by name, such as TTI_SFPMAD. Each is taken apart into the
// same operations that SFPI's operators use. Its fields are named as Tenstorrent's manual does.

#include "tensix/run/vector/VectorUnit.h"

namespace tw::tensix::api {
namespace {

using enum abi::VectorInstruction;
using enum abi::VectorOp;

struct InstructionInfo {
  const char* name;
  uint16_t wormholeModes;
  uint16_t blackholeModes;
  uint8_t modeField;
};

#define TW_ROW(name, ...) InstructionInfo{#name, __VA_ARGS__},
constexpr std::array kInstructions = {TW_VECTOR_INSTRUCTIONS(TW_ROW)};
#undef TW_ROW

constexpr uint32_t signExtended(uint32_t field, uint32_t bits) {
  return static_cast<int32_t>(field << (32 - bits)) >> (32 - bits);
}

class Decoder {
public:
  Decoder(VectorUnit& unit, const IssuedInstruction& instruction)
      : unit(unit), name(instruction.name), f(instruction.fields),
        about(kInstructions[static_cast<size_t>(name)]), mode(f[about.modeField]),
        late(unit.lateRegister.second == unit.trace.size() ? unit.lateRegister.first : ~0U) {}

  void run() {
    const uint32_t modes = unit.isWormhole() ? about.wormholeModes : about.blackholeModes;
    if (modes == 0)
      refuse(concat("on ", unit.self.machine->chip.name));
    if (mode >= 16 || (modes >> mode & 1) == 0)
      refuse(concat("with mode ", mode));
    decode();
    unit.idle(cycles);
    unit.lateRegister = {written, isSlow ? unit.trace.size() : 0};
  }

private:
  [[noreturn]] void refuse(const std::string& how) const {
    if (name == SFPLOADMACRO)
      unit.self.fault(Check::Unsupported, "SFPLOADMACRO is not supported",
                      "Tenstorrent's own functions do without it if DISABLE_SFPLOADMACRO is "
                      "defined, as it is here");
    unit.self.fault(Check::Unsupported, concat(about.name, " is not supported ", how));
  }

  bool has(uint32_t bit) const { return (mode & bit) != 0; }

  /// Blackhole waits for the result of a multiply-add, and Wormhole does not.
  TraceId read(uint32_t number) {
    if (number == late && unit.isWormhole())
      unit.self.report(
          Check::VectorHazard,
          concat(about.name, " reads LReg", number,
                 " a cycle before the multiply-add above has written it"),
          "a card would use the old value: put TTI_SFPNOP or another instruction between them");
    if (number == late) {
      late = ~0U;
      ++cycles;
    }
    return unit.readRegister(number % kVectorRegisters);
  }

  /// The constant registers ignore it.
  void write(uint32_t number, TraceId value) {
    if (number >= kGeneralRegisters)
      return;
    if (const TraceId mask = unit.conditions.mask())
      value = unit.part(Select, {mask, value, unit.readRegister(number)});
    unit.writeRegister(number, value);
    written = number;
  }

  TraceId compute(uint32_t number, abi::VectorOp op, std::array<TraceId, 3> in, uint32_t how = 0) {
    const TraceId value = unit.part(op, in, how);
    write(number, value);
    return value;
  }

  void narrow(TraceId mask, bool inverted) {
    unit.narrow(inverted ? unit.part(Not, {mask}) : mask);
  }
  TraceId isZero(TraceId value) { return unit.part(IsEqual, {value, unit.constant(0)}); }

  void decode() {
    switch (name) {
    case SFPLOAD:
      return write(f[0], unit.load(unit.rowAt(f[3]), mode, f[2]));
    case SFPSTORE:
      return unit.store(unit.rowAt(f[3]), mode, f[2], read(f[0]));
    case SFPLOADI:
      return loadImmediate(f[0], f[2] & 0xFFFF);
    case SFPADD:
    case SFPMUL:
    case SFPMAD:
      isSlow = true;
      compute(f[3], MultiplyAdd, {read(f[0]), read(f[1]), read(f[2])}, mode);
      return;
    case SFPADDI:
    case SFPMULI:
      isSlow = true;
      compute(f[1], name == SFPADDI ? Add : Multiply, {unit.constant(f[0] << 16), read(f[1])});
      return;
    case SFPMUL24:
      isSlow = true;
      compute(f[3], Multiply23, {read(f[0]), read(f[1])}, mode);
      return;
    case SFPLUT:
    case SFPLUTFP32:
      return lookUp(f[0]);
    case SFPCAST:
      compute(f[1], mode == 3 ? Recode : ToFloat,
              {read(f[0]), mode == 1 ? unit.part(Noise, {}) : 0}, mode & 1);
      return;
    case SFP_STOCH_RND:
      return round(f[0], f[1], f[2], f[3], f[4]);
    case SFPCONFIG:
      return configure(f[0], f[1]);
    case INCRWC:
      return unit.moveCursor({has(4) ? abi::CursorMove::AddToMark : abi::CursorMove::Add, f[1]});
    case SETRWC:
      return setCursor(f[1], f[2], f[5]);
    case SFPNOP:
    case STALLWAIT:
      return;
    default:
      return decodeUsualForm(f[0] & 0xFFF, f[1], f[2]);
    }
  }

  void decodeUsualForm(uint32_t field, uint32_t c, uint32_t d) {
    // With bit 0 of the mode, many take their second operand from the field instead of from `d`.
    const auto second = [&](uint32_t bits) { return has(1) ? unit.constant(bits) : read(d); };
    const auto unary = [&](abi::VectorOp op, uint32_t how = 0) {
      return compute(d, op, {read(c)}, how);
    };
    switch (name) {
    case SFPABS:
      unary(has(1) ? FloatAbs : IntAbs);
      return;
    case SFPNOT:
      unary(Not);
      return;
    case SFPEXMAN:
      unary(Mantissa, mode);
      return;
    case SFPARECIP:
      unary(EstimateReciprocal);
      return;
    case SFPEXEXP:
      if (const TraceId exponent = unary(Exponent, mode & 1); has(2))
        narrow(unit.part(IsNegative, {exponent}), has(8));
      return;
    case SFPLZ:
      if (const TraceId count = unary(LeadingZeros, has(4)); has(2))
        narrow(unit.part(IsEqual, {count, unit.constant(32)}), !has(8));
      return;
    case SFPIADD:
      if (const TraceId sum =
              compute(d, has(2) ? IntSubtract : IntAdd, {read(c), second(signExtended(field, 12))});
          !has(4))
        narrow(unit.part(IsNegative, {sum}), has(8));
      return;
    case SFPAND:
    case SFPOR:
    case SFPXOR:
      compute(d, name == SFPAND ? And : (name == SFPOR ? Or : Xor),
              {read(has(1) ? field : d), read(c)});
      return;
    case SFPSHFT:
      compute(d, Shift,
              {read(has(4) ? c : d), has(1) ? unit.constant(signExtended(field, 12)) : read(c)},
              has(2));
      return;
    case SFPSHFT2:
      if (mode == 5) {
        compute(d, Shift, {read(field), read(c)});
        return;
      }
      ++cycles;
      unary(Shuffle,
            static_cast<uint32_t>(mode == 3 ? abi::Shuffling::Rotate : abi::Shuffling::Shift));
      return;
    case SFPDIVP2:
      compute(d, has(1) ? AddExponent : SetExponent, {read(c), unit.constant(field)});
      return;
    case SFPSETEXP:
      compute(d, SetExponent, {read(c), second(field)}, has(2));
      return;
    case SFPSETMAN:
      compute(d, SetMantissa, {read(c), second(field << 11)});
      return;
    case SFPSETSGN:
      compute(d, SetSign, {read(c), second(field << 31)});
      return;
    case SFPMOV:
      return move(c, d);
    case SFPSWAP:
      return swap(c, d);
    case SFPTRANSP:
      transpose(0);
      return transpose(4);
    default:
      return decodeCondition(field, c, d);
    }
  }

  void decodeCondition(uint32_t field, uint32_t c, uint32_t d) {
    switch (name) {
    case SFPSETCC:
      return narrow(has(2) ? isZero(read(c)) : unit.part(IsNegative, {read(c)}), has(2) != has(4));
    case SFPGT:
    case SFPLE: {
      const TraceId greater = unit.part(IsBelow, {read(c), read(d)});
      const TraceId holds = name == SFPGT ? greater : unit.part(Not, {greater});
      return has(8) ? write(d, holds) : unit.narrow(holds);
    }
    case SFPPUSHC:
      if (unit.conditions.depth() >= VectorUnit::kStackEntries)
        unit.self.fault(Check::VectorConditions, "SFPPUSHC finds the stack of conditions full");
      return unit.conditions.push();
    case SFPPOPC:
      unit.pop(0);
      return;
    case SFPCOMPC:
      return unit.invert();
    default: // SFPENCC.
      if (has(2))
        unit.conditionsAreOn = (field & 1) != 0;
      unit.conditions.enableAll();
      if (unit.conditionsAreOn && has(8) && (field & 2) == 0)
        unit.narrow(unit.constant(0));
    }
  }

  void loadImmediate(uint32_t d, uint32_t half) {
    if (mode == 8 || mode == 10) { // One half, leaving the other.
      const TraceId other = unit.part(And, {read(d), unit.constant(mode == 8 ? 0xFFFF : ~0xFFFFU)});
      compute(d, Or, {other, unit.constant(mode == 8 ? half << 16 : half)});
      return;
    }
    const uint32_t float16 = (half & 0x8000) << 16 | (((half & 0x7FFF) << 13) + (112 << 23));
    const uint32_t values[] = {half << 16, float16, half, 0, signExtended(half, 16)};
    write(d, unit.constant(values[mode]));
  }

  void move(uint32_t c, uint32_t d) {
    constexpr uint32_t kGenerator = 9;
    if (mode == 8 && c != kGenerator)
      refuse("for reading the configuration");
    if (mode == 2 && d < kGeneralRegisters) // In all lanes.
      unit.writeRegister(d, read(c));
    else
      write(d,
            mode == 8 ? unit.part(Noise, {}) : (has(1) ? unit.part(Negate, {read(c)}) : read(c)));
  }

  void swap(uint32_t c, uint32_t d) {
    // By mode: a bit for each row of lanes in which `d` gets the larger.
    constexpr uint32_t kLarger[] = {0, 0x0, 0xC, 0xA, 0x6, 0xE, 0xD, 0xB, 0x7, 0xF};
    const std::array<TraceId, 3> both = {read(c), read(d)};
    write(d, mode == 0 ? both[0] : unit.part(Extreme, both, kLarger[mode]));
    write(c, mode == 0 ? both[1] : unit.part(Extreme, both, kLarger[mode] ^ 0xF));
    ++cycles;
  }

  void transpose(uint32_t first) {
    const std::array old = {read(first), read(first + 1), read(first + 2), read(first + 3)};
    for (uint32_t to = 0; to < old.size(); ++to) {
      TraceId value = old[to];
      for (uint32_t row = 0; row < old.size(); ++row)
        value = row == to ? value : unit.part(MoveRow, {value, old[row]}, 4 * row + to);
      write(first + to, value);
    }
  }

  void lookUp(uint32_t d) {
    using enum abi::TableShape;
    const abi::TableShape shape =
        name == SFPLUT ? Bits8x3 : (!has(2) ? Bits32x3 : (has(1) ? Bits16x6To4 : Bits16x6To3));
    std::array<TraceId, 6> table = {read(0), read(1), read(2)};
    for (uint32_t i = 3; name != SFPLUT && i < table.size(); ++i)
      table[i] = read(i + 1);
    isSlow = true;
    write(d, unit.lookUp(shape, has(4), read(3), table));
  }

  void round(uint32_t rounding, uint32_t field, uint32_t b, uint32_t c, uint32_t d) {
    if (rounding > (unit.isWormhole() ? 1 : 2))
      refuse(concat("with rounding ", rounding));
    const TraceId threshold =
        rounding == 1 ? unit.part(Noise, {}, 1)
                      : unit.constant(rounding == 0 ? abi::kRoundsToNearest : abi::kRoundsToZero);
    const bool shifts = (mode & 6) == 4;
    compute(d, Narrow,
            {read(c), threshold, !shifts ? 0 : (has(8) ? unit.constant(field) : read(b))},
            mode & 7);
  }

  void configure(uint32_t field, uint32_t target) {
    constexpr uint32_t kMinusOne = 11;
    constexpr uint32_t kLaneOptions = 15;
    if (target >= kMinusOne && target < kLaneOptions && !has(1))
      unit.writeRegister(target, read(0));
    else if (target == kMinusOne)
      unit.writeRegister(target, unit.constant(kFloatMinusOne));
    else if (target != kLaneOptions || !has(1) || field != 0)
      refuse("except to set a programmable constant, or to turn the lanes' options off");
  }

  /// Bit 2 of both sets of bits is for DST.
  void setCursor(uint32_t fromMarks, uint32_t rows, uint32_t counters) {
    if ((fromMarks & 8) != 0)
      refuse("with C_TO_CR_MODE");
    if ((counters & 4) == 0)
      return;
    if ((fromMarks & 4) == 0)
      unit.moveCursor({abi::CursorMove::Clear});
    unit.moveCursor({abi::CursorMove::AddToMark, rows});
  }

  VectorUnit& unit;
  const abi::VectorInstruction name;
  const std::array<uint32_t, 6>& f;
  const InstructionInfo& about;
  const uint32_t mode;
  uint32_t late; ///< The register whose value has not yet arrived, if any.
  uint32_t written = ~0U;
  uint32_t cycles = 1;
  bool isSlow = false;
};

void replay(VectorUnit& unit, uint32_t first, uint32_t count, bool runs, bool records) {
  constexpr uint32_t kLongest = 64;
  VectorUnit::Replay& state = unit.replay;
  if (state.missing != 0)
    unit.self.fault(Check::Unsupported, concat("a replay begins while the latest recording lacks ",
                                               counted(state.missing, "instruction")));
  count = (count - 1) % kLongest + 1;
  if (records) {
    state.next = first;
    state.missing = count;
    state.runs = runs;
    return;
  }
  for (uint32_t i = 0; i < count; ++i) {
    const uint32_t place = (first + i) % state.buffer.size();
    if (!state.buffer[place])
      unit.self.fault(Check::UndefinedBehavior,
                      concat("entry ", place, " is replayed, but nothing has been recorded there"));
    Decoder(unit, *state.buffer[place]).run();
  }
}

} // namespace

void vectorIssue(Processor& self, uint32_t instruction, uint32_t f0, uint32_t f1, uint32_t f2,
                 uint32_t f3, uint32_t f4, uint32_t f5) {
  VectorUnit& unit = VectorUnit::of(self);
  if (instruction >= kInstructions.size())
    self.fault(Check::Unsupported, concat("there is no vector instruction ", instruction));
  const IssuedInstruction issued = {static_cast<abi::VectorInstruction>(instruction),
                                    {f0, f1, f2, f3, f4, f5}};
  if (issued.name == REPLAY)
    return replay(unit, f0, f1, f2 != 0, f3 != 0);
  if (VectorUnit::Replay& state = unit.replay; state.missing != 0) {
    state.buffer[state.next++ % state.buffer.size()] = issued;
    --state.missing;
    if (!state.runs)
      return unit.idle(1);
  }
  Decoder(unit, issued).run();
}

} // namespace tw::tensix::api
