#include "ops/framework/Signature.h"

#include "ops/framework/Checks.h"

namespace tw::ops::detail {
namespace {

constexpr int64_t kCommandQueues = 2;

bool has(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

} // namespace

std::string inWords(const std::string& types) {
  std::vector<std::string> words;
  int depth = 0;
  for (size_t begin = 0, i = 0; i <= types.size(); ++i) {
    depth += (types[i] == '[') - (types[i] == ']');
    if (i < types.size() && (depth != 0 || types[i] != '|'))
      continue;
    std::string word = types.substr(begin, i - begin - (i < types.size() ? 1 : 0));
    if (word != "None")
      word.insert(0, word.find_first_of("aeiou") == 0 ? "an " : "a ");
    if (!has(words, word))
      words.push_back(word);
    begin = i + 2;
  }
  return joined(words, " or ");
}

std::vector<std::string> splitNames(std::string_view names) {
  std::vector<std::string> parts;
  for (const auto part : std::views::split(names, '|'))
    parts.emplace_back(part.begin(), part.end());
  return parts;
}

std::vector<std::string> qualifiedNames(std::string_view names) {
  std::vector<std::string> parts = splitNames(names);
  for (std::string& each : parts)
    each.insert(0, each.starts_with("ttnn.") ? "" : "ttnn.");
  return parts;
}

std::vector<Signature::Slot> Signature::sharedSlots() {
  return {{{"memory_config"}, Value(), typeOf<std::optional<MemoryConfig>>(), Role::MemoryConfig},
          {{"dtype"}, Value(), typeOf<std::optional<DataFormat>>(), Role::Dtype},
          {{"output_tensor", "optional_output_tensor", "optional_tensor", "out"},
           Value(),
           typeOf<std::optional<Tensor>>(),
           Role::OutputTensor},
          {{"queue_id", "cq_id"}, Value(0), typeOf<std::optional<int64_t>>(), Role::QueueId}};
}

Signature::Signature(Overload overload)
    : function(std::move(overload.invoke)), overwritesFirst(overload.overwritesFirst) {
  std::vector<Slot> shared = sharedSlots();
  bool positional = true;
  for (const Parameter& parameter : overload.parameters) {
    if (parameter.name == kKeywordsOnly) {
      positional = false;
      continue;
    }
    Slot slot = {.names = splitNames(parameter.name),
                 .byDefault = parameter.byDefault,
                 .positional = positional};
    const auto same = std::ranges::find_if(
        shared, [&](const Slot& each) { return has(each.names, slot.names.at(0)); });
    if (same != shared.end()) {
      slot.names.insert(slot.names.end(), same->names.begin(), same->names.end());
      slot.type = same->type;
      slot.role = same->role;
      slot.byDefault = slot.byDefault ? slot.byDefault : same->byDefault;
      shared.erase(same);
    } else {
      if (own.size() < overload.types.size()) {
        slot.type = overload.types[own.size()];
        slot.isDevice = slot.type.name() == Argument<DevicePtr>::name();
      }
      own.push_back(slots.size());
    }
    slots.push_back(std::move(slot));
  }
  if (own.size() != overload.types.size())
    throw Error(ErrorKind::Type,
                concat("an overload names ", counted(own.size(), "parameter"),
                       " of its own, but its function has ", overload.types.size()));
  slots.insert(slots.end(), shared.begin(), shared.end());
}

std::variant<Signature::Bound, Signature::Mismatch>
Signature::bind(std::span<const Value> arguments, const Keywords& keywords,
                const Output& output) const {
  const size_t positional = std::ranges::count(slots, true, &Slot::positional);
  if (arguments.size() > positional)
    return Mismatch{0, concat("it takes at most ", counted(positional, "positional argument"),
                              ", not ", arguments.size())};
  std::vector<std::optional<Value>> given(arguments.begin(), arguments.end());
  given.resize(slots.size());
  std::optional<std::string> unknown;
  for (const auto& [keyword, value] : keywords) {
    const auto slot =
        std::ranges::find_if(slots, [&](const Slot& each) { return has(each.names, keyword); });
    if (slot == slots.end())
      unknown = unknown.value_or(keyword);
    else if (std::exchange(given[slot - slots.begin()], value))
      return Mismatch{0, concat("'", slot->names.front(), "' is given twice")};
  }

  // An overload that has all the keywords is nearer than any that does not.
  const size_t credit = unknown ? 1 : 1000;
  const auto unknownKeyword = [&](size_t progress) {
    return Mismatch{progress, concat("Tilewright's version has no argument '", *unknown, "'")};
  };
  Bound bound = {.signature = this, .output = output};
  for (size_t i = 0; i < slots.size(); ++i) {
    const Slot& slot = slots[i];
    const bool inOutput = (slot.role == Role::Dtype && output.dtype) ||
                          (slot.role == Role::MemoryConfig && output.memory_config) ||
                          (slot.role == Role::OutputTensor && output.output_tensor);
    if (!given[i] && inOutput)
      continue;
    if (!given[i] && !slot.byDefault)
      return unknown ? unknownKeyword(credit + 2 * i)
                     : Mismatch{credit + 2 * i, concat("'", slot.names.front(), "' is missing")};
    const Value& value = given[i] ? *given[i] : *slot.byDefault;
    if (!slot.type.takes(value) && !(slot.isDevice && value.isNone()))
      return Mismatch{credit + 2 * i + 1, slot.names.front(), slot.type.name(),
                      value.description()};
    if (slot.role == Role::Own)
      bound.values.push_back(value);
    else if (const auto* dtype = value.get<DataFormat>())
      bound.output.dtype = *dtype;
    else if (const auto* memory = value.get<MemoryConfig>())
      bound.output.memory_config = *memory;
    else if (const auto* tensor = value.get<Tensor>())
      bound.output.output_tensor = *tensor;
    else if (const auto* queue = value.get<int64_t>();
             queue && (*queue < 0 || *queue >= kCommandQueues))
      refuse("queue_id", "0 or 1", value.text());
  }
  if (unknown)
    return unknownKeyword(credit + 2 * slots.size());
  if (overwritesFirst) {
    if (bound.output.output_tensor)
      refuse("output_tensor", "None for an operation that works in place", "a tensor");
    bound.output.output_tensor = Argument<Tensor>::from(bound.values.at(0));
  }
  return bound;
}

Signature::Bound Signature::choose(std::span<const Signature> overloads, std::string_view name,
                                   std::span<const Value> arguments, const Keywords& keywords,
                                   const Output& output) {
  std::optional<Mismatch> nearest;
  for (const Signature& overload : overloads) {
    auto result = overload.bind(arguments, keywords, output);
    if (auto* bound = std::get_if<Bound>(&result))
      return std::move(*bound);
    const auto& mismatch = std::get<Mismatch>(result);
    if (!nearest || mismatch.progress > nearest->progress)
      nearest = mismatch;
    else if (mismatch.progress == nearest->progress && !mismatch.expected.empty() &&
             mismatch.got == nearest->got)
      nearest->expected += " | " + mismatch.expected;
  }
  std::vector<std::string> forms;
  for (const Signature& overload : overloads)
    forms.push_back(concat(name, overload.text(false)));
  throw Error(ErrorKind::Type,
              nearest->expected.empty()
                  ? nearest->problem
                  : concat("'", nearest->problem, "' must be ", inWords(nearest->expected),
                           ", not ", nearest->got),
              "call it as " + joined(forms, "\n         or as "));
}

std::string Signature::text(bool withShared) const {
  std::vector<std::string> parts;
  bool positional = true;
  for (const Slot& slot : slots) {
    if (std::exchange(positional, slot.positional) && !slot.positional)
      parts.emplace_back("*");
    if (!withShared && slot.role != Role::Own && !slot.positional)
      continue;
    parts.push_back(concat(slot.names.front(), ": ", slot.type.name(),
                           slot.byDefault ? " = " + slot.byDefault->text() : ""));
  }
  return concat('(', joined(parts, ", "), withShared ? ")" : ", ...)");
}

void Signature::addAliases(std::map<std::string, std::string>& aliases) const {
  for (const Slot& slot : slots)
    for (const std::string& name : slot.names)
      if (slot.role != Role::Own || name != slot.names.front())
        aliases[name] = slot.role == Role::OutputTensor ? "output_tensor" : slot.names.front();
}

} // namespace tw::ops::detail
