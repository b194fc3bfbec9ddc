// Lists an object in the layout of the vendor's disassembler, so that the two can be compared with
// diff. Unlike the vendor's, a listing says where its text would not give the same bytes back.
#include "tpc/asm/Disassembler.h"

#include "support/Text.h"
#include "tpc/asm/Statement.h"
#include "tpc/isa/Layout.h"
#include "tpc/isa/Text.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>
#include <utility>

namespace tw::tpc {
namespace {

using Bytes = std::span<const uint8_t>;

Bytes bytesOf(const Object& object, std::span<const uint32_t> addresses, size_t bundle) {
  return Bytes(object.text).subspan(addresses[bundle], addresses[bundle + 1] - addresses[bundle]);
}

std::string hexDigits(Bytes bytes, std::string_view separator) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const uint8_t byte : bytes)
    ((text += text.empty() ? "" : separator) += digits[byte >> 4]) += digits[byte & 15];
  return text;
}

std::string encodingComment(Arch arch, Bytes stored) {
  const BundleBytes bytes = expand(arch, stored);
  std::string text = "\t// ";
  for (const Place& place : placesOf(arch, bytes))
    ((text += place.name) += '=') += std::to_string(readBits(bytes, place)) + ',';
  text.back() = '\n';
  return text;
}

/// `D4=[V4,V5]`, for the tuples that a bundle's text names.
std::string tupleComment(Arch arch, const Bundle& bundle) {
  std::vector<std::string> tuples;
  for (const Instruction& instruction : bundle.slots) {
    if (instruction.op == Op::StTnsrScalar && !instruction.c.present()) {
      const std::string counter = concat("SQZ_CNTR", unsigned{instruction.get(Switch::Counter)});
      tuples.push_back(concat(counter, "=[", counter, "_LO,", counter, "_HI]"));
    }
    for (const OperandForm& form : formOf(arch, instruction).operands) {
      const Operand& tuple = instruction[form.role];
      if (tuple.count == 1 || form.anyFirst)
        continue;
      std::vector<std::string> members(tuple.count);
      for (uint32_t i = 0; i < tuple.count; ++i)
        members[i] = toText(Operand::reg(tuple.kind, tuple.value + i));
      const std::string text = concat(toText(tuple), "=[", joined(members, ","), ']');
      if (std::ranges::find(tuples, text) == tuples.end())
        tuples.push_back(text);
    }
  }
  return tuples.empty() ? "" : " \t// " + joined(tuples, " , ");
}

std::optional<uint32_t> targetOf(const Instruction& instruction, uint32_t address) {
  if (instruction.op == Op::Loop)
    return address + instruction.d.value;
  if (isJump(instruction.op) && instruction.a.isImm())
    return instruction.a.value + (instruction.op == Op::Jmpr ? address : 0);
  return {};
}

class Listing {
public:
  Listing(Arch arch, const Object& object, const ListingOptions& options)
      : arch(arch), object(object), options(options),
        addresses(bundleAddresses(arch, object.text)) {}

  std::string run() {
    collectLabels();
    if (options.sourceDirectives)
      listPreamble();
    for (uint32_t index = 0; index + 1 < addresses.size(); ++index) {
      listLabels(addresses[index]);
      listBundle(index);
    }
    for (const std::string& label : labels[object.text.size()])
      text += label + ":\n";
    return std::move(text);
  }

private:
  Decoded decodeBundle(uint32_t index) const {
    return decode(arch, expand(arch, bytesOf(object, addresses, index)));
  }

  /// Takes the object's labels, and names the targets that have none as the vendor does.
  void collectLabels() {
    std::set<std::string> names;
    for (const Symbol& symbol : object.symbols)
      if (isIdentifier(symbol.name) && bundleAt(addresses, symbol.address) &&
          names.insert(symbol.name).second)
        labels[symbol.address].insert(symbol.name);
    unsigned loops = 0, jumps = 0;
    for (uint32_t index = 0; index + 1 < addresses.size(); ++index) {
      const Instruction branch = decodeBundle(index).bundle[Slot::Spu];
      const std::optional<uint32_t> target = targetOf(branch, addresses[index]);
      if (!target || !bundleAt(addresses, *target))
        continue;
      while (labels[*target].empty()) {
        const std::string name =
            branch.op == Op::Loop ? concat(".L_LOOP_", ++loops) : concat(".L_JMP_", ++jumps);
        if (names.insert(name).second)
          labels[*target].insert(name);
      }
    }
  }

  void listPreamble() {
    for (size_t i = 0; i < object.files.size(); ++i)
      text += concat("\t.file ", i + 1, ' ', stringLiteral(object.files[i]), '\n');
    if (object.parameters) {
      std::vector<std::string> parameters;
      for (const auto& [label, type] : *object.parameters)
        parameters.push_back(concat(' ', type == Type::None ? "tensor" : name(type), ' ',
                                    isIdentifier(label) ? label : stringLiteral(label)));
      text += concat("\t.parameters", joined(parameters, ","), '\n');
    }
    for (const Symbol& symbol : object.symbols)
      if (symbol.isGlobal && isIdentifier(symbol.name))
        text += concat("\t.globl ", symbol.name, '\n');
  }

