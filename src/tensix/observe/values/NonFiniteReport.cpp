// The end of --check-values: searches the outputs, and tells the story of what it finds there.

#include "support/Text.h"
#include "tensix/observe/values/NonFinite.h"
#include "tensix/run/Core.h"

#include <cmath>

namespace tw::tensix {

const char* NonFiniteTracer::nameOf(float value) {
  if (std::isnan(value))
    return "a NaN";
  return value > 0 ? "an infinity" : "a negative infinity";
}

std::string NonFiniteTracer::digitsOf(float value) {
  return std::isnan(value) ? "nan" : concat(value);
}

Note NonFiniteTracer::describe(const Origin* origin, float value,
                               const SourceLocation& launch) const {
  if (!origin)
    return {launch, concat(nameOf(value), " is copied from L1 that nothing has written")};
  if (!origin->processor)
    return {launch, concat(nameOf(value), " is already in ", pages.describe(*origin->page),
                           " when the launch begins")};
  return {origin->processor->locate(origin->site),
          concat(origin->what.empty() ? concat(nameOf(value), " is stored here") : origin->what,
                 ", in ", origin->processor->describe())};
}

std::optional<Diagnostic> NonFiniteTracer::checkOutputs(const SourceLocation& launch) const {
  struct Finding {
    const Origin* origin;
    float value;
    float actual;      ///< What the output holds in its place.
    std::string place; ///< Of the first element.
    uint64_t count = 0;
  };
  std::vector<const Page*> outputs;
  for (const Page& page : pages.all())
    if (page.written && !isInteger(pages.tensorOf(page).contents.format))
      outputs.push_back(&page);
  std::ranges::sort(outputs, {},
                    [](const Page* page) { return std::pair(page->tensor, page->index); });

  // One finding for each line of the user's, and for each input.
  std::vector<Finding> findings;
  std::map<std::tuple<std::string, uint32_t, uint32_t>, size_t> byPlace;
  std::map<const Origin*, size_t> byOrigin;
  const auto placeOf = [](const Origin* origin) -> decltype(byPlace)::key_type {
    if (!origin || !origin->processor)
      return {"", 0, origin ? origin->page->tensor + 1 : 0};
    const SourceLocation location = origin->processor->locate(origin->site);
    return {location.file, location.line, location.column};
  };
  for (const Page* page : outputs) {
    const DataFormat format = pages.tensorOf(*page).contents.format;
    std::vector<float> values(pages.elementsOf(*page));
    readValues(page->bytes, format, values);
    if (std::ranges::all_of(values, [](float value) { return std::isfinite(value); }))
      continue;
    std::vector<float> actual(values.size());
    decodeElements(page->bytes, format, actual);
    std::vector<const Origin*> found(values.size());
    readOrigins(page->bytes, format, found);
    for (uint32_t i = 0; i < values.size(); ++i) {
      const std::vector<uint32_t> coordinates =
          std::isfinite(values[i]) ? std::vector<uint32_t>()
                                   : coordinatesIn(pages.tensorOf(*page), page->index, i);
      if (coordinates.empty())
        continue;
      const auto [known, isNew] = byOrigin.try_emplace(found[i]);
      if (isNew)
        known->second = byPlace.try_emplace(placeOf(found[i]), findings.size()).first->second;
      if (known->second == findings.size())
        findings.push_back(
            {found[i], values[i], actual[i],
             concat("element [", joined(coordinates, ", "), "], in ", pages.describe(*page))});
      ++findings[known->second].count;
    }
  }
  if (findings.empty())
    return std::nullopt;

  constexpr size_t kMostFindings = 4;
  constexpr size_t kMostCauses = 4;
  std::vector<Note> story;
  for (const Finding& finding :
       std::span(findings).first(std::min(findings.size(), kMostFindings))) {
    story.push_back(describe(finding.origin, finding.value, launch));
    story.push_back(
        {{},
         concat("it reaches the output as ", digitsOf(finding.actual), " at ", finding.place,
                finding.count == 1
                    ? ""
                    : concat(", and ", counted(finding.count - 1, "more element")))});
    const Origin* cause = finding.origin ? finding.origin->cause : nullptr;
    for (size_t depth = 0; cause && depth < kMostCauses; cause = cause->cause, ++depth) {
      story.push_back(describe(cause, INFINITY, launch));
      story.back().message.insert(0, "before that, ");
    }
  }
  if (findings.size() > kMostFindings)
    story.push_back(
        {{}, concat("others come from ", counted(findings.size() - kMostFindings, "more place"))});
  return Diagnostic{.location = story.front().location,
                    .message = story.front().message,
                    .notes = {story.begin() + 1, story.end()},
                    .hint = std::isfinite(findings.front().actual)
                                ? "the output only looks finite: the chip's matrix unit takes an "
                                  "infinity for a large number, and has no NaN"
                                : ""};
}

} // namespace tw::tensix
