// One registration gives an operation its overloads, its Python function and docstring, the shared
// keywords, and its place in the profilers:
//
//   Tensor scale(const Tensor& input, float factor, const Output& output);
//
//   void registerAll() {
//     register_operation("ttnn.scale", "Multiplies by a number.",
//                        {overload(scale, {"input_tensor", kKeywordsOnly, {"factor", 2.0}})});
//   }
//   const Registration kRegistration(registerAll);
#pragma once

#include "ops/framework/Output.h"
#include "ops/framework/Value.h"

#include <functional>

namespace tw::ops {

/// A parameter as Python sees it. To let `dtype`, `memory_config` or `output_tensor` be positional,
/// list it: it still arrives in the `Output`, and has no parameter of its own in C++.
struct Parameter {
  Parameter(const char* name) : name(name) {}
  Parameter(const char* name, Value byDefault) : name(name), byDefault(std::move(byDefault)) {}

  std::string name; ///< "dim|axis" has a second name.
  std::optional<Value> byDefault;
};

/// The parameters after it cannot be positional.
inline constexpr const char* kKeywordsOnly = "*";

struct ParameterType {
  std::string (*name)();
  bool (*takes)(const Value&);
};

struct Overload {
  std::vector<Parameter> parameters;
  std::vector<ParameterType> types; ///< Of the C++ function's parameters.
  std::function<Value(std::span<const Value>, const Output&)> invoke;
  bool overwritesFirst = false; ///< See `inPlace`.
};

namespace detail {

template <typename T>
bool takes(const Value& value) {
  return Argument<T>::from(value).has_value();
}

template <typename T>
ParameterType typeOf() {
  return {&Argument<T>::name, &takes<T>};
}

template <typename T>
T converted(const Value& value) {
  return Argument<T>::from(value).value();
}

template <typename Function, typename Result, typename... Parameters>
Overload overloadOf(Function function, std::function<Result(Parameters...)>*) {
  using Types = std::tuple<std::remove_cvref_t<Parameters>...>;
  constexpr size_t kCount = sizeof...(Parameters) - 1;
  static_assert(std::same_as<std::tuple_element_t<kCount, Types>, Output>,
                "the last parameter of an operation's function must be 'const Output&'");
  return [&]<size_t... Index>(std::index_sequence<Index...>) {
    return Overload{.types = {typeOf<std::tuple_element_t<Index, Types>>()...},
                    .invoke = [function](std::span<const Value> values, const Output& output) {
                      return Value(function(
                          converted<std::tuple_element_t<Index, Types>>(values[Index])..., output));
                    }};
  }(std::make_index_sequence<kCount>());
}

} // namespace detail

/// `function` is a function or a lambda. Its parameters have types that `Argument` knows, and a
/// last one of `const Output&`. It returns a Tensor, a vector of them or any `Value`. Its tensors
/// are all on one open device, and a `DevicePtr` that the caller leaves None is that device too.
template <typename Function>
Overload overload(Function function, std::vector<Parameter> parameters) {
  Overload result =
      detail::overloadOf(function, static_cast<decltype(std::function(function))*>(nullptr));
  result.parameters = std::move(parameters);
  return result;
}

struct OperationTraits {
  /// Otherwise a tensor with no elements is refused. `launch` runs nothing for an empty result.
  bool takesEmptyTensors = false;
  /// The framework leaves the result as it is, whatever `dtype` and `memory_config` ask.
  bool deliversItself = false;
  /// Tensors on the host arrive as they are, and are not copied to the device first.
  bool keepsHostTensors = false;
  /// Otherwise a tensor whose tiles are not 32 x 32 is refused.
  bool takesSmallTiles = false;
  /// A chip's result depends on other chips, so the golden function gets all shards at once.
  bool spansMesh = false;
};

/// `name` begins with "ttnn.". The first overload that takes a call's arguments is called.
void register_operation(const std::string& name, std::string doc, std::vector<Overload> overloads,
                        OperationTraits traits = {});

/// Makes the first argument, a tensor, the call's `output_tensor` too, as in `ttnn.add_`.
inline Overload inPlace(Overload overload) {
  overload.overwritesFirst = true;
  return overload;
}

/// Grows when libraries of operations that were built against these headers must be built again.
inline constexpr uint32_t kInterfaceVersion = 7;

/// As a global, has its function called before the first look at the registry after its library is
/// loaded: when every other global exists, and an error can be reported.
struct Registration {
  explicit Registration(void (*registerAll)(), uint32_t version = kInterfaceVersion) noexcept;
};

using Keywords = std::vector<std::pair<std::string, Value>>;

/// For a composite operation: calls a registered one that returns a tensor, as Python would.
///
///   call("ttnn.add", {call("ttnn.sum", {x}, {}, {{"dim", -1}}), 1.0}, output)
Tensor call(std::string_view name, std::initializer_list<Value> arguments,
            const Output& output = {}, const Keywords& keywords = {});
/// The same for one that returns anything else.
Value callForValue(std::string_view name, std::initializer_list<Value> arguments,
                   const Output& output = {}, const Keywords& keywords = {});

} // namespace tw::ops
