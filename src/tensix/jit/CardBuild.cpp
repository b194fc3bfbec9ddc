#include "tensix/jit/CardBuild.h"

#include "support/Text.h"
#include "tensix/jit/ApiHeaders.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/IR/Module.h>

namespace tw::tensix {
namespace {

using llvm::StringRef;

constexpr size_t kMostRefusals = 20;

/// Clang's warnings whose like stops Metalium's GCC. The last three mark what it no longer has.
constexpr std::string_view kFlags[] = {"array-bounds",
                                       "c++11-narrowing",
                                       "char-subscripts",
                                       "comment",
                                       "constant-conversion",
                                       "division-by-zero",
                                       "enum-compare",
                                       "logical-not-parentheses",
                                       "pre-c++20-compat",
                                       "register",
                                       "reorder-ctor",
                                       "reorder-init-list",
                                       "return-stack-address",
                                       "return-type",
                                       "shift-count-overflow",
                                       "sign-compare",
                                       "switch",
                                       "trigraphs",
                                       "uninitialized",
                                       "unused-label",
                                       "unused-local-typedef",
                                       "unused-result",
                                       "unused-value",
                                       "writable-strings",
                                       "deprecated-declarations",
                                       "deprecated-pragma",
                                       "#warnings"};

/// Parts of C++20 that it accepts all the same, by Clang's words for them.
constexpr std::string_view kExtensions[] = {"template parameter list for lambdas",
                                            "non-type template parameter",
                                            "variadic macro",
                                            "'consteval'",
                                            "'constinit'",
                                            "inline nested namespace",
                                            "aggregate initialization",
                                            "use of function template name"};

/// The headers' own marks begin like this; see TW_REMOVED.
constexpr std::string_view kMark = "Metalium has ";

std::optional<Diagnostic> refusalFor(std::string_view flag, Diagnostic warning) {
  const auto mentions = [&](std::string_view words) { return warning.message.find(words); };
  const size_t mark = mentions(kMark);
  if (flag == "#warnings" && mark != std::string::npos)
    warning = atUsersLine(std::move(warning));
  if (isApiFile(warning.location.file))
    return std::nullopt;
  if (mark != std::string::npos) {
    // Clang has put the name first, in quotes, where the mark has no way to know it.
    std::string rest = warning.message.substr(mark);
    const StringRef name =
        StringRef(warning.message).split('\'').second.split('\'').first.split('<').first;
    if (const size_t gap = rest.find(" ;"); gap != std::string::npos)
      rest.insert(gap + 1, concat('\'', name.str(), '\''));
    warning.message = std::move(rest);
    return warning;
  }
  const bool isExtension =
      flag == "pre-c++20-compat" && llvm::any_of(kExtensions, [&](std::string_view words) {
        return mentions(words) != std::string::npos;
      });
  if (isExtension || flag.starts_with("deprecated"))
    return std::nullopt;
  warning.message.insert(0, "Metalium would not build this: ");
  warning.hint = "it compiles kernels with GCC, as C++17 with -Wall -Werror";
  return warning;
}

} // namespace

std::unique_ptr<llvm::Module> compileAsForCard(cc::Invocation invocation,
                                               llvm::LLVMContext& context,
                                               std::vector<Diagnostic>& refusals) {
  invocation.arguments.emplace_back("-Wno-everything");
  for (const std::string_view flag : kFlags)
    llvm::append_values(invocation.arguments, concat("-W", flag), concat("-Wno-error=", flag));
  invocation.mustSuitGcc17 = std::not_fn(isApiFile);
  invocation.onWarning = [&](std::string_view flag, Diagnostic warning) {
    // A flag turns on others that are grouped under it. Gcc17.h's warnings have none.
    if (refusals.size() < kMostRefusals && (flag.empty() || llvm::is_contained(kFlags, flag)))
      if (std::optional<Diagnostic> refusal = refusalFor(flag, std::move(warning)))
        refusals.push_back(std::move(*refusal));
  };

  try {
    return cc::compile(invocation, context);
  } catch (const Error& error) {
    // Code that was written against other headers may take `uint32_t` for `unsigned int`.
    Diagnostic refusal = atUsersLine(error.diagnostic());
    refusal.message.insert(0, "Metalium would not build this: ");
    refusal.hint = "uint32_t is unsigned long there, and int32_t is long";
    refusal.notes.clear();
    refusals = {std::move(refusal)};
    invocation.arguments.emplace_back("-DTW_INT32_IS_INT");
    try {
      return cc::compile(invocation, context);
    } catch (const Error&) {
      throw Error(error.diagnostic());
    }
  }
}

} // namespace tw::tensix
