// A kernel as it is stored: the vendor's ELF layout, and one optional section of our own with the
// kernel's parameters and source lines. Reading it needs neither LLVM nor Clang.
#pragma once

#include "support/Diagnostic.h"
#include "tpc/isa/Elf.h"
#include "tpc/isa/Facts.h"
#include "tpc/isa/Instruction.h"

#include <optional>
#include <span>
#include <vector>

namespace tw::tpc {

/// The fields of `.tpc_metadata`, under the vendor's names.
struct Metadata {
  uint32_t version = 12;
  uint32_t specialFunctionUsed = 0; ///< A LOOKUP, which leaves 16 KB of vector local memory.
  uint32_t printfUsed = 0;
  uint32_t lockUnLock = 0;
  uint32_t mmioUsed = 0;
  uint32_t march = 0;     ///< See `marchCode`.
  uint32_t paramsNum = 0; ///< Scalar parameters.
  uint32_t printfTensorID = 0;
  uint32_t numberOfThreads = 1;
  uint32_t directMMIOAccess = 0;
  uint32_t dnorm = 0;
  uint32_t scalarLd = 0; ///< A bit for each tensor that a scalar LD_G reads.
  uint32_t rmwStore = 0; ///< A bit for each tensor that gets a read-modify-write store.
  // Version 20 adds these.
  uint32_t targetSpecific = 0;
  uint32_t hashedISA = 0;
  uint32_t duplicateTensors = 0;  ///< The low half of 64 bits.
  uint32_t genAddrTensorMask = 0; ///< A bit for each tensor that GEN_ADDR names.
  uint32_t regIDUsed = 0;         ///< A tensor's number is in a register.
  uint32_t irf32Mode = 0;         ///< Coordinates have 32 bits. Without it they have 44.
  uint32_t partialStore = 0;      ///< A bit for each tensor that gets less than whole vectors.
  uint32_t exclusiveSwitch = 0;
  uint32_t unsetSmallVLM = 0;
  uint32_t scalarStore = 0; ///< A bit for each tensor that ST_G writes.

  /// What we write for the generation, before anything is known of the code.
  static Metadata of(Arch arch);

  bool operator==(const Metadata&) const = default;
};

struct MetadataField {
  std::string_view name;
  uint32_t Metadata::* member;
  uint8_t offset, bytes;
  uint8_t since; ///< The first version that has it.
  uint32_t least, most;
  bool isMask = false;       ///< Written one tensor at a time: `scalarLd[3]: DB 1`.
  uint8_t until = UINT8_MAX; ///< The first version that has it elsewhere.

  bool isIn(uint32_t version) const {
    return version >= since && (version < until || until == UINT8_MAX);
  }
};
std::span<const MetadataField> metadataFields();

/// The open compiler and the runtime that reads version 20 give Gaudi3 different numbers.
uint32_t marchCode(Arch arch, uint32_t version);
std::string marchName(const Metadata& metadata);

/// Where the instruction in one slot came from.
struct LineEntry {
  uint32_t bundle = 0;
  Slot slot = Slot::Load;
  uint32_t file = 0; ///< An index into `Object::files`.
  uint32_t line = 0;
  uint32_t column = 0;
};

struct Parameter {
  std::string name;
  Type type = Type::None; ///< None for a tensor.
};

struct Object {
  std::string name;          ///< The kernel's, as `.KernelInfo` has it: its source file's stem.
  std::vector<uint8_t> text; ///< Whole words of 32 bytes; see Text.h.
  std::optional<Metadata> metadata; ///< Absent from a raw binary that was wrapped by objcopy.
  std::vector<Symbol> symbols;      ///< Labels in `text`.
  std::string commandLine;          ///< `.tpc_compiler`.
  std::string indexMap;             ///< `.IndexMap`, which only the vendor's graph compiler reads.
  bool hasDefaultMetadata = false;  ///< Assembled from a source with no metadata block.

  std::optional<std::vector<Parameter>> parameters; ///< In `main`'s order, if they are known.
  std::vector<std::string> files;
  std::vector<std::string> sources; ///< The text of each of `files`, or of none. It may be empty.
  std::vector<LineEntry> lines;     ///< Ordered by bundle, then slot; empty slots have no entry.
  std::vector<FactsEntry> facts;    ///< Likewise. Only our compiler gives any.

  /// The generation that the metadata names, if any. Throws for one that we do not support.
  std::optional<Arch> arch() const;
  /// Unknown if the table has no entry.
  SourceLocation locate(uint32_t bundle, Slot slot) const;
};

/// The same object gives the same bytes.
std::string writeObject(const Object& object);

/// Takes any bytes: what is truncated or foreign throws an `Error` that names `path` and the cause.
Object readObject(std::string_view bytes, const std::string& path);
Object loadObject(const std::string& path);

/// The whole file, or standard input for "-". Throws an `Error` with the system's reason.
std::string readFile(const std::string& path);
/// Leaves either all of `contents` or what was there before; standard output for "-".
void writeFile(const std::string& path, std::string_view contents);

} // namespace tw::tpc
