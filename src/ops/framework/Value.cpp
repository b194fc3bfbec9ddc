#include "ops/framework/Value.h"

#include "support/Text.h"

namespace tw::ops {

struct Value::Held {
  std::variant<bool, int64_t, double, std::string, DataFormat, Layout, MemoryConfig,
               ComputeKernelConfig, DevicePtr, Tensor, GlobalSemaphore, Opaque, Instance, List>
      value;
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define TW_VALUE_TYPE(Type)                                                                        \
  Value::Value(Type value)                                                                         \
      : held(new Held{decltype(Held::value)(std::in_place_type<Type>, std::move(value))}) {}       \
  template <>                                                                                      \
  const Type* Value::get<Type>() const {                                                           \
    return held ? std::get_if<Type>(&held->value) : nullptr;                                       \
  }
#define TW_ARGUMENT_TYPE(Type, pythonName)                                                         \
  TW_VALUE_TYPE(Type)                                                                              \
  template <>                                                                                      \
  std::string Argument<Type>::name() {                                                             \
    return pythonName;                                                                             \
  }
// NOLINTEND(bugprone-macro-parentheses)

// NOLINTBEGIN(performance-move-const-arg)
TW_VALUE_TYPE(int64_t)
TW_VALUE_TYPE(double)
TW_VALUE_TYPE(Opaque)
TW_VALUE_TYPE(Instance)
TW_VALUE_TYPE(Value::List)
TW_ARGUMENT_TYPE(bool, "bool")
TW_ARGUMENT_TYPE(std::string, "str")
TW_ARGUMENT_TYPE(DataFormat, "ttnn.DataType")
TW_ARGUMENT_TYPE(Layout, "ttnn.Layout")
TW_ARGUMENT_TYPE(MemoryConfig, "ttnn.MemoryConfig")
TW_ARGUMENT_TYPE(ComputeKernelConfig, "ttnn.DeviceComputeKernelConfig")
TW_ARGUMENT_TYPE(DevicePtr, "ttnn.Device")
TW_ARGUMENT_TYPE(Tensor, "ttnn.Tensor")
TW_ARGUMENT_TYPE(GlobalSemaphore, "ttnn.GlobalSemaphore")
// NOLINTEND(performance-move-const-arg)

Value::Value() = default;
Value::Value(std::nullopt_t) {}
Value::Value(const char* value) : Value(std::string(value)) {}

std::optional<MeshCoordinate> Argument<MeshCoordinate>::from(const Value& value) {
  const auto list = Argument<std::vector<uint32_t>>::from(value);
  if (!list || list->empty() || list->size() > 2)
    return std::nullopt;
  return MeshCoordinate{list->size() == 2 ? list->front() : 0, list->back()};
}

std::string Value::text(size_t shown) const {
  if (isNone())
    return "None";
  return std::visit(
      [&]<typename T>(const T& value) -> std::string {
        if constexpr (std::same_as<T, bool>) {
          return value ? "True" : "False";
        } else if constexpr (std::same_as<T, DataFormat> || std::same_as<T, Layout>) {
          return "ttnn." + reflection::describe(value);
        } else if constexpr (std::same_as<T, Tensor> || std::same_as<T, DevicePtr>) {
          return Argument<T>::name();
        } else if constexpr (std::same_as<T, Opaque>) {
          return value.description;
        } else if constexpr (std::same_as<T, Instance>) {
          const std::string members = Value(value.members).text(shown);
          return concat(value.type, '(', members.substr(1, members.size() - 2), ')');
        } else if constexpr (std::same_as<T, List>) {
          std::vector<std::string> items;
          for (const Value& item : value | std::views::take(std::min(shown, value.size())))
            items.push_back(item.text(shown));
          return concat('[', joined(items, ", "), value.size() > shown ? ", ...]" : "]");
        } else {
          return reflection::describe(value);
        }
      },
      held->value);
}

std::string Value::description() const {
  if (isNone())
    return "None";
  return std::visit(
      [&]<typename T>(const T& value) -> std::string {
        if constexpr (std::same_as<T, Opaque> || std::same_as<T, DataFormat> ||
                      std::same_as<T, Layout>)
          return text();
        else if constexpr (std::same_as<T, List>)
          return "the list " + text();
        else if constexpr (std::same_as<T, Instance>)
          return "a " + value.type;
        else if constexpr (std::is_arithmetic_v<T> || std::same_as<T, std::string>)
          return concat("the ", Argument<T>::name(), ' ', text());
        else
          return "a " + Argument<T>::name();
      },
      held->value);
}

} // namespace tw::ops
