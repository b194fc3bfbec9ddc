// Turns the user's Python names into C++ identifiers that are legal and distinct.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <set>
#include <string>

namespace tw::ttl {

/// Keeps what it can of `name`, and avoids C++'s keywords and the names of the kernel API.
std::string identifierFor(llvm::StringRef name);

/// The identifiers in scope. A copy serves as an inner scope.
class Identifiers {
public:
  std::string claim(llvm::StringRef name);
  void reserve(llvm::StringRef identifier) { taken.insert(identifier.str()); }

private:
  std::set<std::string> taken;
};

} // namespace tw::ttl
