// The TT-Lang compiler as the front end sees it. Nothing here needs MLIR's headers.
#pragma once

#include "support/Program.h"
#include "ttl/Options.h"

#include <optional>
#include <variant>

namespace tw::ttl {

struct TypeSpec {
  enum class Kind : uint8_t { Int, Bool, Block, Slot, Transfer, Wide, Argument };

  Kind kind = Kind::Int;
  std::vector<int64_t> shape;
  DataFormat format = DataFormat::BFloat16;
  TileShape tile;
};

struct SymbolSpec {
  std::string name;
};

/// The first alternative is a flag that is set.
using AttributeSpec = std::variant<std::monostate, bool, int64_t, double, std::string, SymbolSpec,
                                   std::vector<int64_t>, std::vector<double>,
                                   std::vector<std::string>, std::vector<SymbolSpec>, TypeSpec>;

struct ValueSpec {
  uint64_t id = 0;
  TypeSpec type;
  std::string name; ///< The user's, if it has one.
};

struct OpSpec;

struct RegionSpec {
  std::vector<ValueSpec> arguments;
  std::vector<OpSpec> ops;
};

/// An MLIR operation as plain data.
struct OpSpec {
  std::string name;
  SourceLocation location;
  std::vector<uint64_t> operands;
  std::vector<ValueSpec> results;
  std::map<std::string, AttributeSpec> attributes;
  std::vector<RegionSpec> regions;
};

/// What to show of a compilation.
struct Dumps {
  std::optional<std::string> initialPath;
  std::optional<std::string> finalPath;
  bool everyPass = false; ///< To standard error.
  bool locations = false;
};

/// Compiles a `builtin.module`. Throws `Error`.
Program compile(const OpSpec& module, const Options& options, const Dumps& dumps,
                std::vector<Diagnostic>& warnings);

/// The whole of `ttlang-opt`.
int optMain(int argc, char** argv);

} // namespace tw::ttl
