// The members of ttnn's UnaryOpType that are no unary operation. Most are binary ones with a
// number.

#include "ops/kits/formula/Expression.h"

namespace tw::ops {
namespace {

using namespace formula;

void registerAll() {
  const std::pair<const char*, Function> withNumber[] = {
      {"add_unary_sfpu", {addScalar(x, p), i + p}},
      {"sub_unary_sfpu", {subScalar(x, p), i - p}},
      {"mul_unary_sfpu", {mulScalar(x, p), i * p}},
      {"div_unary_sfpu", {mulScalar(x, p.reciprocal())}},
      {"rsub", {rsubScalar(x, p), Int(p) - i}},
      {"rdiv", {Float(p) / x}},
      {"power|power_iterative", {pow(x, Float(p))}},
      {"rpow", {pow(Float(p), x)}},
      {"remainder", {remainder(x, Float(p))}},
      {"fmod", {fmod(x, Float(p))}},
      {"maximum", {max(x, Float(p)), max(i, p), unsignedMax(i, p)}},
      {"minimum", {min(x, Float(p)), min(i, p), unsignedMin(i, p)}},
      {"unary_eq", {x == p, i == p}},
      {"unary_ne", {x != p, i != p}},
      {"unary_lt", {x < p, i < p, flipSign(i) < flipSign(p)}},
      {"unary_le", {x <= p, i <= p, flipSign(i) <= flipSign(p)}},
      {"unary_gt", {x > p, i > p, flipSign(i) > flipSign(p)}},
      {"unary_ge", {x >= p, i >= p, flipSign(i) >= flipSign(p)}},
      {"bitwise_and", {std::nullopt, i & p}},
      {"bitwise_or", {std::nullopt, i | p}},
      {"bitwise_xor", {std::nullopt, i ^ p}},
      {"left_shift", {std::nullopt, i << p}},
      {"right_shift", {std::nullopt, i >> min(Int(p), 31), shiftRightLogical(i, p)}},
      {"fill", {Float(p), Int(p)}},
  };
  for (const auto& [names, function] : withNumber)
    registerActivation(names, function, {"value"});
  registerActivation("isposinf", {x == INFINITY, i & 0}, {});
  registerActivation("isneginf", {x == -INFINITY, i & 0}, {});
  registerActivation("gelu_tanh", {geluTanh(x)}, {});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
