#include "bindings/Checks.h"

#include "bindings/Convert.h"
#include "support/Checks.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <filesystem>

namespace tw::bindings {
namespace nb = nanobind;
namespace {

Diagnostic toDiagnostic(std::string message, nb::handle location, const nb::iterable& notes,
                        std::string hint) {
  Diagnostic diagnostic = {
      .location = toLocation(location), .message = std::move(message), .hint = std::move(hint)};
  for (const nb::handle note : notes)
    diagnostic.notes.push_back({toLocation(note[0]), nb::cast<std::string>(note[1])});
  return diagnostic;
}

} // namespace

nb::str toText(std::string_view bytes) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(bytes.data(), bytes.size(), "replace"));
}

std::string renderWithPythonSources(const Diagnostic& diagnostic) {
  const nb::object getline = nb::module_::import_("linecache").attr("getline");
  return render(diagnostic, [&](const std::string& file, uint32_t line) {
    // Python would keep showing the old lines of a kernel or header that has been edited.
    if (!file.ends_with(".py") && std::filesystem::is_regular_file(file))
      return readSourceLine(file, line);
    const auto text = nb::cast<std::string>(getline(toText(file), line));
    return text.empty() && !std::filesystem::exists(file) ? readSourceLine(file, line) : text;
  });
}

nb::tuple detailsOf(const Diagnostic& diagnostic) {
  const auto placeOf = [](const SourceLocation& place) -> nb::object {
    if (!place.known())
      return nb::none();
    return nb::make_tuple(toText(place.file), place.line, place.column, place.endColumn);
  };
  nb::list notes;
  for (const Note& note : diagnostic.notes)
    notes.append(nb::make_tuple(placeOf(note.location), toText(note.message)));
  return nb::make_tuple(toText(diagnostic.message), placeOf(diagnostic.location), notes,
                        toText(diagnostic.hint));
}

void issueWarning(const Diagnostic& warning) {
  nb::module_::import_("tilewright._checks")
      .attr("issue_warning")(toText(renderWithPythonSources(warning)), warning.check,
                             *detailsOf(warning));
}

void bindChecks(nb::module_& module) {
  using namespace nb::literals;
  module.def(
      "render",
      [](std::string message, nb::handle location, const nb::iterable& notes, std::string hint) {
        return renderWithPythonSources(
            toDiagnostic(std::move(message), location, notes, std::move(hint)));
      },
      "message"_a, "location"_a.none(), "notes"_a, "hint"_a);
  module.def("check_defaults", [] {
    constexpr const char* kDefaults[] = {"warning", "error", "fatal"};
    nb::dict defaults;
    for (const CheckInfo& check : kChecks)
      defaults[nb::cast(check.name)] = kDefaults[check.standard];
    return defaults;
  });
  nb::class_<Severities>(module, "Severities")
      .def(nb::init())
      .def("apply", &Severities::apply)
      .def(
          "report",
          [](const Severities& severities, std::string_view check, std::string message,
             nb::handle location, const nb::iterable& notes, std::string hint) {
            Diagnostic finding = toDiagnostic(std::move(message), location, notes, std::move(hint));
            if (const auto warning = severities.judge(checkNamed(check), std::move(finding)))
              issueWarning(*warning);
          },
          "check"_a, "message"_a, "location"_a.none(), "notes"_a, "hint"_a);
}

} // namespace tw::bindings
