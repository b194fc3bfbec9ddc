// Reads and writes the container with the system's <elf.h>, so that running a kernel does not load
// LLVM. The structures are copied as they are, which takes a little-endian host.
#include "tpc/isa/Elf.h"

#include "support/Diagnostic.h"
#include "support/Text.h"
#include "support/host/Elf.h"

#include <algorithm>
#include <bit>
#include <cstring>

static_assert(std::endian::native == std::endian::little);

namespace tw::tpc {
namespace {

constexpr uint16_t kTextIndex = 2; // After the null section and .strtab.

template <class Record>
void append(std::string& bytes, const Record& record) {
  bytes.append(reinterpret_cast<const char*>(&record), sizeof record);
}

void alignTo(std::string& bytes, size_t alignment) {
  bytes.append((alignment - bytes.size() % alignment) % alignment, '\0');
}

SectionHeader::Kind kindOf(const Elf32_Shdr& header) {
  using enum SectionHeader::Kind;
  if (header.sh_flags & SHF_EXECINSTR)
    return Text;
  return header.sh_type == SHT_PROGBITS && (header.sh_flags & SHF_ALLOC) ? Data : Other;
}

class Reader {
public:
  Reader(std::string_view bytes, const std::string& path) : bytes(bytes), path(path) {}

  Elf read() {
    if (!bytes.starts_with(ELFMAG))
      fail(bytes.empty() ? "is empty" : "is not an ELF object",
           "make an object with 'tpc-clang -c'");
    const auto header = record<Elf32_Ehdr>(bytes, 0);
    if (header.e_ident[EI_CLASS] != ELFCLASS32 || header.e_ident[EI_DATA] != ELFDATA2LSB ||
        header.e_machine != EM_386 || header.e_type != ET_REL)
      fail("is an ELF file, but not a TPC object, which is 32-bit, little-endian and relocatable, "
           "with machine number 3");
    if (header.e_shentsize != sizeof(Elf32_Shdr) || header.e_shstrndx >= header.e_shnum)
      fail("is damaged: it has no valid section table");
    for (size_t i = 0; i < header.e_shnum; ++i)
      headers.push_back(record<Elf32_Shdr>(bytes, header.e_shoff + i * sizeof(Elf32_Shdr)));

    Elf elf;
    size_t text = SHN_UNDEF;
    for (size_t i = 0; i < headers.size(); ++i) {
      elf.table.emplace_back(string(header.e_shstrndx, headers[i].sh_name), headers[i].sh_size,
                             kindOf(headers[i]));
      if (headers[i].sh_type != SHT_PROGBITS)
        continue;
      elf.sections.emplace_back(elf.table.back().name, contents(i));
      if (elf.sections.back().name == ".text" && text == SHN_UNDEF)
        text = i;
    }
    const auto table = std::ranges::find(headers, SHT_SYMTAB, &Elf32_Shdr::sh_type);
    if (table != headers.end() && text != SHN_UNDEF)
      elf.symbols = labels(table - headers.begin(), text);
    return elf;
  }

private:
  [[noreturn]] void fail(std::string_view cause, std::string hint = {}) const {
    throw Error(ErrorKind::Value, concat('\'', path, "' ", cause), std::move(hint));
  }

  std::string_view slice(std::string_view whole, uint64_t offset, uint64_t size) const {
    if (offset + size > whole.size())
      fail(concat("is truncated: it needs ", offset + size, " bytes where it has ", whole.size()));
    return whole.substr(offset, size);
  }

  template <class Record>
  Record record(std::string_view whole, uint64_t offset) const {
    Record result;
    slice(whole, offset, sizeof result).copy(reinterpret_cast<char*>(&result), sizeof result);
    return result;
  }

  std::string_view contents(size_t section) const {
    if (section >= headers.size())
      fail(concat("is damaged: it has no section ", section));
    return slice(bytes, headers[section].sh_offset, headers[section].sh_size);
  }

