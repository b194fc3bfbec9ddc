// Enumerations that both dialects use.

#ifndef TW_COMMON_TD
#define TW_COMMON_TD

include "mlir/IR/EnumAttr.td"

let cppNamespace = "::tw::ttl" in {

def Part : I64EnumAttr<"Part", "the part of a tile that a broadcast reads or a reduction writes", [
  I64EnumAttrCase<"Whole", 0, "whole">, I64EnumAttrCase<"Row", 1, "row">,
  I64EnumAttrCase<"Column", 2, "column">, I64EnumAttrCase<"Element", 3, "element">]>;

def FpuKind : I64EnumAttr<"FpuKind", "element-wise arithmetic of the matrix unit", [
  I64EnumAttrCase<"Add", 0, "add">, I64EnumAttrCase<"Sub", 1, "sub">,
  I64EnumAttrCase<"Mul", 2, "mul">]>;

def Thread : I64EnumAttr<"Thread", "a compute processor, numbered as by COMPILE_FOR_TRISC", [
  I64EnumAttrCase<"Unpack", 0, "unpack">, I64EnumAttrCase<"Math", 1, "math">,
  I64EnumAttrCase<"Pack", 2, "pack">]>;

}

#endif
