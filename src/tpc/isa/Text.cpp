// A half has a bit that says so, a bit for its kind, its two slots and an immediate. The SPU and
// VPU lie where they do in a whole bundle, and LOAD and STORE 16 bytes lower.
#include "tpc/isa/Text.h"

#include "tpc/isa/Layout.h"

#include <algorithm>

namespace tw::tpc {
namespace {

constexpr uint8_t kIsHalf = 1, kHoldsMemorySlots = 2;
constexpr uint32_t kSlotBytes = 12; ///< Of a half; its immediate follows.
constexpr uint32_t kWholeAtLoopEnd = 4;

const BundleBytes& emptyBundle(Arch arch) {
  static const std::array<BundleBytes, 2> kEmpty{encode(Arch::Gaudi2, {}),
                                                 encode(Arch::Gaudi3, {})};
  return kEmpty[arch == Arch::Gaudi3];
}

} // namespace

Outline outlineOf(Arch arch, const Bundle& bundle) {
  const Instruction &scalar = bundle[Slot::Spu], &vector = bundle[Slot::Vpu];
  if (scalar.op == Op::Loop || isJump(scalar.op))
    return {scalar.op == Op::Loop ? Outline::Kind::Loop : Outline::Kind::Jump};
  if (!has(arch, Feature::Compression) || scalar.op == Op::Halt || vector.op == Op::Halt)
    return {};
  if (!(scalar.isNop() && vector.isNop()) &&
      !(bundle[Slot::Load].isNop() && bundle[Slot::Store].isNop()))
    return {};
  // The VPU's C and D, and on Gaudi3 its last switches, lie in the upper half.
  const Fields fields = fieldsOf(arch, formOf(arch, vector), vector);
  if (fields.used.has(Field::C) || fields.used.has(Field::D) ||
      fields[Field::Switches] >> layoutOf(arch)[Slot::Vpu][Field::Switches].width != 0)
    return {};
  return {Outline::Kind::Compressible};
}

std::vector<uint32_t> placeBundles(Arch arch, std::span<const Outline> bundles, bool compresses) {
  const size_t count = bundles.size();
  std::vector<bool> isWhole(count + 1, !compresses);
  isWhole[0] = isWhole[count] = true;
  for (size_t i = 0; i < count; ++i) {
    const auto& [kind, target] = bundles[i];
    if (kind != Outline::Kind::Compressible)
      isWhole[i] = true;
    if (kind == Outline::Kind::Loop || (kind == Outline::Kind::Jump && arch == Arch::Gaudi3))
      isWhole[i + 1] = true;
    if (kind == Outline::Kind::Jump && target)
      isWhole[*target] = true;
    if (kind == Outline::Kind::Loop && target)
      for (size_t last = *target; last > i && last + kWholeAtLoopEnd > *target; --last)
        isWhole[last - 1] = true;
  }
  std::vector<uint32_t> addresses{0};
  for (size_t i = 0; i < count; ++i) {
    const bool isSecond = addresses.back() % kBundleBytes != 0;
    const bool isHalf = isSecond || (!isWhole[i] && !isWhole[i + 1]);
    addresses.push_back(addresses.back() + (isHalf ? kHalfBundleBytes : kBundleBytes));
  }
  return addresses;
}

void appendBundle(Arch arch, std::vector<uint8_t>& text, const BundleBytes& bytes, uint32_t size) {
  const size_t first = text.size();
  text.insert(text.end(), bytes.begin(), bytes.begin() + size);
  if (size == kBundleBytes)
    return;
  if (std::equal(bytes.begin(), bytes.begin() + kSlotBytes, emptyBundle(arch).begin())) {
    std::copy_n(bytes.begin() + kHalfBundleBytes, kSlotBytes, &text[first]);
    text[first] |= kHoldsMemorySlots;
  }
  text[first] |= kIsHalf;
}

std::vector<uint32_t> bundleAddresses(Arch arch, std::span<const uint8_t> text) {
  std::vector<uint32_t> addresses{0};
  for (uint32_t word = 0; word + kBundleBytes <= text.size(); word += kBundleBytes) {
    if (has(arch, Feature::Compression) && text[word] & kIsHalf)
      addresses.push_back(word + kHalfBundleBytes);
    addresses.push_back(word + kBundleBytes);
  }
  return addresses;
}

std::optional<uint32_t> bundleAt(std::span<const uint32_t> addresses, uint32_t address) {
  const auto found = std::ranges::lower_bound(addresses, address);
  if (found == addresses.end() || *found != address)
    return {};
  return found - addresses.begin();
}

BundleBytes expand(Arch arch, std::span<const uint8_t> stored) {
  BundleBytes bytes{};
  if (stored.size() == kBundleBytes) {
    std::ranges::copy(stored, bytes.begin());
    return bytes;
  }
  bytes = emptyBundle(arch);
  const size_t slots = stored[0] & kHoldsMemorySlots ? kHalfBundleBytes : 0;
  std::ranges::copy(stored.first(kSlotBytes), &bytes[slots]);
  std::ranges::copy(stored.subspan(kSlotBytes), &bytes[kSlotBytes]);
  bytes[slots] &= ~(kIsHalf | kHoldsMemorySlots);
  return bytes;
}

} // namespace tw::tpc
