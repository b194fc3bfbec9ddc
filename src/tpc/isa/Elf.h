// The container: a little-endian ELF32 relocatable file with a `.text` section and labels in it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tw::tpc {

struct Symbol {
  std::string name;
  uint32_t address = 0; ///< In bytes.
  bool isGlobal = false;
};

struct Section {
  std::string name;
  std::string_view bytes; ///< A view of the file, or of what is to be written.
};

/// A row of the section table.
struct SectionHeader {
  enum class Kind : uint8_t { Other, Text, Data };

  std::string name;
  uint32_t size = 0;
  Kind kind = Kind::Other;
};

struct Elf {
  std::vector<Section> sections; ///< Those that hold program data; `.text` is written first.
  std::vector<Symbol> symbols;
  std::vector<SectionHeader> table; ///< Of every section of a file that was read.

  const Section* find(std::string_view name) const;
};

std::string writeElf(const Elf& elf);

/// Takes any bytes. Throws an `Error` that names `path`, and what is foreign or damaged.
Elf readElf(std::string_view bytes, const std::string& path);

} // namespace tw::tpc