  void listLabels(uint32_t address) {
    const auto found = labels.find(address);
    if (found == labels.end()) {
      text += address != 0 ? "" : options.addresses ? "\n00000000 .text:\n" : "\n";
      return;
    }
    for (const std::string& label : found->second) {
      if (label == *found->second.rbegin())
        text += options.addresses ? fmt::format("\n{:08x} ", address) : "\n";
      text += label + ":\n";
    }
  }

  void listLocations(const Bundle& bundle, uint32_t index) {
    for (const Instruction& instruction : bundle.slots) {
      if (instruction.isNop())
        continue;
      const SourceLocation location = object.locate(index, instruction.slot);
      const size_t file = std::ranges::find(object.files, location.file) - object.files.begin();
      const std::string directive =
          concat("\t.loc ", location.known() ? file + 1 : 1, ' ', location.line, ' ',
                 location.column, ' ', name(instruction.slot), '\n');
      if (std::exchange(latestLoc[static_cast<size_t>(instruction.slot)], directive) != directive)
        text += directive;
    }
  }

  std::string instructionText(const Instruction& instruction, uint32_t address) const {
    const std::optional<uint32_t> target = targetOf(instruction, address);
    const auto found = target ? labels.find(*target) : labels.end();
    const std::string result =
        toText(arch, instruction, found == labels.end() ? "" : *found->second.begin());
    const bool isBare = is(instruction.op, OpClass::Cache) && result.find(' ') == std::string::npos;
    return isBare ? result + ' ' : result;
  }

  void listBundle(uint32_t index) {
    const uint32_t address = addresses[index];
    const Bytes bytes = bytesOf(object, addresses, index);
    const BundleBytes whole = expand(arch, bytes);
    const auto [bundle, error] = decodeBundle(index);
    if (options.sourceDirectives && !object.files.empty())
      listLocations(bundle, index);
    if (options.annotate)
      text += options.annotate(index);

    std::string margin = options.addresses ? fmt::format("{:8x}:", address) : "";
    if (options.rawBytes)
      margin += ' ' + hexDigits(bytes, " ");
    const size_t column = options.rawBytes ? 23 : 15;
    margin.resize(margin.size() < column ? column : margin.size() | 7, ' ');
    text += (options.sourceDirectives ? "" : margin) + '\t';

    if (!error.empty()) {
      text += concat(".bundle \"", hexDigits(whole, ""), "\" \t// <unknown>: ", error);
    } else if (bundle[Slot::Spu].op == Op::Loop) {
      text += instructionText(bundle[Slot::Spu], address);
    } else {
      for (const Instruction& instruction : bundle.slots)
        (text += instruction.slot == Slot::Load ? "" : "; \t") +=
            instructionText(instruction, address);
      text += tupleComment(arch, bundle);
    }
    if (bytes.size() != kBundleBytes)
      text += concat(" \t// compressed, part ", address % kBundleBytes == 0 ? 1 : 2);
    if (error.empty() && encode(arch, bundle) != whole)
      text += " \t// has other bits set, which this text does not express";
    if (options.encodingInfo)
      text += encodingComment(arch, bytes);
    text += '\n';
  }

  Arch arch;
  const Object& object;
  const ListingOptions& options;
  const std::vector<uint32_t> addresses;
  std::map<uint32_t, std::set<std::string>> labels;
  std::array<std::string, 4> latestLoc;
  std::string text;
};

} // namespace

std::string listCode(Arch arch, const Object& object, const ListingOptions& options) {
  return Listing(arch, object, options).run();
}

std::string listMetadata(const Metadata& metadata) {
  std::string text = "\n.section .tpc_metadata\n";
  for (const MetadataField& field : metadataFields()) {
    const uint32_t value = metadata.*field.member;
    if (!field.isIn(metadata.version))
      continue;
    if (!field.isMask)
      text += concat('\t', field.name, ": D", "BWD"[field.bytes / 2], ' ', value, '\n');
    for (unsigned tensor = 0; field.isMask && value >> tensor != 0; ++tensor)
      if (value >> tensor & 1)
        text += concat('\t', field.name, '[', tensor, "]: DB 1\n");
  }
  return text;
}

std::string listEncodings(Arch arch, const Object& object) {
  std::string text;
  const std::vector<uint32_t> addresses = bundleAddresses(arch, object.text);
  for (size_t index = 0; index + 1 < addresses.size(); ++index)
    text += encodingComment(arch, bytesOf(object, addresses, index));
  return text;
}

std::string disassemble(Arch arch, const Object& object, const ListingOptions& options) {
  return listCode(arch, object, options) + (object.metadata ? listMetadata(*object.metadata) : "");
}

} // namespace tw::tpc
