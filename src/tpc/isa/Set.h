// A set of the values of a small enumeration.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace tw::tpc {

template <class Enum>
class Set {
public:
  constexpr Set() = default;
  constexpr Set(std::initializer_list<Enum> members) {
    for (const Enum member : members)
      bits |= 1U << static_cast<unsigned>(member);
  }
  constexpr bool has(Enum member) const { return (bits >> static_cast<unsigned>(member)) & 1; }
  constexpr bool empty() const { return bits == 0; }
  constexpr Set operator|(Set other) const { return fromBits(bits | other.bits); }
  constexpr Set operator&(Set other) const { return fromBits(bits & other.bits); }
  constexpr Set operator-(Set other) const { return fromBits(bits & ~other.bits); }
  constexpr bool operator==(const Set&) const = default;

private:
  static constexpr Set fromBits(uint32_t value) {
    Set set;
    set.bits = value;
    return set;
  }
  uint32_t bits = 0;
};

} // namespace tw::tpc
