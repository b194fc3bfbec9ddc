#include "support/Checks.h"

#include "support/Text.h"

#include <algorithm>

namespace tw {
namespace {

constexpr std::array<std::string_view, 3> kSeverities = {"off", "warning", "error"};

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

} // namespace

Check checkNamed(std::string_view name, std::string_view origin) {
  const auto* found = std::ranges::find(kChecks, name, &CheckInfo::name);
  if (found != kChecks.end())
    return static_cast<Check>(found - kChecks.begin());
  std::vector<std::string_view> names(kChecks.size());
  std::ranges::transform(kChecks, names.begin(), &CheckInfo::name);
  std::ranges::sort(names);
  throw Error(ErrorKind::Value, concat("there is no check named '", name, "', in ", origin),
              "the checks are " + joined(names, ", "));
}

Severities::Severities() {
  std::ranges::transform(kChecks, levels.begin(), [](const CheckInfo& check) {
    return check.standard == CheckInfo::Warning ? Severity::Warning : Severity::Error;
  });
}

void Severities::apply(std::string_view settings, std::string_view origin) {
  std::istringstream list{std::string(settings)};
  for (std::string item; std::getline(list, item, ',');) {
    const std::string_view setting = trimmed(item);
    if (setting == "strict")
      std::ranges::replace(levels, Severity::Warning, Severity::Error);
    if (setting.empty() || setting == "strict")
      continue;
    const size_t equals = std::min(setting.find('='), setting.size() - 1);
    const auto* level = std::ranges::find(kSeverities, trimmed(setting.substr(equals + 1)));
    if (level == kSeverities.end())
      throw Error(ErrorKind::Value,
                  concat("'", setting, "' in ", origin, " is not a setting of a check"),
                  "write NAME=error, NAME=warning or NAME=off, with commas between them");
    const auto severity = static_cast<Severity>(level - kSeverities.begin());
    if (const std::string_view name = trimmed(setting.substr(0, equals)); name == "all")
      levels.fill(severity);
    else
      levels[static_cast<size_t>(checkNamed(name, origin))] = severity;
  }
}

std::optional<Diagnostic> Severities::judge(Check check, Diagnostic finding) const {
  if ((*this)[check] == Severity::Error || info(check).standard == CheckInfo::Fatal)
    stop(check, std::move(finding));
  if ((*this)[check] == Severity::Off)
    return std::nullopt;
  finding.isWarning = true;
  return foundBy(check, std::move(finding));
}

void Severities::stop(Check check, Diagnostic finding) const {
  if ((*this)[check] != Severity::Error)
    finding.notes.push_back(
        {.message = "the launch cannot go on from here, whatever the severity of this check"});
  throw Error(foundBy(check, std::move(finding)));
}

} // namespace tw
