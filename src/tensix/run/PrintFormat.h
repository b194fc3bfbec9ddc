// The arguments of a print, and their text in either form of DPRINT.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <span>
#include <string>
#include <variant>
#include <vector>

namespace tw::tensix::printing {

using Scalar = std::variant<int64_t, uint64_t, bool, char, float, double, std::string, const void*>;

/// One value, or the rows of a slice of a tile.
struct Argument {
  std::vector<std::vector<Scalar>> rows;
  bool endsRows = false;
};

/// By the rules of the fmt library, as on the chip; a field's format applies to each value of a
/// slice. Throws `std::runtime_error` if the format is malformed or does not suit the arguments.
std::string formatted(std::string_view format, std::span<const Argument> arguments);

void stream(std::ostream& out, const Argument& argument);

} // namespace tw::tensix::printing
