// An argument or a result without its C++ type. Python's objects become these in one place, so no
// operation includes nanobind.
#pragma once

#include "ops/framework/Programs.h"
#include "ops/framework/Reflection.h"

#include <utility>

namespace tw::ops {

/// An object of a type that C++ does not know. Only a parameter of type `Value` takes it.
struct Opaque {
  std::string description; ///< "a torch.Tensor".
};

class Value;

/// An object of a type that Config.h has registered, with the values of its members in their order.
struct Instance {
  std::string type;
  std::vector<Value> members;
};

/// A Python enum arrives as its name, and a tuple or a Shape as a list.
class Value {
public:
  using List = std::vector<Value>;

  Value();
  Value(std::nullopt_t);
  Value(bool value);
  Value(int64_t value);
  template <std::integral T>
  Value(T value) : Value(static_cast<int64_t>(value)) {}
  Value(double value);
  Value(const char* value);
  Value(std::string value);
  Value(DataFormat value);
  Value(Layout value);
  Value(MemoryConfig value);
  Value(ComputeKernelConfig value);
  Value(DevicePtr value);
  Value(Tensor value);
  Value(GlobalSemaphore value);
  Value(Opaque value);
  Value(Instance value);
  Value(List value);
  template <typename T>
  Value(const std::vector<T>& items) : Value(List(items.begin(), items.end())) {}
  template <typename T>
  Value(const std::optional<T>& item) : Value(item ? Value(*item) : Value()) {}

  bool isNone() const { return held == nullptr; }
  /// Null unless it holds just that type: one of those above.
  template <typename T>
  const T* get() const;
  /// As an error names what came: "the int 3", "a ttnn.Tensor".
  std::string description() const;
  /// As Python would write it, with no more than `shown` items of a list.
  std::string text(size_t shown = 12) const;

private:
  struct Held;
  std::shared_ptr<const Held> held;
};

/// How a parameter of type T takes a value. Specialise it for a type of your own.
template <typename T>
struct Argument {
  static std::string name();
  static std::optional<T> from(const Value& value) {
    const T* held = value.get<T>();
    return held ? std::optional(*held) : std::nullopt;
  }
};

template <>
struct Argument<Value> {
  static std::string name() { return "object"; }
  static std::optional<Value> from(const Value& value) { return std::make_optional(value); }
};

/// A bool counts as a number, as in Python.
template <std::integral T>
  requires(!std::same_as<T, bool>)
struct Argument<T> {
  static std::string name() { return std::is_signed_v<T> ? "int" : "non-negative int"; }
  static std::optional<T> from(const Value& value) {
    if (const bool* truth = value.get<bool>())
      return *truth;
    const auto* number = value.get<int64_t>();
    return number && std::in_range<T>(*number) ? std::optional<T>(*number) : std::nullopt;
  }
};

template <std::floating_point T>
struct Argument<T> {
  static std::string name() { return "float"; }
  static std::optional<T> from(const Value& value) {
    if (const auto* number = value.get<double>())
      return static_cast<T>(*number);
    const auto whole = Argument<int64_t>::from(value);
    return whole ? std::optional(static_cast<T>(*whole)) : std::nullopt;
  }
};

template <typename T>
struct Argument<std::optional<T>> {
  static std::string name() { return Argument<T>::name() + " | None"; }
  static std::optional<std::optional<T>> from(const Value& value) {
    std::optional<T> item = value.isNone() ? std::nullopt : Argument<T>::from(value);
    if (!item && !value.isNone())
      return std::nullopt;
    return std::make_optional(std::move(item));
  }
};

template <typename T>
struct Argument<std::vector<T>> {
  static std::string name() { return "list[" + Argument<T>::name() + "]"; }
  static std::optional<std::vector<T>> from(const Value& value) {
    const auto* list = value.get<Value::List>();
    if (!list)
      return std::nullopt;
    std::vector<T> items;
    for (const Value& each : *list) {
      std::optional<T> item = Argument<T>::from(each);
      if (!item)
        return std::nullopt;
      items.push_back(std::move(*item));
    }
    return items;
  }
};

template <typename T, size_t Count>
struct Argument<std::array<T, Count>> {
  static std::string name() {
    return "list[" + Argument<T>::name() + "] of " + std::to_string(Count);
  }
  static std::optional<std::array<T, Count>> from(const Value& value) {
    const auto list = Argument<std::vector<T>>::from(value);
    if (!list || list->size() != Count)
      return std::nullopt;
    std::array<T, Count> items{};
    std::ranges::copy(*list, items.begin());
    return items;
  }
};

/// One number alone is a column of the first row.
template <>
struct Argument<MeshCoordinate> {
  static std::string name() { return "ttnn.MeshCoordinate"; }
  static std::optional<MeshCoordinate> from(const Value& value);
};

/// The first alternative that takes the value, so put integers before floats.
template <typename... Ts>
struct Argument<std::variant<Ts...>> {
  static std::string name() { return (... + (" | " + Argument<Ts>::name())).substr(3); }
  static std::optional<std::variant<Ts...>> from(const Value& value) {
    std::optional<std::variant<Ts...>> result;
    const auto take = [&]<typename T>(std::optional<T> item) {
      if (item)
        result.emplace(std::in_place_type<T>, std::move(*item));
      return item.has_value();
    };
    (take(Argument<Ts>::from(value)) || ...);
    return result;
  }
};

} // namespace tw::ops
