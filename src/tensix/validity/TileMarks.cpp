#include "tensix/validity/TileMarks.h"

#include "tensix/compute/Engines.h"

#include <cstring>

namespace tw::tensix {
namespace {

using abi::FpuOp, abi::Part, abi::Route;
using Reach = Findings::Reach;
using Use = Origin::Use;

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

void ask(const Processor& self, Command about, Question question, uint32_t area, std::byte& flag) {
  about.kind = Command::Kind::Probe;
  about.function = static_cast<uint8_t>(question);
  about.words[2] = area;
  about.out = &flag;
  api::perform(self, about);
}

std::optional<Question> questionOf(const TileFunction& function) {
  if (function.name == "add")
    return Question::AddsTo;
  if (function.name == "max" || function.name == "min")
    return function.name == "max" ? Question::Exceeds : Question::Undercuts;
  return std::nullopt;
}

} // namespace

void TileMarks::start() { registers.resize(machine.cores().size()); }

Marks& TileMarks::slotAt(const Processor& self, const std::byte* slot) {
  const auto offset = static_cast<size_t>(slot - self.core->compute.registers->dst[0]);
  return registers[self.core->node].slots[offset / kSlotBytes];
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
      ask(self, {.formatA = own.format, .formatB = other.format, .a = own.bytes, .b = other.bytes},
          *question, probeArea(marks.padding, ignored), findings[marks.padding.origin].harmful);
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
    if (margin.exceeds(kept))
      ask(self,
          {.part = command.part,
           .formatA = command.formatA,
           .a = command.a,
           .c = command.accumulate ? command.out : nullptr},
          sums ? Question::IsNonzero : Question::WinsLine, probeArea(margin, kept),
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

void TileMarks::multiply(const Processor& self, const Command& command, const Bank& bank) {
  Marks* slots = &slotAt(self, command.out);
  for (uint32_t row = 0; row < command.rows; ++row) {
    for (uint32_t column = 0; column < command.columns; ++column) {
      const uint32_t tile = row * command.columns + column;
      Marks& slot = slots[tile];
      if ((command.accumulate >> tile & 1) == 0)
        slot = {};
      slot.repeated = false;
      if (!bank.marked)
        continue;
      const Marks& left = bank.operands[row];
      const Marks& stored = bank.operands[command.rows + column];
      const Marks right = command.transposes != 0 ? withTransposedMargins(stored) : stored;
      const Marks product = {sets.multiplied(left.unwritten, right.unwritten, command.transposes),
                             (left.unwritten != kNoElements ? left : right).unwrittenOrigin,
                             unite(left.padding.onlyRows(), right.padding.onlyColumns()),
                             unite(left.rest.onlyRows(), right.rest.onlyColumns())};
      slot = unite(slot, used(self, product));

      // A block's tiles have the same margins along the inner dimension, and its last the largest
      // across it, so one probe serves them all.
      if (tile + 1 != command.rows * command.columns)
        continue;
      const Margin inner =
          unite(unite(left.padding.onlyColumns(), transposed(right.padding.onlyRows())),
                unite(left.rest.onlyColumns(), transposed(right.rest.onlyRows())));
      if (inner)
        ask(self, command, Question::GivesTerm, probeArea(inner, product.filler()),
            findings.suspect(inner.origin, Reach::Product, CallSite(self)));
    }
  }
}

void TileMarks::unpack(const Processor& self, size_t bank, const Command& command) {
  Bank& target = registers[self.core->node].banks[bank];
  const FpuOperands operands = operandsOf(command);
  target.marked = false;
  for (size_t i = 0; i < operands.count; ++i) {
    const auto address = static_cast<uint32_t>(operands.tiles[i] - self.core->l1);
    target.operands[i] =
        pages.read(self, {address, i < command.rows ? command.formatA : command.formatB});
    target.marked |= target.operands[i].any();
  }
}

void TileMarks::unpackRows(const Processor& self, size_t bank, PageMarks::Tile rows) {
  Bank& target = registers[self.core->node].banks[bank];
  target.operands[0] = pages.read(self, rows);
  target.marked = target.operands[0].any();
}

void TileMarks::runFpu(const Processor& self, size_t bank, const Command& command,
                       uint32_t written) {
  const Bank& source = registers[self.core->node].banks[bank];
  if (command.op == FpuOp::Matmul) {
    multiply(self, command, source);
    return;
  }
  Marks& slot = slotAt(self, command.out);
  if (command.op < FpuOp::Add) {
    slot = move(self, source.operands[0], command);
    return;
  }
  if (command.op >= FpuOp::Sum) {
    const Marks result = reduce(self, command, source.operands[0], source.operands[1]);
    slot = command.accumulate ? unite(slot, result) : result;
    return;
  }

  Operand a = {source.operands[0], command.a, command.formatA};
  Operand b = {source.operands[1], command.b, command.formatB};
  if (command.reusesDst()) {
    // An acquired DST reads as zero, which is how a sum may start.
    b.marks = written != 0 ? slot : (command.op == FpuOp::Mul ? unwrittenSlot(self) : kConstant);
    if (command.route == Route::DstToSrcA)
      std::swap(a.marks, b.marks);
  }
  if (command.part != Part::Whole)
    b = {move(self, b.marks, command)};
  const auto question = command.op == FpuOp::Add ? std::optional(Question::AddsTo) : std::nullopt;
  const Marks result = a.marks.any() || b.marks.any() ? combine(self, a, b, question) : Marks{};
  slot = command.accumulate ? combine(self, {slot}, {result}, Question::AddsTo) : result;
}

void TileMarks::runSfpu(const Processor& self, const Command& command, bool written) {
  const TileFunction& function = tileFunctions()[command.function];
  Marks result = function.operands == 0 ? kConstant : slotAt(self, command.a);
  if (function.operands == 1) {
    if (result.unwritten != kNoElements && function.call != "typecast_tile" &&
        function.name != "copy")
      result = used(self, result);
  } else if (function.operands > 1 &&
             (result.any() || slotAt(self, command.b).any() || slotAt(self, command.c).any())) {
    result = function.operands == 3 || function.name.starts_with("mask")
                 ? select(self, command)
                 : combine(self, {result, command.a}, {slotAt(self, command.b), command.b},
                           questionOf(function));
  }
  Marks& slot = slotAt(self, command.out);
  slot = command.part != Part::Whole && written ? unite(result, slot) : result;
}

void TileMarks::pack(const Processor& self, const Command& command, PageMarks::Tile target,
                     bool written) {
  Marks marks = written ? slotAt(self, command.a) : unwrittenSlot(self);
  marks.unwritten = sets.within(marks.unwritten, restOf(command.part));
  if (command.accumulate != 0) {
    const Marks held = pages.read(self, target, /*accumulates=*/true);
    if (marks.any() || held.any())
      marks =
          combine(self, {marks, command.a}, {held, command.out, command.formatA}, Question::AddsTo);
  }
  pages.write(self, target, marks);
}

} // namespace tw::tensix
