// On the chip, a tile's n-th face is the n-th of its slot, and the simulator keeps each element at
// its row and column instead. The two differ only for a tile of 32 x 16, so whatever could tell
// them apart is refused.

#include "tensix/run/compute/TileShapes.h"

#include "support/TileRules.h"
#include "tilewright/tile_settings.h"

namespace tw::tensix::api {
namespace {

using abi::FpuOp, abi::Part, abi::Route;
using Held = std::optional<TileShape>;

TileShapes& shapesOf(const Processor& self) {
  std::shared_ptr<TileShapes>& shapes = self.core->compute.shapes;
  if (!shapes)
    shapes = std::make_shared<TileShapes>();
  return *shapes;
}

/// An init may name a buffer that does not exist, as its default argument.
TileShape tileOf(const Processor& self, uint32_t cb) {
  const std::vector<CircularBuffer>& buffers = self.core->buffers;
  return cb < buffers.size() && buffers[cb].spec ? buffers[cb].spec->tile : TileShape();
}

Held& heldIn(const Processor& self, const std::byte* slot) {
  return shapesOf(self)
      .slots[static_cast<size_t>(slot - self.core->compute.registers->dst[0]) / kSlotBytes];
}

bool haveSameFaces(TileShape a, TileShape b) {
  return a.faces() == b.faces() && a.faceRows() == b.faceRows();
}

/// Whether the setting finds each face, and the first element after a block float's exponents.
bool locatesFaces(TileShape setting, const CircularBufferSpec& spec) {
  return (spec.tile.faces() == 1 || setting.faceRows() == spec.tile.faceRows()) &&
         (!isBlockFloat(spec.format) || setting.exponentBytes() == spec.tile.exponentBytes());
}

void refuseIf(const Processor& self, const std::string& reason, const CircularBufferSpec& spec) {
  if (!reason.empty())
    self.fault(Check::Unsupported, concat("'", spec.name, "': ", reason));
}

void reportSetting(const Processor& self, Check check, const CircularBufferSpec& spec,
                   const Setting<TileShape>& setting, const char* what, const char* hint) {
  self.report(check,
              concat("'", spec.name, "' has tiles of ", spec.tile.describe(), ", but ", what,
                     " for ", setting.value.describe()),
              hint,
              setting.site != 0 ? self.notesAt(setting.site, "it is set up here")
                                : std::vector<Note>());
}

/// The loops cover the faces of `a`, and take those of `b` in step with them.
bool suppliesFaces(const Command& command) {
  const TileShape a = command.tileA;
  const TileShape b = command.tileB;
  if (command.op >= FpuOp::Sum) {
    const bool sumsFullRows =
        command.op == FpuOp::Sum && command.part == Part::Column && a.isFull();
    return sumsFullRows ? b.height >= kFaceSide && b.width == kTileSide : b.faces() >= a.faces();
  }
  const bool hasRows = b.height >= a.height && (a.facesDown() == 1 || b.width == a.width);
  const bool hasColumns = b.width >= a.width;
  return (hasRows || command.part == Part::Row || command.part == Part::Element) &&
         (hasColumns || command.part == Part::Column || command.part == Part::Element);
}

void checkOperation(const Processor& self, const Command& command, const CircularBufferSpec& first,
                    const CircularBufferSpec* second) {
  const CircularBufferSpec& repeated = second ? *second : first;
  if (command.route >= Route::Tilize && !first.tile.isFull())
    refuseIf(self, "tilizing and untilizing small tiles in a kernel are not supported", first);
  if (command.op == FpuOp::Matmul) {
    refuseIf(self, whyNotMultiplied(command.tileA, command.tileB, command.transposes != 0), first);
    return;
  }
  if (command.transposes != 0)
    refuseIf(self, whyNotTransposed(first.tile), first);
  if (command.op == FpuOp::Broadcast && (command.part == Part::Row || command.part == Part::Column))
    refuseIf(self, whyNotBroadcast(first.tile), first);
  if (!repeated.tile.isFull() && command.words[2] >= repeated.tile.faceRows())
    refuseIf(self,
             concat("row ", command.words[2], " of a tile of ", repeated.tile.describe(),
                    " cannot be broadcast"),
             repeated);
  if (second && !suppliesFaces(command))
    self.fault(Check::Format,
               concat("the tiles of '", second->name, "' are ", second->tile.describe(),
                      ", and do not match those of '", first.name, "', which are ",
                      first.tile.describe()),
               "give both buffers tiles of one size");
}

void requireSameLayout(const Processor& self, TileShape a, TileShape b) {
  if (a.width != b.width && (a == kTallTile || b == kTallTile))
    self.fault(Check::Unsupported,
               concat("a tile of ", a.describe(), " in DST is taken for one of ", b.describe(),
                      ", whose faces lie otherwise"),
               "use tiles of 32 x 16 only with others that are 16 wide");
}

/// Only what both have is a result.
Held meet(const Processor& self, Held a, Held b) {
  if (!a || !b)
    return a ? a : b;
  requireSameLayout(self, *a, *b);
  return TileShape{std::min(a->height, b->height), std::min(a->width, b->width)};
}

void requireWideFaces(const Processor& self, Held held, const char* what) {
  if (held == kTallTile)
    self.fault(Check::Unsupported, concat(what, " on a tile of 32 x 16 is not supported"));
}

} // namespace

void setTileShapes(Processor& self, uint32_t setting, uint32_t a, uint32_t b) {
  TileShapes& shapes = shapesOf(self);
  const auto set = [&](Setting<TileShape>& target, uint32_t cb) {
    if (cb != abi::kNoBuffer)
      target = {tileOf(self, cb), self.site};
  };
  if (setting == abi::TileSetting::Results) {
    set(shapes.results, a);
    return;
  }
  const bool ofRegisters = setting == abi::TileSetting::Registers;
  set(ofRegisters ? shapes.srcA : shapes.operands[0], a);
  set(ofRegisters ? shapes.srcB : shapes.operands[1], b);
}

void startTiles(const Processor& self, uint32_t srcA, uint32_t srcB, uint32_t out) {
  const TileShape a = tileOf(self, srcA);
  const TileShape b = tileOf(self, srcB);
  const TileShape result = tileOf(self, out);
  if (!self.core->compute.shapes && a.isFull() && b.isFull() && result.isFull())
    return;
  TileShapes& shapes = shapesOf(self);
  if (self.kind == ProcessorKind::Unpack) {
    shapes.srcA = {a, self.site};
    shapes.srcB = {b, self.site};
  } else if (self.kind == ProcessorKind::Pack) {
    shapes.results = {result, self.site};
  }
}

void checkUnpackedTiles(const Processor& self, const Command& command,
                        const CircularBufferSpec& first, const CircularBufferSpec* second,
                        bool swapped) {
  const TileShapes& shapes = shapesOf(self);
  checkOperation(self, command, first, second);

  const bool isMatmul = command.op == FpuOp::Matmul;
  const bool goesByFaces = command.part == Part::Whole && !isMatmul;
  for (const size_t i : {0, 1}) {
    const CircularBufferSpec* spec = i == 0 ? &first : second;
    if (!spec)
      continue;
    const bool inSrcA = (i == 0) != swapped;
    if (const Setting<TileShape>& setting = inSrcA ? shapes.srcA : shapes.srcB;
        !locatesFaces(setting.value, *spec))
      reportSetting(self, Check::Format, *spec, setting,
                    inSrcA ? "SrcA is set up" : "SrcB is set up",
                    "call reconfig_full_operand() first; reconfig_data_format() with only the new "
                    "buffers leaves the size of the tiles as it was");
    const Setting<TileShape>& init = shapes.operands[i];
    if ((i == 0 || isMatmul) &&
        !(goesByFaces ? haveSameFaces(init.value, spec->tile) : init.value == spec->tile))
      reportSetting(self, Check::InitArguments, *spec, init, "the latest init was",
                    "repeat the init with this call's buffers");
  }
}

TileShape noteTilesInDst(const Processor& self, const Command& command, uint32_t keeps) {
  Held result;
  if (command.kind == Command::Kind::Sfpu) {
    const std::array operands = {command.a, command.b, command.c};
    for (uint32_t i = 0; i < tileFunctions()[command.function].operands; ++i)
      result = meet(self, result, heldIn(self, operands[i]));
  } else if (command.op == FpuOp::Matmul) {
    result = productOf(command.tileA, command.tileB, command.transposes != 0);
  } else {
    result = command.route == Route::DstToSrcA ? command.tileB : command.tileA;
  }
  for (uint32_t tile = 0; tile < command.rows * command.columns; ++tile) {
    Held& held = heldIn(self, command.out + tile * kSlotBytes);
    held = (keeps >> tile & 1) != 0 ? meet(self, held, result) : result;
    if (command.kind == Command::Kind::Sfpu && command.part != Part::Whole)
      requireWideFaces(self, held, "a vector mode other than RC");
  }
  return heldIn(self, command.out).value_or(TileShape());
}

void noteTilesInVectors(const Processor& self, uint32_t reads, uint32_t writes) {
  const ComputeUnit& unit = self.core->compute;
  for (uint32_t left = reads | writes; left != 0; left &= left - 1) {
    const uint32_t slot = std::countr_zero(left);
    Held& held = heldIn(self, unit.slot(unit.committed, slot));
    if ((reads >> slot & 1) != 0)
      requireWideFaces(self, held, "SFPI code");
    else
      held = TileShape();
  }
}

TileShape checkPackedTile(const Processor& self, const std::byte* slot, bool written,
                          const CircularBufferSpec& target) {
  const ComputeUnit& unit = self.core->compute;
  refuseIf(self, whyNotPacked(target.tile, target.format), target);
  constexpr const char* kHint = "call pack_reconfig_data_format<true>() with this buffer first";
  if (const Setting<TileShape>& init = shapesOf(self).results;
      !haveSameFaces(init.value, target.tile))
    reportSetting(self, Check::Format, target, init, "the packer is set up", kHint);
  else if (!locatesFaces(unit.packTarget->tile, target))
    reportSetting(self, Check::Format, target, {unit.packTarget->tile}, "the packer is set up",
                  kHint);
  const TileShape held = written ? heldIn(self, slot).value_or(target.tile) : target.tile;
  requireSameLayout(self, held, target.tile);
  return held;
}

} // namespace tw::tensix::api
