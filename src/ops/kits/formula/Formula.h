// What an element-wise operation computes, as a typed expression.
//
//   using namespace formula;
//   const Float softCap = tanh(x / p) * p;
//   const Int distance = max(i, j) - min(i, j);
//
// A `Float` or an `Int` stands for a tile of such elements in DST, so C++ refuses to mix them, or
// to give a function the wrong operands. `x` and `y`, or `i` and `j`, are the arguments of a
// formula, and `p` and `q` its parameters. Functions.h has the functions, and Code.h makes kernel
// code.
#pragma once

#include "support/DataFormat.h"

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace tw {
struct TileFunction;
}

namespace tw::ops::formula {

/// One number for the whole tile. Its value is a runtime argument, and does not change the code.
struct Scalar {
  constexpr Scalar(double value) : value(value) {}
  static constexpr Scalar parameter(uint32_t index) {
    Scalar scalar = 0;
    scalar.index = index;
    return scalar;
  }
  /// The only quotient is the reciprocal, as some functions take beside the number.
  constexpr Scalar reciprocal() const {
    Scalar scalar = *this;
    scalar.inverted = !inverted;
    return scalar;
  }

  double valueWith(const std::vector<double>& parameters) const {
    const double number = index ? parameters.at(*index) : value;
    return inverted ? 1 / number : number;
  }

private:
  double value;
  std::optional<uint32_t> index;
  bool inverted = false;
};

/// An expression of either type. It is immutable, and copies share their nodes.
class Term {
public:
  /// A tile of one of the launch's tensors.
  struct Operand {
    uint32_t index;
  };
  /// Of the innermost `Application` whose body this is.
  struct Argument {
    uint32_t index;
  };
  struct Fill {
    Scalar value;
    bool integer;
  };
  struct Call {
    const TileFunction* function;
    std::vector<Term> operands;
    std::vector<Scalar> scalars;
    bool integerScalars;
    std::string templateArguments; ///< If not those of the function's row.
  };
  struct Conversion;
  struct Application;
  struct Node;

  static Term operand(uint32_t index);
  static Term argument(uint32_t index);
  static Term fill(Scalar value, bool integer);
  /// A row of TileFunctions.h. Throws `Error` if there is none that takes these.
  static Term call(std::string_view name, std::vector<Term> operands,
                   std::vector<Scalar> scalars = {}, bool integerScalars = false);

  /// This call, with other template arguments in the kernel.
  Term withTemplateArguments(std::string arguments) const;
  Term converted(DataFormat from, DataFormat to) const;
  /// This formula of those values. Each is computed once, in order, however often it is used.
  Term applied(std::vector<Term> arguments, std::vector<double> parameters = {}) const;

  /// Null unless its root is of that kind.
  template <typename Kind>
  const Kind* as() const;
  const Node& root() const { return *node; }

  /// "add(a, relu_max(b, 6))".
  std::string describe() const;

private:
  explicit Term(Node root);

  std::shared_ptr<const Node> node;
};

struct Term::Conversion {
  Term value;
  DataFormat from;
  DataFormat to;
};

struct Term::Application {
  Term body;
  std::vector<Term> arguments;
  std::vector<double> parameters;
};

struct Term::Node {
  std::variant<Operand, Argument, Fill, Call, Conversion, Application> kind;
};

template <typename Kind>
const Kind* Term::as() const {
  return std::get_if<Kind>(&node->kind);
}

struct Float {
  explicit Float(Term term) : term(std::move(term)) {}
  Float(Scalar value) : term(Term::fill(value, false)) {}
  Float(double value) : Float(Scalar(value)) {}

  Term term;
};

/// 32 bits. Functions that compare or shift take them as signed.
struct Int {
  explicit Int(Term term) : term(std::move(term)) {}
  Int(Scalar value) : term(Term::fill(value, true)) {}
  Int(int64_t value) : Int(Scalar(static_cast<double>(value))) {}

  Term term;
};

// NOLINTBEGIN(bugprone-throwing-static-initialization): only a lack of memory could throw.
inline const Float x(Term::argument(0));
inline const Float y(Term::argument(1));
inline const Int i(Term::argument(0));
inline const Int j(Term::argument(1));
// NOLINTEND(bugprone-throwing-static-initialization)
inline constexpr Scalar p = Scalar::parameter(0);
inline constexpr Scalar q = Scalar::parameter(1);

/// One function for every type of tensor.
struct Function {
  std::optional<Float> onFloats; ///< Empty if it is for integers only.
  std::optional<Int> onIntegers; ///< Empty if integers become floats.
  std::optional<Int> onUnsigned; ///< For uint32, if `onIntegers` would see a sign.
  bool takesDecimals = false;    ///< Other parameters are values of the operand's type.
};

} // namespace tw::ops::formula
