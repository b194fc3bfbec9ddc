// Instructions are printed in the assembler's syntax, with virtual registers such as %v7 in place
// of physical ones until registers are allocated:
//
//   b2:  // in loop b1
//     mac.f32 %v9, %v7, %v8, !%sp4 tied(%v6)                    // line 12
//     jump b1                                                   // line 11
#include "tpc/backend/Print.h"

#include "support/Text.h"
#include "tpc/backend/Semantics.h"
#include "tpc/isa/Encoding.h"
#include "tpc/isa/Table.h"

#include <algorithm>
#include <cctype>
#include <fmt/format.h>
#include <map>

namespace tw::tpc::mir {
namespace {

std::string blockName(BlockId id) { return fmt::format("b{}", id); }

std::string_view virtualPrefix(Kind file) {
  PerFile<std::string_view> prefixes;
  prefixes[Kind::V] = "%v";
  prefixes[Kind::VP] = "%vp";
  prefixes[Kind::S] = "%s";
  prefixes[Kind::SP] = "%sp";
  prefixes[Kind::I] = "%i";
  prefixes[Kind::AD] = "%ad";
  prefixes[Kind::H] = "%h";
  return prefixes[file];
}

/// Replaces each whole word of `text` that is a key of `replacements`.
std::string replaceWords(std::string_view text,
                         const std::map<std::string, std::string>& replacements) {
  std::string result, word;
  const auto flush = [&] {
    const auto found = replacements.find(word);
    result += found == replacements.end() ? word : found->second;
    word.clear();
  };
  for (const char letter : text) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_') {
      word += letter;
    } else {
      flush();
      result += letter;
    }
  }
  flush();
  return result;
}

class IrPrinter {
public:
  IrPrinter(const Function& function, std::span<const LoopReport> reports)
      : function(function), reports(reports), cfg(function) {}

  std::string printBlocks() && {
    for (const Function::Input& input : function.inputs)
      if (function.values[input.value].fixed < 0)
        out += fmt::format("input {} in {}\n", valueText(input.value),
                           toText(Operand::reg(function.file(input.value), input.number)));
    for (const BlockId id : cfg.order) {
      const Block& block = function.blocks[id];
      addHeading(id);
      for (const Phi& phi : block.phis)
        addLine(phiText(phi), {});
      for (const Instr& instr : block.instrs)
        addLine(instrText(instr) + annotations(instr), placeText(instr.place));
      addLine(exitText(block.exit), placeText(block.exit.place));
    }
    return std::move(out);
  }

  std::string printBundles(const std::deque<BundledBlock>& blocks) && {
    int address = 0;
    for (const BundledBlock& block : blocks) {
      addHeading(block.id);
      int empty = 0;
      for (const BundledBlock::Row& row : block.rows) {
        if (row == BundledBlock::Row{}) {
          ++empty;
          continue;
        }
        addEmptyBundles(address, std::exchange(empty, 0));
        addBundle(address++, block, row);
      }
      addEmptyBundles(address, empty + block.trail);
    }
    return std::move(out);
  }

private:
  std::string valueText(Value value) const {
    const ValueInfo& info = function.values[value];
    if (info.isUndefined)
      return "undef";
    std::string name = fmt::format("{}{}", virtualPrefix(info.file), value);
    if (info.fixed < 0)
      return name;
    const std::string physical = toText(Operand::reg(info.file, static_cast<uint8_t>(info.fixed)));
    return function.isAllocated ? physical : name + ':' + physical;
  }

  /// `rest` has the later members of a tuple whose members are not yet consecutive values.
  std::string operandText(Operand operand, const std::array<Value, 3>& rest = {}) const {
    if (fileSize(operand.kind) == 0)
      return toText(operand);
    if (operand.count == 1)
      return valueText(operand.value);
    std::vector<std::string> members;
    members.reserve(operand.count);
    for (Value member = 0; member < operand.count; ++member)
      members.push_back(
          valueText(member > 0 && rest[0] != kNoValue ? rest[member - 1] : operand.value + member));
    return '{' + joined(members, ", ") + '}';
  }

  /// The ISA's printer knows only physical registers. Each register operand is therefore given a
  /// distinct placeholder, whose name is then replaced in the text.
  std::string instrText(const Instr& instr, std::string_view label = {}) const {
    if (isGather(instr))
      return fmt::format("gather {}, {}, {}, {}, {}, {}", operandText(instr.dest),
                         operandText(instr.a), operandText(instr.b), operandText(instr.c),
                         operandText(instr.d), operandText(instr.e));
    Instruction shown = instr;
    std::map<std::string, std::string> names;
    for (uint32_t index = 0; index < kRoleCount; ++index) {
      Operand& operand = shown[Role(index)];
      if (fileSize(operand.kind) == 0 || operand.value == kNoValue)
        continue;
      const std::string name =
          operandText(operand, Role(index) == Role::A   ? instr.restOfA
                               : Role(index) == Role::C ? instr.restOfC
                                                        : std::array<Value, 3>{});
      operand.value = index + 1;
      // Some instructions name a tuple by its first register.
      names[toText(operand)] = names[toText(Operand::reg(operand.kind, operand.value))] = name;
    }
    // The syntax belongs to a slot, and most instructions have no slot until they are bundled.
    for (const Slot slot : kSlots)
      if (!exists(function.arch, shown))
        shown.slot = slot;
    std::string text = replaceWords(toText(function.arch, shown, label), names);
    const auto bothSpaces = [](char x, char y) { return x == ' ' && y == ' '; };
    text.erase(std::unique(text.begin(), text.end(), bothSpaces), text.end());
    return text;
  }

