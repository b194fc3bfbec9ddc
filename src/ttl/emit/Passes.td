// The passes that make C++, in the order of the pipeline.
// Each has a source file of its name, which opens with what the pass does.

include "mlir/Pass/PassBase.td"

def ConvertTTKernelToEmitC : Pass<"convert-ttkernel-to-emitc", "::mlir::ModuleOp"> {
  let summary = "Lower to C++ statements";
  let dependentDialects = ["::mlir::emitc::EmitCDialect"];
}

def PrintCpp : Pass<"ttkernel-print-cpp", "::mlir::ModuleOp"> {
  let summary = "Print each kernel's C++ to standard output, after convert-ttkernel-to-emitc";
}
