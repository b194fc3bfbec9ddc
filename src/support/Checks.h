// The one table of checks, and the severity that a user has given to each.
#pragma once

#include "support/Diagnostic.h"

#include <array>
#include <optional>
#include <string_view>

namespace tw {

enum class Severity : uint8_t { Off, Warning, Error };

// Each check with its name and its default. After a `Fatal` one there is no state to go on from, so
// it ends the run at any severity. docs/reference/checks.md says what each finds.
#define TW_CHECKS(X)                                                                               \
  X(Deadlock, "deadlock", Fatal)                                                                   \
  X(EndlessLoop, "endless-loop", Fatal)                                                            \
  X(NeverPopped, "never-popped", Error)                                                            \
  X(Race, "race", Error)                                                                           \
  X(EqualWrites, "equal-writes", Warning)                                                          \
  X(WriteOrder, "write-order", Warning)                                                            \
  X(Buffer, "buffer", Fatal)                                                                       \
  X(BufferCount, "buffer-count", Warning)                                                          \
  X(Unpopped, "unpopped", Warning)                                                                 \
  X(Address, "address", Fatal)                                                                     \
  X(Overrun, "overrun", Error)                                                                     \
  X(StrayAccess, "stray-access", Warning)                                                          \
  X(Alignment, "alignment", Error)                                                                 \
  X(Multicast, "multicast", Fatal)                                                                 \
  X(NocCommand, "noc-command", Error)                                                              \
  X(SharedNoc, "shared-noc", Error)                                                                \
  X(InFlight, "in-flight", Error)                                                                  \
  X(UnacknowledgedWrite, "unacknowledged-write", Warning)                                          \
  X(Fabric, "fabric", Fatal)                                                                       \
  X(EarlyPacket, "early-packet", Warning)                                                          \
  X(Startup, "startup", Fatal)                                                                     \
  X(RepeatedStartup, "repeated-startup", Warning)                                                  \
  X(Init, "init", Error)                                                                           \
  X(InitArguments, "init-arguments", Error)                                                        \
  X(MissingUninit, "missing-uninit", Warning)                                                      \
  X(Format, "format", Error)                                                                       \
  X(Reinterpret, "reinterpret", Warning)                                                           \
  X(Precision, "precision", Warning)                                                               \
  X(Dst, "dst", Fatal)                                                                             \
  X(ExtraRelease, "extra-release", Warning)                                                        \
  X(Leftover, "leftover", Warning)                                                                 \
  X(L1Accumulation, "l1-accumulation", Error)                                                      \
  X(PackIndex, "pack-index", Error)                                                                \
  X(UnusedIndex, "unused-index", Warning)                                                          \
  X(Unwritten, "unwritten", Error)                                                                 \
  X(RepeatedBlock, "repeated-block", Warning)                                                      \
  X(MissingBroadcast, "missing-broadcast", Warning)                                                \
  X(Padding, "padding", Warning)                                                                   \
  X(VectorRegisters, "vector-registers", Warning)                                                  \
  X(VectorConditions, "vector-conditions", Fatal)                                                  \
  X(VectorHazard, "vector-hazard", Warning)                                                        \
  X(Assert, "assert", Fatal)                                                                       \
  X(UndefinedBehavior, "undefined-behavior", Fatal)                                                \
  X(RuntimeArgument, "runtime-argument", Fatal)                                                    \
  X(Unsupported, "unsupported", Fatal)                                                             \
  X(Print, "print", Fatal)                                                                         \
  X(PrintLimit, "print-limit", Warning)                                                            \
  X(KernelSize, "kernel-size", Error)                                                              \
  X(KernelSizeEstimate, "kernel-size-estimate", Warning)                                           \
  X(Card, "card", Warning)                                                                         \
  X(CrossCheck, "cross-check", Error)                                                              \
  X(Comparison, "comparison", Warning)                                                             \
  X(NonFinite, "non-finite", Error)                                                                \
  X(UnwrittenOutput, "unwritten-output", Warning)                                                  \
  X(TpcHazard, "tpc-hazard", Fatal)                                                                \
  X(TpcFault, "tpc-fault", Fatal)                                                                  \
  X(TpcFence, "tpc-fence", Error)                                                                  \
  X(TpcOverlap, "tpc-overlap", Error)                                                              \
  X(TpcIndex, "tpc-index", Error)                                                                  \
  X(TpcDivision, "tpc-division", Error)                                                            \
  X(TpcElementSize, "tpc-element-size", Error)                                                     \
  X(TpcAccessPattern, "tpc-access-pattern", Error)

#define TW_ENUMERATOR(check, ...) check,
enum class Check : uint8_t { TW_CHECKS(TW_ENUMERATOR) };
#undef TW_ENUMERATOR

struct CheckInfo {
  enum Default : uint8_t { Warning, Error, Fatal };

  std::string_view name;
  Default standard;
};

#define TW_ROW(check, name, standard) CheckInfo{name, CheckInfo::standard},
inline constexpr std::array kChecks = {TW_CHECKS(TW_ROW)};
#undef TW_ROW

constexpr const CheckInfo& info(Check check) { return kChecks[static_cast<size_t>(check)]; }

/// Throws `Error` for a name that is not a check's; `origin` says where it was given.
Check checkNamed(std::string_view name, std::string_view origin = "this call");

inline Diagnostic foundBy(Check check, Diagnostic finding) {
  finding.check = info(check).name;
  return finding;
}

class Severities {
public:
  Severities();

  Severity operator[](Check check) const { return levels[static_cast<size_t>(check)]; }

  /// Takes `NAME=SEVERITY` and `strict`, with commas between them, in order. The name `all` stands
  /// for every check. Throws `Error`; `origin` says where the text came from.
  void apply(std::string_view settings, std::string_view origin);

  /// Throws the finding if its check is an error or is fatal. Otherwise returns it as a warning, or
  /// nothing if the check is off.
  std::optional<Diagnostic> judge(Check check, Diagnostic finding) const;

  /// For a fatal check.
  [[noreturn]] void stop(Check check, Diagnostic finding) const;

private:
  std::array<Severity, kChecks.size()> levels;
};

} // namespace tw
