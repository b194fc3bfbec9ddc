// tpc-objdump: lists TPC objects, with the flags of the vendor's `llvm-objdump --triple tpc`.
// It does not use LLVM's option parser, because loading LLVM takes longer than all the rest.
#include "support/RememberedSources.h"
#include "support/Text.h"
#include "tpc/asm/Disassembler.h"

#include <algorithm>
#include <fmt/format.h>
#include <iostream>
#include <map>

using namespace tw;
using namespace tw::tpc;

namespace {

constexpr std::string_view kUsage = R"(usage: tpc-objdump [options] FILE...

Long options take one dash or two, and short ones may be joined, as in -dSl.
  -d, --disassemble       List the code and the metadata
  -S, --source            Like -d, with the lines of the source
  -l, --line-numbers      Like -d, with file names and line numbers
  -h, --section-headers   List the sections
  -t, --syms              List the labels
  -s, --full-contents     List the sections in hexadecimal
  -j, --section NAME      Only this section; may be repeated
  --mcpu=NAME             The generation, if not the one that the metadata names
  --no-show-raw-insn      Leave out the bytes of each bundle
  --no-leading-addr       Leave out addresses
  --no-common-header      Leave out what the assembler has no use for; or --tpc-for-assembler
  --tpc-encoding-info     List the fields of each bundle, with or without -d
  --triple tpc            Accepted; there is no other target
)";

struct Options {
  ListingOptions listing{.addresses = true, .rawBytes = true};
  bool disassemble = false, contents = false, headers = true;
  bool source = false, lineNumbers = false, sectionTable = false, symbols = false;
  std::optional<Arch> arch;
  std::vector<std::string> sections, files;
  std::string answer; ///< To --help or --version.
};

/// Takes `-dSl` apart.
std::vector<std::string> separated(std::span<char*> arguments) {
  std::vector<std::string> words;
  for (const std::string_view argument : arguments) {
    if (argument.size() <= 2 || argument[0] != '-' ||
        argument.find_first_not_of("dDsSlht", 1) != std::string_view::npos) {
      words.emplace_back(argument);
      continue;
    }
    for (const char letter : argument.substr(1))
      words.push_back({'-', letter});
  }
  return words;
}

Options parseOptions(const std::vector<std::string>& arguments) {
  Options options;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string& argument = arguments[i];
    if (argument.size() < 2 || argument[0] != '-') {
      options.files.push_back(argument);
      continue;
    }
    const size_t start = argument[1] == '-' ? 2 : 1, equals = argument.find('=');
    const std::string flag = argument.substr(start), key = argument.substr(start, equals - start);
    const auto value = [&]() -> std::string {
      if (equals != std::string::npos)
        return argument.substr(equals + 1);
      if (++i == arguments.size())
        throw Error(ErrorKind::Value, concat('\'', argument, "' needs a value"));
      return arguments[i];
    };
    if (flag == "d" || flag == "D" || flag == "disassemble" || flag == "disassemble-all") {
      options.disassemble = true;
    } else if (flag == "S" || flag == "source") {
      options.source = options.disassemble = true;
    } else if (flag == "l" || flag == "line-numbers") {
      options.lineNumbers = options.disassemble = true;
    } else if (flag == "h" || flag == "section-headers" || flag == "headers") {
      options.sectionTable = true;
    } else if (flag == "t" || flag == "syms") {
      options.symbols = true;
    } else if (flag == "s" || flag == "full-contents") {
      options.contents = true;
    } else if (flag == "no-show-raw-insn") {
      options.listing.rawBytes = false;
    } else if (flag == "no-leading-addr") {
      options.listing.addresses = false;
    } else if (flag == "no-common-header" || flag == "tpc-for-assembler") {
      options.headers = false;
    } else if (flag == "tpc-encoding-info") {
      options.listing.encodingInfo = true;
    } else if (flag == "help" || flag == "version") {
      options.answer = flag == "help"
                           ? kUsage
                           : "tpc-objdump of Tilewright, for Goya, Gaudi, Gaudi2 and Gaudi3\n";
    } else if (key == "j" || key == "section") {
      options.sections.push_back(value());
    } else if (key == "mcpu") {
      options.arch = parseArch(value());
    } else if (key == "triple" || key == "arch-name") {
      if (const std::string triple = value(); triple != "tpc" && !triple.starts_with("tpc-"))
        throw Error(ErrorKind::Value, concat("the only target is 'tpc', not '", triple, '\''));
    } else {
      throw Error(ErrorKind::Value, concat("unknown option '", argument, '\''), "try --help");
    }
  }
  return options;
}

