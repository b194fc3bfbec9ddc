// The unpack processor: it checks operands in circular buffers and offers them to math, at most
// two operations ahead.

#include "tensix/run/compute/Costs.h"
#include "tensix/run/compute/TileShapes.h"

namespace tw::tensix::api {
namespace {

using abi::FpuOp, abi::Route;

const ComputeUnit& setUpFor(const Processor& self, uint32_t operation) {
  const ComputeUnit& unit = self.core->compute;
  requireInit(self, unit.unpack, operation);
  const Setting<Route>& layout = unit.unpackLayout;
  if (layout.value != Route::Plain && layout.value != abi::routeOf(operation)) {
    const char* what = layout.value == Route::Tilize ? "tilize" : "untilize";
    self.report(Check::Init,
                concat("the unpacker is still set up to ", what, ", and would scramble this tile"),
                concat("call ", what, "_uninit() first"),
                self.notesAt(layout.site, "it is set up here"));
  }
  return unit;
}

/// Checks that the tiles may be read through a register that is set up for `configured`, and
/// returns the first.
const std::byte* operand(Processor& self, const CircularBuffer& buffer, TileRun tiles,
                         const CircularBufferSpec* configured, bool forArithmetic) {
  const CircularBufferSpec& spec = *buffer.spec;
  requireTilePages(self, buffer);
  const std::byte* first = tilesToRead(self, buffer, tiles);
  requireFormat(self, spec, configured, "unpacker");
  if (forArithmetic && isInteger(spec.format) && spec.format != DataFormat::UInt8)
    self.fault(Check::Unsupported,
               concat("'", spec.name,
                      "' holds integers of more than 8 bits, on which the FPU cannot compute"),
               "copy them to DST, and use the SFPU's integer calls");
  if (forArithmetic && spec.unpackToDst)
    self.report(Check::Format,
                concat("'", spec.name, "' unpacks straight to DST, so it cannot feed the FPU"));
  auto& packed = self.core->compute.packed;
  if (spec.index < packed.size() && !packed[spec.index].empty())
    for (uint32_t i = 0; i < tiles.count; ++i)
      packed[spec.index][buffer.consumer.index + tiles.first + i * tiles.stride].unpackedSince =
          true;
  return first;
}

/// The FPU adds, subtracts and multiplies two tiles of 8-bit integers, into 32 bits.
[[gnu::noinline]] void checkBytes(const Processor& self, const Command& command) {
  if (!command.b || command.op > FpuOp::Matmul)
    self.fault(Check::Unsupported,
               "reductions of uint8, and operations on uint8 that reuse DST, are not supported",
               "copy the tiles to DST, and use the SFPU's integer calls");
  if (command.formatA != command.formatB)
    self.fault(Check::Format,
               concat("the FPU cannot combine ", info(command.formatA).name, " with ",
                      info(command.formatB).name),
               "convert one operand with typecast_tile()");
  if (!self.core->compute.config.fp32Dst)
    self.fault(Check::Format,
               "the FPU makes 32-bit integers of uint8, which do not fit a 16-bit DST",
               "set fp32_dest_acc_en");
}

/// The FPU has no other way, and the compiler has weighed the loss. A copy written by hand has a
/// choice, and a 32-bit DST says that its author wants the bits.
void warnOfTf32(const Processor& self, const CircularBufferSpec& spec) {
  if (spec.format == DataFormat::Float32 && !spec.unpackToDst &&
      self.core->compute.config.fp32Dst && self.kernel->origins.empty())
    self.report(Check::Precision,
                concat("'", spec.name,
                       "' holds float32, but passes through SrcA, which keeps only ",
                       "10 of its 23 bits of mantissa"),
                "set the buffer's unpack_to_dest_mode to UnpackToDestFp32");
}

/// These forms move 16 bits of each element, and so fill a 32-bit DST wrongly.
/// A row goes from SrcB to DST by a move, which writes 32-bit elements only if it takes them for
/// TF32. Blackhole goes by the data's own format, and Wormhole by the one that SrcA is set up for.
void checkBroadcast(const Processor& self, const CircularBufferSpec& spec, abi::Part part) {
  const ComputeUnit& unit = self.core->compute;
  const bool bypassesSrcB =
      spec.unpackToDst || (isInteger(spec.format) && info(spec.format).elementBytes == 4);
  if (!unit.config.fp32Dst || bypassesSrcB || part == abi::Part::Whole ||
      (part != abi::Part::Row && spec.format != DataFormat::UInt16))
    return;
  const CircularBufferSpec& guide = self.machine->chip.movesFollowSrcA ? *unit.srcA : spec;
  if (guide.format == DataFormat::Float32 && !guide.unpackToDst && !isInteger(spec.format))
    return;
  const char* hint = "add the row to a tile of zeros with add_tiles_bcast_rows()";
  if (isInteger(spec.format))
    hint = "convert the tile to a 32-bit format first";
  else if (spec.format == DataFormat::Float32)
    hint = "set up SrcA for this buffer too, with reconfig_data_format()";
  self.report(Check::Format,
              concat("unary_bcast() of the ", info(spec.format).name, " in '", spec.name,
                     "' writes 16-bit rows, and DST is 32 bits wide"),
              hint);
}

/// The init has programmed the loops over the block, so the call cannot change them.
void checkMatmulInit(const Processor& self, uint32_t shape, uint32_t transpose) {
  const EngineSetup& init = self.core->compute.unpack;
  const uint32_t transposes = init.options & abi::kTranspose;
  const uint32_t call =
      shape | (transpose == abi::kAsInit ? transposes : transpose * abi::kTranspose);
  if (call == init.options || abi::opOf(init.operation) != FpuOp::Matmul)
    return;
  const auto describe = [](uint32_t options) {
    return concat("rt_dim ", abi::matmulRows(options), ", ct_dim ", abi::matmulColumns(options),
                  abi::matmulRows(options) == 1 ? ""
                                                : concat(", kt_dim ", abi::matmulStride(options)),
                  (options & abi::kTranspose) != 0 ? ", transposed" : "");
  };
  self.report(
      Check::InitArguments,
      concat("this matmul has ", describe(call), ", but its init has ", describe(init.options)),
      "call matmul_block_init() with this call's arguments first",
      self.notesAt(init.site, "the init is here"));
}

/// Waits for a bank, and returns its number.
size_t freeBank(Processor& self) {
  ComputeUnit& unit = self.core->compute;
  self.blockUntil({Wait::Kind::SourceFree},
                  [&] { return unit.banksFilled - unit.banksEmptied < unit.banks.size(); });
  return unit.banksFilled % unit.banks.size();
}

[[gnu::always_inline]] inline void offer(Processor& self, const Command& command,
                                         const CircularBuffer* a, const CircularBuffer* b) {
  ComputeUnit& unit = self.core->compute;
  if (command.op >= FpuOp::Add && (isInteger(command.formatA) || isInteger(command.formatB)))
    checkBytes(self, command);
  const size_t number = freeBank(self);
  ComputeUnit::SourceBank& bank = unit.banks[number];
  if (a)
    self.notify(event::Unpacks{number, command});
  ++unit.banksFilled;
  self.acquire(bank.changed, Stall::Math);
  self.clock += costs::unpack(*self.timing, command);
  bank.command = command;
  bank.bufferA = a;
  bank.bufferB = b;
  self.release(bank.changed);
  wake(self, ProcessorKind::Math);
}

} // namespace

void unpackTiles(Processor& self, uint32_t operation, uint32_t a, uint32_t b, uint32_t i,
                 uint32_t j, uint32_t row) {
  const ComputeUnit& unit = setUpFor(self, operation);
  const CircularBuffer& first = bufferOf(self, a);
  Command command = {.kind = Command::Kind::Fpu,
                     .op = abi::opOf(operation),
                     .part = abi::partOf(operation),
                     .formatA = first.spec->format,
                     .direct = first.spec->unpackToDst,
                     .transposes = static_cast<uint8_t>(unit.unpack.options & abi::kTranspose),
                     .route = abi::routeOf(operation),
                     .words = {0, 0, row},
                     .tileA = first.spec->tile};
  if (row >= kTileSide)
    self.fault(Check::Unsupported, concat("a tile has no row ", row, " to broadcast"));
  const bool arithmetic = command.op >= FpuOp::Add;
  // A row sum is a matrix product with the scaler, so its operands change places as a matmul's do.
  const bool sumsRows = command.op == FpuOp::Sum && command.part == abi::Part::Column;
  const bool throughSrcB = command.route == Route::DstToSrcA || sumsRows ||
                           (command.op == FpuOp::Broadcast && command.part != abi::Part::Whole &&
                            !command.direct && !isInteger(command.formatA));
  command.a = operand(self, first, {i}, throughSrcB ? unit.srcB : unit.srcA, arithmetic);
  if (!arithmetic)
    warnOfTf32(self, *first.spec);
  if (command.op == FpuOp::Broadcast)
    checkBroadcast(self, *first.spec, command.part);
  if (!arithmetic || command.route != Route::Plain) {
    if (meetsSmallTiles(self, command)) [[unlikely]]
      checkUnpackedTiles(self, command, *first.spec, nullptr, throughSrcB);
    offer(self, command, &first, nullptr);
    return;
  }
  const CircularBuffer& second = bufferOf(self, b);
  command.formatB = second.spec->format;
  command.b = operand(self, second, {j}, sumsRows ? unit.srcA : unit.srcB, true);
  command.tileB = second.spec->tile;
  if (meetsSmallTiles(self, command)) [[unlikely]]
    checkUnpackedTiles(self, command, *first.spec, second.spec, sumsRows);
  offer(self, command, &first, &second);
}

void unpackMatmul(Processor& self, uint32_t a, uint32_t b, uint32_t i, uint32_t j, uint32_t rows,
                  uint32_t columns, uint32_t stride, uint32_t transpose) {
  const ComputeUnit& unit = setUpFor(self, abi::operation(FpuOp::Matmul));
  if (rows == 0 || columns == 0 || uint64_t{rows} * columns > unit.capacity)
    self.fault(Check::Dst, concat("a matmul of ", rows, " x ", columns, " tiles does not fit the ",
                                  unit.capacity, " slots of DST"));
  checkMatmulInit(self, abi::matmulShape(rows, columns, stride), transpose);
  const CircularBuffer& left = bufferOf(self, a);
  const CircularBuffer& right = bufferOf(self, b);
  const Command command = {.kind = Command::Kind::Fpu,
                           .op = FpuOp::Matmul,
                           .formatA = left.spec->format,
                           .formatB = right.spec->format,
                           .transposes =
                               static_cast<uint8_t>(unit.unpack.options & abi::kTranspose),
                           .rows = static_cast<uint8_t>(rows),
                           .columns = static_cast<uint8_t>(columns),
                           .words = {stride * left.pageBytes, right.pageBytes},
                           .tileA = left.spec->tile,
                           .tileB = right.spec->tile,
                           .a = operand(self, left, {i, rows, stride}, unit.srcB, true),
                           .b = operand(self, right, {j, columns}, unit.srcA, true)};
  if (meetsSmallTiles(self, command)) [[unlikely]]
    checkUnpackedTiles(self, command, *left.spec, right.spec, true);
  offer(self, command, &left, &right);
}

void unpackRows(Processor& self, uint32_t cb, uint32_t first, uint32_t width, uint32_t column) {
  const ComputeUnit& unit =
      setUpFor(self, abi::operation(FpuOp::Copy, abi::Part::Whole, Route::Tilize));
  const CircularBuffer& buffer = bufferOf(self, cb);
  const CircularBufferSpec& spec = *buffer.spec;
  const RowMajorTile place = rowMajorTile(self, buffer, width, column);
  const std::byte* rows = tilesToRead(self, buffer, {first, place.pages});
  requireFormat(self, spec, unit.srcA, "unpacker");
  warnOfTf32(self, spec);
  const size_t bank = freeBank(self);
  std::byte* tile = unit.registers->source[bank];
  const auto address = static_cast<uint32_t>(rows + place.offset - self.core->l1);
  self.notify(event::UnpacksRows{bank, {address, spec.format, place.rowStride}});
  submit(self, {.kind = Command::Kind::Tilize,
                .formatA = spec.format,
                .words = {place.rowStride},
                .a = rows + place.offset,
                .out = tile});
  offer(self,
        {.kind = Command::Kind::Fpu,
         .op = FpuOp::Copy,
         .formatA = spec.format,
         .direct = spec.unpackToDst,
         .route = Route::Tilize,
         .a = tile},
        nullptr, nullptr);
}

} // namespace tw::tensix::api
