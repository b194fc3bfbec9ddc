// LLVM's errors as ours.
#pragma once

#include "support/Diagnostic.h"

#include <llvm/Support/Error.h>

namespace tw::tensix {

inline void check(llvm::Error error) {
  if (error)
    throw Error(ErrorKind::Runtime, "cannot load a kernel: " + llvm::toString(std::move(error)));
}

template <typename T>
T checked(llvm::Expected<T> result) {
  check(result.takeError());
  return std::forward<T>(*result);
}

} // namespace tw::tensix
