// Metalium builds kernels with GCC, as C++17 with -Wall -Werror, against its latest headers.
// Tilewright accepts more than that, and this says where.
#pragma once

#include "cc/Compile.h"

namespace tw::tensix {

/// Compiles as `cc::compile` does, and adds to `refusals` what would stop Metalium's build.
std::unique_ptr<llvm::Module> compileAsForCard(cc::Invocation invocation,
                                               llvm::LLVMContext& context,
                                               std::vector<Diagnostic>& refusals);

} // namespace tw::tensix
