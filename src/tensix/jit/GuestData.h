// Gives a guest module's globals and functions their guest addresses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace tw::tensix {

struct GuestData {
  std::vector<std::byte> statics;
  std::vector<llvm::Function*> constructors;
  /// Those whose address is taken; the n-th has the address `guest::kFunctionBase + n`.
  std::vector<llvm::Function*> addressed;
};

/// Afterwards the module has no global variables, and names a function only to call it.
GuestData placeGlobals(llvm::Module& module);

} // namespace tw::tensix
