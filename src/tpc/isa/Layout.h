// Where the fields lie in the 256 bits of a Goya or Gaudi bundle, under the vendor's names, and
// what one instruction puts into them. Bit 0 is the low bit of byte 0.
#pragma once

#include "tpc/isa/Encoding.h"
#include "tpc/isa/Table.h"

namespace tw::tpc {

struct Place {
  std::string_view name;
  uint8_t first = 0;
  uint8_t width = 0;
};

/// Every field of this bundle, which may be a LOOP, in the order of its bits.
std::span<const Place> placesOf(Arch arch, std::span<const uint8_t, kBundleBytes> bytes);

/// The low 64 bits of a field.
uint64_t readBits(std::span<const uint8_t, kBundleBytes> bytes, const Place& place);

/// The fields of one slot, and which of them its instruction has a use for.
struct Fields {
  std::array<uint32_t, kFieldCount> values{};
  Set<Field> used;

  uint32_t operator[](Field field) const { return values[static_cast<size_t>(field)]; }
  uint32_t get(Bits bits) const;
  void put(Bits bits, uint32_t value);
};

Fields fieldsOf(Arch arch, const Form& form, const Instruction& instruction);

/// The row of an instruction. Throws `Error` if it has none.
const Form& formOf(Arch arch, const Instruction& instruction);

} // namespace tw::tpc
