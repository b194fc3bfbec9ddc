// The calls behind DPRINT: they read values, tiles, buffers and DST, and make text of them.

#include "support/BlockFloat.h"
#include "tensix/run/api/HostCalls.h"

#include <cstring>
#include <iomanip>

namespace tw::tensix::api {
namespace {

using printing::Argument;
using printing::Scalar;

/// Compute processors count a buffer's addresses and sizes in words of this many bytes.
constexpr uint32_t kComputeWord = 16;

/// Loops within a print do not yield, unless they seem endless.
constexpr Cycles kLongestPrint = Cycles{1} << 28;

PrintState& statementOf(const Processor& self) {
  if (self.printDepth == 0)
    self.fault(Check::Print, "a DebugPrinter is used outside the DPRINT that made it");
  return *self.print;
}

void addScalar(const Processor& self, Scalar value) {
  statementOf(self).arguments.push_back({.rows = {{std::move(value)}}});
}

template <typename T>
T elementAt(const std::byte* tile, uint32_t index) {
  T value;
  std::memcpy(&value, tile + index * sizeof(T), sizeof(T));
  return value;
}

/// In the order of memory.
Scalar elementOf(const std::byte* tile, DataFormat format, uint32_t index) {
  switch (format) {
  case DataFormat::Float32:
    return elementAt<float>(tile, index);
  case DataFormat::BFloat16:
    return fromBFloat16(elementAt<uint16_t>(tile, index));
  case DataFormat::Int32:
    return int64_t{elementAt<int32_t>(tile, index)};
  case DataFormat::UInt32:
    return uint64_t{elementAt<uint32_t>(tile, index)};
  case DataFormat::UInt16:
    return uint64_t{elementAt<uint16_t>(tile, index)};
  default:
    return uint64_t{elementAt<uint8_t>(tile, index)};
  }
}

/// The indices of a start, a stop and a step, which are packed a byte each.
std::vector<uint32_t> indicesOf(const Processor& self, uint32_t range, uint32_t side) {
  const uint32_t stop = range >> 8 & 0xFF;
  const uint32_t step = range >> 16 & 0xFF;
  if (step == 0 || stop > side)
    self.fault(Check::Print, concat("the SliceRange ", range & 0xFF, ':', stop, ':', step,
                                    " has no step, or leaves the tile"));
  std::vector<uint32_t> indices;
  for (uint32_t index = range & 0xFF; index < stop; index += step)
    indices.push_back(index);
  return indices;
}

} // namespace

uint32_t printBegin(Processor& self, uint32_t reader, uint32_t speaker) {
  if (!self.print)
    self.print = std::make_unique<PrintState>();
  PrintState& print = *self.print;
  if (self.printDepth++ == 0) {
    print.clock = self.clock;
    print.deadline = std::exchange(self.deadline, self.clock + kLongestPrint);
    self.notify(event::BeginsPrint{reader, speaker, print.wanted});
  }
  return print.wanted;
}

void printEnd(Processor& self) {
  if (self.printDepth == 0)
    self.fault(Check::Print, "a print ends that has not begun");
  if (--self.printDepth != 0)
    return;
  PrintState& print = *self.print;
  self.clock = print.clock;
  self.deadline = print.deadline;
  if (std::exchange(print.wanted, false))
    self.notify(event::Printed{std::move(print.text).str()});
}

void printValue(Processor& self, uint32_t kind, uint64_t bits) {
  using enum abi::Printed;
  std::ostream& text = statementOf(self).text;
  const auto word = static_cast<uint32_t>(bits);
  switch (static_cast<abi::Printed>(kind)) {
  case Signed:
    return addScalar(self, static_cast<int64_t>(bits));
  case Unsigned:
    return addScalar(self, bits);
  case Bool:
    return addScalar(self, bits != 0);
  case Char:
    return addScalar(self, static_cast<char>(bits));
  case Float:
    return addScalar(self, std::bit_cast<float>(word));
  case Double:
    return addScalar(self, std::bit_cast<double>(bits));
  case Text:
    return addScalar(self, peekText(self, word));
  case Pointer:
    return addScalar(self, std::bit_cast<const void*>(bits));
  case Width:
    text.width(static_cast<uint8_t>(bits));
    break;
  case Precision:
    text.precision(static_cast<uint8_t>(bits));
    break;
  case Fixed:
    text << std::fixed;
    break;
  case DefaultFloat:
    text << std::defaultfloat;
    break;
  case Base:
    text << std::setbase(static_cast<int>(word));
    break;
  }
}

void printSlice(Processor& self, uint32_t cb, uint32_t tile, uint32_t rows, uint32_t columns,
                uint32_t flags) {
  if (self.kind == ProcessorKind::Math) {
    addScalar(self, "Warning: MATH core does not support TileSlice printing, omitting print...\n");
    return;
  }
  const CircularBuffer& buffer = bufferOf(self, cb);
  const bool written = (flags & abi::kSliceAtWritePointer) != 0;
  const uint32_t page = (written ? buffer.producer : buffer.consumer).index + tile;
  if (page >= buffer.pages)
    self.fault(Check::Print, concat("tile ", static_cast<int32_t>(tile), " of '", buffer.spec->name,
                                    "' is printed, but lies outside the buffer"));
  DataFormat format = buffer.spec->format;
  const TileShape shape = buffer.spec->tile;
  const std::byte* bytes = peek(self, buffer.pageAddress(page), shape.bytes(format));
  std::array<float, kTileElements> decoded;
  if (isBlockFloat(format)) {
    decodeBlockFloat(bytes, std::exchange(format, DataFormat::Float32), decoded.data(),
                     shape.elements());
    bytes = std::as_bytes(std::span(decoded)).data();
  }

  Argument slice = {.endsRows = (flags & abi::kSliceEndsRows) != 0};
  const bool untilized = (flags & abi::kSliceUntilized) != 0;
  for (const uint32_t row : indicesOf(self, rows, shape.height)) {
    std::vector<Scalar>& values = slice.rows.emplace_back();
    for (const uint32_t column : indicesOf(self, columns, shape.width))
      values.push_back(elementOf(
          bytes, format, untilized ? shape.offsetOf(row, column) : row * shape.width + column));
  }
  statementOf(self).arguments.push_back(std::move(slice));
}

void printFormatted(Processor& self, uint32_t format) {
  PrintState& statement = statementOf(self);
  const std::string text = peekText(self, format);
  try {
    statement.text << std::setw(0)
                   << printing::formatted(text, std::exchange(statement.arguments, {}));
  } catch (const std::runtime_error& problem) {
    self.fault(Check::Print,
               concat("the format of a print does not suit its arguments: ", problem.what()));
  }
}

void printStreamed(Processor& self) {
  PrintState& statement = statementOf(self);
  for (const Argument& argument : std::exchange(statement.arguments, {}))
    printing::stream(statement.text, argument);
}

void printBuffer(Processor& self, uint32_t cb) {
  const CircularBuffer& buffer = bufferOf(self, cb);
  const uint32_t unit = self.kernel->role == KernelRole::Compute ? kComputeWord : 1;
  // Each processor has pointers of its own, and moves only the one of its side.
  const auto pointer = [&](const CircularBuffer::Side& side) {
    return buffer.pageAddress(side.owner == &self ? side.index : 0) / unit;
  };
  statementOf(self).text << concat(
      "cb_id ", cb, ": { size: ", buffer.spec->bytes() / unit,
      ", limit: ", buffer.pageAddress(buffer.pages) / unit,
      ", page_size: ", buffer.pageBytes / unit, ", num_pages: ", buffer.pages,
      ", rd_ptr: ", pointer(buffer.consumer), ", wr_ptr: ", pointer(buffer.producer),
      ", wr_tile_ptr: ",
      self.kind == ProcessorKind::Pack ? buffer.packCursor * buffer.pageBytes / unit : 0, " }\n");
}

void printDst(Processor& self, uint32_t slot, uint32_t byFace) {
  ComputeUnit& unit = self.core->compute;
  if (slot >= unit.capacity)
    self.fault(Check::Print,
               concat("slot ", slot, " of DST is printed, but a section has ", unit.capacity));
  self.machine->executor.join(self.core->worker);
  // Once it has committed, math sees the section that it has just filled.
  const uint64_t turn = unit.committed - (unit.mathHoldsDst || unit.committed == 0 ? 0 : 1);
  const bool written = (unit.section(turn).slots.written >> slot & 1) != 0;
  const bool integers = unit.srcA && isInteger(unit.srcA->format);
  const DataFormat format = integers ? DataFormat::Int32 : DataFormat::Float32;

  std::string text = concat("Tile ID = ", slot, '\n');
  for (uint32_t first = 0; first < kTileElements; first += kFaceSide) {
    Argument row = {.rows = {{}}};
    for (uint32_t index = first; index < first + kFaceSide; ++index)
      row.rows[0].push_back(written ? elementOf(unit.slot(turn, slot), format, index) : 0.0F);
    text += printing::formatted("{} \n", {&row, 1});
    if (byFace && (first + kFaceSide) % (kFaceSide * kFaceSide) == 0)
      text += '\n';
  }
  statementOf(self).text << text;
}

void printFetch(Processor& self, uint64_t source, uint32_t destination, uint32_t size) {
  Machine& machine = *self.machine;
  const Machine::Target target = machine.targetAt(source);
  const auto address = static_cast<uint32_t>(source);
  const bool dram = target.kind == Machine::Target::Kind::Dram;
  const Buffer* tensor = machine.tensorAt(dram ? MemorySpace::Dram : MemorySpace::L1, address);
  if (target.kind == Machine::Target::Kind::Nothing || !tensor ||
      uint64_t{address} - tensor->address() + size > tensor->bankBytes() ||
      uint64_t{destination} + size > machine.chip.l1Bytes)
    self.fault(Check::Print, "a print reads outside its tensor");
  machine.executor.join();
  std::memmove(self.core->l1 + destination,
               tensor->bytes(target.index, address - tensor->address()), size);
}

} // namespace tw::tensix::api
