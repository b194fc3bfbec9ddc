// Plain structs as bytes, with every member and no list of them to keep current. Only the build
// that wrote the bytes can read them.
#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>

#include <sstream>

namespace cereal {

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wc++26-extensions"
template <typename Archive, typename T>
  requires(std::is_class_v<T> && std::is_aggregate_v<T> && !std::ranges::range<T>)
void serialize(Archive& archive, T& value) {
  auto& [... members] = value;
  archive(members...);
}
#pragma clang diagnostic pop

} // namespace cereal

namespace tw {

template <typename T>
std::string toBytes(const T& value) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive{stream}(value);
  return std::move(stream).str();
}

template <typename T>
T fromBytes(std::string bytes) {
  std::istringstream stream(std::move(bytes));
  T value;
  cereal::BinaryInputArchive{stream}(value);
  return value;
}

} // namespace tw
