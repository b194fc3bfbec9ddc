// tpc-objdump: lists TPC objects, with the flags of the vendor's `llvm-objdump --triple tpc`.
// It does not use LLVM's option parser, because loading LLVM takes longer than all the rest.
#include "support/Text.h"
#include "tpc/asm/Disassembler.h"

#include <algorithm>
#include <fmt/format.h>
#include <iostream>

using namespace tw;
using namespace tw::tpc;

namespace {

constexpr std::string_view kUsage = R"(usage: tpc-objdump [options] FILE...

Long options take one dash or two.
  -d, --disassemble       List the code and the metadata
  -s, --full-contents     List the sections in hexadecimal
  -j, --section NAME      Only this section; may be repeated
  --mcpu=goya|gaudi       The generation, if not the one that the metadata names
  --no-show-raw-insn      Leave out the bytes of each bundle
  --no-leading-addr       Leave out addresses
  --no-common-header      Leave out what the assembler has no use for; or --tpc-for-assembler
  --tpc-encoding-info     List the fields of each bundle, with or without -d
  --triple tpc            Accepted; there is no other target
)";

struct Options {
  ListingOptions listing{.addresses = true, .rawBytes = true};
  bool disassemble = false, contents = false, headers = true;
  std::optional<Arch> arch;
  std::vector<std::string> sections, files;
  std::string answer; ///< To --help or --version.
};

Options parseOptions(std::span<char*> arguments) {
  Options options;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string argument = arguments[i];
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
      options.answer = flag == "help" ? kUsage : "tpc-objdump of Tilewright, for goya and gaudi\n";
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
    if (march != 0 && march != marchCode(*options.arch))
      warn(concat('\'', path, "' is for ", marchName(march), ", and is listed as ",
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

std::string listSection(const Options& options, Arch arch, const Object& object,
                        const Section& section) {
  if (section.name == ".text")
    return (options.headers ? "\nDisassembly of section .text:\n" : "") +
           listCode(arch, object, options.listing);
  if (section.name == ".tpc_metadata" && object.metadata)
    return listMetadata(*object.metadata);
  for (const std::string_view name : {".tpc_compiler", ".KernelInfo", ".IndexMap", ".UnrollInfo"})
    if (section.name == name && options.headers)
      return concat("\n.section ", name, '\n', section.bytes, '\n');
  return {};
}

std::string list(const Options& options, const std::string& path) {
  const std::string bytes = readFile(path);
  std::vector<Section> sections = readElf(bytes, path).sections;
  for (const std::string& name : options.sections)
    if (std::ranges::count(sections, name, &Section::name) == 0)
      warn(concat('\'', path, "' has no section '", name, '\''));
  std::erase_if(sections, [&](const Section& section) {
    return section.bytes.empty() ||
           (!options.sections.empty() && std::ranges::count(options.sections, section.name) == 0);
  });
  std::string text = options.headers ? concat('\n', path, ":\tfile format elf32-i386\n\n") : "";
  for (const Section& section : sections)
    text += options.contents ? hexDump(section) : "";
  if (!options.disassemble && !options.listing.encodingInfo)
    return text;

  const Object object = readObject(bytes, path);
  const Arch arch = chooseArch(options, object, path);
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
  const Options options = parseOptions({argv + 1, argv + argc});
  if (!options.answer.empty()) {
    writeFile("-", options.answer);
    return 0;
  }
  if (options.files.empty())
    throw Error(ErrorKind::Value, "no input file", "try --help");
  if (!options.disassemble && !options.contents && !options.listing.encodingInfo)
    throw Error(ErrorKind::Value, "nothing to do", "give -d, -s or --tpc-encoding-info");
  for (const std::string& path : options.files)
    writeFile("-", list(options, path));
  return 0;
} catch (const std::exception& error) {
  std::cerr << "tpc-objdump: " << error.what() << '\n';
  return 1;
}
