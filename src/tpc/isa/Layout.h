// Where the fields lie in the 256 bits of a bundle, under the vendor's names, and what one
// instruction puts into them. Bit 0 is the low bit of byte 0.
#pragma once

#include "tpc/isa/Encoding.h"
#include "tpc/isa/Table.h"

namespace tw::tpc {

struct Place {
  std::string_view name;
  uint8_t first = 0;
  uint8_t width = 0; ///< 0 for a field that the generation lacks.

  bool operator==(const Place&) const = default;
};

struct SlotLayout {
  Place opcode, polarity, predicate, isPredicated;
  std::array<Place, kFieldCount> fields; ///< By `Field`.
  Place moreSwitches;                    ///< Those that do not fit beside the others.

  const Place& operator[](Field field) const { return fields[static_cast<size_t>(field)]; }
};

/// A LOOP has the SPU's opcode and predicate, and these.
struct LoopLayout {
  struct Value {
    Role role;
    Place reg, isImmediate, immediate;
  };
  std::array<Value, 3> values;
  Place atMostOnce, endOffset, compare;
};

struct Layout {
  std::span<const Place> places, loopPlaces; ///< In the order of their bits.
  std::array<SlotLayout, kSlots.size()> slots;
  LoopLayout loop;

  const SlotLayout& operator[](Slot slot) const { return slots[static_cast<size_t>(slot)]; }
};
const Layout& layoutOf(Arch arch);

/// Every field of this bundle, which may be a LOOP.
std::span<const Place> placesOf(Arch arch, std::span<const uint8_t, kBundleBytes> bytes);

/// The low 64 bits of a field.
uint64_t readBits(std::span<const uint8_t, kBundleBytes> bytes, const Place& place);
/// Sets the bits of the field that are set in the value.
void writeBits(BundleBytes& bytes, const Place& place, uint32_t value);

/// The fields of one slot, and which of them its instruction has a use for.
struct Fields {
  std::array<uint32_t, kFieldCount> values{};
  Set<Field> used;

  uint32_t operator[](Field field) const { return values[static_cast<size_t>(field)]; }
  uint32_t get(Bits bits) const;
  void put(Bits bits, uint32_t value);
};

Fields fieldsOf(Arch arch, const Form& form, const Instruction& instruction);

/// The operand that the fields hold; absent if they hold none. The instruction gives its type.
Operand operandIn(Arch arch, const Fields& fields, const OperandForm& form,
                  const Instruction& instruction);

/// The code of a register in a field of the slot.
uint32_t codeOf(Arch arch, Slot slot, const Operand& reg);
Operand registerWithCode(Arch arch, Slot slot, uint32_t code);

/// The row of an instruction. Throws `Error` if it has none.
const Form& formOf(Arch arch, const Instruction& instruction);

} // namespace tw::tpc