  std::string annotations(const Instr& instr) const {
    std::string text;
    if (instr.tied != decltype(instr.tied){}) {
      std::vector<std::string> members;
      for (const Value value : std::span(instr.tied).first(instr.results()))
        members.push_back(value == kNoValue ? "undef" : valueText(value));
      text += " tied(" + joined(members, ", ") + ')';
    }
    if (instr.access.isVolatile)
      text += " volatile";
    if (const std::optional<uint32_t> slot = spillSlotOf(instr))
      text += fmt::format(" spill({})", *slot);
    if (instr.cycle >= 0)
      text += fmt::format(" cycle({})", instr.cycle);
    return text;
  }

  std::string phiText(const Phi& phi) const {
    std::string text = "phi " + valueText(phi.result);
    for (const Phi::Input& input : phi.inputs)
      text += fmt::format(", [{}: {}]", blockName(input.from), valueText(input.value));
    return phi.isCursor ? text + " cursor" : text;
  }

  std::string exitText(const Exit& exit) const {
    const std::string target = blockName(exit.target), other = blockName(exit.other);
    switch (exit.kind) {
    case Exit::Kind::Halt:
      break;
    case Exit::Kind::Jump:
      return "jump " + target;
    case Exit::Kind::Branch:
      return fmt::format("branch {}, {}, {}",
                         exit.condition == kNoValue ? "SP0" : valueText(exit.condition), target,
                         other);
    case Exit::Kind::LoopStart:
      return fmt::format("loop {}, {}, {}, {}, {}", operandText(exit.start),
                         operandText(exit.bound), operandText(exit.step),
                         kCompareSigns[static_cast<size_t>(exit.compare)], target);
    case Exit::Kind::LoopTest:
      return fmt::format("loop_test {}, {}, {}", valueText(exit.counter), target, other);
    }
    return "halt";
  }

  /// Names the file only if it is not the one that holds the entry function.
  std::string placeText(Place place) const {
    const SourceLocation& location = function.places[place];
    if (!location.known())
      return {};
    return location.file == function.places[function.place].file
               ? fmt::format("line {}", location.line)
               : fmt::format("{}:{}", location.file, location.line);
  }

  std::string loopText(const Loop& loop) const {
    const Block& header = function.blocks[loop.header];
    const LoopReport* report = header.report >= 0 && header.report < std::ssize(reports)
                                   ? &reports[header.report]
                                   : nullptr;
    std::string text = fmt::format("loop header, depth {}", loop.depth);
    if (const std::string place = placeText(report ? report->place : header.hints.place);
        !place.empty())
      text += ", " + place;
    if (report && report->bound)
      text += fmt::format(", lower bound {}", report->bound->bundles);
    return text;
  }

  void addHeading(BlockId id) {
    out += blockName(id) + ':';
    if (cfg.loopOf[id] != kNoLoop) {
      const Loop& loop = cfg.loops[cfg.loopOf[id]];
      out += "  // " + (loop.header == id ? loopText(loop) : "in loop " + blockName(loop.header));
      if (const uint32_t length = function.blocks[id].length; length != 0)
        out += fmt::format(", pipelined in {} bundles", length);
    }
    out += '\n';
  }

  void addLine(const std::string& text, const std::string& comment) {
    out += comment.empty() ? fmt::format("  {}\n", text)
                           : fmt::format("  {:<58}  // {}\n", text, comment);
  }

  void addBundle(int address, const BundledBlock& block, const BundledBlock::Row& row) {
    std::vector<std::string> slots, places;
    for (const Timed* timed : row) {
      if (!timed) {
        slots.emplace_back("nop");
        continue;
      }
      Instr placed = *timed->instr;
      placed.slot = timed->slot;
      const bool hasLabel = timed == &block.exit && block.label != kNoBlock;
      slots.push_back(instrText(placed, hasLabel ? blockName(block.label) : ""));
      if (std::string place = placeText(placed.place);
          !place.empty() && std::ranges::count(places, place) == 0)
        places.push_back(std::move(place));
    }
    // HALT is encoded in the vector slot as well as in the scalar one.
    if (row[static_cast<size_t>(Slot::Spu)] == &block.exit && block.exitInstr->op == Op::Halt)
      slots[static_cast<size_t>(Slot::Vpu)] = "halt";
    addLine(fmt::format("{}: {}", address, joined(slots, "; ")), joined(places, ", "));
  }

  void addEmptyBundles(int& address, int count) {
    if (count == 1)
      addLine(fmt::format("{}: nop", address), {});
    else if (count > 1)
      addLine(fmt::format("{}-{}: nop", address, address + count - 1), {});
    address += count;
  }

  const Function& function;
  const std::span<const LoopReport> reports;
  const Cfg cfg;
  std::string out;
};

} // namespace

std::string printBlocks(const Function& function, std::span<const LoopReport> reports) {
  return IrPrinter(function, reports).printBlocks();
}

std::string printBundles(const Function& function, std::span<const LoopReport> reports,
                         const std::deque<BundledBlock>& blocks) {
  return IrPrinter(function, reports).printBundles(blocks);
}

} // namespace tw::tpc::mir
