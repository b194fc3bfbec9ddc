// The command line of tpc-clang. One table parses it and prints `--help`.
#pragma once

#include "tpc/backend/Backend.h"

namespace tw::tpc::frontend {

/// Where compilation stops. If options ask for several stages, the earliest wins.
enum class Stage : uint8_t { Dependencies, Preprocess, Check, Assembly, Object };
enum class Language : uint8_t { C, Cxx, Assembly, AssemblyWithMacros };

struct Options {
  struct File {
    std::string path;
    std::optional<Language> language; ///< From `-x`.
  };

  std::vector<File> inputs;
  std::string output;
  Stage stage = Stage::Object;
  bool emitIr = false;
  Arch arch = Arch::Goya;
  std::string entry = "main";
  std::optional<unsigned> tensorLimit;
  bool usePrintf = false;
  bool countRegisters = false;
  bool warnOfTables = true;
  bool warn = true;
  bool remarks = false;
  bool verbose = false;
  bool unroll = true; ///< Whether loops are unrolled without a pragma.
  std::optional<unsigned> unswitchThreshold;
  BackendOptions backend;
  std::vector<std::string> clang; ///< Handed on as `clang -cc1` takes them.

  bool sourceLines = true;
  std::vector<std::string> includeFolders;
  std::vector<std::pair<std::string, std::string>> prefixMaps; ///< The last that matches applies.
  enum class Temporaries : uint8_t { None, Here, BesideOutput } temporaries = Temporaries::None;

  bool writeDependencies = false;
  std::string dependencyFile;
  std::vector<std::string> dependencyTargets;

  std::string answer; ///< What `--help` and its like print, in place of compiling.

  unsigned maxTensors() const { return tensorLimit.value_or(generationOf(arch).tensors); }
};

/// What `--version` prints.
std::string versionText();

/// Throws `Error` for an unknown option or a bad value.
Options parseOptions(const std::vector<std::string>& arguments);

} // namespace tw::tpc::frontend
