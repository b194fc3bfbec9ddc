// What C allows and TPC-C does not, reported as errors of Clang's. The same walk over the tree
// finds the entry function, and adjusts the two things that TPC-C means differently.
#pragma once

#include "tpc/frontend/parse/Dialect.h"

#include <clang/AST/ASTConsumer.h>

namespace tw::tpc::frontend {

struct Entry {
  clang::FunctionDecl* function = nullptr;
  std::vector<Parameter> parameters;
};

/// It must see each declaration before the code generator does.
std::unique_ptr<clang::ASTConsumer> checkRestrictions(clang::ASTContext& context,
                                                      const Dialect& dialect,
                                                      const Options& options, Entry& entry);

} // namespace tw::tpc::frontend
