// The compiler's options, and the one table from which they are parsed, listed and documented.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>

namespace tw::ttl {

struct Options {
  bool maximizeDst = true;
  bool fpuBinaryOps = true;
  bool fpuFloat32 = false; ///< The flag above has been given, so the FPU may cut float32 to TF32.
  bool separateOutputRegion = false;
  bool blockMatmul = true;
  bool reduceFullFp32 = true;
  bool matmulFullFp32 = true;
  bool compilerBuffers = true;
  bool reuseUserBuffers = true;
  bool strictF32Accumulation = false;
  /// No flag: the second attempt, when the buffers that keep precision have found no room.
  bool shortOfRoom = false;
  bool globalSemaphoresOnly = false;
  bool dynamicNoc = true;
  uint32_t l1Budget = 0;

  enum Accumulation : uint8_t { Automatic, InDst, InL1 };
  uint32_t accumulation = Automatic;

  /// What has been given for options that have no effect here, by flag.
  std::map<std::string_view, uint32_t> inert;
};

/// An option that is accepted, and can be read back, but has no effect.
struct Inert {
  bool isSwitch = false;
  uint32_t initial = 0;
  std::string_view newerFlag; ///< If set, the two flags are one option.
};

struct OptionInfo {
  std::string_view flag;         ///< After `--ttl-`.
  std::string_view pipelineName; ///< In `ttl-to-ttkernel-pipeline{...}`.
  std::variant<bool Options::*, uint32_t Options::*, Inert> field;
  std::string_view help;
  std::string_view choices; ///< If set, the number is a position among these, split at commas.

  bool isSwitch() const;
  /// A switch is 0 or 1.
  uint32_t valueIn(const Options& options) const;
  /// "--ttl-x, --no-ttl-x" or "--ttl-x N".
  std::string usage() const;
  std::string defaultText() const;
};

std::span<const OptionInfo> optionTable();

enum class Unknown : uint8_t { Refuse, Ignore };

/// Applies `--ttl-...` flags on top of `options`. Throws `Error` for a bad one; `origin` says where
/// the words came from.
void applyFlags(Options& options, std::span<const std::string> words, std::string_view origin,
                Unknown unknown);

/// Sets one option by its name in a pipeline. Throws `Error`.
void applyPipelineOption(Options& options, std::string_view name, std::string_view value);

std::string optionHelp();

} // namespace tw::ttl
