// What `dfb::name` is in a kernel of a ProgramSpec. It serves wherever a buffer's index does.
#pragma once

#include <cstdint>

template <auto... AccessPatterns>
class DFBBindingToken {
public:
  constexpr explicit DFBBindingToken(uint16_t index) : index(index) {}
  constexpr operator uint32_t() const { return index; }

private:
  uint16_t index;
};
