#include "tensix/observe/validity/TileMarks.h"

#include "tensix/data/VectorProgram.h"
#include "tensix/run/api/HostCalls.h"

#include <cstring>

namespace tw::tensix {
namespace {

using abi::FpuOp, abi::Part, abi::Route;
using Reach = Findings::Reach;
using Use = Origin::Use;

constexpr Marks kNone;
constexpr Marks kConstant = {.repeated = true};

Margin transposed(Margin margin) { return {margin.columns, margin.rows, margin.origin}; }

Marks withTransposedMargins(Marks marks) {
  marks.padding = transposed(marks.padding);
  marks.rest = transposed(marks.rest);
  return marks;
}

/// What is left of a margin when the lines that `part` repeats, or folds into one, are gone.
Margin alongOnly(Margin margin, Part part) {
  if (part == Part::Element)
    return {};
  return part == Part::Row ? margin.onlyColumns() : margin.onlyRows();
}

size_t numberOf(const Processor& self, const std::byte* slot) {
  return static_cast<size_t>(slot - self.core->compute.registers->dst[0]) / kSlotBytes;
}

void ask(const Processor& self, Command about, Question question, uint32_t area, std::byte& flag) {
  about.kind = Command::Kind::Probe;
  about.function = static_cast<uint8_t>(question);
  about.words[2] = area;
  about.out = &flag;
  api::submit(self, about);
}

std::optional<Question> questionOf(const TileFunction& function) {
  if (function.name == "add")
    return Question::AddsTo;
  if (function.name == "max" || function.name == "min")
    return function.name == "max" ? Question::Exceeds : Question::Undercuts;
  return std::nullopt;
}

/// A further tile of data adds nothing to the marks of a reduction's result.
bool continuesReduction(const Command& command, const Marks& data, const Marks& scaler,
                        const Marks& result) {
  return command.op >= FpuOp::Sum && command.accumulate && data.isAllData() &&
         scaler.unwritten == kNoElements && !restOf(command.part).exceeds(result.rest) &&
         !result.repeated;
}

/// The usual use of a reduction's result: the broadcast drops its margin, and whole tiles meet.
bool broadcastsOntoData(const Command& command, const Marks& data, const Marks& line) {
  return command.op >= FpuOp::Add && command.op < FpuOp::Sum && command.part != Part::Whole &&
         !command.reusesDst() && !command.accumulate && !data.any() &&
         line.unwritten == kNoElements && !line.padding && !alongOnly(line.rest, command.part);
}

} // namespace

void TileMarks::start() {
  registers.resize(machine.cores().size());
  marked.resize(registers.size());
}

const Marks& TileMarks::slotAt(const Processor& self, const std::byte* slot) const {
  const size_t node = self.core->node;
  const uint32_t bits = marked[node].slots;
  return bits != 0 && (bits >> numberOf(self, slot) & 1) != 0
             ? registers[node].slots[numberOf(self, slot)]
             : kNone;
}

void TileMarks::setSlot(const Processor& self, const std::byte* slot, const Marks& marks) {
  const size_t number = numberOf(self, slot);
  uint16_t& bits = marked[self.core->node].slots;
  bits &= ~(1U << number);
  if (marks.any()) {
    bits |= 1U << number;
    registers[self.core->node].slots[number] = marks;
  }
}

/// Operands come in order.
[[gnu::always_inline]] inline void TileMarks::setOperand(const Processor& self, size_t bank,
                                                         size_t index, const Marks& marks) {
  uint8_t& bits = marked[self.core->node].banks;
  if (index == 0)
    bits &= ~(1U << bank);
  Bank& operands = registers[self.core->node].banks[bank];
  if ((bits >> bank & 1) == 0) {
    if (!marks.any())
      return;
    bits |= 1U << bank;
    std::fill_n(operands.begin(), index, kNone);
  }
  operands[index] = marks;
}

Marks TileMarks::unwrittenSlot(const Processor& self) {
  return {kAllElements, findings.numberOf({Origin::Kind::Slot, CallSite(self)})};
}

Marks TileMarks::used(const Processor& self, Marks marks) {
  if (marks.unwritten != kNoElements)
    marks.unwrittenOrigin = findings.afterUse(marks.unwrittenOrigin, Use::Arithmetic, self);
  return marks;
}

Margin TileMarks::unite(Margin a, Margin b) {
  if (!a || !b)
    return a ? a : b;
  const bool first = a.origin == b.origin || findings[a.origin].use != Use::None ||
                     (findings[b.origin].use == Use::None && !b.exceeds(a));
  return {std::max(a.rows, b.rows), std::max(a.columns, b.columns), first ? a.origin : b.origin};
}

Marks TileMarks::unite(const Marks& a, const Marks& b) {
  const bool first = a.unwritten != kNoElements && b.unwritten != kAllElements;
  return {sets.unite(a.unwritten, b.unwritten), first ? a.unwrittenOrigin : b.unwrittenOrigin,
          unite(a.padding, b.padding), unite(a.rest, b.rest), a.repeated && b.repeated};
}

Marks TileMarks::move(const Processor& self, Marks marks, const Command& command) {
  marks.unwritten = sets.moved(marks.unwritten, command);
  if (command.part == Part::Whole) {
    if (command.transposes == abi::kTranspose)
      return withTransposedMargins(marks);
    return command.transposes == 0 ? marks : Marks{marks.unwritten, marks.unwrittenOrigin};
  }
  const bool isLine = marks.rest.rows == 0 || marks.rest.columns == 0;
  marks.padding = alongOnly(marks.padding, command.part);
  marks.rest = alongOnly(marks.rest, command.part);
  if (marks.rest && isLine)
    marks.rest.origin = findings.afterUse(marks.rest.origin, Use::OtherAxis, self);
  marks.repeated = true;
  return marks;
}

Marks TileMarks::combine(const Processor& self, Operand a, Operand b,
                         std::optional<Question> question) {
  if (a.marks.isAllData() && b.marks.isAllData())
    return {.repeated = a.marks.repeated && b.marks.repeated};
  const auto meet = [&](const Operand& own, const Operand& other) {
    Marks marks = used(self, own.marks);
    if (other.marks.repeated)
      return marks;
    const Margin ignored = other.marks.filler();
    if (marks.rest.exceeds(ignored))
      marks.rest.origin = findings.afterUse(marks.rest.origin, Use::AsWholeTile, self);
    if (!question || !marks.padding.exceeds(ignored) ||
        findings[marks.padding.origin].use != Use::None)
      return marks;
    const Use use = question == Question::AddsTo ? Use::Sum : Use::Extreme;
    marks.padding.origin = findings.afterUse(marks.padding.origin, use, self);
    if (own.bytes && other.bytes)
      ask(self,
          {.formatA = own.format,
           .formatB = other.format,
           .tileA = own.tile,
           .tileB = other.tile,
           .a = own.bytes,
           .b = other.bytes},
          *question, probeArea(marks.padding.edge(), ignored.edge()),
          findings[marks.padding.origin].harmful);
    return marks;
  };
  return unite(meet(a, b), meet(b, a));
}

/// An arm of `where` that is not chosen does not count, so this looks at the condition.
Marks TileMarks::select(const Processor& self, const Command& command) {
  const bool masks = tileFunctions()[command.function].operands == 2;
  const std::byte* condition = masks ? command.b : command.a;
  std::array arms = {slotAt(self, masks ? command.a : command.b),
                     masks ? kConstant : slotAt(self, command.c)};
  if (arms[0].unwritten != kNoElements || arms[1].unwritten != kNoElements) {
    machine.executor.join(self.core->worker);
    std::array<uint32_t, kTileElements> words = {};
    std::memcpy(words.data(), condition, kSlotBytes);
    std::array rows = {sets[arms[0].unwritten], sets[arms[1].unwritten]};
    for (uint32_t element = 0; element < kTileElements; ++element)
      rows[words[element] << 1 != 0][tileRow(element)] &= ~(1U << tileColumn(element));
    for (size_t arm = 0; arm < arms.size(); ++arm)
      arms[arm].unwritten = sets.numberOf(rows[arm]);
  }
  return used(self, unite(slotAt(self, condition), unite(arms[0], arms[1])));
}

Marks TileMarks::reduce(const Processor& self, const Command& command, const Marks& data,
                        const Marks& scaler) {
  const bool sums = command.op == FpuOp::Sum;
  for (const Margin margin : {data.padding, data.rest}) {
    const Margin kept = alongOnly(data.filler(), command.part);
    if (margin.exceeds(kept)) [[unlikely]]
      ask(self,
          {.part = command.part,
           .formatA = command.formatA,
           .tileA = command.tileA,
           .a = command.a,
           .c = command.accumulate ? command.out : nullptr},
          sums ? Question::IsNonzero : Question::WinsLine, probeArea(margin.edge(), kept.edge()),
          findings.suspect(margin.origin, sums ? Reach::Sum : Reach::Maximum, CallSite(self)));
  }
  // Kernels write only the first row of each face of a scaler.
  const bool unscaled = (sets[scaler.unwritten][0] & 1) != 0;
  Marks result = {sets.reduced(unscaled ? kAllElements : data.unwritten, command.part),
                  unscaled ? scaler.unwrittenOrigin : data.unwrittenOrigin,
                  alongOnly(data.padding, command.part), restOf(command.part)};
  result.rest.origin = findings.numberOf({Origin::Kind::Reduction, CallSite(self)});
  result.rest = unite(result.rest, alongOnly(data.rest, command.part));
  return used(self, result);
}

void TileMarks::multiply(const Processor& self, const Command& command, const Bank* bank) {
  for (uint32_t row = 0; row < command.rows; ++row) {
    for (uint32_t column = 0; column < command.columns; ++column) {
      const uint32_t tile = row * command.columns + column;
      const std::byte* slot = command.out + tile * kSlotBytes;
      const Marks& left = bank ? (*bank)[row] : kNone;
      const Marks& stored = bank ? (*bank)[command.rows + column] : kNone;
      const Marks right = command.transposes != 0 ? withTransposedMargins(stored) : stored;
      const Marks product = {sets.multiplied(left.unwritten, right.unwritten, command.transposes),
                             (left.unwritten != kNoElements ? left : right).unwrittenOrigin,
                             unite(left.padding.onlyRows(), right.padding.onlyColumns()),
                             unite(left.rest.onlyRows(), right.rest.onlyColumns())};
      const Marks& held = (command.accumulate >> tile & 1) != 0 ? slotAt(self, slot) : kNone;
      setSlot(self, slot, unite(held, used(self, product)));

      // A block's tiles have the same margins along the inner dimension, and its last the largest
      // across it, so one probe serves them all.
      if (tile + 1 != command.rows * command.columns)
        continue;
      const Margin inner =
          unite(unite(left.padding.onlyColumns(), transposed(right.padding.onlyRows())),
                unite(left.rest.onlyColumns(), transposed(right.rest.onlyRows())));
      if (inner)
        ask(self, command, Question::GivesTerm, probeArea(inner.edge(), product.filler().edge()),
            findings.suspect(inner.origin, Reach::Product, CallSite(self)));
    }
  }
}

void TileMarks::on(const Processor& self, const event::Unpacks& event) {
  const auto& [bank, command] = event;
  const FpuOperands operands = operandsOf(command);
  for (size_t i = 0; i < operands.count; ++i) {
    const auto address = static_cast<uint32_t>(operands.tiles[i] - self.core->l1);
    const DataFormat format = i < command.rows ? command.formatA : command.formatB;
    const TileShape tile = i < command.rows ? command.tileA : command.tileB;
    if (pages.isValid({nullptr, self.core->worker, address}, tile.bytes(format))) [[likely]]
      setOperand(self, bank, i, kNone);
    else
      setOperand(self, bank, i, pages.read(self, {address, format, 0, tile}));
  }
}

void TileMarks::on(const Processor& self, const event::UnpacksRows& event) {
  setOperand(self, event.bank, 0, pages.read(self, event.rows));
}

void TileMarks::on(const Processor& self, const event::RunsFpu& event) {
  const auto& [bank, command, written] = event;
  const auto [slots, banks] = marked[self.core->node];
  const Bank* source = (banks >> bank & 1) != 0 ? &registers[self.core->node].banks[bank] : nullptr;
  const bool makesMarks = command.part != Part::Whole || (command.reusesDst() && written == 0);
  if (!source && slots == 0 && !makesMarks) [[likely]]
    return;
  if (command.op == FpuOp::Matmul)
    return multiply(self, command, source);
  const Marks& first = source ? (*source)[0] : kNone;
  const Marks& second = source ? (*source)[1] : kNone;
  if (continuesReduction(command, first, second, slotAt(self, command.out)))
    return;
  setSlot(self, command.out,
          broadcastsOntoData(command, first, second)
              ? kNone
              : resultOf(self, command, first, second, written != 0));
}

Marks TileMarks::resultOf(const Processor& self, const Command& command, const Marks& first,
                          const Marks& second, bool written) {
  const Marks& slot = slotAt(self, command.out);
  if (command.op < FpuOp::Add)
    return move(self, first, command);
  if (command.op >= FpuOp::Sum) {
    const Marks result = reduce(self, command, first, second);
    return command.accumulate ? unite(slot, result) : result;
  }

  Operand a = {first, command.a, command.formatA, command.tileA};
  Operand b = {second, command.b, command.formatB, command.tileB};
  if (command.reusesDst()) {
    // An acquired DST reads as zero, which is how a sum may start.
    b.marks = written ? slot : (command.op == FpuOp::Mul ? unwrittenSlot(self) : kConstant);
    if (command.route == Route::DstToSrcA)
      std::swap(a.marks, b.marks);
  }
  if (command.part != Part::Whole)
    b = {move(self, b.marks, command)};
  const auto question = command.op == FpuOp::Add ? std::optional(Question::AddsTo) : std::nullopt;
  const Marks result = a.marks.any() || b.marks.any() ? combine(self, a, b, question) : Marks{};
  return command.accumulate ? combine(self, {slot}, {result}, Question::AddsTo) : result;
}

void TileMarks::on(const Processor& self, const event::RunsSfpu& event) {
  const auto& [command, written] = event;
  const TileFunction& function = tileFunctions()[command.function];
  if (marked[self.core->node].slots == 0 && function.operands != 0) [[likely]]
    return;
  Marks result = function.operands == 0 ? kConstant : slotAt(self, command.a);
  if (function.operands == 1) {
    if (result.unwritten != kNoElements && function.call != "typecast_tile" &&
        function.call != "copy_dest_values")
      result = used(self, result);
  } else if (function.operands > 1 &&
             (result.any() || slotAt(self, command.b).any() || slotAt(self, command.c).any())) {
    result = function.operands == 3 || function.name.starts_with("mask")
                 ? select(self, command)
                 : combine(self, {result, command.a}, {slotAt(self, command.b), command.b},
                           questionOf(function));
  }
  const bool keepsFaces = command.part != Part::Whole && written;
  setSlot(self, command.out, keepsFaces ? unite(result, slotAt(self, command.out)) : result);
}

/// Only what an element surely depends on passes its marks on, so SFPI code may mask data away.
void TileMarks::on(const Processor& self, const event::RunsVector& event) {
  const auto& [command, written] = event;
  const VectorProgram& program = programOf(command);
  if (marked[self.core->node].slots == 0 && program.reads != 0) [[likely]]
    return;
  const auto slotOf = [&](uint32_t bits) {
    return command.out + std::countr_zero(bits) * kSlotBytes;
  };
  std::array<Marks, kDstSlots> results;
  for (uint32_t left = program.writes; left != 0; left &= left - 1) {
    const uint32_t slot = std::countr_zero(left);
    const VectorProgram::Effect& effect = program.effects[slot];
    Marks result = program.reads == 0 ? kConstant : kNone;
    for (uint32_t sources = effect.sources; sources != 0; sources &= sources - 1) {
      const Marks& source = slotAt(self, slotOf(sources));
      result = sources == effect.sources ? used(self, source)
                                         : combine(self, {result}, {source}, std::nullopt);
    }
    if (effect.stored != ~0U) {
      Marks held = (written >> slot & 1) != 0 ? slotAt(self, slotOf(left)) : kConstant;
      held.unwritten = sets.inVectors(held.unwritten, ~effect.stored);
      result.unwritten = sets.inVectors(result.unwritten, effect.stored);
      result = unite(result, held);
    }
    results[slot] = result;
  }
  for (uint32_t left = program.writes; left != 0; left &= left - 1)
    setSlot(self, slotOf(left), results[std::countr_zero(left)]);
}

/// Marks count the rows and columns of a full tile. Those beyond a small one are dropped, and what
/// the slot's own tile does not reach is unwritten.
Marks TileMarks::cutToTile(const Processor& self, Marks marks, const Command& pack) {
  const auto [height, width] = pack.tileA;
  const TileShape held = pack.tileB;
  if (held.height < height || held.width < width) {
    ElementSets::Rows beyond;
    for (uint32_t row = 0; row < kTileSide; ++row)
      beyond[row] = row < held.height ? static_cast<uint32_t>(~uint64_t{0} << held.width) : ~0U;
    marks = unite(marks, {sets.numberOf(beyond), unwrittenSlot(self).unwrittenOrigin});
  }
  const Margin outside = {static_cast<uint8_t>(kTileSide - height),
                          static_cast<uint8_t>(kTileSide - width)};
  if (marks.unwritten != kAllElements)
    marks.unwritten = sets.within(marks.unwritten, outside);
  for (Margin* margin : {&marks.padding, &marks.rest}) {
    margin->rows = margin->rows > outside.rows ? margin->rows : 0;
    margin->columns = margin->columns > outside.columns ? margin->columns : 0;
  }
  return marks;
}

void TileMarks::on(const Processor& self, const event::Packs& event) {
  const auto& [command, target, written] = event;
  Marks marks = written ? slotAt(self, command.a) : unwrittenSlot(self);
  if (command.hasSmallTiles()) [[unlikely]]
    marks = cutToTile(self, marks, command);
  marks.unwritten = sets.within(marks.unwritten, restOf(command.part));
  if (command.accumulate != 0) {
    const Marks held = pages.read(self, target, /*accumulates=*/true);
    if (marks.any() || held.any())
      marks = combine(self, {marks, command.a}, {held, command.out, command.formatA, command.tileA},
                      Question::AddsTo);
  }
  pages.write(self, target, marks);
}

} // namespace tw::tensix
