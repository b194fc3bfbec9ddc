// The passes within the ttl dialect, in the order of the pipeline.
// Each has a source file of its name, which opens with what the pass does.

include "mlir/Pass/PassBase.td"

def SplitThreads : Pass<"ttl-split-threads", "::mlir::ModuleOp"> {
  let summary = "Make three concurrent kernels of a unified body";
}

def LendBlocks : Pass<"ttl-lend-blocks"> {
  let summary = "Let each call of the user's C++ use the blocks that its kernel holds";
}

def TagSignposts : Pass<"ttl-tag-signposts"> {
  let summary = "Note in each expression's location the signposts that it was written in";
}

def TagDstPrints : Pass<"ttl-tag-dst-prints"> {
  let summary = "Note in each expression's location the prints of its value";
}

def VerifyBlocks : Pass<"ttl-verify-blocks"> {
  let summary = "Check that each block is used only while it is held and no copy is in flight";
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect"];
}

def CheckNeverPopped : Pass<"ttl-check-never-popped", "::mlir::ModuleOp"> {
  let summary = "Find the buffers that fill up because blocks are copied out but never popped";
}

def InsertCopyWait : Pass<"ttl-insert-copy-wait"> {
  let summary = "Await each copy that the program does not";
}

def FindSums : Pass<"ttl-find-sums", "::mlir::ModuleOp"> {
  let summary = "Mark the sums that loops build, so that they are kept in 32 bits";
  let options = [Option<"narrow", "narrow", "bool", "false", "Keep them in their own type">];
}

def SetComputeKernelConfig : Pass<"ttl-set-compute-kernel-config"> {
  let summary = "Choose the width of DST";
  let options = [
    Option<"reduceFullFp32", "reduce-full-fp32", "bool", "true", "Prefer 32 bits for reductions">,
    Option<"matmulFullFp32", "matmul-full-fp32", "bool", "true", "Prefer 32 bits for matmuls">,
    Option<"allowHidden", "compiler-dfbs", "bool", "true", "The compiler may add buffers">,
  ];
}

def MaterializeLoopState : Pass<"ttl-materialize-loop-state", "::mlir::ModuleOp"> {
  let summary = "Carry blocks through loops and out of branches in hidden buffers";
  let options = [Option<"allowHidden", "compiler-dfbs", "bool", "true",
                        "A sum in a reserved block may move to a buffer of float32">];
}

def InsertCbSync : Pass<"ttl-insert-cb-sync"> {
  let summary = "Release each block that the program does not";
}

def CoalesceDfbAcquires : Pass<"ttl-coalesce-dfb-acquires", "::mlir::ModuleOp"> {
  let summary = "Let a kernel hold several blocks of one buffer";
}

def PlanPipes : Pass<"ttl-plan-pipes", "::mlir::ModuleOp"> {
  let summary = "Check that sends and receives agree, and give each pipe its semaphores";
  let options = [
    Option<"globalOnly", "pipe-global-semaphores-only", "bool", "false", "Use no semaphore ids">,
  ];
}

def WidenIntegers : Pass<"ttl-widen-integers", "::mlir::ModuleOp"> {
  let summary = "Make integers of 8 and 16 bits wrap, although DST computes with 32";
}

def StageTopK : Pass<"ttl-stage-topk", "::mlir::ModuleOp"> {
  let summary = "Give each top-k buffers for its operands, its sorted runs and its results";
}

def InsertIntermediateDfbs : Pass<"ttl-insert-intermediate-dfbs", "::mlir::ModuleOp"> {
  let summary = "Stage in hidden buffers the values that cannot stay in DST";
  let options = [
    Option<"fpuFloat32", "fpu-float32", "bool", "false", "Any op may read float32 as TF32">,
    Option<"copiesShared", "copy-shared-float32", "bool", "true",
           "Copy float32 for a matmul or a reduction if other arithmetic reads it too">,
  ];
}

def ConvertTTLToCompute : Pass<"convert-ttl-to-compute"> {
  let summary = "Fuse the expression behind each store into one tile program";
}

def SelectFpu : Pass<"ttl-select-fpu", "::mlir::ModuleOp"> {
  let summary = "Move arithmetic on loads to the FPU, and choose how float32 is unpacked";
  let options = [
    Option<"enable", "enable-fpu-binary-ops", "bool", "true", "Use the FPU for add, sub and mul">,
    Option<"fpuFloat32", "fpu-float32", "bool", "false", "Also for float32, which it cuts to TF32">,
  ];
}

def KeepSumsInDst : Pass<"ttl-keep-sums-in-dst", "::mlir::ModuleOp"> {
  let summary = "Keep a loop's sum of products in DST where it fits";
}

def CheckPrecision : Pass<"ttl-check-precision", "::mlir::ModuleOp"> {
  let summary = "Say where a loop's sum or float32 arithmetic loses bits after all";
  let options = [
    Option<"strict", "strict-f32-acc", "bool", "false", "For sums, as an error">,
    Option<"fpuFloat32", "fpu-float32", "bool", "false", "Any op may read float32 as TF32">,
  ];
}

def FitDstWidth : Pass<"ttl-fit-dst-width", "::mlir::ModuleOp"> {
  let summary = "Move tiles with narrow elements into and out of DST in ways that work on the chip";
}

def AssignDst : Pass<"ttl-assign-dst"> {
  let summary = "Give each tile a slot of DST, splitting programs that need too many";
  let options = [
    Option<"capacity", "dst-capacity", "unsigned", "0", "Slots to use; 0 is all of a section">,
    Option<"separateOutputRegion", "separate-output-region", "bool", "false",
           "Place outputs after the footprint of everything else">,
  ];
}

def SubblockComputeForDst : Pass<"ttl-subblock-compute-for-dst"> {
  let summary = "Let as many tiles share a section as fit";
}

def PlaceSignposts : Pass<"ttl-place-signposts"> {
  let summary = "Move into tile programs the signposts that hold part of one";
}

def PlacePrints : Pass<"ttl-place-prints", "::mlir::ModuleOp"> {
  let summary = "Move prints of DST into tile programs, and settle what the others can show";
}

def FinalizeDfbIndices : Pass<"ttl-finalize-dfb-indices", "::mlir::ModuleOp"> {
  let summary = "Share buffers whose lifetimes are disjoint, and number all buffers";
  let options = [
    Option<"budget", "l1-budget-override", "unsigned", "0", "Bytes of L1; 0 is the chip's">,
    Option<"reuseUserBuffers", "reuse-user-dfbs", "bool", "true", "Share the user's too, if needed">,
  ];
}

def PlanBarriers : Pass<"ttl-plan-barriers", "::mlir::ModuleOp"> {
  let summary = "Check resets and reconfigurations, and overlay the buffers of different phases";
  let options = [
    Option<"reuse", "reuse-user-dfbs", "bool", "true", "Let buffers share memory and indices">,
  ];
}

def ValidateCbBudget : Pass<"ttl-validate-cb-budget", "::mlir::ModuleOp"> {
  let summary = "Check that the buffers fit the chip";
  let options = [
    Option<"budget", "l1-budget-override", "unsigned", "0", "Bytes of L1; 0 is the chip's">,
    Option<"allowHidden", "compiler-dfbs", "bool", "true", "Accept the compiler's own buffers">,
  ];
}
