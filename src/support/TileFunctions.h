// The one table of tile functions: what the vector unit (SFPU) can do to tiles in DST.
//
// The front end takes its `ttl.math` functions from it, the emitter its calls and includes, the
// JIT the declarations in the kernel headers, and the simulator the arithmetic and the cost.
// A new function is one row.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace tw {

/// The arithmetic on one element: operands `a`, `b`, `c` and scalar parameters `p`, `q`, `r`.
using ElementFunction = double (*)(double a, double b, double c, double p, double q, double r);

struct TileFunction {
  std::string_view name;   ///< In the IR, and under `ttl.math` if `exported`.
  std::string_view call;   ///< The Metalium call.
  std::string_view header; ///< Its header, under api/compute/.
  uint32_t cycles;         ///< Per tile; an estimate, not calibrated.
  ElementFunction evaluate;

  /// A function of one operand works in place: call(dst, parameters...). Others are
  /// call(operands..., result), and the result may be any slot.
  uint32_t operands = 1;
  /// Names of the scalar parameters, comma-separated; each is passed as float32 bits.
  std::string_view parameters;
  std::string_view initOverride; ///< Where the init call is not `call` + "_init".
  bool exported = true;
  /// The parameters of the call's template, as C++, and the arguments that we give it. "{}" in the
  /// latter stands for the format of DST.
  std::string_view templateParameters;
  std::string_view templateArguments;
  bool initIsTemplate = false;
  bool integerParameters = false; ///< They are passed as int32 instead.
  /// If set, the operands are 32-bit integers, and this is the arithmetic.
  uint32_t (*evaluateIntegers)(uint32_t a, uint32_t b) = nullptr;

  std::string init() const;
  uint32_t parameterCount() const;
  bool inPlace() const { return operands == 1; }
};

inline constexpr uint32_t kMaxTileFunctionOperands = 3;
inline constexpr uint32_t kMaxTileFunctionParameters = 3;

std::span<const TileFunction> tileFunctions();

/// Returns null if there is no such function.
const TileFunction* findTileFunction(std::string_view name);

inline uint32_t indexOf(const TileFunction& function) {
  return static_cast<uint32_t>(&function - tileFunctions().data());
}

} // namespace tw
