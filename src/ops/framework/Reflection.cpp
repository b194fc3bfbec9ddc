#include "ops/framework/Reflection.h"

#include "support/Text.h"

#include <charconv>
#include <iomanip>

namespace tw::ops::reflection {
namespace {

bool isWordCharacter(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }

template <typename T>
std::string shortest(T value) {
  std::array<char, 32> digits{};
  std::string text(digits.begin(), std::to_chars(digits.begin(), digits.end(), value).ptr);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

} // namespace

std::string_view lastName(std::string_view signature) {
  // "... [T = tw::ops::Clone]", "... [T = Reduce<Sum>]" or "... [Values = <&kSpecimen.value.dim>]".
  std::string_view text = signature.substr(signature.find(" = ") + 3);
  text.remove_prefix(text.starts_with('<') ? 1 : 0);
  for (size_t open = text.find('<'); open != std::string_view::npos; open = text.find('<')) {
    const size_t close = text.rfind(">::");
    const bool isScope = close != std::string_view::npos && text.ends_with(']') &&
                         text.find('>', close + 1) == std::string_view::npos;
    text = isScope ? text.substr(close + 3) : text.substr(0, open);
  }
  text = text.substr(0, text.find_last_not_of(">]") + 1);
  size_t begin = text.size();
  while (begin > 0 && isWordCharacter(text[begin - 1]))
    --begin;
  return text.substr(begin);
}

std::string enumeratorName(std::string_view signature, int64_t value) {
  // "... [Values = <Kind::Add, Kind::Sub, (Kind)2, ...>]".
  std::string_view rest = signature.substr(signature.find(" = ") + 3);
  for (int64_t index = 0; index < value && !rest.empty(); ++index) {
    const size_t comma = rest.find(", ");
    rest = comma == std::string_view::npos ? "" : rest.substr(comma + 2);
  }
  const std::string_view entry = rest.substr(0, rest.find_first_of(",>"));
  const size_t begin = entry.find_last_of(":)");
  if (value < 0 || begin == std::string_view::npos || entry[begin] == ')')
    return std::to_string(value);
  return std::string(entry.substr(begin + 1));
}

std::vector<std::pair<std::string, int64_t>> enumerators(std::string_view signature) {
  std::vector<std::pair<std::string, int64_t>> all;
  for (int64_t value = 0; value <= std::ranges::count(signature, ','); ++value)
    if (std::string name = enumeratorName(signature, value); name != std::to_string(value))
      all.emplace_back(std::move(name), value);
  return all;
}

std::string numberText(double value) { return shortest(value); }
std::string numberText(float value) { return shortest(value); }
std::string quotedText(std::string_view text) { return concat(std::quoted(text, '\'')); }

std::string textOf(Layout layout) {
  return layout == Layout::Tile ? "TILE_LAYOUT" : "ROW_MAJOR_LAYOUT";
}

std::string textOf(const MemoryConfig& memory) { return memory.text(); }

std::string textOf(const Tensor& tensor) {
  return concat(shapeText(tensor.shape()), ' ', info(tensor.dtype()).name,
                tensor.layout() == Layout::Tile ? " tiled " : " row-major ",
                tensor.tile().isFull() ? "" : concat("(", tensor.tile().describe(), ") "),
                tensor.device() ? textOf(tensor.memoryConfig()) : "host");
}

} // namespace tw::ops::reflection