void warn(const std::string& message) {
  std::cerr << "tpc-objdump: " << render({.message = message, .isWarning = true}) << '\n';
}

Arch chooseArch(const Options& options, const Object& object, const std::string& path) {
  if (options.arch) {
    const uint32_t march = object.metadata ? object.metadata->march : 0;
    if (march != 0 && march != marchCode(*options.arch, object.metadata->version))
      warn(concat('\'', path, "' is for ", marchName(*object.metadata), ", and is listed as ",
                  name(*options.arch), " because of --mcpu"));
    return *options.arch;
  }
  if (const std::optional<Arch> arch = object.arch())
    return *arch;
  warn(concat('\'', path, "' names no generation, and is listed as goya; --mcpu chooses another"));
  return Arch::Goya;
}

std::string hexDump(const Section& section) {
  std::string text = concat("Contents of section ", section.name, ":\n");
  for (size_t start = 0; start < section.bytes.size(); start += 16) {
    std::string digits, characters;
    for (const char byte : section.bytes.substr(start, 16)) {
      digits += fmt::format("{}{:02x}", characters.size() % 4 == 0 ? " " : "", uint8_t(byte));
      characters += byte >= ' ' && byte <= '~' ? byte : '.';
    }
    text += fmt::format(" {:04x}{:36}  {}\n", start, digits, characters);
  }
  return text;
}

bool isChosen(const Options& options, const std::string& section) {
  return options.sections.empty() || std::ranges::count(options.sections, section) != 0;
}

std::string listSectionTable(const Options& options, const Elf& elf) {
  constexpr std::array kKinds{"", "TEXT", "DATA"};
  size_t width = 13;
  for (const SectionHeader& header : elf.table)
    if (isChosen(options, header.name))
      width = std::max(width, header.name.size());
  std::string text = fmt::format("Sections:\nIdx {:{}} Size     VMA      Type\n", "Name", width);
  for (size_t i = 0; i < elf.table.size(); ++i)
    if (const auto& [name, size, kind] = elf.table[i]; isChosen(options, name))
      text += fmt::format("{:3} {:{}} {:08x} 00000000 {}\n", i, name, width, size,
                          kKinds[static_cast<size_t>(kind)]);
  return text + '\n';
}

std::string listSymbols(const Elf& elf) {
  std::string text = "SYMBOL TABLE:\n";
  for (const Symbol& symbol : elf.symbols)
    text += fmt::format("{:08x} {}       .text\t00000000 {}\n", symbol.address,
                        symbol.isGlobal ? 'g' : 'l', symbol.name);
  return text;
}

/// The comments of -S and -l. A bundle's slots may come from four lines, and each line is given
/// unless the bundle with code before it came from there too.
class SourceComments {
public:
  SourceComments(const Options& options, const Object& object)
      : options(options), object(object), next(object.lines.begin()) {}

  std::string operator()(uint32_t bundle) {
    std::vector<Place> places;
    for (; next != object.lines.end() && next->bundle <= bundle; ++next)
      if (const Place place{next->file, next->line}; std::ranges::count(places, place) == 0)
        places.push_back(place);
    std::ranges::sort(places);
    std::string text;
    for (const auto& [file, line] : places) {
      if (std::ranges::count(previous, Place{file, line}) != 0)
        continue;
      if (options.lineNumbers)
        text += concat("// ", object.files[file], ':', line, '\n');
      if (options.source && line - 1 < linesOf(file).size())
        text += concat("// ", linesOf(file)[line - 1], '\n');
    }
    if (!places.empty())
      previous = std::move(places);
    return text;
  }

private:
  using Place = std::pair<uint32_t, uint32_t>;

