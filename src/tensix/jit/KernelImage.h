// A kernel compiled for one processor, and the contract between that code and the simulator.
#pragma once

#include "support/Program.h"

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tw::tensix {

/// The 32-bit address space that a kernel sees. L1 starts at 0.
namespace guest {

/// A processor's own memory: statics from the bottom, the stack from the top. It is far larger
/// than the chip's, whose use depends on a compiler that we do not run.
inline constexpr uint32_t kLocalBase = 0xFFB00000;
inline constexpr uint32_t kLocalBytes = 128 * 1024;
/// A function whose address is taken gets a number from here up.
inline constexpr uint32_t kFunctionBase = 0xF0000000;

/// What a debug build has last assigned to a variable.
struct VariableValue {
  uint32_t bits = 0;
  uint32_t isKnown = false; ///< Not before its definition, nor where the optimiser has dropped it.
};

/// Every compiled function takes this as a hidden first argument, and passes it to host calls.
struct Context {
  uint64_t clock = 0;
  uint64_t deadline = 0; ///< A loop that passes it calls `yield`.
  std::byte* local = nullptr;
  std::byte* hostStackLimit = nullptr;
  VariableValue* variables = nullptr; ///< By `CompiledKernel::variables`.
  uint32_t stackPointer = 0;
  uint32_t stackLimit = 0;
  uint32_t site = 0; ///< Of the latest host call; an index into `KernelImage::sites`.
};

enum class Trap : uint8_t {
  Explicit,
  Unreachable,
  DivisionByZero,
  Overflow,
  Shift,
  ArrayBounds,
  StackOverflow,
  BadFunctionPointer
};

} // namespace guest

/// The calls that the lowering itself inserts, beside those of the kernel API. `base` is the
/// pointer of a circular buffer from which the address was computed, or 0 if that is not known.
#define TW_LOWERING_CALLS(X)                                                                       \
  X(std::byte*, access, uint32_t address, uint32_t size, uint32_t writes, uint32_t base)           \
  X(void, moveBytes, uint32_t to, uint32_t from, uint32_t size, uint32_t base)                     \
  X(void, setBytes, uint32_t to, uint32_t value, uint32_t size, uint32_t base)                     \
  X(void, yield)                                                                                   \
  X(void, trap, uint32_t cause)

/// One of the calls that compiled code may link against.
struct HostCall {
  const char* symbol;
  void* address;
};

inline constexpr const char* kEntrySymbol = "tw.entry";

/// What a kernel needs of its processor on a card, in bytes.
struct Footprint {
  uint32_t ownCode = 0; ///< As LLVM compiles it for RISC-V, with each call of the API left a call.
  uint32_t apiCode = 0; ///< An estimate of what Metalium puts in place of those calls.
  uint32_t data = 0;    ///< Constants and statics.
  uint32_t stack = 0;   ///< Along the deepest chain of calls.
};

/// An integer variable of the user's code.
struct Variable {
  std::string name;
  SourceLocation declaration;
  bool isSigned = false;
};

/// What the cache on disk holds.
struct CompiledKernel {
  std::string object;
  std::vector<std::byte> statics; ///< Copied to the bottom of each processor's own memory.
  /// For each: its line, and then those of the calls through which it was inlined.
  std::vector<std::vector<SourceLocation>> sites;
  /// The user's files as they were compiled, and the paths that had to be absent for that.
  std::map<std::string, std::optional<std::string>> files;
  std::vector<Variable> variables; ///< Only if the input `keepsVariables`.
  Footprint footprint;
  std::vector<Diagnostic> cardRefusals; ///< Why Metalium's own compiler would not build it.
};

struct KernelImage : CompiledKernel {
  void (*entry)(guest::Context*) = nullptr;
  std::shared_ptr<void> code; ///< Keeps `entry` alive.
};

/// All that the compiler is told.
struct KernelInput {
  std::string path;
  std::string source;
  std::string prelude; ///< The header that the kernel has without including it.
  std::map<std::string, std::string> defines;
  std::vector<std::string> includePaths; ///< Searched after the API's own folder.

  bool keepsVariables = false;

  auto operator<=>(const KernelInput&) const = default;
};

struct KernelRequest {
  KernelInput input;
  const Kernel* kernel; ///< Its origins say where to report an error.
};

/// Generated lines give way to the Python that they come from.
Diagnostic throughOrigins(Diagnostic error, const Kernel& kernel);

/// Compiles, several at a time, those requests that are cached neither in this process nor on
/// disk, or whose files have changed.
std::vector<std::shared_ptr<const KernelImage>> loadKernels(std::span<const KernelRequest> requests,
                                                            std::span<const HostCall> calls);

/// The entries of two libraries, which `loadKernels` opens when it first needs them. Only the first
/// loads Clang.
extern "C" void twCompileKernel(const KernelInput& input, CompiledKernel& image);
extern "C" void twLinkKernel(KernelImage& image, std::span<const HostCall> calls);

} // namespace tw::tensix
