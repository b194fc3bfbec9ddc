#include "ops/elementwise/Formula.h"

#include "support/DataFormat.h"
#include "support/Text.h"
#include "support/TileFunctions.h"

#include <algorithm>
#include <charconv>
#include <numeric>
#include <ranges>

namespace tw::ops {
namespace {

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (const auto part : text | std::views::split(separator))
    if (!part.empty())
      parts.emplace_back(part.begin(), part.end());
  return parts;
}

template <typename Number>
Number parsed(std::string_view text) {
  Number number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

class Compiler {
public:
  Compiler(const Formula& formula, uint32_t given) : scalars(formula.scalars), stack(given) {
    std::iota(stack.begin(), stack.end(), 0);
    code.slots = given;
    for (const std::string_view word : split(formula.words, ' '))
      step(split(word, ':'));
  }

  FormulaCode code;

private:
  static std::string slotText(uint32_t slot) { return concat("slot + ", slot); }

  std::string push() {
    uint32_t slot = 0;
    while (std::ranges::count(stack, slot) != 0)
      ++slot;
    stack.push_back(slot);
    code.slots = std::max(code.slots, slot + 1);
    return slotText(slot);
  }

  double valueOf(std::string_view text) const {
    if (text.starts_with("1/"))
      return 1 / valueOf(text.substr(2));
    return text.starts_with('$') ? scalars[parsed<size_t>(text.substr(1))] : parsed<double>(text);
  }

  std::string number(std::string_view text) {
    code.words.push_back(text.starts_with('#')
                             ? static_cast<uint32_t>(static_cast<int64_t>(valueOf(text.substr(1))))
                             : std::bit_cast<uint32_t>(static_cast<float>(valueOf(text))));
    return concat("word<", code.words.size() - 1, ">()");
  }

  void emit(std::string_view row, std::string_view init, const std::string& call) {
    code.text += concat(init, "(); ", call, "; ");
    code.cycles += findTileFunction(row)->cycles;
  }

  void apply(const TileFunction& function, std::span<const std::string_view> parameters) {
    const auto operands = std::span(stack).last(function.operands);
    const uint32_t result = std::ranges::min(operands);
    std::vector<std::string> arguments;
    for (const uint32_t slot : operands)
      arguments.push_back(slotText(slot));
    for (const std::string_view parameter : parameters)
      arguments.push_back(number(parameter));
    if (!function.inPlace())
      arguments.push_back(slotText(result));
    stack.resize(stack.size() - function.operands);
    stack.push_back(result);

    std::string options =
        function.templateArguments.empty() ? "" : concat('<', function.templateArguments, '>');
    if (function.call == "where_tile")
      options = function.name == "where" ? "<kFloatsInDst>" : "<DataFormat::Int32>";
    emit(function.name, function.init() + (function.initIsTemplate ? options : ""),
         concat(function.call, options, '(', joined(arguments, ", "), ')'));
    code.roundsOnce = code.roundsOnce && !std::exchange(computed, true);
  }

  void step(const std::vector<std::string_view>& parts) {
    const std::string_view word = parts.front();
    if (word == "a" || word == "b" || word == "c") {
      code.text += concat("LOAD_", static_cast<char>(std::toupper(word[0])), '(', push(), "); ");
    } else if (word == "swap") {
      std::swap(stack.end()[-1], stack.end()[-2]);
    } else if (word == "dup" || word == "over") {
      const std::string from = slotText(stack.end()[word == "dup" ? -1 : -2]);
      emit("copy", "copy_dest_values_init",
           concat("copy_dest_values<kBitsInDst>(", from, ", ", push(), ')'));
    } else if (word == "typecast") {
      const std::string formats =
          concat("<uint32_t(DataFormat::", parts[1], "), uint32_t(DataFormat::", parts[2], ")>");
      emit("round_to_bfloat16", "typecast_tile_init" + formats,
           concat("typecast_tile", formats, '(', slotText(stack.back()), ')'));
      code.roundsOnce = false;
    } else if (const TileFunction* function = findTileFunction(word)) {
      apply(*function, std::span(parts).subspan(1));
    } else {
      const std::string slot = push();
      emit(
          "fill", "fill_tile_init",
          concat(word.starts_with('#') ? "fill_tile_int<DataFormat::Int32>(" : "fill_tile_bitcast(",
                 slot, ", ", number(word), ')'));
      code.roundsOnce = code.roundsOnce && (code.words.back() & 0xFFFF) == 0;
    }
  }

  const std::vector<double>& scalars;
  std::vector<uint32_t> stack;
  bool computed = false;
};

} // namespace

void Formula::append(std::string_view more, std::span<const double> values) {
  if (!more.empty() && !words.empty())
    words += ' ';
  for (size_t i = 0; i < more.size(); ++i) {
    words += more[i];
    if (more[i] == '$')
      words += std::to_string(scalars.size() + (more[++i] - '0'));
  }
  scalars.insert(scalars.end(), values.begin(), values.end());
}

FormulaCode compile(const Formula& formula, uint32_t given) {
  return Compiler(formula, given).code;
}

} // namespace tw::ops
