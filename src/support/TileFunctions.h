// The one table of tile functions: what the vector unit (SFPU) can do to tiles in DST.
//
// The front end takes its `ttl.math` functions from it, the emitter its calls and includes, the
// JIT the declarations in the kernel headers, and the simulator the cost. A new function is one
// row here, and one with its arithmetic in tensix/data/numerics/functions.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace tw {

struct TileFunction {
  /// What the call takes beside slots and parameters. Any call ignores further template arguments.
  enum class Form : uint8_t {
    Plain,
    FastByDefault,     ///< `<bool approximate = true>`
    AccurateByDefault, ///< `<bool approximate = false>`
    FastByConfig,      ///< It is approximate if the kernel has `math_approx_mode`.
    RoundingAsOption,  ///< `<DstRoundingMode = DstRoundingMode::Default>`
    FacesAsOption,     ///< `<VectorMode, bool approximate = false>`
    FacesAsArgument,   ///< A last argument, `VectorMode`.
    OfIntegerFormat,   ///< `<DataFormat>`
    Custom,            ///< A header on disk declares it.
  };

  enum class Values : uint8_t { Floats, Integers, Bits };

  std::string_view name;   ///< In the IR, and under `ttl.math` if `exported`.
  std::string_view call;   ///< The Metalium call.
  std::string_view header; ///< Its header, under api/compute/.
  uint32_t cycles;         ///< Per tile; docs/reference/timing.md says which are estimates.

  /// A function of one operand works in place: call(dst, parameters...). Others are
  /// call(operands..., result), and the result may be any slot.
  uint32_t operands = 1;
  /// Names of the scalar parameters, comma-separated; each is passed as float32 bits.
  std::string_view parameters;
  std::string_view initOverride; ///< Where the init call is not `call` + "_init".
  bool exported = true;
  Form form = Form::Plain;
  /// The template arguments that the compiler gives the call. "{}" stands for the format of DST.
  std::string_view templateArguments;
  bool initIsTemplate = false;
  bool integerParameters = false; ///< They are passed as int32 instead.
  Values takes = Values::Floats;
  Values gives = Values::Floats;  ///< Floats are rounded to DST's width.
  uint32_t approximateCycles = 0; ///< Of the fast approximation, where they are known.
  /// Set if the row is only a way for a compiler to spell the fast form of that other row.
  std::string_view fastFormOf;
  bool software = false; ///< The chip has an algorithm of its own for it, and so other last bits.

  uint32_t cyclesOf(bool approximate) const {
    return approximate && approximateCycles != 0 ? approximateCycles : cycles;
  }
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