  const std::vector<std::string>& linesOf(uint32_t file) {
    const auto [entry, isNew] = files.try_emplace(file);
    if (!isNew)
      return entry->second;
    const bool isCarried = !object.sources.empty() && !object.sources[file].empty();
    const auto stream = isCarried ? std::make_unique<std::istringstream>(object.sources[file])
                                  : openSource(object.files[file]);
    for (std::string line; std::getline(*stream, line);)
      entry->second.push_back(line.substr(0, line.find('\r')));
    if (entry->second.empty())
      warn(concat("cannot find the source '", object.files[file], '\''));
    return entry->second;
  }

  const Options& options;
  const Object& object;
  std::vector<LineEntry>::const_iterator next;
  std::vector<Place> previous;
  std::map<uint32_t, std::vector<std::string>> files;
};

std::string listSection(const Options& options, Arch arch, const Object& object,
                        const Section& section) {
  if (section.name == ".text") {
    ListingOptions listing = options.listing;
    listing.annotate = SourceComments(options, object);
    return (options.headers ? "\nDisassembly of section .text:\n" : "") +
           listCode(arch, object, listing);
  }
  if (section.name == ".tpc_metadata" && object.metadata)
    return listMetadata(*object.metadata);
  for (const std::string_view name : {".tpc_compiler", ".KernelInfo", ".IndexMap", ".UnrollInfo"})
    if (section.name == name && options.headers)
      return concat("\n.section ", name, '\n', section.bytes, '\n');
  return {};
}

std::string list(const Options& options, const std::string& path) {
  const std::string bytes = readFile(path);
  const Elf elf = readElf(bytes, path);
  std::vector<Section> sections = elf.sections;
  for (const std::string& name : options.sections)
    if (std::ranges::count(elf.table, name, &SectionHeader::name) == 0)
      warn(concat('\'', path, "' has no section '", name, '\''));
  std::erase_if(sections, [&](const Section& section) {
    return section.bytes.empty() || !isChosen(options, section.name);
  });
  std::string text = options.headers ? concat('\n', path, ":\tfile format elf32-i386\n\n") : "";
  text += options.sectionTable ? listSectionTable(options, elf) : "";
  text += options.symbols ? listSymbols(elf) : "";
  for (const Section& section : sections)
    text += options.contents ? hexDump(section) : "";
  if (!options.disassemble && !options.listing.encodingInfo)
    return text;

  const Object object = readObject(bytes, path);
  const Arch arch = chooseArch(options, object, path);
  if ((options.source || options.lineNumbers) && object.lines.empty())
    warn(concat('\'', path, "' has no line numbers"));
  if (!options.disassemble)
    return text + listEncodings(arch, object);
  if (options.headers)
    text += concat("\nTPC architecture: ", name(arch), '\n');
  for (const Section& section : sections)
    text += listSection(options, arch, object, section);
  return text;
}

} // namespace

int main(int argc, char** argv) try {
  const Options options = parseOptions(separated({argv + 1, argv + argc}));
  if (!options.answer.empty()) {
    writeFile("-", options.answer);
    return 0;
  }
  if (options.files.empty())
    throw Error(ErrorKind::Value, "no input file", "try --help");
  if (!options.disassemble && !options.contents && !options.sectionTable && !options.symbols &&
      !options.listing.encodingInfo)
    throw Error(ErrorKind::Value, "nothing to do",
                "give -d, -S, -l, -h, -t, -s or --tpc-encoding-info");
  for (const std::string& path : options.files)
    writeFile("-", list(options, path));
  return 0;
} catch (const std::exception& error) {
  std::cerr << "tpc-objdump: " << error.what() << '\n';
  return 1;
}
