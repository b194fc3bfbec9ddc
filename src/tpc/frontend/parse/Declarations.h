// Declares an intrinsic at the moment that a source names it. Parsing all of them would take
// longer than the rest of a compilation.
#pragma once

#include "tpc/frontend/parse/Dialect.h"

#include <clang/Sema/ExternalSemaSource.h>

namespace tw::tpc::frontend {

llvm::IntrusiveRefCntPtr<clang::ExternalSemaSource>
declareOnDemand(clang::ASTContext& context, const Dialect& dialect, Arch arch);

/// The name under which the IR will call it, if it was declared here; else empty.
llvm::StringRef labelOf(const clang::FunctionDecl* function);

} // namespace tw::tpc::frontend
