// A configuration, such as a program config, is one plain struct. Registering it gives Python a
// class with its members, their types and their defaults, and lets it be an operation's parameter:
//
//   struct ScaleProgramConfig {
//     GridSize compute_with_storage_grid_size;
//     uint32_t block_w = 1;
//   };
//   register_config<ScaleProgramConfig>("ttnn.ScaleProgramConfig", "How ttnn.scale is blocked.",
//                                       {"compute_with_storage_grid_size"});
#pragma once

#include "ops/framework/Registry.h"

namespace tw::ops {

/// Columns and rows of cores. Python gives a CoreGrid, a CoreCoord or a pair.
struct GridSize {
  uint32_t x = 1;
  uint32_t y = 1;

  uint32_t size() const { return x * y; }
  bool operator==(const GridSize&) const = default;
};

/// Python gives a CoreRangeSet. Its cores arrive range after range, and row by row within one.
using Cores = std::vector<tensix::Coord>;

/// A config or an enum, as the host needs it to make its class.
struct TypeInfo {
  struct Member {
    std::string name;
    ParameterType type;
    std::optional<Value> byDefault;
  };

  std::vector<std::string> names;
  std::string doc;
  std::vector<Member> members;
  std::vector<std::pair<std::string, int64_t>> enumerators;
};

namespace detail {

template <typename T>
concept Config = std::is_class_v<T> && std::is_aggregate_v<T> && !std::ranges::range<T> &&
                 !std::is_constructible_v<Value, T>;

template <typename T>
concept Enum =
    std::is_enum_v<T> && !std::is_convertible_v<T, int64_t> && !std::is_constructible_v<Value, T>;

/// Registration replaces it with the type's name in Python.
template <typename T>
std::string& pythonName() {
  static std::string name = "ttnn." + std::string(reflection::typeName<T>());
  return name;
}

using Enumerators = std::vector<std::pair<std::string, int64_t>>;

template <Enum E>
const Enumerators& enumeratorsOf() {
  static const auto all = reflection::enumerators(reflection::signatureOfEnum<E>());
  return all;
}

/// These have ttnn's names in Python.
template <>
inline const Enumerators& enumeratorsOf<TensorMemoryLayout>() {
  static const Enumerators all = {{"INTERLEAVED", 0},
                                  {"HEIGHT_SHARDED", 1},
                                  {"WIDTH_SHARDED", 2},
                                  {"BLOCK_SHARDED", 3},
                                  {"ND_SHARDED", 4}};
  return all;
}
template <>
inline const Enumerators& enumeratorsOf<ShardOrientation>() {
  static const Enumerators all = {{"ROW_MAJOR", 0}, {"COL_MAJOR", 1}};
  return all;
}

template <Enum E>
std::string nameOf(E value) {
  for (const auto& [enumerator, number] : enumeratorsOf<E>())
    if (number == static_cast<int64_t>(value))
      return enumerator;
  return reflection::describe(value);
}

/// Returns the type's first name.
std::string registerType(const std::string& names, TypeInfo info,
                         std::initializer_list<std::string_view> required = {});

} // namespace detail

template <>
struct Argument<GridSize> {
  static std::string name() { return "ttnn.CoreCoord"; }
  static std::optional<GridSize> from(const Value& value);
};

template <>
struct Argument<tensix::Coord> {
  static std::string name() { return "ttnn.CoreCoord"; }
  static std::optional<tensix::Coord> from(const Value& value);
};

template <>
struct Argument<Cores> {
  static std::string name() { return "ttnn.CoreRangeSet"; }
  static std::optional<Cores> from(const Value& value);
};

/// An enumerator's name serves too.
template <detail::Enum E>
struct Argument<E> {
  static std::string name() { return detail::pythonName<E>(); }
  static std::optional<E> from(const Value& value) {
    if (const auto* given = value.get<std::string>())
      for (const auto& [enumerator, number] : detail::enumeratorsOf<E>())
        if (enumerator == *given)
          return static_cast<E>(number);
    return std::nullopt;
  }
};

template <detail::Config T>
struct Argument<T> {
  static std::string name() { return detail::pythonName<T>(); }
  static std::optional<T> from(const Value& value) {
    const auto* instance = value.get<Instance>();
    if (!instance || instance->type != name())
      return std::nullopt;
    std::optional<T> config(std::in_place);
    size_t index = 0;
    bool taken = true;
    reflection::forEachMember(*config, [&]<typename M>(std::string_view, M& member) {
      if (std::optional<M> given = Argument<M>::from(instance->members.at(index++)))
        member = std::move(*given);
      else
        taken = false;
    });
    return taken ? config : std::nullopt;
  }
};

/// For a result: makes a `Value` of configs and enumerators too, and of containers of them.
template <typename T>
Value valueOf(const T& item) {
  Value::List items;
  if constexpr (reflection::kIs<T, std::optional>) {
    return item ? valueOf(*item) : Value();
  } else if constexpr (reflection::kIs<T, std::variant>) {
    return std::visit([](const auto& held) { return valueOf(held); }, item);
  } else if constexpr (std::same_as<T, GridSize> || std::same_as<T, tensix::Coord>) {
    return Instance{Argument<T>::name(), {item.x, item.y}};
  } else if constexpr (std::ranges::range<T> && !std::same_as<T, std::string>) {
    for (const auto& each : item)
      items.push_back(valueOf(each));
    return items;
  } else if constexpr (detail::Enum<T>) {
    return Instance{Argument<T>::name(), {detail::nameOf(item)}};
  } else if constexpr (detail::Config<T>) {
    reflection::forEachMember(
        item, [&](std::string_view, const auto& member) { items.push_back(valueOf(member)); });
    return Instance{Argument<T>::name(), std::move(items)};
  } else {
    return item;
  }
}

/// `name` is as for an operation. Python takes the members in their order or by name, and those
/// that are not `required` have the struct's defaults. Register a member's type before its config.
template <detail::Config T>
void register_config(const std::string& name, std::string doc,
                     std::initializer_list<std::string_view> required = {}) {
  TypeInfo info = {.doc = std::move(doc)};
  const T defaults{};
  reflection::forEachMember(defaults, [&]<typename M>(std::string_view member, const M& value) {
    info.members.push_back({std::string(member), detail::typeOf<M>(), valueOf(value)});
  });
  detail::pythonName<T>() = detail::registerType(name, std::move(info), required);
}

/// Its enumerators are below 128.
template <detail::Enum E>
void register_enum(const std::string& name) {
  detail::pythonName<E>() = detail::registerType(name, {.enumerators = detail::enumeratorsOf<E>()});
}

} // namespace tw::ops
