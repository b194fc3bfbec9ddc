#include "ops/kits/formula/Formula.h"

#include "ops/framework/Reflection.h"
#include "support/TileFunctions.h"

namespace tw::ops::formula {
namespace {

/// `arguments` and `parameters` are those of the innermost application.
std::string textOf(const Term& term, const std::vector<std::string>& arguments,
                   const std::vector<double>& parameters) {
  const auto textsOf = [&](const std::vector<Term>& terms) {
    std::vector<std::string> texts;
    texts.reserve(terms.size());
    for (const Term& each : terms)
      texts.push_back(textOf(each, arguments, parameters));
    return texts;
  };
  if (const auto* operand = term.as<Term::Operand>())
    return {static_cast<char>('a' + operand->index)};
  if (const auto* argument = term.as<Term::Argument>())
    return argument->index < arguments.size() ? arguments[argument->index] : "x";
  if (const auto* fill = term.as<Term::Fill>())
    return reflection::numberText(fill->value.valueWith(parameters));
  if (const auto* conversion = term.as<Term::Conversion>())
    return concat(info(conversion->to).name, '(', textOf(conversion->value, arguments, parameters),
                  ')');
  if (const auto* call = term.as<Term::Call>()) {
    std::vector<std::string> parts = textsOf(call->operands);
    for (const Scalar& scalar : call->scalars)
      parts.push_back(reflection::numberText(scalar.valueWith(parameters)));
    return concat(call->function->name, '(', joined(parts, ", "), ')');
  }

  // A long value is named, so that the text of a chain cannot double at each link.
  constexpr size_t kLongestRepeated = 40;
  const Term::Application& application = *term.as<Term::Application>();
  std::vector<std::string> values = textsOf(application.arguments);
  std::string names;
  for (size_t index = 0; index < values.size(); ++index) {
    if (values[index].size() > kLongestRepeated) {
      const std::string name = concat('t', index);
      names += concat(name, " = ", std::exchange(values[index], name), "; ");
    }
  }
  const std::string body = textOf(application.body, values, application.parameters);
  return names.empty() ? body : concat('{', names, body, '}');
}

} // namespace

Term::Term(Node root) : node(std::make_shared<const Node>(std::move(root))) {}

Term Term::operand(uint32_t index) { return Term({Operand{index}}); }

Term Term::argument(uint32_t index) { return Term({Argument{index}}); }

Term Term::fill(Scalar value, bool integer) { return Term({Fill{value, integer}}); }

Term Term::call(std::string_view name, std::vector<Term> operands, std::vector<Scalar> scalars,
                bool integerScalars) {
  const TileFunction* function = findTileFunction(name);
  if (!function || function->operands != operands.size() ||
      function->parameterCount() != scalars.size())
    throw Error(ErrorKind::Type, concat("there is no tile function '", name, "' of ",
                                        counted(operands.size(), "operand"), " and ",
                                        counted(scalars.size(), "scalar")));
  return Term({Call{function, std::move(operands), std::move(scalars), integerScalars}});
}

Term Term::withTemplateArguments(std::string arguments) const {
  Call changed = std::get<Call>(node->kind);
  changed.templateArguments = std::move(arguments);
  return Term({std::move(changed)});
}

Term Term::converted(DataFormat from, DataFormat to) const {
  return Term({Conversion{*this, from, to}});
}

Term Term::applied(std::vector<Term> arguments, std::vector<double> parameters) const {
  if (as<Argument>() && arguments.size() == 1)
    return arguments.front();
  return Term({Application{*this, std::move(arguments), std::move(parameters)}});
}

std::string Term::describe() const { return textOf(*this, {}, {}); }

} // namespace tw::ops::formula
