#include "ops/kits/formula/Activation.h"

#include "ops/framework/Signature.h"
#include "support/TileFunctions.h"

namespace tw::ops {
namespace {

struct Activations {
  struct Entry {
    formula::Function function;
    std::vector<Parameter> parameters;
  };

  std::mutex mutex;
  std::map<std::string, Entry> byName;

  static Activations& get() {
    static Activations all;
    return all;
  }
};

} // namespace

void registerActivation(std::string_view names, const formula::Function& function,
                        const std::vector<Parameter>& parameters) {
  Activations& all = Activations::get();
  const std::scoped_lock lock(all.mutex);
  for (const std::string& name : detail::splitNames(names))
    all.byName.try_emplace(name, function, parameters);
}

formula::Function fastFormOf(std::string_view name, const formula::Function& function) {
  const auto row = std::ranges::find(tileFunctions(), name, &TileFunction::fastFormOf);
  if (row == tileFunctions().end())
    return function;
  return {formula::Float(formula::Term::call(row->name, {formula::x.term}))};
}

std::vector<std::string> activationNames() {
  Activations& all = Activations::get();
  const std::scoped_lock lock(all.mutex);
  const auto names = std::views::keys(all.byName);
  return {names.begin(), names.end()};
}

std::optional<Activation> Argument<Activation>::from(const Value& value) {
  const auto* list = value.get<Value::List>();
  const Value::List parts = list ? *list : Value::List{value};
  const auto* given = parts.empty() ? nullptr : parts.front().get<std::string>();
  if (!given)
    return std::nullopt;
  constexpr std::string_view kSuffix = "_approx";
  const bool hasSuffix = given->ends_with(kSuffix);
  std::string name = given->substr(0, given->size() - (hasSuffix ? kSuffix.size() : 0));
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });

  Activations& all = Activations::get();
  const std::scoped_lock lock(all.mutex);
  const auto found = all.byName.find(name);
  if (found == all.byName.end())
    return std::nullopt;
  const auto& [function, parameters] = found->second;
  // One more may ask for the approximation. Before that, ttnn's sigmoid has a vector mode.
  if (parts.size() - 1 > parameters.size() + (name == "sigmoid" ? 2 : 1))
    return std::nullopt;

  const auto* flag = parts.back().get<bool>();
  const bool fast =
      hasSuffix || (flag ? *flag : Argument<double>::from(parts.back()).value_or(0) != 0);
  Activation activation = {fast ? fastFormOf(name, function) : function};
  for (const Parameter& parameter : parameters) {
    const size_t index = activation.parameters.size() + 1;
    const std::optional<double> number = Argument<double>::from(
        index < parts.size() ? parts[index] : parameter.byDefault.value_or(Value()));
    if (!number)
      return std::nullopt;
    activation.parameters.push_back(*number);
  }
  return activation;
}

} // namespace tw::ops
