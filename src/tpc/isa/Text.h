// A kernel's code as a run of bundles. From Gaudi2 on, two neighbouring bundles may be compressed
// into halves of one 32-byte word, so addresses come from here and never from a bundle's number.
#pragma once

#include "tpc/isa/Encoding.h"

#include <vector>

namespace tw::tpc {

inline constexpr uint32_t kHalfBundleBytes = kBundleBytes / 2;

/// What decides a bundle's size.
struct Outline {
  enum class Kind : uint8_t { Fixed, Compressible, Jump, Loop };
  Kind kind = Kind::Fixed;
  std::optional<uint32_t> target; ///< The number of the bundle at a jump's or a LOOP's label.
};

/// The target is left for the caller.
Outline outlineOf(Arch arch, const Bundle& bundle);

/// The address of each bundle, and then the end. It compresses as the vendor's assembler does.
std::vector<uint32_t> placeBundles(Arch arch, std::span<const Outline> bundles, bool compresses);

/// Appends a bundle in the `size` bytes that `placeBundles` gave it.
void appendBundle(Arch arch, std::vector<uint8_t>& text, const BundleBytes& bytes, uint32_t size);

/// The address of each bundle of any whole words, and then the end.
std::vector<uint32_t> bundleAddresses(Arch arch, std::span<const uint8_t> text);

/// The number of the bundle at an address, or of the end; nothing if none begins there.
std::optional<uint32_t> bundleAt(std::span<const uint32_t> addresses, uint32_t address);

/// A bundle's bytes as `decode` takes them: those of a half are expanded.
BundleBytes expand(Arch arch, std::span<const uint8_t> stored);

} // namespace tw::tpc
