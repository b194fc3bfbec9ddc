// The sections of a kernel's object.
//
// Ours is `.tilewright`, a run of little-endian 32-bit words; a string is its length and its bytes:
//
//   version (1); flags (1: the parameters are known, 2: the metadata is the default)
//   the number of parameters, and each one's type and name
//   the number of files, and each one's path
//   the number of line entries, and each one's bundle, slot, file, line and column
#include "tpc/isa/Object.h"

#include "support/Text.h"
#include "tpc/isa/Sources.h"
#include "tpc/isa/Text.h"

#include <algorithm>
#include <cstring>

namespace tw::tpc {
namespace {

constexpr size_t kMetadataBytes = 262;
constexpr uint8_t kLatestVersion = 20;
constexpr uint32_t kTensorParameter =
    9; ///< In our section; no parameter has the type of this code.
constexpr uint32_t kOwnVersion = 1, kKnowsParameters = 1, kDefaultMetadata = 2;
constexpr std::string_view kNameBegin = "KERNELINFOBEGIN KernelName:[";
constexpr std::string_view kNameEnd = "] #KERNELINFOEND";

constexpr std::array<MetadataField, 24> kMetadataFields{{
    {"version", &Metadata::version, 0, 4, 0, 0, kLatestVersion},
    {"specialFunctionUsed", &Metadata::specialFunctionUsed, 4, 1, 3, 0, 1},
    {"printfUsed", &Metadata::printfUsed, 5, 1, 3, 0, 1},
    {"lockUnLock", &Metadata::lockUnLock, 6, 1, 3, 0, 1},
    {"mmioUsed", &Metadata::mmioUsed, 7, 1, 6, 0, 1},
    {"march", &Metadata::march, 8, 2, 5, 1, 6},
    {"paramsNum", &Metadata::paramsNum, 12, 1, 8, 0, 255},
    {"printfTensorID", &Metadata::printfTensorID, 13, 1, 9, 0, 16},
    {"numberOfThreads", &Metadata::numberOfThreads, 14, 1, 10, 1, 4},
    {"directMMIOAccess", &Metadata::directMMIOAccess, 15, 1, 11, 0, 1},
    {"dnorm", &Metadata::dnorm, 16, 1, 12, 0, 1, false, kLatestVersion},
    {"targetSpecific", &Metadata::targetSpecific, 16, 1, kLatestVersion, 0, 255},
    {"dnorm", &Metadata::dnorm, 17, 1, kLatestVersion, 0, 1},
    {"hashedISA", &Metadata::hashedISA, 18, 4, kLatestVersion, 0, UINT32_MAX},
    {"scalarLd", &Metadata::scalarLd, 26, 2, 3, 0, 1, true},
    {"rmwStore", &Metadata::rmwStore, 28, 2, 4, 0, 1, true},
    {"duplicateTensors", &Metadata::duplicateTensors, 30, 4, kLatestVersion, 0, UINT32_MAX},
    {"genAddrTensorMask", &Metadata::genAddrTensorMask, 38, 2, kLatestVersion, 0, 1, true},
    {"regIDUsed", &Metadata::regIDUsed, 40, 1, kLatestVersion, 0, 1},
    {"irf32Mode", &Metadata::irf32Mode, 41, 1, kLatestVersion, 0, 1},
    {"partialStore", &Metadata::partialStore, 42, 2, kLatestVersion, 0, 1, true},
    {"exclusiveSwitch", &Metadata::exclusiveSwitch, 44, 2, kLatestVersion, 0, 1, true},
    {"unsetSmallVLM", &Metadata::unsetSmallVLM, 46, 1, kLatestVersion, 0, 1},
    {"scalarStore", &Metadata::scalarStore, 47, 2, kLatestVersion, 0, 1, true},
}};

auto placeOf(const LineEntry& entry) { return std::pair(entry.bundle, entry.slot); }

std::string writeMetadata(const Metadata& metadata) {
  std::string bytes(kMetadataBytes, '\0');
  for (const MetadataField& field : kMetadataFields)
    if (field.isIn(metadata.version))
      std::memcpy(&bytes[field.offset], &(metadata.*field.member), field.bytes);
  return bytes;
}

Metadata readMetadata(std::string_view bytes, const std::string& path) {
  if (bytes.size() != kMetadataBytes)
    throw Error(ErrorKind::Value, concat('\'', path, "' is damaged: its metadata has ",
                                         counted(bytes.size(), "byte"), ", not ", kMetadataBytes));
  Metadata metadata;
  std::memcpy(&metadata.version, bytes.data(), sizeof metadata.version);
  // The fields of the older versions never moved, so all of those are read.
  const uint32_t layout = std::max(metadata.version, Metadata{}.version);
  for (const MetadataField& field : kMetadataFields) {
    if (!field.isIn(layout))
      continue;
    metadata.*field.member = 0;
    std::memcpy(&(metadata.*field.member), &bytes[field.offset], field.bytes);
  }
  return metadata;
}

std::string writeOwnSection(const Object& object) {
  std::string bytes;
  const auto word = [&](size_t value) {
    const auto low = static_cast<uint32_t>(value);
    bytes.append(reinterpret_cast<const char*>(&low), sizeof low);
  };
  const auto string = [&](const std::string& text) {
    word(text.size());
    bytes += text;
  };
  word(kOwnVersion);
  word((object.parameters ? kKnowsParameters : 0) |
       (object.hasDefaultMetadata ? kDefaultMetadata : 0));
  const std::vector<Parameter> parameters = object.parameters.value_or(std::vector<Parameter>{});
  word(parameters.size());
  for (const Parameter& parameter : parameters) {
    word(parameter.type == Type::None ? kTensorParameter : static_cast<size_t>(parameter.type));
    string(parameter.name);
  }
  word(object.files.size());
  std::ranges::for_each(object.files, string);
  word(object.lines.size());
  for (const LineEntry& entry : object.lines)
    for (const uint32_t value :
         {entry.bundle, static_cast<uint32_t>(entry.slot), entry.file, entry.line, entry.column})
      word(value);
  return bytes;
}

void readOwnSection(std::string_view bytes, const std::string& path, Object& object) {
  const auto expect = [&](bool holds) {
    if (!holds)
      throw Error(ErrorKind::Value, concat('\'', path, "' has a damaged .tilewright section"));
  };
  const auto take = [&](size_t size) {
    expect(size <= bytes.size());
    const std::string_view taken = bytes.substr(0, size);
    bytes.remove_prefix(size);
    return taken;
  };
  const auto word = [&](uint64_t end = uint64_t{1} << 32) {
    uint32_t value = 0;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    expect(value < end);
    return value;
  };
  if (word() != kOwnVersion)
    return; // The kernel runs without it.
  const uint32_t flags = word();
  object.hasDefaultMetadata = (flags & kDefaultMetadata) != 0;
  std::vector<Parameter> parameters;
  for (uint32_t count = word(); count != 0; --count) {
    const uint32_t code = word(static_cast<uint32_t>(Type::I64));
    const Type type = code == kTensorParameter ? Type::None : static_cast<Type>(code);
    parameters.emplace_back(std::string(take(word())), type);
  }
  if (flags & kKnowsParameters)
    object.parameters = std::move(parameters);
  for (uint32_t count = word(); count != 0; --count)
    object.files.emplace_back(take(word()));
  const bool mayCompress = object.metadata && object.metadata->march > marchCode(Arch::Gaudi, 0);
  const size_t bundles =
      bundleAddresses(mayCompress ? Arch::Gaudi2 : Arch::Gaudi, object.text).size() - 1;
  for (uint32_t count = word(); count != 0; --count) {
    const LineEntry entry{word(), static_cast<Slot>(word(kSlots.size())), word(object.files.size()),
                          word(), word()};
    expect(object.lines.empty() || placeOf(object.lines.back()) <= placeOf(entry));
    if (entry.bundle < bundles) // objcopy may have replaced the code.
      object.lines.push_back(entry);
  }
}

} // namespace

std::span<const MetadataField> metadataFields() { return kMetadataFields; }

Metadata Metadata::of(Arch arch) {
  const uint32_t version = generationOf(arch).metadataVersion;
  return {.version = version,
          .march = marchCode(arch, version),
          .irf32Mode = version >= kLatestVersion};
}

uint32_t marchCode(Arch arch, uint32_t version) {
  return std::array{1, 2, 4, version >= kLatestVersion ? 5 : 6}[static_cast<size_t>(arch)];
}

std::string marchName(const Metadata& metadata) {
  for (const Arch arch : kArchs)
    if (metadata.march == marchCode(arch, metadata.version))
      return std::string(name(arch));
  if (metadata.march == 3 || metadata.march == 5)
    return metadata.march == 3 ? "greco" : "gaudib";
  return concat("number ", metadata.march);
}

std::optional<Arch> Object::arch() const {
  if (!metadata || metadata->march == 0)
    return {};
  return parseArch(marchName(*metadata));
}

SourceLocation Object::locate(uint32_t bundle, Slot slot) const {
  const auto found = std::ranges::lower_bound(lines, std::pair(bundle, slot), {}, placeOf);
  if (found == lines.end() || placeOf(*found) != std::pair(bundle, slot))
    return {};
  return {files[found->file], found->line, found->column};
}

std::string writeObject(const Object& object) {
  const std::string kernelInfo = concat(kNameBegin, object.name, kNameEnd);
  const std::string metadata = object.metadata ? writeMetadata(*object.metadata) : "";
  const bool hasOwn = object.parameters || !object.lines.empty();
  const std::string own = hasOwn ? writeOwnSection(object) : "";

  Elf elf{.symbols = object.symbols};
  elf.sections = {
      {".text", {reinterpret_cast<const char*>(object.text.data()), object.text.size()}},
      {".tpc_compiler", object.commandLine},
      {".KernelInfo", kernelInfo}};
  for (const Section& section :
       {Section{".IndexMap", object.indexMap}, {".tpc_metadata", metadata}, {".tilewright", own}})
    if (!section.bytes.empty())
      elf.sections.push_back(section);
  const std::string sources = writeSources(object);
  if (!sources.empty())
    elf.sections.emplace_back(std::string(kSourcesSection), sources);
  const std::string facts = writeFacts(object.facts, object.text);
  if (!facts.empty())
    elf.sections.emplace_back(std::string(kFactsSection), facts);
  return writeElf(elf);
}

Object readObject(std::string_view bytes, const std::string& path) {
  Elf elf = readElf(bytes, path);
  const Section* text = elf.find(".text");
  if (!text)
    throw Error(ErrorKind::Value, concat('\'', path, "' has no .text section"));
  if (text->bytes.size() % kBundleBytes != 0)
    throw Error(ErrorKind::Value,
                concat('\'', path, "' is not a TPC object, or is truncated: its code has ",
                       counted(text->bytes.size(), "byte"), ", and a bundle has ", kBundleBytes));

  Object object{.text = {text->bytes.begin(), text->bytes.end()}};
  for (Symbol& symbol : elf.symbols)
    if (symbol.address <= object.text.size() && symbol.address % kHalfBundleBytes == 0)
      object.symbols.push_back(std::move(symbol));
  for (const auto& [name, contents] : elf.sections) {
    if (name == ".tpc_metadata" || name == ".TPC_METADATA") {
      object.metadata = readMetadata(contents, path);
    } else if (name == ".tpc_compiler") {
      object.commandLine = contents;
    } else if (name == ".IndexMap") {
      object.indexMap = contents;
    } else if (name == ".KernelInfo" && contents.starts_with(kNameBegin)) {
      const std::string_view rest = contents.substr(kNameBegin.size());
      object.name = rest.substr(0, rest.rfind(kNameEnd));
    }
  }
  if (const Section* own = elf.find(".tilewright"))
    readOwnSection(own->bytes, path, object);
  if (const Section* sources = elf.find(kSourcesSection))
    readSources(sources->bytes, object);
  if (const Section* facts = elf.find(kFactsSection))
    object.facts = readFacts(facts->bytes, object.text);
  return object;
}

Object loadObject(const std::string& path) { return readObject(readFile(path), path); }

} // namespace tw::tpc
