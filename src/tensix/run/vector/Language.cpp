// The calls behind SFPI's operators, conditions and registers, and behind the wrappers of a call.

#include "tensix/run/compute/Costs.h"
#include "tensix/run/compute/Engines.h"
#include "tensix/run/vector/VectorUnit.h"

namespace tw::tensix::api {
namespace {

using abi::ScalarForm;
using enum abi::VectorOp;

VectorUnit& unitOf(Processor& self) {
  VectorUnit& unit = VectorUnit::of(self);
  if (unit.replay.missing != 0)
    self.fault(Check::Unsupported, "only TTI_ instructions can be recorded for a replay");
  return unit;
}

uint32_t numberOf(const VectorUnit& unit, TraceId node) { return unit.firstNumber + node; }

[[noreturn]] void faultNoValue(const Processor& self, uint32_t number) {
  if (number == abi::kUnsetVector)
    self.fault(Check::UndefinedBehavior, "a vector is used before it has a value");
  self.fault(Check::Unsupported, "a vector is used after the end of the SFPU call that made it",
             "between calls, keep it in DST, in l_reg or in a programmable constant");
}

TraceId nodeOf(const VectorUnit& unit, uint32_t number) {
  const TraceId node = number - unit.firstNumber;
  if (number != 0 && (node == 0 || node >= unit.trace.size()))
    faultNoValue(unit.self, number);
  return number != 0 ? node : 0;
}

bool isAssignment(const TraceNode& node) {
  return node.op == Select && node.has(TraceNode::InRegister);
}

/// Under the condition of an assignment, a variable is just the value that was assigned.
TraceId operandOf(const VectorUnit& unit, uint32_t number) {
  const TraceId node = nodeOf(unit, number);
  const TraceNode& made = unit.trace[node];
  return isAssignment(made) && unit.conditions.isWithin(made.in[0]) ? made.in[1] : node;
}

/// Makes the latest part, which is `node`, stand for a whole instruction.
uint32_t instruction(VectorUnit& unit, TraceId node) {
  unit.trace[node].cycles = 1;
  unit.trace[node].flags = TraceNode::InRegister;
  return numberOf(unit, node);
}

/// One instruction loads 16 bits: either half of a word, or a float16.
bool loadsAtOnce(uint32_t bits) {
  const uint32_t exponent = bits >> 23 & 0xFF;
  return (bits & 0xFFFF) == 0 || bits <= UINT16_MAX || bits >= static_cast<uint32_t>(INT16_MIN) ||
         ((bits & 0x1FFF) == 0 && exponent > 112 && exponent < 143);
}

int64_t rowOf(const VectorUnit& unit, uint32_t index) {
  return unit.rowAt(0) + 2 * int64_t{static_cast<int32_t>(index)};
}

void endConditions(VectorUnit& unit, uint32_t count) {
  for (; count != 0; --count) {
    const uint32_t entries = unit.pop(1);
    if (entries > VectorUnit::kStackEntries)
      CallSite(unit.self, unit.deepestSite)
          .fault(Check::VectorConditions,
                 concat("conditions are nested too deep here: the chip can save the lanes of ",
                        VectorUnit::kStackEntries),
                 "each v_elseif counts as one more; join conditions with && or v_and");
  }
  if (unit.conditions.depth() == 0)
    unit.deepest = 0;
}

} // namespace

void vectorInit(Processor& self) {
  VectorUnit& unit = unitOf(self);
  requireStarted(self, self.core->compute.math);
  self.clock += costs::init(*self.timing);
  unit.sorting = {};
  unit.moveCursor({abi::CursorMove::Clear});
}

void vectorBegin(Processor& self, uint32_t slot) {
  VectorUnit& unit = unitOf(self);
  requireStarted(self, self.core->compute.math);
  requireSlots(self, slot);
  self.clock += self.timing->handshake; // It waits for the FPU.
  self.core->compute.inVectorCall = true;
  unit.baseRow = slot * 2 * kVectorsInTile;
}

void vectorEnd(Processor& self) {
  VectorUnit& unit = VectorUnit::of(self);
  self.core->compute.inVectorCall = false;
  unit.moveCursor({abi::CursorMove::Clear});
  unit.finish();
}

uint32_t vectorOfScalar(Processor& self, uint32_t bits, uint32_t form) {
  VectorUnit& unit = unitOf(self);
  TraceNode node = {.op = Constant, .immediate = bits};
  const bool isLiteral = form == static_cast<uint32_t>(ScalarForm::Literal);
  const bool isFixed = isLiteral && std::ranges::count(kFixedConstants, bits) != 0;
  if (!isFixed && form != static_cast<uint32_t>(ScalarForm::Immediate)) {
    const bool isHalf =
        isLiteral ? (bits & 0xFFFF) == 0 : form == static_cast<uint32_t>(ScalarForm::Half);
    node.cycles = isHalf || (isLiteral && loadsAtOnce(bits)) ? 1 : 2;
    node.flags = TraceNode::InRegister | (isHalf ? TraceNode::Half : 0);
  }
  node.flags |= isLiteral ? TraceNode::Literal : 0;
  return numberOf(unit, unit.add(node));
}

uint32_t vectorCompute(Processor& self, uint32_t operation, uint32_t a, uint32_t b, uint32_t c) {
  VectorUnit& unit = unitOf(self);
  TraceNode node = {.op = static_cast<abi::VectorOp>(operation),
                    .mode = static_cast<uint8_t>(operation >> 8),
                    .cycles = (operation & abi::kTakesNoTime) == 0};
  if (node.op > Idle)
    self.fault(Check::Unsupported, concat("there is no vector operation ", operation & 0xFF));
  // Lanes that are not enabled matter to an operation across lanes.
  const auto read = node.op == Shuffle || node.op == MoveRow ? nodeOf : operandOf;
  node.in = {read(unit, a), read(unit, b), read(unit, c)};
  if (node.op == Idle)
    node.cycles = node.mode;
  else if ((operation & abi::kTakesNoRegister) == 0)
    node.flags =
        TraceNode::InRegister | TraceNode::Written | (unit.pressure > 0 ? TraceNode::Sparing : 0);
  return numberOf(unit, unit.add(node));
}

uint32_t vectorAssign(Processor& self, uint32_t old, uint32_t value) {
  VectorUnit& unit = unitOf(self);
  const TraceId mask = unit.conditions.mask();
  if (mask == 0 || old == abi::kUnsetVector)
    return value;
  if (value == abi::kUnsetVector)
    return old;
  TraceId kept = nodeOf(unit, old);
  if (isAssignment(unit.trace[kept]) && unit.trace[kept].in[0] == mask)
    kept = unit.trace[kept].in[2];
  else if (unit.masksAtBirth[kept] == mask) // It has no value in the other lanes.
    return value;
  // An instruction under the same condition can write straight to the variable's register.
  const TraceId assigned = operandOf(unit, value);
  if (unit.masksAtBirth[assigned] == mask && !isAssignment(unit.trace[assigned]))
    unit.trace[assigned].flags &= ~TraceNode::InRegister;
  return instruction(unit, unit.part(Select, {mask, assigned, kept}));
}

// Only Blackhole can compare floats. Everything else is subtracted, and tested by its sign.
uint32_t vectorCompare(Processor& self, uint32_t comparison, uint32_t a, uint32_t b) {
  using enum abi::Comparison;
  VectorUnit& unit = unitOf(self);
  const auto kind = static_cast<abi::Comparison>(comparison);
  const TraceId left = operandOf(unit, a);
  const TraceId right = operandOf(unit, b);
  const bool withZero = unit.trace[right].isLiteral(0);
  TraceNode test = {.op = IsNegative, .cycles = 1, .in = {left}};
  if (kind == Equal)
    test = {.op = IsEqual, .cycles = static_cast<uint8_t>(withZero ? 1 : 2), .in = {left, right}};
  else if (kind == FloatLess && !unit.isWormhole())
    test = {.op = IsBelow, .cycles = 1, .in = {left, right}};
  else if (kind == FloatLess && !withZero)
    test.in[0] = unit.add({.op = MultiplyAdd,
                           .cycles = 1,
                           .flags = TraceNode::InRegister,
                           .in = {unit.constant(kFloatMinusOne), right, left}});
  else if (!withZero)
    test.in[0] = unit.part(IntSubtract, {left, right});
  const TraceId mask = unit.add(test);
  ++unit.stretch;
  return numberOf(unit, mask);
}

void vectorCondition(Processor& self, uint32_t step, uint32_t maskOrCount) {
  VectorUnit& unit = unitOf(self);
  switch (static_cast<abi::ConditionStep>(step)) {
  case abi::ConditionStep::Push:
    unit.idle(unit.conditions.depth() != 0 ? 1 : 0);
    unit.conditions.push();
    if (unit.conditions.depth() > unit.deepest) {
      unit.deepest = unit.conditions.depth();
      unit.deepestSite = self.site;
    }
    break;
  case abi::ConditionStep::Narrow:
    unit.narrow(nodeOf(unit, maskOrCount));
    break;
  case abi::ConditionStep::Invert:
    unit.idle(1);
    unit.invert();
    break;
  case abi::ConditionStep::Pop:
    endConditions(unit, maskOrCount);
    break;
  }
}

// A border before a trace's first node is left out, so that equal calls give equal traces.
void vectorHint(Processor& self, uint32_t hint) {
  using enum abi::CompilerHint;
  const auto kind = static_cast<abi::CompilerHint>(hint);
  if (kind != Border)
    unitOf(self).pressure += kind == Spare ? 1 : -1;
  else if (VectorUnit* unit = self.core->compute.vectorUnit.get(); unit && unit->trace.size() > 1)
    ++unit->stretch;
}

uint32_t vectorLookUp(Processor& self, uint32_t shape, uint32_t keepsSign, uint32_t x, uint32_t t0,
                      uint32_t t1, uint32_t t2, uint32_t t3, uint32_t t4, uint32_t t5) {
  VectorUnit& unit = unitOf(self);
  std::array table = {t0, t1, t2, t3, t4, t5};
  for (uint32_t& entry : table)
    entry = operandOf(unit, entry);
  return instruction(unit, unit.lookUp(static_cast<abi::TableShape>(shape), keepsSign != 0,
                                       operandOf(unit, x), table));
}

uint32_t vectorLoad(Processor& self, uint32_t index, uint32_t format, uint32_t addressMode) {
  VectorUnit& unit = unitOf(self);
  return instruction(unit, unit.load(rowOf(unit, index), format, addressMode));
}

void vectorStore(Processor& self, uint32_t index, uint32_t format, uint32_t addressMode,
                 uint32_t value) {
  VectorUnit& unit = unitOf(self);
  unit.store(rowOf(unit, index), format, addressMode, operandOf(unit, value));
  unit.trace.back().cycles = 1;
}

static void requireRegister(const Processor& self, uint32_t number) {
  if (number >= kVectorRegisters)
    self.fault(Check::Unsupported, concat("the vector unit has no register ", number));
}

uint32_t vectorRead(Processor& self, uint32_t number) {
  VectorUnit& unit = unitOf(self);
  requireRegister(self, number);
  if (number >= kGeneralRegisters)
    return numberOf(unit, unit.readRegister(number));
  unit.requireSet(number);
  return numberOf(
      unit,
      unit.add({.op = Copy, .flags = TraceNode::InRegister, .in = {unit.readRegister(number)}}));
}

void vectorWrite(Processor& self, uint32_t number, uint32_t value) {
  VectorUnit& unit = unitOf(self);
  requireRegister(self, number);
  // The copy ends the vector's life in a register, as far as the compiler knows.
  unit.writeRegister(number, unit.part(Copy, {nodeOf(unit, value)}));
  unit.idle(number >= kGeneralRegisters ? 1 : 0);
}

void vectorAddressMode(Processor& self, uint32_t number, uint32_t move, uint32_t rows) {
  VectorUnit& unit = unitOf(self);
  unit.addressModes[number % unit.addressModes.size()] = {static_cast<abi::CursorMove>(move), rows};
  unit.idle(3);
}

} // namespace tw::tensix::api
