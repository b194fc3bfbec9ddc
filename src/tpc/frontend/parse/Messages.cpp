#include "tpc/frontend/parse/Messages.h"

#include "tpc/frontend/language/Intrinsics.h"
#include "tpc/frontend/parse/Library.h"

#include <clang/Basic/DiagnosticSema.h>
#include <fmt/format.h>
#include <llvm/Support/Regex.h>

namespace tw::tpc::frontend {
namespace {

namespace diag = clang::diag;

std::string nearestName(llvm::StringRef name, Arch arch) {
  std::vector<std::string> names = libraryNames();
  for (const Intrinsic& intrinsic : intrinsics())
    if (intrinsic.existsOn(arch))
      names.push_back(intrinsic.name);
  std::string nearest;
  unsigned least = std::min<unsigned>(name.size() / 4, 3) + 1;
  for (const std::string& candidate : names)
    if (const unsigned distance = name.edit_distance(candidate, true, least); distance < least) {
      least = distance;
      nearest = candidate;
    }
  return nearest;
}

std::string hintForUnknown(llvm::StringRef name, Arch arch) {
  const Intrinsic* intrinsic = findIntrinsic(name);
  const CType* type = findType(name);
  const std::string nearest = nearestName(name, arch);
  Archs archs = intrinsic ? intrinsic->archs : type ? type->archs() : kEveryArch;
  if (name == "_BFloat16" || name == "half")
    archs = having(name == "half" ? Type::F16 : Type::BF16);
  if (!archs.has(arch))
    return fmt::format("'{}' needs -march={}", name.str(), namesOf(archs));
  if (type)
    return fmt::format(
        "'{}' is not predefined: write '{}'", name.str(),
        namesOf(kNibbles.has(type->lane) ? integerOf(1, isSigned(type->lane)) : type->lane)
            .spelling);
  if (has(arch, Feature::PredicateBit) &&
      llvm::Regex("_mov_dg_|32_x2_|_tnsr_cnvrt_|^cache_.*_addr$|^thread_sync$").match(name))
    return "the intrinsics that only Gaudi3 has are not supported; those of Gaudi2 are";
  if (nearest == name)
    return fmt::format("the library's '{}' is not there for this generation, or is turned off",
                       nearest);
  return nearest.empty() ? "" : fmt::format("did you mean '{}'?", nearest);
}

std::string hintFor(unsigned id, llvm::StringRef message, Arch arch) {
  const llvm::StringRef name = message.split('\'').second.split('\'').first;
  switch (id) {
  case diag::ext_implicit_function_decl_c99:
  case diag::err_undeclared_var_use:
  case diag::err_undeclared_var_use_suggest:
  case diag::err_unknown_typename:
  case diag::err_unknown_typename_suggest:
    return hintForUnknown(name, arch);
  case diag::err_ovl_no_viable_function_in_call:
    if (const Intrinsic* intrinsic = findIntrinsic(name))
      return "it is declared as " + intrinsic->declaration;
    return {};
  default:
    return {};
  }
}

/// Removes the internal layout of predicate types from a message.
std::string withoutPredicateLanes(std::string text) {
  for (size_t at = 0; (at = text.find(" (vector of 32 '", at)) != std::string::npos;) {
    constexpr std::string_view kEnd = "values)";
    const size_t end = text.find(kEnd, at);
    text.erase(at, end == std::string::npos ? 1 : end + kEnd.size() - at);
  }
  return text;
}

} // namespace

Messages::Messages(Job& job) : job(job), printer(stream, options) {
  options.ShowOptionNames = true;
}

void Messages::HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                                const clang::Diagnostic& reported) {
  DiagnosticConsumer::HandleDiagnostic(level, reported);
  const bool hasPlace = reported.getLocation().isValid();
  // The overloads that implement default arguments are internal, so they are not listed.
  if (!hasPlace && reported.getID() == diag::note_ovl_candidate_arity)
    return;
  if (!hasPlace && reported.getID() == diag::note_ovl_candidate_arity_one)
    return;
  printer.HandleDiagnostic(level, reported);
  job.log += withoutPredicateLanes(std::exchange(printed, {}));

  llvm::SmallString<128> message;
  reported.FormatDiagnostic(message);
  Note note{.message = withoutPredicateLanes(message.str().str())};
  if (hasPlace)
    if (const auto at = reported.getSourceManager().getPresumedLoc(reported.getLocation());
        at.isValid())
      note.location = {at.getFilename(), at.getLine(), at.getColumn()};
  if (level < clang::DiagnosticsEngine::Error) {
    if (error && level == clang::DiagnosticsEngine::Note)
      error->notes.push_back(note);
    return;
  }
  const std::string hint = hintFor(reported.getID(), message, job.options.arch);
  if (!hint.empty())
    job.log += "hint: " + hint + '\n';
  if (error)
    error->notes.push_back({note.location, "also: " + note.message});
  else
    error = Diagnostic{ErrorKind::Value, note.location, note.message, {}, hint};
}

void Messages::throwErrors() const {
  if (error)
    throw LoggedError(*error);
}

} // namespace tw::tpc::frontend
