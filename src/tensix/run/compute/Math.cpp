// The math processor: it takes operands from unpack, and works in the section of DST that it holds.
// Which slots hold a value is tracked here, so DST is never actually cleared.

#include "tensix/run/compute/Costs.h"
#include "tensix/run/compute/TileShapes.h"

#include "support/TileFunctions.h"

namespace tw::tensix::api {
namespace {

using abi::FpuOp, abi::Route;
using Values = TileFunction::Values;

ComputeUnit& holdingDst(Processor& self) {
  ComputeUnit& unit = self.core->compute;
  if (unit.inVectorCall) [[unlikely]]
    vectorEnd(self);
  if (!unit.mathHoldsDst)
    self.fault(Check::Dst, "DST is written outside tile_regs_acquire() and tile_regs_commit()");
  return unit;
}

void assign(uint32_t& bits, uint32_t mask, bool value) {
  bits = value ? bits | mask : bits & ~mask;
}

void noteWritten(SlotStates& slots, uint32_t mask, Values values, bool takesProducts) {
  slots.written |= mask;
  slots.spent &= ~mask;
  slots.upperHalves &= ~mask;
  assign(slots.floats, mask, values == Values::Floats);
  assign(slots.integers, mask, values == Values::Integers);
  assign(slots.takesProducts, mask, takesProducts);
}

/// Adding to a slot is how sums are made, so this only warns, and only where the slot's history
/// suggests that an overwrite was meant.
void warnOfLeftovers(const Processor& self, const ComputeUnit& unit, const SlotStates& slots,
                     FpuOp op, uint32_t mask) {
  if (unit.math.options & abi::kAccumulate)
    return;
  const uint32_t others = op == FpuOp::Mul ? slots.written & ~slots.takesProducts : 0;
  const uint32_t doubtful = (slots.spent | others) & mask;
  if (doubtful != 0)
    self.report(Check::Leftover,
                concat("the result is combined with what slot ", std::countr_zero(doubtful),
                       " of DST still holds from an earlier operation"),
                op == FpuOp::Mul ? "a multiply never overwrites: use an empty slot, or pass "
                                   "acc_to_dest to its init if the sum is meant"
                                 : "this operation never overwrites: use an empty slot");
}

/// Completes an operation of which unpack has brought only one operand.
void takeOperandFromDst(const Processor& self, Command& command, bool slotIsWritten) {
  if (!slotIsWritten) // An acquired DST reads as zero.
    submit(self, {.kind = Command::Kind::Clear, .out = command.out});
  // The move keeps a TF32 only if the register is set up for one.
  const ComputeUnit& unit = self.core->compute;
  const bool wideA = unit.srcA->format == DataFormat::Float32;
  const bool wideB =
      unit.srcB->format == DataFormat::Float32 && (wideA || !self.machine->chip.movesFollowSrcA);
  command.cutsDst = !(command.route == Route::DstToSrcA ? wideA : wideB);
  command.b = command.out;
  command.formatB = DataFormat::Float32;
  if (command.route == Route::DstToSrcA) {
    std::swap(command.a, command.b);
    std::swap(command.formatA, command.formatB);
    std::swap(command.tileA, command.tileB);
  }
}

const TileFunction& functionAt(const Processor& self, uint32_t function) {
  const uint32_t index = function & 0xFF;
  if (index >= tileFunctions().size())
    self.fault(Check::Unsupported, concat("there is no SFPU function ", index));
  return tileFunctions()[index];
}

/// A number for each init, which several functions may share.
uint32_t initOf(const TileFunction& function) {
  static const std::vector<uint32_t> firstUser = [] {
    std::vector<uint32_t> rows;
    for (const TileFunction& each : tileFunctions())
      rows.push_back(
          indexOf(*std::ranges::find(tileFunctions(), each.init(), &TileFunction::init)));
    return rows;
  }();
  return firstUser[indexOf(function)];
}

/// The bits of a call for which its init loads other constants.
uint32_t variantOf(const TileFunction& function, uint32_t call) {
  return call & (abi::kSfpuApproximate | (function.initIsTemplate ? abi::kSfpu16Bits : 0) |
                 ~0U << abi::kSfpuCastShift);
}

bool castsToUInt16(uint32_t call) {
  return (call >> abi::kSfpuCastShift & 31) == info(DataFormat::UInt16).metaliumCode;
}

void requireSfpuInit(const Processor& self, const TileFunction& function, uint32_t call) {
  const Setting<const TileFunction*>& latest = self.core->compute.sfpuFunction;
  if (latest.value == &function || (latest.value && initOf(*latest.value) == initOf(function))) {
    const uint32_t prepared = self.core->compute.sfpuVariant;
    // The oldest init of a typecast names no formats.
    const bool servesAll = prepared == 0 && call >> abi::kSfpuCastShift != 0;
    if (prepared != variantOf(function, call) && !servesAll)
      self.report(Check::InitArguments,
                  concat(function.call, "() and its init have different template arguments"),
                  "an init loads the constants of one variant: give it the call's arguments",
                  self.notesAt(latest.site, "the init is here"));
    return;
  }
  const std::string need = concat("this operation needs ", function.init(), "(), but ");
  if (!latest.value && latest.site != 0)
    self.report(Check::Init, need + "SFPI code has set a programmable constant since any init", {},
                self.notesAt(latest.site, "the constant is set here"));
  else if (!latest.value)
    self.report(Check::Init, need + "the latest SFPU init is missing");
  else
    self.report(Check::Init, concat(need, "the latest SFPU init is ", latest.value->init(), "()"),
                {}, self.notesAt(latest.site, "the latest SFPU init is here"));
}

abi::Part facesOf(const Processor& self, uint32_t function) {
  constexpr uint32_t kUpper = 1;
  constexpr uint32_t kLeft = 2;
  constexpr uint32_t kAll = 4;
  const uint32_t mode = function % (1U << abi::kSfpuCastShift) >> abi::kSfpuModeShift;
  if (mode == 0 || mode == kAll)
    return abi::Part::Whole;
  if (mode != kUpper && mode != kLeft)
    self.fault(Check::Unsupported, concat("vector mode ", mode, " is not supported"),
               "use VectorMode::RC, R or C");
  return mode == kUpper ? abi::Part::Row : abi::Part::Column;
}

DataFormat formatOf(uint32_t function) {
  if (function & abi::kSfpu16Bits)
    return DataFormat::UInt16;
  return function & abi::kSfpuUnsigned ? DataFormat::UInt32 : DataFormat::Float32;
}

const std::byte* readSlot(const Processor& self, ComputeUnit& unit, const TileFunction& function,
                          uint32_t index) {
  requireSlots(self, index);
  SlotStates& slots = unit.section(unit.committed).slots;
  const uint32_t bit = 1U << index;
  if ((slots.written & bit) == 0)
    self.fault(Check::Dst,
               concat("slot ", index, " of DST is read, but nothing has been written to it"));
  if (function.takes == Values::Floats && (slots.integers & bit) != 0)
    self.report(Check::Reinterpret,
                concat(function.call, "() reads the integers in slot ", index, " of DST as floats"),
                "convert them with typecast_tile(), or use the call's integer form");
  slots.spent |= bit;
  return unit.slot(unit.committed, index);
}

void runSfpu(Processor& self, uint32_t function, uint32_t dst,
             const std::array<uint32_t, 3>& operands, const std::array<uint32_t, 3>& parameters) {
  ComputeUnit& unit = holdingDst(self);
  const TileFunction& entry = functionAt(self, function);
  requireSfpuInit(self, entry, function);
  requireSlots(self, dst);
  if ((function & abi::kSfpuOtherWidth) != 0)
    self.report(Check::Format,
                concat(entry.call, "() is given a ", unit.config.fp32Dst ? 16 : 32,
                       "-bit format, and DST is ", unit.config.fp32Dst ? 32 : 16, " bits wide"),
                "the format is that of the elements in DST, which fp32_dest_acc_en decides");
  Command command = {.kind = Command::Kind::Sfpu,
                     .part = facesOf(self, function),
                     .formatA = formatOf(function),
                     .wideDst = unit.config.fp32Dst,
                     .approximate = (function & abi::kSfpuApproximate) != 0,
                     .function = static_cast<uint8_t>(function),
                     .words = parameters,
                     .arithmetic = unit.arithmetic,
                     .out = unit.slot(unit.committed, dst)};
  command.a = entry.operands > 0 ? readSlot(self, unit, entry, operands[0]) : command.out;
  command.b = entry.operands > 1 ? readSlot(self, unit, entry, operands[1]) : command.a;
  command.c = entry.operands > 2 ? readSlot(self, unit, entry, operands[2]) : command.a;

  SlotStates& slots = unit.section(unit.committed).slots;
  if (command.part != abi::Part::Whole && (slots.written >> dst & 1) == 0)
    submit(self, {.kind = Command::Kind::Clear, .out = command.out});
  if (unit.shapes) [[unlikely]]
    command.tileA =
        noteTilesInDst(self, command, command.part != abi::Part::Whole ? slots.written >> dst : 0);
  self.notify(event::RunsSfpu{command, (slots.written >> dst & 1) != 0});
  // A fill starts a sum as well as an empty slot does, and its bits may be meant as anything.
  const bool fills = entry.operands == 0;
  noteWritten(slots, 1U << dst, fills && entry.gives == Values::Floats ? Values::Bits : entry.gives,
              fills);
  slots.upperHalves |= uint32_t{castsToUInt16(function)} << dst;
  unit.ranSoftware |= entry.software;
  self.clock += costs::sfpu(*self.timing, entry, function & abi::kSfpuApproximate,
                            command.part == abi::Part::Whole ? 4 : 2);
  submit(self, command);
}

} // namespace

void fpuRun(Processor& self, uint32_t operation, uint32_t dst) {
  ComputeUnit& unit = holdingDst(self);
  requireInit(self, unit.math, operation);
  self.blockUntil({Wait::Kind::SourceFilled},
                  [&] { return unit.banksFilled != unit.banksEmptied; });
  const size_t bankNumber = unit.banksEmptied++ % unit.banks.size();
  ComputeUnit::SourceBank& bank = unit.banks[bankNumber];
  Command command = bank.command;
  if (abi::operation(command.op, command.part, command.route) != operation)
    self.fault(Check::Dst, "unpack and math are running different operations");

  const uint32_t tiles = command.rows * command.columns;
  requireSlots(self, dst, tiles);
  SlotStates& slots = unit.section(unit.committed).slots;
  const uint32_t mask = ((1U << tiles) - 1) << dst;
  command.wideDst = unit.config.fp32Dst;
  command.fidelity = unit.config.fidelity;
  command.arithmetic = unit.arithmetic;
  command.out = unit.slot(unit.committed, dst);
  const bool combines = !command.reusesDst() &&
                        (command.op >= FpuOp::Mul || (unit.math.options & abi::kAccumulate) != 0);
  if (command.reusesDst()) {
    takeOperandFromDst(self, command, (slots.written & mask) != 0);
  } else if (combines) {
    command.accumulate = (slots.written & mask) >> dst;
    warnOfLeftovers(self, unit, slots, command.op, mask);
  } else if (command.formatA == DataFormat::UInt16 && command.wideDst) {
    command.accumulate = (slots.written & mask) >> dst; // It fills only the lower halves.
  }
  if (unit.shapes) [[unlikely]]
    noteTilesInDst(self, command, combines || command.reusesDst() ? slots.written >> dst : 0);
  self.notify(event::RunsFpu{bankNumber, command, (slots.written & mask) >> dst});
  noteWritten(slots, mask, isInteger(command.formatA) ? Values::Integers : Values::Floats,
              combines);
  slots.reduced |= command.op >= FpuOp::Sum;
  const uint32_t cycles = costs::fpu(*self.timing, command);
  if (unit.config.avoidsFault && unit.arithmetic == Arithmetic::Fast)
    command.fidelity = MathFidelity::HiFi4;
  submit(self, command);

  self.acquire(bank.changed, Stall::Unpack);
  self.clock += cycles;
  self.release(bank.changed);
  const Processor& unpack = self.core->processor(ProcessorKind::Unpack);
  if (unpack.waiting.kind == Wait::Kind::SourceFree)
    wake(self, ProcessorKind::Unpack);
}

void sfpuInit(Processor& self, uint32_t function) {
  requireStarted(self, self.core->compute.math);
  self.clock += costs::init(*self.timing);
  const TileFunction& entry = functionAt(self, function);
  self.core->compute.sfpuFunction = {&entry, self.site};
  self.core->compute.sfpuVariant = variantOf(entry, function);
}

void sfpuInPlace(Processor& self, uint32_t function, uint32_t dst, uint32_t p, uint32_t q,
                 uint32_t r) {
  runSfpu(self, function, dst, {dst}, {p, q, r});
}

void sfpuRun(Processor& self, uint32_t function, uint32_t dst, uint32_t a, uint32_t b, uint32_t c) {
  runSfpu(self, function, dst, {a, b, c}, {(function & abi::kSfpuNearestEven) != 0});
}

} // namespace tw::tensix::api
