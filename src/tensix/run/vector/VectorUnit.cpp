// Registers, DST, and the end of a call.

#include "tensix/run/vector/VectorUnit.h"

#include "tensix/run/compute/TileShapes.h"

#include <unordered_map>

namespace tw::tensix {

/// The traces that a launch has compiled, by their bytes. Commands point at the programs.
class CompiledCalls {
public:
  const CompiledCall& of(const Trace& trace, Arithmetic chip, Executor& executor) {
    static_assert(std::has_unique_object_representations_v<TraceNode>);
    const std::string_view key(reinterpret_cast<const char*>(trace.data()),
                               std::span(trace).size_bytes());
    if (const auto found = calls.find(key); found != calls.end())
      return found->second;
    bytes += key.size() + sizeof(CompiledCall);
    if (bytes > kMostBytes) {
      executor.join();
      calls.clear();
      bytes = key.size();
    }
    return calls.emplace(key, compile(trace, chip)).first->second;
  }

private:
  static constexpr size_t kMostBytes = 64 << 20;

  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  std::unordered_map<std::string, CompiledCall, Hash, std::equal_to<>> calls;
  size_t bytes = 0;
};

namespace {

using abi::VectorOp;

constexpr uint32_t kDstRows = 1024;
constexpr uint32_t kRowsInSlot = 2 * kVectorsInTile;
constexpr uint32_t kStayingMode = 7;

std::string nameOfRegister(uint32_t number) {
  return number < kGeneralRegisters
             ? concat("LReg", number)
             : concat("programmable constant ", number - VectorUnit::kFirstProgrammable);
}

} // namespace

VectorUnit::VectorUnit(Processor& math)
    : self(math),
      chip(math.machine->chip.cancellationFault ? Arithmetic::Wormhole : Arithmetic::Blackhole) {
  addressModes[kStayingMode].emplace();
}

VectorUnit& VectorUnit::create(Processor& self) {
  if (self.kind != ProcessorKind::Math)
    self.fault(Check::Unsupported, "only the math processor can run SFPI code",
               "call it within MATH(...)");
  if (!self.machine->compiledCalls)
    self.machine->compiledCalls = std::make_shared<CompiledCalls>();
  return *(self.core->compute.vectorUnit = std::make_shared<VectorUnit>(self));
}

void VectorUnit::faultTooLong() const {
  self.fault(Check::EndlessLoop,
             concat("one call of SFPI code has more than ", kLongestTrace, " operations"),
             "a scalar loop cannot end on the value of a vector");
}

void VectorUnit::requireSet(uint32_t number) {
  const Setting<const TileFunction*>& latest = self.core->compute.sfpuFunction;
  if (((keptRegisters | changedRegisters) >> number & 1) == 0)
    self.report(Check::Init,
                concat(nameOfRegister(number), " is read, but no SFPI code has set it"),
                "call the init of this SFPI function; those of Tilewright's tile functions leave "
                "nothing in the registers");
  else if (number >= kFirstProgrammable && (latest.value || (setSinceInit >> number & 1) == 0))
    self.report(Check::Init,
                concat(nameOfRegister(number),
                       " was set before the init of a tile function, which may replace it"),
                "set it again after that init",
                latest.value ? self.notesAt(latest.site, "that init is here")
                             : std::vector<Note>());
}

TraceId VectorUnit::readRegister(uint32_t number) {
  const bool isProgrammable = number >= kFirstProgrammable && number < kLaneNumbers;
  if (isProgrammable)
    requireSet(number);
  TraceId& node = registers[number];
  if (node != 0)
    return node;
  if ((keptRegisters >> number & 1) != 0)
    return node = add({.op = VectorOp::Recall, .immediate = number});
  if (number == kLaneNumbers)
    return node = part(VectorOp::LaneNumbers, {});
  const bool isFixed = number >= kGeneralRegisters && !isProgrammable;
  return node = constant(isFixed ? kFixedConstants[number - kGeneralRegisters] : 0);
}

void VectorUnit::writeRegister(uint32_t number, TraceId value) {
  if (number >= kGeneralRegisters) {
    if (conditions.mask() != 0)
      self.fault(Check::Unsupported, "a programmable constant cannot be set under a condition");
    value = part(VectorOp::Shuffle, {value}, static_cast<uint32_t>(abi::Shuffling::RepeatFirstRow));
    // The tile functions keep their own constants there.
    if (std::exchange(self.core->compute.sfpuFunction, {nullptr, self.site}).value)
      setSinceInit = 0;
    setSinceInit |= 1U << number;
  }
  registers[number] = value;
  changedRegisters |= 1U << number;
}

uint32_t VectorUnit::rowAt(uint32_t offset) const { return (baseRow + cursor + offset) % kDstRows; }

void VectorUnit::moveCursor(AddressMode mode) {
  using enum abi::CursorMove;
  cursor =
      mode.move == Clear ? 0 : ((mode.move == AddToMark ? mark : cursor) + mode.rows) % kDstRows;
  if (mode.move != Add)
    mark = cursor;
}

TraceNode VectorUnit::access(int64_t row, uint32_t format, uint32_t addressMode) {
  const ComputeUnit& unit = self.core->compute;
  if (!unit.mathHoldsDst)
    self.fault(Check::Dst, "DST is used outside tile_regs_acquire() and tile_regs_commit()");
  if (!unit.inVectorCall)
    self.fault(Check::Dst, "DST is used outside a call that says where its cursor begins",
               "pass this function to _llk_math_eltwise_unary_sfpu_params_()");
  if (row < 0)
    self.fault(Check::Dst,
               concat("this is ", counted(-row / 2, "vector"), " before slot 0 of DST"));
  api::requireSlots(self, row / kRowsInSlot);

  const bool isWide =
      format == abi::Float32 || format == abi::Bits32 || format == abi::SignMagnitude32;
  if (!isWide && format != abi::Usual && format != abi::BFloat16 && format != abi::Bits16)
    self.fault(Check::Unsupported,
               concat("format ", format, " of SFPLOAD and SFPSTORE is not supported"),
               "DST can hold bfloat16, uint16, float32 and 32-bit integers");
  if (format != abi::Usual && isWide != unit.config.fp32Dst)
    self.report(Check::Format,
                concat("this vector has ", isWide ? 32 : 16, "-bit elements in DST, which is ",
                       isWide ? 16 : 32, " bits wide"),
                isWide ? "set fp32_dest_acc_en, or go through a vFloat or a vUInt16"
                       : "go through a vFloat, a vInt or a vUInt");

  if (addressMode != abi::kCursorStays) {
    // Wormhole's field has two bits, which name the upper four modes during a call.
    const uint32_t number = (addressMode | (isWormhole() ? 4 : 0)) % addressModes.size();
    if (!addressModes[number])
      self.report(Check::Init, concat("this uses ADDR_MOD_", number, ", which nothing has set"));
    moveCursor(addressModes[number].value_or(AddressMode()));
  }
  const DstElements elements = format <= abi::Float32  ? DstElements::Floats
                               : format == abi::Bits16 ? DstElements::Halves
                                                       : DstElements::Words;
  return {.mode = static_cast<uint8_t>(elements), .immediate = static_cast<uint32_t>(row / 2)};
}

TraceId VectorUnit::load(int64_t row, uint32_t format, uint32_t addressMode) {
  TraceNode node = access(row, format, addressMode);
  node.op = VectorOp::Load;
  const TraceId value = add(node);
  return format == abi::SignMagnitude32 && isWormhole() ? part(VectorOp::Recode, {value}) : value;
}

void VectorUnit::store(int64_t row, uint32_t format, uint32_t addressMode, TraceId value) {
  TraceNode node = access(row, format, addressMode);
  if (format == abi::SignMagnitude32 && isWormhole())
    value = part(VectorOp::Recode, {value}, 1);
  node.op = VectorOp::Store;
  node.in = {value, conditions.mask()};
  add(node);
}

void VectorUnit::checkLoads(const CompiledCall& call) {
  ComputeUnit& unit = self.core->compute;
  const SlotStates& slots = unit.section(unit.committed).slots;
  for (uint32_t left = call.program.reads; left != 0; left &= left - 1) {
    const uint32_t slot = std::countr_zero(left);
    const auto [site, elements] = call.firstLoads[slot];
    if ((slots.written >> slot & 1) == 0)
      CallSite(self, site)
          .fault(Check::Dst,
                 concat("slot ", slot, " of DST is read, but nothing has been written to it"));
    // The chip keeps a float's fields in another order, which only a 16-bit load of it shows.
    const bool wantsIntegers = elements == DstElements::Halves;
    if (!unit.config.fp32Dst && ((wantsIntegers ? slots.floats : slots.integers) >> slot & 1) != 0)
      CallSite(self, site)
          .fault(Check::Unsupported,
                 concat("slot ", slot, " of a 16-bit DST holds ",
                        wantsIntegers ? "floats" : "integers", ", and cannot be loaded as ",
                        wantsIntegers ? "uint16" : "floats"),
                 "load what it holds, and then use sfpi::as");
  }
}

void VectorUnit::submit(const VectorProgram& program) {
  ComputeUnit& unit = self.core->compute;
  SlotStates& slots = unit.section(unit.committed).slots;
  const Command command = {
      .kind = Command::Kind::Vector,
      .wideDst = unit.config.fp32Dst,
      .words = {program.reads, program.writes, calls++ << 8 | self.core->worker},
      .arithmetic = unit.arithmetic,
      .a = reinterpret_cast<const std::byte*>(&program),
      .b = unit.registers->vectors,
      .out = unit.slot(unit.committed, 0)};
  if (unit.shapes)
    api::noteTilesInVectors(self, program.reads & slots.written, program.writes);
  self.notify(event::RunsVector{command, slots.written});
  for (uint32_t left = program.writes; left != 0; left &= left - 1) {
    const uint32_t slot = std::countr_zero(left);
    const uint32_t bit = 1U << slot;
    const VectorProgram::Effect& effect = program.effects[slot];
    if ((slots.written & bit) == 0 && effect.replaced != ~0U)
      api::submit(self, {.kind = Command::Kind::Clear, .out = unit.slot(unit.committed, slot)});
    // SFPI code moves freely between floats and their bits, where both are as wide.
    const bool isNarrow = !unit.config.fp32Dst;
    slots.floats &= ~bit;
    slots.integers &= ~bit;
    (effect.elements == DstElements::Floats ? slots.floats : slots.integers) |= isNarrow ? bit : 0;
  }
  slots.written |= program.writes;
  slots.takesProducts |= program.writes;
  slots.spent &= ~program.writes;
  slots.upperHalves &= ~program.writes;
  api::submit(self, command);
}

void VectorUnit::finish() {
  if (conditions.depth() != 0 || conditions.mask() != 0)
    self.fault(Check::VectorConditions, "this call of SFPI code ends inside a condition",
               "no return, break or continue may leave a v_if");
  for (uint32_t number = 0; number < kVectorRegisters; ++number)
    if ((changedRegisters >> number & 1) != 0)
      add({.op = VectorOp::Keep, .in = {registers[number]}, .immediate = number});

  const CompiledCall& call = self.machine->compiledCalls->of(trace, chip, self.machine->executor);
  if (call.mostLive > kGeneralRegisters)
    CallSite(self, call.mostLiveSite)
        .report(Check::VectorRegisters,
                concat(call.mostLive, " vectors are live here, and the chip has ",
                       kGeneralRegisters,
                       " registers, so Tenstorrent's compiler would refuse this"),
                "compute a value later, load it again, or keep it in DST or in a programmable "
                "constant");
  checkLoads(call);
  if (!call.program.steps.empty())
    submit(call.program);

  const uint32_t site = self.site;
  for (const CompiledCall::Cost& cost : call.costs) {
    self.site = cost.site;
    self.clock += cost.cycles;
    self.notify(event::Returned{});
  }
  self.site = site;

  constexpr uint32_t kLastFirstNumber = 1U << 31;
  firstNumber = (firstNumber + trace.size()) % kLastFirstNumber;
  trace.resize(1);
  masksAtBirth.resize(1);
  stretch = 0;
  registers = {};
  lateRegister = {};
  keptRegisters |= std::exchange(changedRegisters, 0);
}

} // namespace tw::tensix
