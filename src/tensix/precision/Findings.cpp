// The text of the report; docs/reference/precision.md explains it.

#include "tensix/precision/Findings.h"

#include "support/Text.h"
#include "support/TileFunctions.h"

#include <fmt/format.h>

#include <cmath>
#include <filesystem>

namespace tw::tensix::precision {
namespace {

constexpr size_t kMostInFull = 10; ///< Kinds of launches.
constexpr size_t kMostRoundings = 8;
/// A rounding with less of the whole error than this adds under a thousandth to it.
constexpr double kNegligible = 0.04;

/// Two significant digits.
std::string percent(double share) {
  if (share < kSmallestError)
    return "<0.0001%";
  if (share >= 1e4)
    return fmt::format("{:.1e}%", 100 * share);
  const int exponent = static_cast<int>(std::floor(std::log10(100 * share / 0.995)));
  return fmt::format("{:.{}f}%", 100 * share, std::max(0, 1 - exponent));
}

std::string placeOf(const SourceLocation& location) {
  if (!location.known())
    return "an unknown line";
  return concat(std::filesystem::path(location.file).filename().string(), ':', location.line);
}

std::string nameOf(MathFidelity fidelity) {
  return fidelity == MathFidelity::LoFi ? "LoFi" : concat("HiFi", static_cast<int>(fidelity));
}

std::string describe(const Rounding& rounding, Author author) {
  const std::string operations = joined(rounding.operations, ", ");
  if (rounding.kind == Rounding::Kind::Pack) {
    const std::string_view format = info(rounding.format).name;
    const char* verb = std::ranges::count(rounding.operations, "a sum") != 0 ? "adding" : "storing";
    if (author == Author::Library)
      return concat(verb, " as ", format);
    return concat(verb, " to ",
                  rounding.isHidden ? "a buffer of the compiler's"
                                    : concat("'", rounding.subject, "'"),
                  " as ", format);
  }
  return concat(rounding.kind == Rounding::Kind::Approximation ? "the fast form of " : "",
                operations, rounding.fidelity ? " at " + nameOf(*rounding.fidelity) : "",
                rounding.narrowDst ? " in a 16-bit DST" : "",
                rounding.cutsFloat32 && !rounding.narrowDst ? ", with float32 cut to TF32" : "");
}

std::string describeFormat(const Change& change, const Findings& findings) {
  const Author author = findings.author;
  const std::string type = concat("ttnn.", info(change.format).name);
  const std::string buffer = concat("'", change.subject, "' (", placeOf(change.location), ")");
  if (author == Author::Library)
    return "dtype=" + type;
  std::vector<std::string> lines;
  for (const Rounding& pack : findings.roundings)
    if (pack.isHidden && change.bearsOn(pack) &&
        (lines.empty() || pack.isHarmless || pack.error >= kSmallestError))
      lines.push_back(placeOf(pack.line));
  if (!lines.empty())
    return concat("ttl.math.typecast(..., ", type, ") on an operand at ", joined(lines, ", "));
  const std::string tensor = change.tensor.empty() ? "" : " and for the tensor " + change.tensor;
  if (author == Author::Compiler)
    return concat(type, " for ", buffer, tensor);
  return concat("data_format=", type, change.unpacksToDst ? " and UnpackToDestFp32" : "", " for ",
                buffer, tensor);
}

/// TT-Lang's own functions are accurate, so an approximation in its operations is in C++ too.
std::string wayToAccurateForm(const std::string& name, const Findings& findings) {
  if (findings.author == Author::Library)
    return findings.name == "ttnn." + name ? "fast_and_approximate_mode=False"
                                           : concat('"', name, "\" as the activation");
  const TileFunction& function = *findTileFunction(name);
  if (function.form == TileFunction::Form::FastByConfig)
    return "math_approx_mode=False";
  return concat("false for the approximation of ", function.call, " and its init");
}

std::string describe(const Change& change, const Findings& findings) {
  const Author author = findings.author;
  switch (change.kind) {
  case Change::Kind::WideDst:
    return concat("fp32_dest_acc_en=True", change.needsFullSync ? ", dst_full_sync_en=True" : "");
  case Change::Kind::Fidelity:
    if (author == Author::Compiler)
      return concat("math_fidelity=\"", nameOf(change.fidelity), '"');
    return concat("math_fidelity=ttnn.MathFidelity.", nameOf(change.fidelity),
                  author == Author::Library ? " in compute_kernel_config" : "");
  case Change::Kind::Accurate:
    return concat("the accurate ", change.subject, " at ", placeOf(change.location), ": ",
                  wayToAccurateForm(change.subject, findings));
  case Change::Kind::Format:
    return describeFormat(change, findings);
  case Change::Kind::UnpackToDst:
    return concat("UnpackToDestFp32 in unpack_to_dest_mode for '", change.subject, "'");
  }
  return "";
}

std::string describe(const OutputError& output, Author author) {
  std::string text = concat("  ", author == Author::Library ? "The result" : output.name);
  if (output.error < kSmallestError)
    text += " agrees with the exact run";
  else
    text += fmt::format(" is off by {}, and most at [{}]: {:.6g} for {:.6g}", percent(output.error),
                        joined(output.worstElement, ", "), output.value, output.exactValue);
  if (output.nonFinite != 0)
    text += concat("\n  That leaves out ", counted(output.nonFinite, "element"),
                   " that only one of the runs has finite; try --check-values");
  return text + '\n';
}

std::string headingOf(const Findings& findings, std::span<const Findings* const> all) {
  // One call may launch several programs.
  const bool namesKernel = std::ranges::any_of(all, [&](const Findings* other) {
    return other->name == findings.name && other->location == findings.location &&
           other->kernel != findings.kernel;
  });
  const std::string start =
      concat(findings.name, " at ", placeOf(findings.location),
             namesKernel ? concat(", kernel '", findings.kernel, "'") : "", ": ");
  const std::string cycles = fmt::format("{} cycles\n", fmt::group_digits(findings.outcome.cycles));
  if (findings.launches == 1)
    return start + cycles;
  const std::string least = percent(findings.leastError);
  const std::string greatest = percent(findings.greatestError);
  return concat(start, findings.launches, " launches, off by ", least,
                least == greatest ? "" : " to " + greatest, ". Launch ", findings.number, ": ",
                cycles);
}

std::string sourceOf(const SourceLocation& location) {
  constexpr size_t kLongest = 90;
  std::string text = readSourceLine(location.file, location.line);
  text.erase(0, text.find_first_not_of(" \t"));
  text.erase(text.find_last_not_of(" \t\r") + 1);
  return text.size() > kLongest ? text.substr(0, kLongest - 3) + "..." : text;
}

std::string tableOfRoundings(const Findings& findings) {
  const std::span<const Rounding> all = findings.roundings;
  size_t count = 0;
  while (count < std::min(all.size(), kMostRoundings) &&
         all[count].error >= kNegligible * findings.outcome.error)
    ++count;
  if (count == 0)
    return "";
  size_t width = 0;
  for (const Rounding& rounding : all.first(count))
    width = std::max(width, placeOf(rounding.line).size());

  std::string text = fmt::format("\n  {:>8}  {:{}}  what rounds\n", "error", "line", width);
  for (const Rounding& rounding : all.first(count)) {
    std::vector<size_t> numbers;
    for (size_t i = 0; i < findings.remedies.size(); ++i)
      if (findings.remedies[i].change.bearsOn(rounding))
        numbers.push_back(i + 1);
    text += fmt::format("  {:>8}  {:{}}  {}{}\n", percent(rounding.error), placeOf(rounding.line),
                        width, describe(rounding, findings.author),
                        numbers.empty() ? "" : concat(" (see ", joined(numbers, ", "), ')'));
    // All of a library's roundings are on one line.
    const bool quotes = findings.author != Author::Library || &rounding == &all[count - 1];
    if (const std::string source = quotes ? sourceOf(rounding.line) : ""; !source.empty())
      text += fmt::format("{:12}| {}\n", "", source);
  }
  const auto rest = std::ranges::count_if(
      all.subspan(count), [](const Rounding& each) { return each.error >= kSmallestError; });
  if (rest != 0)
    text +=
        fmt::format("  {:>8}  {}\n", percent(all[count].error),
                    rest == 1 ? "from one more" : concat("or less from each of ", rest, " more"));
  return text;
}

std::string columnsOf(const std::optional<Outcome>& outcome, const Outcome& now, bool isEstimate) {
  if (!outcome)
    return fmt::format("{:>9} {:>8}", "fails", "");
  const double more =
      100 * (static_cast<double>(outcome->cycles) / static_cast<double>(now.cycles) - 1);
  const char* mark = isEstimate ? "~" : "";
  const bool isBound = outcome->error < kSmallestError;
  const bool isSmall = std::abs(more) < 9.95;
  return fmt::format("{:>9} {:>8}", (isBound ? "" : mark) + percent(outcome->error),
                     fmt::format("{}{:+.{}f}%", mark, more, isSmall ? 1 : 0));
}

std::string tableOfRemedies(const Findings& findings) {
  std::string text;
  if (!findings.remedies.empty())
    text = fmt::format("\n     {:>18}  {:>18}\n     {:>9} {:>8}  {:>9} {:>8}  change\n",
                       "by itself", "with those above", "error", "cycles", "error", "cycles");
  bool isEstimate = false;
  for (size_t number = 0; const Remedy& remedy : findings.remedies) {
    isEstimate |= remedy.change.isEstimate();
    text += fmt::format("  {}. {}  {}  {}\n", ++number,
                        columnsOf(remedy.alone, findings.outcome, remedy.change.isEstimate()),
                        columnsOf(remedy.withEarlier, findings.outcome, isEstimate),
                        describe(remedy.change, findings));
  }
  if (findings.remedies.empty() && findings.outcome.error >= kSmallestError)
    text += "\n  No setting or format that was tried makes it more accurate.\n";
  for (const Obstacle& obstacle : findings.obstacles)
    text += concat("  It fails with ", describe(obstacle.change, findings), ": ", obstacle.reason,
                   '\n');
  return text;
}

bool isAccurate(const Findings* findings) {
  return findings->failure.empty() && findings->greatestError < kSmallestError &&
         std::ranges::none_of(findings->outputs, &OutputError::nonFinite);
}

} // namespace

std::string describe(std::vector<const Findings*> kinds) {
  if (kinds.empty())
    return "Precision: no launch has computed anything.\n";
  uint64_t accurate = 0;
  uint64_t withoutFloats = 0;
  for (const Findings* findings : kinds)
    if (isAccurate(findings))
      (findings->outputs.empty() ? withoutFloats : accurate) += findings->launches;
  std::erase_if(kinds, isAccurate);
  std::ranges::sort(kinds, std::greater(),
                    [](const Findings* findings) { return findings->outcome.error; });

  std::string text =
      "Precision: each launch against an exact run on its own inputs. An error is the output's\n"
      "relative RMS error; a line's is that with only this line rounding. ~ marks an estimate.\n";
  for (size_t number = 0; const Findings* findings : kinds) {
    text += '\n' + headingOf(*findings, kinds);
    for (const OutputError& output : findings->outputs)
      text += describe(output, findings->author);
    if (!findings->failure.empty())
      text += concat(
          "  It cannot be measured, since it fails with other values: ", findings->failure, '\n');
    else if (++number <= kMostInFull)
      text += tableOfRoundings(*findings) + tableOfRemedies(*findings);
  }
  const auto launches = [](uint64_t count) {
    return concat(count, count == 1 ? " launch" : " launches");
  };
  if (accurate != 0)
    text += concat("\nAs accurate as the exact run: ", launches(accurate), '\n');
  if (withoutFloats != 0)
    text += concat("\nWithout an output of floats to compare: ", launches(withoutFloats), '\n');
  return text;
}

} // namespace tw::tensix::precision
