// The ttkernel dialect: one op for each Metalium call that the compiler emits.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "ttl/ir/Common.td"

def TTKernel_Dialect : Dialect {
  let name = "ttkernel";
  let cppNamespace = "::tw::ttkernel";
  let summary = "Tiles, DST and the NoC, as a Metalium kernel sees them";
  let description = [{
    An op's operands are the arguments of its call, in order. Tile indices count from a buffer's
    read or write pointer, and `dst` operands are slots of the section that is held.
  }];
  let useDefaultTypePrinterParser = 1;
}

def Kernel_Cb : TypeDef<TTKernel_Dialect, "Cb"> { let mnemonic = "cb"; }
def Kernel_Accessor : TypeDef<TTKernel_Dialect, "Accessor"> { let mnemonic = "accessor"; }

let cppNamespace = "::tw::ttkernel" in {

def ApiOp : OpInterface<"ApiOp"> {
  let methods = [InterfaceMethod<"The call that this op is.", "::tw::ttkernel::Call", "getCall">];
}

def EngineOp : OpInterface<"EngineOp"> {
  let methods = [InterfaceMethod<"What must be set up before this op.", "::tw::ttkernel::Setup",
                                 "getSetup">];
}

}

class Kernel_Op<string mnemonic, list<Trait> traits = []> : Op<TTKernel_Dialect, mnemonic, traits>;

// An op whose `getCall` is written in C++.
class Kernel_ApiOp<string mnemonic, dag inputs, list<Trait> traits = []>
    : Kernel_Op<mnemonic, traits # [DeclareOpInterfaceMethods<ApiOp>]> {
  let arguments = inputs;
  let assemblyFormat = "`(` operands `)` attr-dict";
}

// An op that is the call of its own name. The header is under api/compute/, or is the one that
// every kernel of its kind includes.
class Kernel_CallOp<string mnemonic, dag inputs = (ins), string header = "", list<Trait> traits = []>
    : Kernel_ApiOp<mnemonic, inputs, traits> {
  let assemblyFormat = !if(!empty(inputs), "attr-dict", "`(` operands `)` attr-dict");
  let extraClassDefinition = [{
    Call $cppClass::getCall() {
      return {.callee = "}] # mnemonic # [{", .header = "}] # header # [{",
              .arguments = getOperation()->getOperands()};
    }
  }];
}

defvar Engine = [DeclareOpInterfaceMethods<EngineOp>];

//===-- Names ---------------------------------------------------------------------------------===//

def Kernel_BufferOp : Kernel_Op<"buffer", [Pure]> {
  let summary = "The index of a `ttl.buffer`";
  let arguments = (ins FlatSymbolRefAttr:$name);
  let results = (outs Kernel_Cb:$result);
  let assemblyFormat = "$name attr-dict";
}

def Kernel_AccessorOp : Kernel_Op<"accessor", [Pure]> {
  let summary = "The TensorAccessor of a `ttl.tensor`";
  let arguments = (ins FlatSymbolRefAttr:$name);
  let results = (outs Kernel_Accessor:$result);
  let assemblyFormat = "$name attr-dict";
}

def Kernel_AddressOp : Kernel_Op<"address", [Pure]> {
  let summary = "Where a `ttl.tensor` begins in each of its banks";
  let arguments = (ins FlatSymbolRefAttr:$name);
  let results = (outs I32:$result);
  let assemblyFormat = "$name attr-dict";
}

let results = (outs I32:$result) in {
def Kernel_LogicalXOp : Kernel_CallOp<"get_absolute_logical_x", (ins), "", [Pure]>;
def Kernel_LogicalYOp : Kernel_CallOp<"get_absolute_logical_y", (ins), "", [Pure]>;
def Kernel_WritePointerOp : Kernel_CallOp<"get_write_ptr", (ins Kernel_Cb:$cb)>;
def Kernel_ReadPointerOp : Kernel_CallOp<"get_read_ptr", (ins Kernel_Cb:$cb)>;
}

//===-- Circular buffers and the NoC ----------------------------------------------------------===//

defvar Pages = (ins Kernel_Cb:$cb, I32:$pages);
def Kernel_ReserveBackOp : Kernel_CallOp<"cb_reserve_back", Pages>;
def Kernel_PushBackOp : Kernel_CallOp<"cb_push_back", Pages>;
def Kernel_WaitFrontOp : Kernel_CallOp<"cb_wait_front", Pages>;
def Kernel_PopFrontOp : Kernel_CallOp<"cb_pop_front", Pages>;

defvar Page = (ins I32:$page, Kernel_Accessor:$tensor, I32:$address);
def Kernel_ReadPageOp : Kernel_CallOp<"noc_async_read_page", Page>;
def Kernel_WritePageOp : Kernel_CallOp<"noc_async_write_page", Page>;
def Kernel_ReadBarrierOp : Kernel_CallOp<"noc_async_read_barrier">;
def Kernel_WriteBarrierOp : Kernel_CallOp<"noc_async_write_barrier">;

