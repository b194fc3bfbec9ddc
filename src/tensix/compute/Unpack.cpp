// The unpack processor: it checks operands in circular buffers and offers them to math, at most
// two operations ahead. Also the set-up calls, which all three compute processors make.

#include "tensix/compute/Costs.h"
#include "tensix/compute/Engines.h"

namespace tw::tensix::api {
namespace {

using abi::FpuOp;

std::string describeOperation(uint32_t operation) {
  constexpr const char* kOps[] = {"nothing",  "copy",     "transpose", "broadcast",  "add",
                                  "subtract", "multiply", "matmul",    "reduce sum", "reduce max"};
  constexpr const char* kParts[] = {"", " (row)", " (column)", " (scalar)"};
  const auto op = static_cast<size_t>(abi::opOf(operation));
  const auto part = static_cast<size_t>(abi::partOf(operation));
  return op < std::size(kOps) && part < std::size(kParts) ? concat(kOps[op], kParts[part])
                                                          : "an unknown operation";
}

EngineSetup& setupOf(const Processor& self) {
  ComputeUnit& unit = self.core->compute;
  if (self.kind == ProcessorKind::Unpack)
    return unit.unpack;
  return self.kind == ProcessorKind::Math ? unit.math : unit.pack;
}

/// Checks that the tiles may be read through a register that is set up for
/// `configured`, and returns the first.
const std::byte* operand(Processor& self, const CircularBuffer& buffer, TileRun tiles,
                         const CircularBufferSpec* configured, bool forFpu) {
  const CircularBufferSpec& spec = *buffer.spec;
  const std::byte* first = tilesToRead(self, buffer, tiles);
  if (configured->format != spec.format)
    self.fault(concat("'", spec.name, "' holds ", info(spec.format).name,
                      ", but the unpacker is set up for ", info(configured->format).name),
               "call reconfig_data_format() first");
  if (isInteger(spec.format) && (forFpu || !self.core->compute.config.fp32Dst))
    self.fault(
        concat("'", spec.name, "' holds integers, which can only be copied to a 32-bit DST"));
  if (forFpu && spec.unpackToDst)
    self.fault(concat("'", spec.name, "' unpacks straight to DST, so it cannot feed the FPU"));
  return first;
}

void offer(Processor& self, const Command& command, const CircularBuffer* a,
           const CircularBuffer* b) {
  ComputeUnit& unit = self.core->compute;
  self.blockUntil({Wait::Kind::SourceFree},
                  [&] { return unit.banksFilled - unit.banksEmptied < unit.banks.size(); });
  ComputeUnit::SourceBank& bank = unit.banks[unit.banksFilled++ % unit.banks.size()];
  self.takeOver(bank.changed, Stall::Math);
  self.clock += costs::unpack(*self.timing, command);
  bank.command = command;
  bank.bufferA = a;
  bank.bufferB = b;
  self.handOver(bank.changed);
  wake(self, ProcessorKind::Math);
}

/// Copies `count` tiles, `stride` bytes apart, to `room`, and returns where they now begin.
const std::byte* copyOut(const Processor& self, const std::byte* tiles, uint32_t count,
                         uint32_t stride, uint32_t tileBytes, std::byte* room) {
  for (size_t i = 0; i < count; ++i)
    enqueue(self, {.kind = Command::Kind::Copy,
                   .words = {tileBytes},
                   .a = tiles + i * stride,
                   .out = room + i * tileBytes});
  return room;
}

} // namespace

void requireStarted(const Processor& self, const EngineSetup& setup) {
  if (!setup.started)
    self.fault("the compute engines have not been started",
               "call compute_kernel_hw_startup() before any other compute call");
}

void requireInit(const Processor& self, const EngineSetup& setup, uint32_t operation) {
  requireStarted(self, setup);
  if (setup.operation != operation)
    self.fault(concat("this operation is ", describeOperation(operation),
                      ", but the latest init was for ", describeOperation(setup.operation)));
}

void computeStartup(Processor& self, uint32_t srcA, uint32_t srcB, uint32_t out) {
  setupOf(self) = {.started = true};
  if (self.kind == ProcessorKind::Unpack)
    sourceFormats(self, srcA, srcB);
  else if (self.kind == ProcessorKind::Pack)
    packFormat(self, out);
}

void sourceFormats(Processor& self, uint32_t srcA, uint32_t srcB) {
  ComputeUnit& unit = self.core->compute;
  self.clock += self.timing->init;
  if (srcA != abi::kNoBuffer)
    unit.srcA = bufferOf(self, srcA).spec;
  if (srcB != abi::kNoBuffer)
    unit.srcB = bufferOf(self, srcB).spec;
}

void fpuInit(Processor& self, uint32_t operation, uint32_t transpose) {
  EngineSetup& setup = setupOf(self);
  requireStarted(self, setup);
  self.clock += self.timing->init;
  setup.operation = operation;
  setup.transposed = transpose != 0;
}

void unpackTiles(Processor& self, uint32_t operation, uint32_t a, uint32_t b, uint32_t i,
                 uint32_t j) {
  const ComputeUnit& unit = self.core->compute;
  requireInit(self, unit.unpack, operation);
  const FpuOp op = abi::opOf(operation);
  const CircularBuffer& first = bufferOf(self, a);
  Command command = {.kind = Command::Kind::Fpu,
                     .op = op,
                     .part = abi::partOf(operation),
                     .formatA = first.spec->format,
                     .direct = first.spec->unpackToDst,
                     .a = operand(self, first, {i}, unit.srcA, op != FpuOp::Copy)};
  if (op == FpuOp::Copy || op == FpuOp::Transpose || op == FpuOp::Broadcast) {
    offer(self, command, &first, nullptr);
    return;
  }
  const CircularBuffer& second = bufferOf(self, b);
  command.formatB = second.spec->format;
  command.b = operand(self, second, {j}, unit.srcB, true);
  offer(self, command, &first, &second);
}

void unpackMatmul(Processor& self, uint32_t a, uint32_t b, uint32_t i, uint32_t j, uint32_t rows,
                  uint32_t columns, uint32_t stride) {
  const ComputeUnit& unit = self.core->compute;
  requireInit(self, unit.unpack, abi::operation(FpuOp::Matmul));
  if (rows == 0 || columns == 0 || uint64_t{rows} * columns > unit.capacity)
    self.fault(concat("a matmul of ", rows, " x ", columns, " tiles does not fit the ",
                      unit.capacity, " slots of DST"));
  const CircularBuffer& left = bufferOf(self, a);
  const CircularBuffer& right = bufferOf(self, b);
  const Command command = {.kind = Command::Kind::Fpu,
                           .op = FpuOp::Matmul,
                           .formatA = left.spec->format,
                           .formatB = right.spec->format,
                           .transposed = unit.unpack.transposed,
                           .rows = static_cast<uint8_t>(rows),
                           .columns = static_cast<uint8_t>(columns),
                           .words = {stride * left.pageBytes},
                           .a = operand(self, left, {i, rows, stride}, unit.srcB, true),
                           .b = operand(self, right, {j, columns}, unit.srcA, true)};
  offer(self, command, &left, &right);
}

void detachOperands(Processor& self, const CircularBuffer& buffer) {
  Core& core = *self.core;
  ComputeUnit& unit = core.compute;
  // Math can usually take the operands now, which saves copying them. No simulated time passes.
  while (unit.banksEmptied != unit.banksFilled &&
         (core.processor(ProcessorKind::Math).task.ready() ||
          core.processor(ProcessorKind::Pack).task.ready()))
    self.scheduler->pass();

  for (uint64_t turn = unit.banksEmptied; turn != unit.banksFilled; ++turn) {
    ComputeUnit::SourceBank& bank = unit.banks[turn % unit.banks.size()];
    Command& command = bank.command;
    std::byte* room = unit.registers->source[turn % unit.banks.size()];
    if (bank.bufferA == &buffer) {
      command.a = copyOut(self, command.a, command.rows, command.words[0], buffer.pageBytes, room);
      command.words[0] = buffer.pageBytes;
      bank.bufferA = nullptr;
    }
    if (bank.bufferB == &buffer) {
      command.b = copyOut(self, command.b, command.columns, buffer.pageBytes, buffer.pageBytes,
                          room + command.rows * kSlotBytes);
      bank.bufferB = nullptr;
    }
  }
}

} // namespace tw::tensix::api
