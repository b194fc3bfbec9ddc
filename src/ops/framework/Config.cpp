#include "ops/framework/Config.h"

#include "ops/framework/Checks.h"
#include "ops/framework/Session.h"
#include "ops/framework/Signature.h"

#include <deque>

namespace tw::ops {
namespace {

/// It grows only within `Registration`s, which the registry runs one at a time.
std::deque<TypeInfo>& types() {
  static auto& all = *new std::deque<TypeInfo>; // Its functions may be unloaded before it.
  return all;
}

template <typename T>
std::optional<std::array<T, 2>> pairOf(const Value& value) {
  return Argument<std::array<T, 2>>::from(value);
}

} // namespace

std::optional<GridSize> Argument<GridSize>::from(const Value& value) {
  const auto pair = pairOf<uint16_t>(value);
  return pair ? std::optional(GridSize{(*pair)[0], (*pair)[1]}) : std::nullopt;
}

std::optional<tensix::Coord> Argument<tensix::Coord>::from(const Value& value) {
  const auto pair = pairOf<uint8_t>(value);
  return pair ? std::optional(tensix::Coord{(*pair)[0], (*pair)[1]}) : std::nullopt;
}

std::optional<Cores> Argument<Cores>::from(const Value& value) {
  const auto pairs = Argument<std::vector<std::array<uint8_t, 2>>>::from(value);
  if (!pairs)
    return std::nullopt;
  Cores cores;
  for (const auto [x, y] : *pairs)
    cores.push_back({x, y});
  return cores;
}

std::string detail::registerType(const std::string& names, TypeInfo info,
                                 std::initializer_list<std::string_view> required) {
  info.names = qualifiedNames(names);
  for (const std::string_view name : required) {
    const auto member = std::ranges::find(info.members, name, &TypeInfo::Member::name);
    if (member == info.members.end())
      throw Error(ErrorKind::Value,
                  concat("cannot register '", names, "': it has no member '", name, "'"));
    member->byDefault.reset();
  }
  return types().emplace_back(std::move(info)).names.front();
}

std::vector<const TypeInfo*> registeredTypes() {
  registeredOperations();
  std::vector<const TypeInfo*> all;
  for (const TypeInfo& type : types())
    all.push_back(&type);
  return all;
}

void checkMember(const TypeInfo& config, size_t index, const Value& value) {
  const TypeInfo::Member& member = config.members.at(index);
  if (!member.type.takes(value))
    throw Error(ErrorKind::Type,
                concat(config.names.front(), ": '", member.name, "' must be ",
                       detail::inWords(member.type.name()), ", not ", value.description()));
}

} // namespace tw::ops
