// The passes to and within the ttkernel dialect, in the order of the pipeline.
// Each has a source file of its name, which opens with what the pass does.

include "mlir/Pass/PassBase.td"

def ConvertTTLToTTKernel : Pass<"convert-ttl-to-ttkernel", "::mlir::ModuleOp"> {
  let summary = "Lower to loops of Metalium calls";
  let options = [
    Option<"blockMatmul", "use-block-matmul", "bool", "true", "Use matmul_block">,
  ];
  let dependentDialects = ["::tw::ttkernel::TTKernelDialect", "::mlir::arith::ArithDialect",
                           "::mlir::scf::SCFDialect"];
}

def InsertInits : Pass<"ttkernel-insert-inits", "::mlir::ModuleOp"> {
  let summary = "Set up the compute engines wherever what they need changes";
  let dependentDialects = ["::mlir::arith::ArithDialect"];
}

def ShrinkCode : Pass<"ttkernel-shrink-code", "::mlir::ModuleOp"> {
  let summary = "Roll up and outline a kernel that would not fit its processor";
  let options = [Option<"always", "always", "bool", "false", "Whatever the kernel's size">];
  let dependentDialects = ["::mlir::arith::ArithDialect", "::mlir::scf::SCFDialect"];
}

def PlaceTables : Pass<"ttkernel-place-tables", "::mlir::ModuleOp"> {
  let summary = "Move to L1 the tables that would not fit a processor's own memory";
  let dependentDialects = ["::tw::ttkernel::TTKernelDialect", "::mlir::arith::ArithDialect"];
}
