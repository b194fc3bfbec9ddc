// The pack processor: it writes the tiles of the section of DST that it holds to reserved pages.

#include "tensix/run/compute/Costs.h"
#include "tensix/run/compute/TileShapes.h"

namespace tw::tensix::api {
namespace {

ComputeUnit& holdingSlot(const Processor& self, uint32_t dst) {
  ComputeUnit& unit = self.core->compute;
  requireStarted(self, unit.pack);
  if (!unit.packHoldsDst)
    self.fault(Check::Dst, "a tile is packed outside tile_regs_wait() and tile_regs_release()");
  requireSlots(self, dst);
  return unit;
}

void requireRowWidth(const Processor& self, uint32_t width) {
  const Setting<uint32_t>& set = self.core->compute.packRowWidth;
  if (set.value == width)
    return;
  if (set.value == 0)
    self.report(Check::Init, "the packer is not set up to untilize",
                "call pack_untilize_init() first");
  else
    self.report(Check::Init,
                concat("the packer is still set up to write rows of ", counted(set.value, "tile")),
                width == 0 ? "call pack_untilize_uninit() first" : "repeat the init for this width",
                self.notesAt(set.site, "it is set up here"));
}

/// Packs slot `dst` to `place`, in the format of `buffer`: as 32 rows if they have a stride.
void packSlot(Processor& self, uint32_t dst, const CircularBuffer& buffer, std::byte* place,
              uint32_t rowStride = 0) {
  ComputeUnit& unit = self.core->compute;
  const CircularBufferSpec& spec = *buffer.spec;
  const SlotStates& slots = unit.section(unit.released).slots;
  requireFormat(self, spec, unit.packTarget, "packer");
  if (unit.packPart.value != abi::Part::Whole && !slots.reduced && slots.written != 0)
    self.report(
        Check::Init, "the packer is still set up for a reduction, and would zero most of this tile",
        "call reduce_uninit() first", self.notesAt(unit.packPart.site, "it is set up here"));
  if ((isInteger(spec.format) ? slots.floats : slots.integers) >> dst & 1)
    self.report(Check::Reinterpret,
                concat("slot ", dst, " of DST holds ",
                       isInteger(spec.format) ? "floats" : "integers",
                       ", whose bits are packed to '", spec.name, "' as ", info(spec.format).name),
                "convert them with typecast_tile()");

  if (spec.format == DataFormat::UInt16 && unit.config.fp32Dst &&
      ((slots.written & ~slots.upperHalves) >> dst & 1) != 0)
    self.report(Check::Format,
                concat("slot ", dst, " of a 32-bit DST is packed to '", spec.name,
                       "' as uint16, but the packer reads the upper half of each element"),
                "call typecast_tile() to UInt16 before the pack, or turn fp32_dest_acc_en off");

  if (isInteger(spec.format) &&
      unit.packRelu.value > (spec.format == DataFormat::Int32 ? abi::Relu::All : abi::Relu::None))
    self.fault(Check::Unsupported,
               concat("the packer cannot apply this ReLU to '", spec.name, "', which holds ",
                      info(spec.format).name),
               "of the integers, only int32 takes one, and that without a threshold",
               self.notesAt(unit.packRelu.site, "it is switched on here"));

  std::byte* slot = unit.slot(unit.released, dst);
  const bool written = (slots.written >> dst & 1) != 0;
  if (!written)
    submit(self, {.kind = Command::Kind::Clear, .out = slot});
  const bool small = unit.shapes || !spec.tile.isFull();
  const Command command = {
      .kind = Command::Kind::Pack,
      .part = unit.packPart.value,
      .formatA = spec.format,
      .wideDst = unit.config.fp32Dst,
      .accumulate = unit.packAccumulates.value,
      .words = {static_cast<uint32_t>(unit.packRelu.value), unit.packReluLimit},
      .arithmetic = unit.arithmetic,
      .packsPrecisely = unit.config.precisePack,
      .tileA = spec.tile,
      .tileB = small ? checkPackedTile(self, slot, written, spec) : spec.tile,
      .a = slot,
      .out = rowStride != 0 ? unit.registers->packed : place};
  const auto address = static_cast<uint32_t>(place - self.core->l1);
  self.notify(event::Packs{command, {address, spec.format, rowStride, spec.tile}, written});
  submit(self, command);
  if (rowStride != 0)
    submit(self, {.kind = Command::Kind::Untilize,
                  .formatA = spec.format,
                  .words = {rowStride},
                  .a = command.out,
                  .out = place});
  self.clock += costs::pack(*self.timing, spec.format, spec.tile, unit.packAccumulates.value);
}

void checkIgnoredIndex(const Processor& self, const CircularBuffer& buffer, uint32_t index) {
  const std::string message = concat("pack_tile() ignores its index ", index, ", and packs tile ",
                                     buffer.packCursor, " of '", buffer.spec->name, "'");
  if (index < buffer.producer.granted)
    self.report(Check::PackIndex, message, "write pack_tile<true>() to choose the tile");
  else // The index cannot have been meant.
    self.report(Check::UnusedIndex, message, "leave the index out");
}

/// A sum in L1 starts with a plain pack, and ends when the page is used. Kernels do push and pop a
/// partial sum unread, only to bring the write pointer round to it again.
void checkAccumulation(const Processor& self, const CircularBuffer& buffer, uint32_t page,
                       const ComputeUnit::Packed& latest, bool written) {
  const CircularBufferSpec& spec = *buffer.spec;
  const auto adding = [&](const char* what) {
    return concat("L1 accumulation adds to tile ", page, " of '", spec.name, "', which ", what);
  };
  const auto where = [&] {
    return self.notesAt(self.core->compute.packAccumulates.site, "it is switched on here");
  };
  constexpr const char* kHint = "call pack_reconfig_l1_acc(0) before the first pack of each sum";
  if (isBlockFloat(spec.format) || isInteger(spec.format))
    self.fault(Check::Unsupported, concat("the packer cannot accumulate in '", spec.name,
                                          "', which holds ", info(spec.format).name));
  if (!written)
    self.report(Check::L1Accumulation, adding("nothing has written"), kHint, where());
  if (latest.as && *latest.as != buffer.pushed + page) {
    const Processor* consumer = buffer.consumer.owner;
    if (consumer && consumer->kind != ProcessorKind::Unpack)
      self.report(Check::L1Accumulation, adding("still holds an earlier result"), kHint, where());
    else if (latest.unpackedSince)
      self.report(Check::Leftover, adding("still holds a result that has already been used"),
                  kHint);
  }
}

} // namespace

void packTile(Processor& self, uint32_t dst, uint32_t cb, uint32_t outOfOrder, uint32_t index) {
  ComputeUnit& unit = holdingSlot(self, dst);
  requireRowWidth(self, 0);
  CircularBuffer& buffer = bufferOf(self, cb);
  requireTilePages(self, buffer);
  if (!outOfOrder && index != 0 && index != buffer.packCursor)
    checkIgnoredIndex(self, buffer, index);
  const uint32_t page = outOfOrder ? index : buffer.packCursor++;
  const bool written = unit.packAccumulates.value && page < buffer.pages - buffer.producer.index &&
                       wasWritten(self, buffer.pageAddress(buffer.producer.index + page));
  std::byte* tile = tilesToWrite(self, buffer, {page});

  unit.packed.resize(self.core->buffers.size());
  unit.packed[cb].resize(buffer.pages);
  ComputeUnit::Packed& latest = unit.packed[cb][buffer.producer.index + page];
  if (unit.packAccumulates.value)
    checkAccumulation(self, buffer, page, latest, written);
  latest = {.as = buffer.pushed + page};
  packSlot(self, dst, buffer, tile);
}

void packRows(Processor& self, uint32_t dst, uint32_t cb, uint32_t row, uint32_t width,
              uint32_t column) {
  const ComputeUnit& unit = holdingSlot(self, dst);
  const bool inOrder = row == abi::kInOrder;
  requireRowWidth(self, inOrder ? 0 : width);
  if (unit.packAccumulates.value)
    self.fault(Check::Unsupported, "L1 accumulation is not supported while untilizing");
  CircularBuffer& buffer = bufferOf(self, cb);
  const RowMajorTile place = rowMajorTile(self, buffer, width, column);
  std::byte* rows =
      tilesToWrite(self, buffer, {inOrder ? buffer.packCursor : row * place.pages, place.pages});
  if (inOrder && column + 1 == width)
    buffer.packCursor += place.pages;
  packSlot(self, dst, buffer, rows + place.offset, place.rowStride);
}

} // namespace tw::tensix::api
