// The TPC as Clang sees it: the sizes of types and the predefined macros.
#pragma once

#include "tpc/frontend/Options.h"

#include <clang/Basic/TargetInfo.h>

namespace tw::tpc::frontend {

/// Clang ties a target to its options only in its own factory, so ours begins as a copy of this.
inline constexpr const char* kStockTriple = "xtensa";

llvm::IntrusiveRefCntPtr<clang::TargetInfo> makeTarget(const clang::TargetInfo& stock,
                                                       const Options& options);

} // namespace tw::tpc::frontend
