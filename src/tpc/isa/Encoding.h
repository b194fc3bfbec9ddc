// Bundles to bytes and back, and the questions that come before: whether an instruction exists,
// and whether two fit into one bundle's bits. All of it is read from the table.
#pragma once

#include "tpc/isa/Instruction.h"

#include <optional>
#include <span>

namespace tw::tpc {

inline constexpr uint32_t kBundleBytes = 32;
using BundleBytes = std::array<uint8_t, kBundleBytes>;

/// Whether the generation has the instruction in its slot, with this type, these kinds of operand
/// and these switches. Register numbers are not looked at.
bool exists(Arch arch, const Instruction& instruction);

/// Why the instruction cannot be encoded, register numbers included; empty if it can.
std::string whyInvalid(Arch arch, const Instruction& instruction);

/// How many consecutive registers the instruction's type and switches make its destination.
uint8_t destCount(Arch arch, const Instruction& instruction);

/// The value that the instruction needs in the bundle's one immediate field. A tensor's number
/// and GET_LUT_ENTRY's shift have fields of their own, and a short immediate needs none.
std::optional<uint32_t> sharedImmediate(Arch arch, const Instruction& instruction);

/// Throws `Error` if an instruction is invalid or two of them need the same bits.
BundleBytes encode(Arch arch, const Bundle& bundle);

struct Decoded {
  Bundle bundle;
  std::string error; ///< Why the bytes are no bundle of this generation; empty if they are one.
};

/// Takes any bytes. A bundle that it returns without an error can be encoded.
Decoded decode(Arch arch, std::span<const uint8_t, kBundleBytes> bytes);

} // namespace tw::tpc
