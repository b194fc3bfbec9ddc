// Which circular buffer a kernel meant an address to lie in.
#pragma once

namespace llvm {
class Instruction;
class Value;
} // namespace llvm

namespace tw::tensix {

/// The one call that asks for a buffer's pointer, and from whose result `address` is computed on
/// every path, by adding offsets and rounding. Null if there is no such call.
llvm::Instruction* bufferPointerBehind(llvm::Value* address);

} // namespace tw::tensix
