// The section is a run of little-endian 32-bit words: its version, a hash of the code and of the
// rest, and for each entry its bundle, its slot and the members of `Facts`.

#include "tpc/isa/Facts.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace tw::tpc {
namespace {

constexpr uint32_t kVersion = 1;
constexpr size_t kHeaderWords = 2;
using FactWords = std::array<uint32_t, sizeof(Facts) / sizeof(uint32_t)>;
constexpr size_t kEntryWords = 2 + std::tuple_size_v<FactWords>;

/// FNV-1a.
uint32_t hashOf(std::span<const uint8_t> text, std::span<const uint32_t> words) {
  uint32_t hash = 2166136261;
  for (const std::span bytes : {std::as_bytes(text), std::as_bytes(words.subspan(kHeaderWords))})
    for (const std::byte byte : bytes)
      hash = (hash ^ static_cast<uint32_t>(byte)) * 16777619;
  return hash;
}

auto placeOf(const FactsEntry& entry) { return std::pair(entry.bundle, entry.slot); }

} // namespace

std::string writeFacts(std::span<const FactsEntry> entries, std::span<const uint8_t> text) {
  if (entries.empty())
    return {};
  std::vector<uint32_t> words{kVersion, 0};
  for (const FactsEntry& entry : entries) {
    const auto facts = std::bit_cast<FactWords>(entry.facts);
    words.insert(words.end(), {entry.bundle, static_cast<uint32_t>(entry.slot)});
    words.insert(words.end(), facts.begin(), facts.end());
  }
  words[1] = hashOf(text, words);
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t)};
}

std::vector<FactsEntry> readFacts(std::string_view section, std::span<const uint8_t> text) {
  std::vector<uint32_t> words(section.size() / sizeof(uint32_t));
  if (words.size() < kHeaderWords)
    return {};
  std::memcpy(words.data(), section.data(), words.size() * sizeof(uint32_t));
  if (words[0] != kVersion || words[1] != hashOf(text, words))
    return {};
  std::vector<FactsEntry> entries;
  for (size_t at = kHeaderWords; at + kEntryWords <= words.size(); at += kEntryWords) {
    FactWords facts;
    std::copy_n(&words[at + 2], facts.size(), facts.begin());
    entries.push_back(
        {words[at], kSlots[words[at + 1] % kSlots.size()], std::bit_cast<Facts>(facts)});
  }
  std::ranges::sort(entries, {}, placeOf);
  return entries;
}

const FactsEntry* findFacts(std::span<const FactsEntry> entries, uint32_t bundle, Slot slot) {
  const auto found = std::ranges::lower_bound(entries, std::pair(bundle, slot), {}, placeOf);
  return found != entries.end() && placeOf(*found) == std::pair(bundle, slot) ? &*found : nullptr;
}

} // namespace tw::tpc
