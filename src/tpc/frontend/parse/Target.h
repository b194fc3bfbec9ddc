// The TPC as Clang sees it: the sizes of types and the predefined macros.
#pragma once

#include "tpc/frontend/Options.h"

#include <clang/Basic/TargetInfo.h>

namespace tw::tpc::frontend {

/// Clang attaches options to a target only in its own factory, so our target starts as a copy of
/// this stock one.
inline constexpr const char* kStockTriple = "xtensa";

llvm::IntrusiveRefCntPtr<clang::TargetInfo> makeTarget(const clang::TargetInfo& stock,
                                                       const Options& options);

} // namespace tw::tpc::frontend