def Kernel_HelperOp : Kernel_ApiOp<"helper",
    (ins StrAttr:$callee, Variadic<AnyType>:$inputs, DefaultValuedStrAttr<StrAttr, "">:$waits_for)> {
  let summary = "A call of a function of device/ttl/; emit/Helpers.cpp lists them";
  let results = (outs Optional<AnyType>:$result);
  let assemblyFormat = "$callee `(` $inputs `)` attr-dict `:` functional-type($inputs, results)";
}

//===-- DST and the engines -------------------------------------------------------------------===//

def Kernel_AcquireOp : Kernel_CallOp<"tile_regs_acquire">;
def Kernel_CommitOp : Kernel_CallOp<"tile_regs_commit">;
def Kernel_RegsWaitOp : Kernel_CallOp<"tile_regs_wait">;
def Kernel_ReleaseOp : Kernel_CallOp<"tile_regs_release">;

def Kernel_SetupOp : Kernel_ApiOp<"setup",
    (ins StrAttr:$callee, DefaultValuedStrAttr<StrAttr, "">:$template_arguments,
         Variadic<AnyType>:$inputs)> {
  let summary = "An init or a change of format, as some later op's `getSetup` asked for it";
  let assemblyFormat = "$callee (`(` $inputs^ `:` type($inputs) `)`)? attr-dict";
}

defvar FromBuffer = (ins Kernel_Cb:$cb, I32:$index, I32:$dst);
defvar FromBuffers = (ins Kernel_Cb:$a, Kernel_Cb:$b, I32:$i, I32:$j, I32:$dst);

def Kernel_CopyTileOp : Kernel_CallOp<"copy_tile", FromBuffer, "tile_move_copy.h", Engine>;
def Kernel_TransposeOp : Kernel_CallOp<"transpose_tile", FromBuffer, "transpose.h", Engine>;

def Kernel_BroadcastOp : Kernel_ApiOp<"unary_bcast", !con(FromBuffer, (ins Part:$part)), Engine>;

def Kernel_FpuBinaryOp : Kernel_ApiOp<"fpu_binary",
    !con(FromBuffers, (ins FpuKind:$kind, Part:$part)), Engine> {
  let summary = "add_tiles, sub_tiles, mul_tiles, or a form that broadcasts `part` of `b`";
}

def Kernel_MatmulTilesOp : Kernel_ApiOp<"matmul_tiles", !con(FromBuffers, (ins I32:$transpose)),
                                         Engine> {
  let summary = "One tile product; the constant `transpose` is an argument of the init alone";
}

def Kernel_MatmulBlockOp : Kernel_CallOp<"matmul_block",
    !con(FromBuffers, (ins I32:$transpose, I32:$columns, I32:$rows, I32:$stride)), "matmul.h",
    Engine> {
  let summary = "One step of K for `rows` x `columns` tiles; the last four operands are constants";
}

def Kernel_ReduceInitOp : Kernel_ApiOp<"reduce_init",
    (ins Kernel_Cb:$in, Kernel_Cb:$scaler, Kernel_Cb:$out, Part:$part, UnitAttr:$maximum), Engine> {
  let summary = "Until `reduce_uninit`, the engines can only reduce and pack";
}
def Kernel_ReduceTileOp : Kernel_ApiOp<"reduce_tile",
    !con(FromBuffers, (ins Part:$part, UnitAttr:$maximum))>;
def Kernel_ReduceUninitOp : Kernel_CallOp<"reduce_uninit">;

def Kernel_SfpuOp : Kernel_ApiOp<"sfpu",
    (ins StrAttr:$function, Variadic<I32>:$slots,
         DefaultValuedAttr<DenseF64ArrayAttr, "{}">:$parameters), Engine> {
  let summary = "A function of the table of tile functions; a parameter may follow its slots";
  let assemblyFormat = "$function `(` $slots `)` attr-dict";
}

def Kernel_SortOp : Kernel_ApiOp<"sort",
    (ins StrAttr:$callee, StrAttr:$template_arguments, Variadic<I32>:$inputs, UnitAttr:$fused),
    Engine> {
  let summary = "A call of topk.h, on keys that are `fused` or on values and indices";
  let assemblyFormat = "$callee `<` $template_arguments `>` `(` $inputs `)` attr-dict";
}

def Kernel_FillTileOp : Kernel_ApiOp<"fill_tile", (ins I32:$dst, F64Attr:$value), Engine>;
def Kernel_CopyDstOp : Kernel_ApiOp<"copy_dest_values", (ins I32:$from, I32:$to), Engine>;

def Kernel_PackTileOp : Kernel_ApiOp<"pack_tile",
    (ins I32:$dst, Kernel_Cb:$cb, I32:$index, UnitAttr:$accumulate), Engine>;
