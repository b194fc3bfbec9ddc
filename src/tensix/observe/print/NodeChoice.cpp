#include "tensix/observe/print/NodeChoice.h"

#include "support/Text.h"

#include <charconv>

namespace tw::tensix {
namespace {

class Parser {
public:
  Parser(std::string_view text, Grid workers) : text(text), rest(text), workers(workers) {}

  std::optional<NodeSet> parse() {
    const bool none = atEnd() || accept("dispatch");
    if (!none && !accept("all") && !accept("worker"))
      list();
    if (!atEnd())
      refuse(concat("'", rest, "' is left over"));
    return none ? std::nullopt : std::optional(chosen);
  }

private:
  using Node = std::array<uint32_t, 2>;

  [[noreturn]] void refuse(const std::string& reason) const {
    throw Error(ErrorKind::Value, concat("TT_METAL_DPRINT_CORES is '", text, "': ", reason),
                "write x,y or (x,y),(x,y) or (x,y)-(x,y) or all");
  }

  bool atEnd() {
    rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
    return rest.empty();
  }

  bool accept(std::string_view word) {
    const bool found = !atEnd() && rest.starts_with(word);
    rest.remove_prefix(found ? word.size() : 0);
    return found;
  }

  bool expect(std::string_view word) {
    if (!accept(word))
      refuse(concat("a '", word, "' is missing"));
    return true;
  }

  uint32_t number() {
    uint32_t value = 0;
    atEnd();
    const auto [end, problem] = std::from_chars(rest.begin(), rest.end(), value);
    if (problem != std::errc())
      refuse("a coordinate is missing, or is no number of a node");
    rest = {end, rest.end()};
    return value;
  }

  Node node() {
    const uint32_t x = number();
    expect(",");
    const Node result = {x, number()};
    if (result[0] >= workers.x || result[1] >= workers.y)
      refuse(concat("node ", shapeText(result), " is outside the chip's ", workers.x, " x ",
                    workers.y));
    return result;
  }

  Node closedNode() {
    const Node result = node();
    expect(")");
    return result;
  }

  void list() {
    if (!accept("(")) {
      const Node only = node();
      chosen.ranges.push_back({only, only});
      return;
    }
    do {
      const Node first = closedNode();
      const Node last = accept("-") && expect("(") ? closedNode() : first;
      if (last[0] < first[0] || last[1] < first[1])
        refuse(concat("its range ends at ", shapeText(last), ", before ", shapeText(first)));
      chosen.ranges.push_back({first, last});
    } while (accept(",") && expect("("));
  }

  NodeSet chosen;
  std::string_view text;
  std::string_view rest;
  Grid workers;
};

} // namespace

std::optional<NodeSet> chosenNodes(std::string_view text, Grid workers) {
  return Parser(text, workers).parse();
}

} // namespace tw::tensix
