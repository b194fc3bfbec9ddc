#include "ops/kits/formula/Code.h"

#include "support/Diagnostic.h"
#include "support/Text.h"
#include "support/TileFunctions.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace tw::ops::formula {
namespace {

std::string slotText(uint32_t slot) { return concat("slot + ", slot); }

/// The arguments and parameters of an application whose body is being compiled.
struct Frame {
  std::vector<uint32_t> slots;
  std::vector<uint32_t> usesLeft;
  std::vector<double> parameters;

  void countUses(const Term& term) {
    if (const auto* argument = term.as<Term::Argument>()) {
      if (argument->index >= usesLeft.size())
        throw Error(ErrorKind::Type, "a formula uses an argument that it is not given");
      ++usesLeft[argument->index];
    } else if (const auto* conversion = term.as<Term::Conversion>()) {
      countUses(conversion->value);
    } else if (const auto* call = term.as<Term::Call>()) {
      for (const Term& operand : call->operands)
        countUses(operand);
    } else if (const auto* application = term.as<Term::Application>()) {
      for (const Term& value : application->arguments)
        countUses(value);
    }
  }
};

/// Each `emit` returns the slot of the value, which its caller then owns.
class Compiler {
public:
  Code compile(const Term& term, uint32_t arguments) {
    std::vector<uint32_t> slots(arguments);
    std::ranges::generate(slots, [&] { return allocate(); });
    if (const uint32_t result = emitBody(term, std::move(slots), {}); result != 0)
      copy(result, 0);
    return std::move(code);
  }

private:
  uint32_t allocate() {
    const uint32_t slot = std::countr_one(live);
    live |= uint64_t{1} << slot;
    code.slots = std::max(code.slots, slot + 1);
    if (code.slots > kMostSlots)
      throw Error(ErrorKind::Value,
                  concat("a formula needs more than the ", kMostSlots, " slots of a 32-bit DST"));
    return slot;
  }
  void free(uint32_t slot) { live &= ~(uint64_t{1} << slot); }

  std::string word(Scalar scalar, bool integer, const Frame& frame) {
    const double value = scalar.valueWith(frame.parameters);
    code.words.push_back(integer ? static_cast<uint32_t>(static_cast<int64_t>(value))
                                 : std::bit_cast<uint32_t>(static_cast<float>(value)));
    return concat("word<", code.words.size() - 1, ">()");
  }

  /// `row` of the table of tile functions has its cost.
  void write(std::string_view row, std::string_view init, const std::string& call) {
    code.text += concat(init, "(); ", call, "; ");
    code.cycles += findTileFunction(row)->cycles;
  }

  uint32_t copy(uint32_t from, uint32_t to) {
    write("copy", "copy_dest_values_init",
          concat("copy_dest_values<kBitsInDst>(", slotText(from), ", ", slotText(to), ')'));
    return to;
  }

  uint32_t emitBody(const Term& body, std::vector<uint32_t> slots, std::vector<double> parameters) {
    Frame frame = {.usesLeft = std::vector<uint32_t>(slots.size()),
                   .parameters = std::move(parameters)};
    frame.slots = std::move(slots);
    frame.countUses(body);
    for (size_t index = 0; index < frame.slots.size(); ++index)
      if (frame.usesLeft[index] == 0)
        free(frame.slots[index]);
    return emit(body, frame);
  }

  uint32_t emit(const Term& term, Frame& frame) {
    return std::visit([&](const auto& node) { return emitNode(node, frame); }, term.root().kind);
  }

  std::vector<uint32_t> emit(const std::vector<Term>& terms, Frame& frame) {
    std::vector<uint32_t> slots;
    slots.reserve(terms.size());
    for (const Term& term : terms)
      slots.push_back(emit(term, frame));
    return slots;
  }

  uint32_t emitNode(const Term::Operand& operand, Frame&) {
    const uint32_t slot = allocate();
    code.text +=
        concat("LOAD_", static_cast<char>('A' + operand.index), '(', slotText(slot), "); ");
    return slot;
  }

  uint32_t emitNode(const Term::Argument& argument, Frame& frame) {
    const uint32_t slot = frame.slots[argument.index];
    return --frame.usesLeft[argument.index] == 0 ? slot : copy(slot, allocate());
  }

  uint32_t emitNode(const Term::Fill& fill, Frame& frame) {
    const uint32_t slot = allocate();
    write("fill", "fill_tile_init",
          concat(fill.integer ? "fill_tile_int<DataFormat::Int32>(" : "fill_tile_bitcast(",
                 slotText(slot), ", ", word(fill.value, fill.integer, frame), ')'));
    code.roundsOnce = code.roundsOnce && (code.words.back() & 0xFFFF) == 0;
    return slot;
  }

  uint32_t emitNode(const Term::Conversion& conversion, Frame& frame) {
    const uint32_t slot = emit(conversion.value, frame);
    const std::string formats =
        concat("<uint32_t(DataFormat::", info(conversion.from).metaliumName,
               "), uint32_t(DataFormat::", info(conversion.to).metaliumName, ")>");
    write("round_to_bfloat16", "typecast_tile_init" + formats,
          concat("typecast_tile", formats, '(', slotText(slot), ')'));
    code.roundsOnce = false;
    return slot;
  }

  uint32_t emitNode(const Term::Application& application, Frame& frame) {
    return emitBody(application.body, emit(application.arguments, frame), application.parameters);
  }

  uint32_t emitNode(const Term::Call& call, Frame& frame) {
    const TileFunction& function = *call.function;
    const std::vector<uint32_t> operands = emit(call.operands, frame);
    const uint32_t result = std::ranges::min(operands);
    std::vector<std::string> arguments;
    for (const uint32_t slot : operands) {
      arguments.push_back(slotText(slot));
      if (slot != result)
        free(slot);
    }
    for (const Scalar& scalar : call.scalars)
      arguments.push_back(word(scalar, call.integerScalars, frame));
    if (!function.inPlace())
      arguments.push_back(slotText(result));

    std::string options =
        function.templateArguments.empty() ? "" : concat('<', function.templateArguments, '>');
    if (!call.templateArguments.empty())
      options = concat('<', call.templateArguments, '>');
    if (function.call == "where_tile")
      options = function.name == "where" ? "<kFloatsInDst>" : "<DataFormat::Int32>";
    if (function.form == TileFunction::Form::RoundingAsOption)
      options = "<DstRoundingMode::NearestEven>";
    write(function.name, function.init() + (function.initIsTemplate ? options : ""),
          concat(function.call, options, '(', joined(arguments, ", "), ')'));
    code.functionCycles += function.cycles;
    if (function.name != "abs") // It never rounds.
      code.roundsOnce = code.roundsOnce && !std::exchange(computed, true);
    return result;
  }

  static constexpr uint32_t kMostSlots = 8;

  Code code;
  uint64_t live = 0; ///< A bit for each slot.
  bool computed = false;
};

} // namespace

Code compile(const Term& term, uint32_t arguments) { return Compiler().compile(term, arguments); }

} // namespace tw::ops::formula
