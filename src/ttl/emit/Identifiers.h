// Turns the user's Python names into C++ identifiers that are legal and distinct, and the user's
// text into literals.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <set>
#include <string>

namespace tw::ttl {

/// Keeps what it can of `name`, and avoids C++'s keywords and the names of the kernel API.
std::string identifierFor(llvm::StringRef name);

/// A string literal that holds exactly the bytes of `text`.
std::string quotedText(llvm::StringRef text);

/// The identifiers in scope. A copy serves as an inner scope.
class Identifiers {
public:
  std::string claim(llvm::StringRef name);
  void reserve(llvm::StringRef identifier) { taken.insert(identifier.str()); }
  /// Keeps variables from hiding any part of a name such as `ops::scale<Wide>`.
  void reserveParts(llvm::StringRef name);

private:
  std::set<std::string> taken;
};

} // namespace tw::ttl
