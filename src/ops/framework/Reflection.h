// Walks plain structs member by member, so that no operation writes a hash or a printer by hand and
// none can forget a member. It rests on two things that Clang 22 has: packs in structured bindings,
// and the names of template arguments in __PRETTY_FUNCTION__.
#pragma once

#include "ops/tensor/GlobalSemaphore.h"

#include <limits>
#include <ranges>
#include <tuple>
#include <variant>

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wc++26-extensions"

namespace tw::ops::reflection {

template <typename T, template <typename...> class Template>
inline constexpr bool kIs = false;
template <template <typename...> class Template, typename... Arguments>
inline constexpr bool kIs<Template<Arguments...>, Template> = true;

/// The last identifier in the signature of one of the functions below; empty for a number.
std::string_view lastName(std::string_view signature);

template <typename T>
const char* signatureOfType() {
  return __PRETTY_FUNCTION__;
}
template <auto... Values>
const char* signatureOfValues() {
  return __PRETTY_FUNCTION__;
}

/// Without its namespaces.
template <typename T>
std::string_view typeName() {
  return lastName(signatureOfType<T>());
}

/// A T that is never made: only the addresses of its members are used, as template arguments.
template <typename T>
union Specimen {
  constexpr Specimen() : none() {}
  constexpr ~Specimen() {}
  char none;
  T value;
};
template <typename T>
inline constexpr Specimen<T> kSpecimen;

template <typename T, size_t Index>
constexpr auto memberAddress() {
  const auto& [... members] = kSpecimen<T>.value;
  return &members...[Index];
}

template <typename T, typename Visit, size_t... Index, typename... Members>
void visitMembers(Visit& visit, std::index_sequence<Index...>, Members&... members) {
  (visit(lastName(signatureOfValues<memberAddress<T, Index>()>()), members), ...);
}

/// Calls `visit(name, member)` for each member of an aggregate.
template <typename T, typename Visit>
void forEachMember(T& object, Visit visit) {
  auto& [... members] = object;
  visitMembers<std::remove_const_t<T>>(visit, std::make_index_sequence<sizeof...(members)>(),
                                       members...);
}

/// It names the enumerators 0, 1, 2 and so on.
template <typename E>
const char* signatureOfEnum() {
  return []<size_t... Index>(std::index_sequence<Index...>) {
    return signatureOfValues<static_cast<E>(Index)...>();
  }(std::make_index_sequence<128>());
}
std::vector<std::pair<std::string, int64_t>> enumerators(std::string_view signature);
std::string enumeratorName(std::string_view signature, int64_t value);
std::string numberText(double value);
std::string numberText(float value);
std::string quotedText(std::string_view text);
std::string textOf(Layout layout);
std::string textOf(const MemoryConfig& memory);
/// Its spec and where it lies, but not its address.
std::string textOf(const Tensor& tensor);

enum class Purpose : uint8_t { Reading, Key };

template <typename T>
std::string describe(const T& value, Purpose purpose = Purpose::Reading);

/// "dim=1, keepdim=true".
template <typename T>
std::string describeMembers(const T& object, Purpose purpose) {
  std::string text;
  forEachMember(object, [&](std::string_view name, const auto& member) {
    text.append(text.empty() ? "" : ", ").append(name).append("=");
    text.append(describe(member, purpose));
  });
  return text;
}

/// For a key, values that differ have different texts.
template <typename T>
std::string describe(const T& value, Purpose purpose) {
  std::string text;
  const auto add = [&](const auto& item) {
    text.append(text.empty() ? "" : ", ").append(describe(item, purpose));
  };
  if constexpr (std::same_as<T, bool>) {
    return value ? "true" : "false";
  } else if constexpr (std::integral<T>) {
    return std::to_string(value);
  } else if constexpr (std::floating_point<T>) {
    return numberText(value);
  } else if constexpr (std::same_as<T, DataFormat>) {
    return std::string(info(value).name);
  } else if constexpr (std::same_as<T, Layout> || std::same_as<T, MemoryConfig> ||
                       std::same_as<T, Tensor>) {
    return textOf(value);
  } else if constexpr (std::same_as<T, DevicePtr>) {
    return value ? std::string(value->chip().name) : "none";
  } else if constexpr (std::same_as<T, std::monostate>) {
    return "none";
  } else if constexpr (std::is_enum_v<T> && std::is_convertible_v<T, int64_t>) {
    return std::to_string(static_cast<int64_t>(value));
  } else if constexpr (std::is_enum_v<T>) {
    return enumeratorName(signatureOfEnum<T>(), static_cast<int64_t>(value));
  } else if constexpr (std::convertible_to<T, std::string_view>) {
    return quotedText(value);
  } else if constexpr (requires { value.describe(); }) {
    return value.describe();
  } else if constexpr (requires { value.description(); }) {
    return purpose == Purpose::Key ? value.text(SIZE_MAX) : value.text();
  } else if constexpr (kIs<T, std::optional>) {
    return value ? describe(*value, purpose) : "none";
  } else if constexpr (kIs<T, std::variant>) {
    std::visit(add, value);
    return purpose == Purpose::Key ? std::to_string(value.index()) + ":" + text : text;
  } else if constexpr (std::ranges::range<T>) {
    for (const auto& item : value)
      add(static_cast<const std::ranges::range_value_t<T>&>(item));
    return "[" + text + "]";
  } else if constexpr (kIs<T, std::pair> || kIs<T, std::tuple>) {
    std::apply([&](const auto&... items) { (add(items), ...); }, value);
    return "(" + text + ")";
  } else {
    static_assert(std::is_aggregate_v<T>,
                  "an operation's attributes must be numbers, enums, strings, or optionals, "
                  "variants, containers or plain structs of those, so that they can be hashed");
    return "{" + describeMembers(value, purpose) + "}";
  }
}

struct NamedTensor {
  std::string name;
  Tensor* tensor;
  bool isScratch = false; ///< Or a global semaphore's.
};

/// Lists the tensors in a member of `tensor_args_t`.
template <typename T>
void collectTensors(T& value, const std::string& name, std::vector<NamedTensor>& found) {
  size_t index = 0;
  const auto add = [&](auto& item) {
    collectTensors(item, name + "[" + std::to_string(index++) + "]", found);
  };
  if constexpr (std::same_as<T, Tensor>) {
    found.push_back({name, &value});
  } else if constexpr (std::same_as<T, Scratch>) {
    found.push_back({name, &value.tensor, true});
  } else if constexpr (std::same_as<T, GlobalSemaphore>) {
    found.push_back({name, &value.words, true});
  } else if constexpr (kIs<T, std::optional>) {
    if (value)
      collectTensors(*value, name, found);
  } else if constexpr (std::ranges::range<T>) {
    for (auto& item : value)
      add(item);
  } else {
    static_assert(kIs<T, std::tuple> || kIs<T, std::pair>,
                  "the members of tensor_args_t must be Tensors (not references), Scratch or "
                  "GlobalSemaphores, or optionals, vectors or tuples of them");
    std::apply([&](auto&... items) { (add(items), ...); }, value);
  }
}

} // namespace tw::ops::reflection

#pragma clang diagnostic pop