  std::string string(size_t section, uint32_t offset) {
    const std::string_view table = contents(section);
    const size_t end = table.find('\0', offset);
    if (end == std::string_view::npos)
      fail("is damaged: a name lies outside its string table");
    // Names may overlap, so a small file could otherwise stand for gigabytes of them.
    nameBytes += end - offset;
    if (nameBytes > 64 * bytes.size())
      fail("is damaged: its names are far longer than the file");
    return std::string(table.substr(offset, end - offset));
  }

  std::vector<Symbol> labels(size_t section, size_t text) {
    std::vector<Symbol> symbols;
    const std::string_view table = contents(section);
    for (size_t offset = 0; offset < table.size(); offset += sizeof(Elf32_Sym)) {
      const auto symbol = record<Elf32_Sym>(table, offset);
      if (symbol.st_shndx == text && symbol.st_name != 0 &&
          ELF32_ST_TYPE(symbol.st_info) != STT_SECTION)
        symbols.emplace_back(string(headers[section].sh_link, symbol.st_name), symbol.st_value,
                             ELF32_ST_BIND(symbol.st_info) != STB_LOCAL);
    }
    return symbols;
  }

  std::string_view bytes;
  const std::string& path;
  std::vector<Elf32_Shdr> headers;
  size_t nameBytes = 0;
};

} // namespace

const Section* Elf::find(std::string_view name) const {
  const auto found = std::ranges::find(sections, name, &Section::name);
  return found == sections.end() ? nullptr : &*found;
}

std::string writeElf(const Elf& elf) {
  std::string file(sizeof(Elf32_Ehdr), '\0'), names(1, '\0');
  const auto intern = [&](std::string_view name) {
    const auto offset = static_cast<uint32_t>(names.size());
    (names += name) += '\0';
    return offset;
  };
  const auto place = [&](Elf32_Shdr header, std::string_view contents) {
    alignTo(file, header.sh_addralign);
    header.sh_offset = file.size();
    header.sh_size = contents.size();
    file += contents;
    return header;
  };

  std::vector<Elf32_Shdr> headers(kTextIndex);
  for (const Section& section : elf.sections) {
    const bool isText = headers.size() == kTextIndex;
    headers.push_back(place({.sh_name = intern(section.name),
                             .sh_type = SHT_PROGBITS,
                             .sh_flags = SHF_ALLOC | uint32_t(isText ? SHF_EXECINSTR : SHF_WRITE),
                             .sh_addralign = isText ? 4U : 1U},
                            section.bytes));
  }

  std::string symbols(sizeof(Elf32_Sym), '\0');
  uint32_t firstGlobal = 0;
  for (const bool global : {false, true}) {
    firstGlobal = symbols.size() / sizeof(Elf32_Sym);
    for (const Symbol& symbol : elf.symbols)
      if (symbol.isGlobal == global)
        append(symbols, Elf32_Sym{.st_name = intern(symbol.name),
                                  .st_value = symbol.address,
                                  .st_info = uint8_t((global ? STB_GLOBAL : STB_LOCAL) << 4),
                                  .st_shndx = kTextIndex});
  }
  headers.push_back(place({.sh_name = intern(".symtab"),
                           .sh_type = SHT_SYMTAB,
                           .sh_link = 1,
                           .sh_info = firstGlobal,
                           .sh_addralign = 4,
                           .sh_entsize = sizeof(Elf32_Sym)},
                          symbols));
  const Elf32_Shdr strings{.sh_name = intern(".strtab"), .sh_type = SHT_STRTAB, .sh_addralign = 1};
  headers[1] = place(strings, names);

  alignTo(file, 4);
  const Elf32_Ehdr header{
      .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
      .e_type = ET_REL,
      .e_machine = EM_386, // The vendor's choice.
      .e_version = EV_CURRENT,
      .e_shoff = static_cast<uint32_t>(file.size()),
      .e_ehsize = sizeof(Elf32_Ehdr),
      .e_shentsize = sizeof(Elf32_Shdr),
      .e_shnum = static_cast<uint16_t>(headers.size()),
      .e_shstrndx = 1};
  std::memcpy(file.data(), &header, sizeof header);
  for (const Elf32_Shdr& section : headers)
    append(file, section);
  return file;
}

Elf readElf(std::string_view bytes, const std::string& path) { return Reader(bytes, path).read(); }

} // namespace tw::tpc
