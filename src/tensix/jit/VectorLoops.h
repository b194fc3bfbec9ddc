// Tenstorrent's compiler fuses a product with a sum only within straight code. It unrolls a loop of
// a few turns, which is then straight, and no other. This marks those others for the simulator.
#pragma once

namespace llvm {
class Instruction;
class Module;
} // namespace llvm

namespace tw::tensix {

/// A call of SFPI code; see vector_abi.h.
bool isVectorCall(const llvm::Instruction& instruction);

/// Before the guest lowering.
void markVectorLoops(llvm::Module& module);

} // namespace tw::tensix
