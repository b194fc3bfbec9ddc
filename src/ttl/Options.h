// The compiler's options, and the one table from which they are parsed, listed and documented.
#pragma once

#include <cstdint>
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

  // Where the options that have no effect here go.
  bool ignoredOn = true;
  bool ignoredOff = false;
  uint32_t ignoredNumber = 0;
};

struct OptionInfo {
  std::string_view flag;         ///< After `--ttl-`.
  std::string_view pipelineName; ///< In `ttl-to-ttkernel-pipeline{...}`.
  std::variant<bool Options::*, uint32_t Options::*> field;
  std::string_view help;
  std::string_view choices; ///< If set, the number is a position among these, split at commas.

  bool isSwitch() const { return std::holds_alternative<bool Options::*>(field); }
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
