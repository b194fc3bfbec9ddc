// Expands each row of Families.cpp over its types and forms.
#include "tpc/frontend/language/Intrinsics.h"

#include "tpc/frontend/language/Families.h"

#include <algorithm>
#include <unordered_map>

namespace tw::tpc::frontend {
namespace {

std::vector<std::string_view> split(std::string_view text, std::string_view separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const size_t end = std::min(text.find(separator), text.size());
    parts.push_back(text.substr(0, end));
    text.remove_prefix(std::min(end + separator.size(), text.size()));
  }
  return parts;
}

/// "float64 a" as its type and its name.
std::pair<std::string_view, std::string_view> declared(std::string_view text) {
  const size_t space = text.rfind(' ');
  return {text.substr(0, space), text.substr(space + 1)};
}

/// One type of a row, in one form.
struct Instance {
  Type type;
  bool isScalar;

  std::string value(Type lane) const {
    if (lane == Type::Bool)
      return isScalar ? "bool" : predicateName(lane);
    return isScalar ? std::string(namesOf(lane).scalar) : vectorName(lane);
  }

  /// A wider value for each lane.
  std::string sums(Type wide) const {
    return isScalar ? value(wide) : vectorName(wide, laneBytes(wide) / laneBytes(type));
  }

  std::string product() const {
    if (isFloat(type))
      return value(type);
    const Type wide = integerOf(4, isSigned(type));
    return isScalar ? value(wide) : vectorName(wide, laneBytes(type) == 1 ? 4 : 2);
  }

  std::string meaning(char letter) const {
    const unsigned bytes = laneBytes(type);
    switch (letter) {
    case 'T':
      return std::string(type == Type::Bool ? "i1" : namesOf(type).tag);
    case 'F':
      return sums(Type::F32);
    case 'S':
      return sums(Type::I32);
    case 'H':
      return sums(integerOf(2, isSigned(type)));
    case 'I':
      return value(integerOf(bytes, true));
    case 'U':
    case 'X':
      return value(integerOf(bytes, false));
    case 'B':
      return isScalar ? "bool" : predicateName(type);
    case 'C':
      return value(Type::I8);
    case 'D':
      return value(Type::U8);
    case 'P':
      return vectorName(type, 2);
    case 'W':
      return product();
    case 'K':
      if (isScalar)
        return value(isFloat(type) && type != Type::F32 ? Type::U8 : Type::I8);
      return value(integerOf(bytes, true));
    default:
      return value(type);
    }
  }

  std::string expand(std::string_view pattern, std::string_view result = {}) const {
    std::string text;
    for (size_t at = 0; at < pattern.size(); ++at) {
      if (pattern[at] != '$')
        text += pattern[at];
      else
        text += pattern[++at] == 'R' ? std::string(result) : meaning(pattern[at]);
    }
    return text;
  }
};

Use useOf(std::string_view name, std::string_view uses, size_t index) {
  if (name == "switches")
    return Use::Switches;
  if (name == "income" || name == "accumulator")
    return Use::Tied;
  if (name == "predicate")
    return Use::Predicate;
  return name == "polarity" ? Use::Polarity : static_cast<Use>(uses[index]);
}

/// `suffix` is "", "_b" or "_vb".
Intrinsic make(const Family& family, Type type, char form, std::string_view suffix) {
  const bool isPlain = form == kPlainForm, isMasked = suffix == "_vb";
  const Instance instance{type, form == kScalarForm || isConfiguration(family.lowering)};
  const std::string_view signature = family.signature;
  const size_t open = signature.find('(');
  const std::string head = instance.expand(signature.substr(0, open));
  const auto [result, stem] = declared(head);

  Intrinsic made{.result = findType(result),
                 .op = family.op,
                 .type = type,
                 .lowering = family.lowering,
                 .implied = family.implied,
                 .archs = family.archs & having(type)};
  if (stem.starts_with('@'))
    made.name = stem.substr(1);
  else
    made.name.append(isPlain ? "" : instance.isScalar ? "s_" : "v_").append(stem);
  made.name += suffix;

  std::string list = instance.expand(signature.substr(open + 1), result);
  list.pop_back();
  if (!isPlain)
    list += isMasked ? ", " + instance.expand(family.mask) + " predicate, bool polarity=0"
                     : ", bool predicate=1, bool polarity=0";
  made.declaration.append(result).append(" ").append(made.name).append("(");
  unsigned position = 0;
  for (const std::string_view text : split(list, ", ")) {
    const size_t equals = std::min(text.find('='), text.size());
    const auto [typeName, name] = declared(text.substr(0, equals));
    const Use use = useOf(name, family.uses, made.parameters.size());
    const bool isOptional = equals < text.size() && (!isMasked || use == Use::Polarity);
    made.declaration.append(position == 0 ? "" : ", ");
    made.declaration.append(isOptional ? text : text.substr(0, equals));
    made.parameters.push_back({findType(typeName.ends_with("**") ? kPointerVariable : typeName),
                               std::string(name), use,
                               std::string(isOptional ? text.substr(equals + 1) : ""), position});
    position += made.parameters.back().type->members;
  }
  made.declaration += ')';

  if (isConvert(made.op) && type != Type::I64)
    made.type = made.parameters.front().type->lane;
  made.archs = made.archs & made.result->archs();
  for (const Intrinsic::Parameter& parameter : made.parameters)
    made.archs = made.archs & parameter.type->archs();
  return made;
}

std::vector<Intrinsic> listIntrinsics() {
  std::vector<Intrinsic> list;
  std::unordered_map<std::string, size_t> places;
  for (const Family& family : families())
    for (const std::string_view tag : split(family.types, " ")) {
      const auto lane = std::ranges::find(laneTypes(), tag, &LaneNames::tag);
      const Type type = lane != laneTypes().end() ? lane->type
                        : tag == "i64"            ? Type::I64
                                                  : Type::Bool;
      // Of two rows with one name, the first gives the signature.
      const auto add = [&](char form, std::string_view suffix) {
        Intrinsic made = make(family, type, form, suffix);
        const auto [place, isNew] = places.try_emplace(made.name, list.size());
        if (isNew)
          list.push_back(std::move(made));
        else
          list[place->second].archs = list[place->second].archs | made.archs;
      };
      for (const char form : family.forms) {
        if (form != kVectorMask)
          add(form, form == kBothMasks || form == kScalarMask ? "_b" : "");
        if (form == kBothMasks || form == kVectorMask)
          add(form, "_vb");
      }
    }
  return list;
}

} // namespace

const Intrinsic::Parameter* Intrinsic::find(Use use) const {
  const auto found = std::ranges::find(parameters, use, &Parameter::use);
  return found == parameters.end() ? nullptr : &*found;
}

unsigned Intrinsic::requiredArguments() const {
  return std::ranges::count(parameters, "", &Parameter::fallback);
}

std::span<const Intrinsic> intrinsics() {
  static const std::vector<Intrinsic> list = listIntrinsics();
  return list;
}

const Intrinsic* findIntrinsic(std::string_view name) {
  static const auto byName = [] {
    std::unordered_map<std::string_view, const Intrinsic*> map;
    for (const Intrinsic& intrinsic : intrinsics())
      map[intrinsic.name] = &intrinsic;
    return map;
  }();
  const auto found = byName.find(name);
  return found == byName.end() ? nullptr : found->second;
}

} // namespace tw::tpc::frontend
