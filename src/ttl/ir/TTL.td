// The ttl dialect: blocks, buffers and copies, and the tile programs that compute on blocks.

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/IR/SymbolInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "ttl/ir/Common.td"

def TTL_Dialect : Dialect {
  let name = "ttl";
  let cppNamespace = "::tw::ttl";
  let summary = "A TT-Lang operation";
  let description = [{
    A module is one operation: its tensors and buffers, and a `func.func` for each kernel.
    Scalars are `i32` and `i1`, and control flow is `scf`.
  }];
  let useDefaultTypePrinterParser = 1;
}

//===-- Types ---------------------------------------------------------------------------------===//

class TTL_Type<string name, string typeMnemonic> : TypeDef<TTL_Dialect, name> {
  let mnemonic = typeMnemonic;
}

class TTL_TilesType<string name, string typeMnemonic> : TTL_Type<name, typeMnemonic> {
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape, "::tw::DataFormat":$format,
                        "::tw::TileShape":$tile);
  let assemblyFormat = "`<` custom<Tiles>($shape, $format, $tile) `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    int64_t getTiles() const { return ::llvm::product_of(getShape()); }
    int64_t getTileBytes() const { return getTile().bytes(getFormat()); }
  }];
}

def TTL_Block : TTL_TilesType<"Block", "block"> {
  let summary = "An immutable array of tiles, with no place in memory";
}
def TTL_Slot : TTL_TilesType<"Slot", "slot"> {
  let summary = "One block's room in a buffer, held from a reserve or wait until its release";
}
def TTL_Tile : TTL_Type<"Tile", "tile"> { let summary = "A tile in DST"; }
def TTL_Argument : TTL_Type<"Argument", "argument"> {
  let summary = "Something that can only be handed to C++";
}
def TTL_Transfer : TTL_Type<"Transfer", "transfer"> { let summary = "A copy that has begun"; }

class TTL_Op<string mnemonic, list<Trait> traits = []> : Op<TTL_Dialect, mnemonic, traits>;

//===-- Declarations --------------------------------------------------------------------------===//

def TTL_TensorOp : TTL_Op<"tensor", [Symbol, HasParent<"::mlir::ModuleOp">]> {
  let summary = "The tensor that a launch passes at `position`";
  let description = "Its type counts all its tiles or, if it is `row_major`, its elements.";
  let arguments = (ins SymbolNameAttr:$sym_name, I64Attr:$position, TypeAttrOf<TTL_Block>:$type,
                       UnitAttr:$row_major);
  let assemblyFormat = "$sym_name `at` $position `:` $type attr-dict";
}

def TTL_BufferOp : TTL_Op<"buffer", [Symbol, HasParent<"::mlir::ModuleOp">]> {
  let summary = "A ring of `blocks` slots in the L1 of every node";
  let description = [{
    A `hidden` buffer is the compiler's: one kernel both fills and drains it, and leaves it empty.
    It is `carried` if it takes a value round a loop. A `direct` buffer unpacks float32 to DST
    whole, and cannot feed the FPU. One that `shares` has the index and the storage of that other.
    With `row_bytes`, a slot's type counts rows of that size instead of tiles. With `backing`, the
    ring lies in each node's shard of a tensor: its position, and an offset in bytes. With
    `overlay`, it lies that far into memory which others use too, between other barriers.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, ConfinedAttr<I64Attr, [IntPositive]>:$blocks,
                       TypeAttrOf<TTL_Slot>:$type, UnitAttr:$hidden, UnitAttr:$carried,
                       UnitAttr:$direct, OptionalAttr<FlatSymbolRefAttr>:$shares,
                       OptionalAttr<I64Attr>:$index, OptionalAttr<I64Attr>:$row_bytes,
                       OptionalAttr<DenseI64ArrayAttr>:$backing, OptionalAttr<I64Attr>:$overlay);
  let assemblyFormat = "$sym_name `:` $blocks `of` $type attr-dict";
  let extraClassDeclaration = [{
    /// The smallest tiles are padded, so that DRAM can be read to each page on any chip.
    int64_t getPageBytes() {
      return getRowBytes().value_or(::llvm::alignTo(getType().getTileBytes(), 64));
    }
    int64_t getBlockBytes() { return getType().getTiles() * getPageBytes(); }
    /// What it takes of the budget.
    uint64_t getBytes() { return getBacking() ? 0 : getBlocks() * getBlockBytes(); }
  }];
}

defvar TTL_Node = ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<2>]>;

def TTL_PipeOp : TTL_Op<"pipe", [HasParent<"::mlir::ModuleOp">]> {
  let summary = "A route from the node `source` to every node from `first` through `last`";
  let description = [{
    A node is its logical x and y, and the destinations are a rectangle that includes both corners.
    Sends and receives choose their pipe at run time, so they name it by a number: `id` counts the
    module's pipes from 0. Each chip of a mesh has the pipe for itself.

        ttl.pipe 0 from [0, 0] to [1, 0] through [3, 0]

    PlanPipes adds the rest: the `mailbox`, a word of the source's scratch memory from which on
    receivers post; the `semaphores` on which they wait; and the names of the `buffers` they fill.
  }];
  let arguments = (ins I64Attr:$id, TTL_Node:$source, TTL_Node:$first, TTL_Node:$last,
                       OptionalAttr<I64Attr>:$mailbox,
                       DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$semaphores,
                       DefaultValuedAttr<StrArrayAttr, "{}">:$buffers);
  let assemblyFormat = "$id `from` $source `to` $first `through` $last attr-dict";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ::tw::PipeSpec getSpec();
  }];
}

def TTL_MeshNetOp : TTL_Op<"mesh_net", [HasParent<"::mlir::ModuleOp">]> {
  let summary = "Pipes from a node of one chip to a node of another";
  let description = [{
    `pipes` has six numbers for each: the chip, x and y of its source and of its destination. `id`
    counts the module's nets from 0. Sends and receives name a pipe by the number that their own
    node has for its end: a net's count up from `first_send` and `first_receive`, in its order.

    PlanPipes adds the roles of the kernels that are `senders` and `receivers`, and `semaphores`
    and `buffers` as for a `ttl.pipe`.
  }];
  let arguments = (ins I64Attr:$id, DenseI64ArrayAttr:$pipes, I64Attr:$first_send,
                       I64Attr:$first_receive,
                       DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$senders,
                       DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$receivers,
                       DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$semaphores,
                       DefaultValuedAttr<StrArrayAttr, "{}">:$buffers);
  let assemblyFormat = "$id $pipes attr-dict";
  let hasVerifier = 1;
}

//===-- Scalars -------------------------------------------------------------------------------===//

def TTL_NodeOp : TTL_Op<"node", [Pure]> {
  let summary = "This node's logical x (axis 0) or y (axis 1)";
  let arguments = (ins ConfinedAttr<I64Attr, [IntMinValue<0>, IntMaxValue<1>]>:$axis);
  let results = (outs I32:$result);
  let assemblyFormat = "$axis attr-dict";
}

def TTL_RuntimeArgOp : TTL_Op<"runtime_arg", [Pure]> {
  let summary = "One of the words that each launch gives to all kernels";
  let arguments = (ins ConfinedAttr<I64Attr, [IntNonNegative]>:$index);
  let results = (outs I32:$result);
  let assemblyFormat = "$index attr-dict";
}

def TTL_DeviceOp : TTL_Op<"device", [Pure]> {
  let summary = "This chip's row-major place in the mesh";
  let results = (outs I32:$result);
  let assemblyFormat = "attr-dict";
}

def TTL_LookupOp : TTL_Op<"lookup", [NoMemoryEffect]> {
  let summary = "An entry of a constant table";
  let arguments = (ins DenseI64ArrayAttr:$table, I32:$index, StrAttr:$name);
  let results = (outs I32:$result);
  let assemblyFormat = "$name $table `[` $index `]` attr-dict";
}

def TTL_ForeignOp : TTL_Op<"foreign", [Pure]> {
  let summary = "Stands for a value that only another kernel has; it is an error if it is needed";
  let results = (outs AnyType:$result);
  let assemblyFormat = "attr-dict `:` type($result)";
}

def TTL_AssertOp : TTL_Op<"assert"> {
  let summary = "Faults unless `low <= value <= high`; \"{}\" in `failure` stands for the value";
  let arguments = (ins I32:$value, I64Attr:$low, I64Attr:$high, StrAttr:$failure);
  let assemblyFormat = "$value `in` $low `to` $high `,` $failure attr-dict";
}

def TTL_FlagOp : TTL_Op<"flag"> {
  let summary = "A variable that is 0 until a `ttl.set_flag`";
  let results = (outs TTL_Argument:$result);
  let assemblyFormat = "attr-dict";
}

def TTL_SetFlagOp : TTL_Op<"set_flag"> {
  let summary = "Makes a flag 1";
  let arguments = (ins TTL_Argument:$flag);
  let assemblyFormat = "$flag attr-dict";
}

def TTL_ReadFlagOp : TTL_Op<"read_flag"> {
  let summary = "A flag's value, which must be used before the flag is set again";
  let arguments = (ins TTL_Argument:$flag);
  let results = (outs I32:$result);
  let assemblyFormat = "$flag attr-dict";
}

def TTL_ExitIfOp : TTL_Op<"exit_if"> {
  let summary = "Last in a loop's body: if `condition` holds, all later iterations would do nothing";
  let description = [{
    `while` and `break` are a loop whose body is guarded by a flag. So passes meet only one kind of
    loop, and this op lets the emitted one end early.
  }];
  let arguments = (ins I1:$condition);
  let assemblyFormat = "$condition attr-dict";
}

//===-- Buffers and copies --------------------------------------------------------------------===//

class TTL_AcquireOp<string mnemonic>
    : TTL_Op<mnemonic, [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let description = "`behind` counts the earlier slots of this side that are still held.";
  let arguments = (ins FlatSymbolRefAttr:$buffer, DefaultValuedAttr<I64Attr, "0">:$behind);
  let results = (outs TTL_Slot:$slot);
  let assemblyFormat = "$buffer attr-dict `:` type($slot)";
}

class TTL_ReleaseOp<string mnemonic> : TTL_Op<mnemonic> {
  let description = "An `external` release has been made by the `ttl.call` before it.";
  let arguments = (ins TTL_Slot:$slot, UnitAttr:$external);
  let assemblyFormat = "$slot attr-dict `:` type($slot)";
}

def TTL_ReserveOp : TTL_AcquireOp<"reserve"> { let summary = "Blocks until a slot is free"; }
def TTL_WaitOp : TTL_AcquireOp<"wait"> { let summary = "Blocks until a slot is filled"; }
def TTL_PushOp : TTL_ReleaseOp<"push"> { let summary = "Hands a reserved slot to the consumer"; }
def TTL_PopOp : TTL_ReleaseOp<"pop"> { let summary = "Frees a slot that was waited for"; }

def TTL_CopyOp : TTL_Op<"copy", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Starts to move a whole block from a tensor to a slot, or back if `writes`";
  let description = [{
    The tiles are those from `starts` on, `extents` in each dimension, in row-major order. Until
    the transfer is awaited, its destination is unspecified and its source must not change.
    One that is `grouped` is left to a `ttl.await_all`.

    With `pitches`, it moves a part of the slot. They are the bytes between neighbours there in each
    dimension, and the starts are followed by the offset of the part's first byte.
  }];
  let arguments = (ins TTL_Slot:$slot, FlatSymbolRefAttr:$tensor, Variadic<I32>:$indices,
                       DenseI64ArrayAttr:$extents, UnitAttr:$writes, UnitAttr:$grouped,
                       OptionalAttr<DenseI64ArrayAttr>:$pitches);
  let results = (outs TTL_Transfer:$transfer);
  let assemblyFormat = [{
    $slot (`to` $writes^):(`from`)? $tensor `[` $indices `]` $extents attr-dict `:` type($slot)
  }];
  let extraClassDeclaration = [{
    ::mlir::OperandRange getStarts() { return getIndices().take_front(getExtents().size()); }
  }];
}

def TTL_AwaitOp : TTL_Op<"await"> {
  let summary = "Blocks until a copy has landed";
  let arguments = (ins TTL_Transfer:$transfer);
  let assemblyFormat = "$transfer attr-dict";
}

def TTL_AwaitAllOp : TTL_Op<"await_all"> {
  let summary = "Blocks until every `ttl.copy` of one direction has landed";
  let arguments = (ins UnitAttr:$writes);
  let assemblyFormat = "attr-dict";
}

def TTL_LocalCopyOp : TTL_Op<"local_copy"> {
  let summary = "Copies the first `bytes` of one slot to another, and waits for that";
  let arguments = (ins TTL_Slot:$source, TTL_Slot:$slot, I64Attr:$bytes);
  let assemblyFormat = "$source `to` $slot attr-dict `:` type($source) `,` type($slot)";
}

def TTL_ReadElementOp : TTL_Op<"read_element"> {
  let summary = "The bits of one element, `offset` bytes into a slot";
  let arguments = (ins TTL_Slot:$slot, I32:$offset);
  let results = (outs I32:$result);
  let assemblyFormat = "$slot `[` $offset `]` attr-dict `:` type($slot)";
}

def TTL_WriteElementOp : TTL_Op<"write_element"> {
  let summary = "Sets the bits of one element";
  let arguments = (ins TTL_Slot:$slot, I32:$offset, I32:$value);
  let assemblyFormat = "$slot `[` $offset `]` `,` $value attr-dict `:` type($slot)";
}

//===-- Between nodes -------------------------------------------------------------------------===//

// `pipe` is the id of a `ttl.pipe`, and is one of `candidates`. With `net`, there are none, and it
// is the node's number for its end of a pipe of that `ttl.mesh_net`.
defvar PipeChoice = (ins I32:$pipe, DenseI64ArrayAttr:$candidates, OptionalAttr<I64Attr>:$net);
defvar PipeEnd = !con((ins TTL_Slot:$slot), PipeChoice, (ins OptionalAttr<I64Attr>:$bytes));
// A receive with a `tag` may be left to a `ttl.await_posted`.
defvar Arrival = (ins OptionalAttr<I64Attr>:$semaphore, OptionalAttr<I64Attr>:$tag);

def TTL_SendOp : TTL_Op<"send"> {
  let summary = "Waits for a receive on each destination, writes the slot to them, and signals";
  let description = [{
    With `in_place`, the kernel also receives from the pipe into this slot. If a receiver may offer
    a slice, PlanPipes lists the `targets`; see PipeGraph.h. The bytes begin `offset` into the slot.
  }];
  let arguments = !con(PipeEnd, (ins Optional<I32>:$offset, UnitAttr:$in_place,
                                     OptionalAttr<ArrayAttr>:$targets));
  let assemblyFormat = "$slot (`at` $offset^)? `to` $pipe attr-dict `:` type($slot)";
}

def TTL_ReceiveOp : TTL_Op<"receive"> {
  let summary = "Offers a slot to the pipe's next send, whose arrival `semaphore` will signal";
  let arguments = !con(PipeEnd, Arrival);
  let results = (outs TTL_Transfer:$transfer);
  let assemblyFormat = "$slot `from` $pipe attr-dict `:` type($slot)";
}

def TTL_ReceiveSliceOp
    : TTL_Op<"receive_slice", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Offers tiles of a tensor to the pipe's next send, as `ttl.copy` names them";
  let description = "`target` is the number by which the post tells the sender of the tensor.";
  let arguments = !con(PipeChoice, (ins FlatSymbolRefAttr:$tensor, Variadic<I32>:$starts,
                                        DenseI64ArrayAttr:$extents, OptionalAttr<I64Attr>:$target),
                       Arrival);
  let results = (outs TTL_Transfer:$transfer);
  let assemblyFormat = "$tensor `[` $starts `]` $extents `from` $pipe attr-dict";
}

def TTL_AwaitPostedOp : TTL_Op<"await_posted"> {
  let summary = "Blocks until the receive with this `tag` has been served, if it is outstanding";
  let description = "It can stand outside the branch that holds the receive, as no `ttl.await` can.";
  let arguments = (ins I64Attr:$tag);
  let assemblyFormat = "$tag attr-dict";
}

def TTL_ReadyOp : TTL_Op<"ready"> {
  let summary = "Whether a receive has been served by now";
  let arguments = (ins TTL_Transfer:$transfer);
  let results = (outs I1:$result);
  let assemblyFormat = "$transfer attr-dict";
}

def TTL_SemaphoreOp : TTL_Op<"semaphore"> {
  let summary = "An `action` on a semaphore of the module's `ttl.semaphores`";
  let description = [{
    `wait_eq`, `wait_ge` and `set` take a value. `inc_remote` also takes a node's x and y, and
    `set_remote` the first and the last node of a rectangle.
  }];
  let arguments = (ins StrAttr:$action, I64Attr:$id, StrAttr:$label, Variadic<I32>:$inputs);
  let assemblyFormat = "$action $id $label `(` $inputs `)` attr-dict";
}

//===-- The user's C++ ------------------------------------------------------------------------===//

def TTL_LiteralOp : TTL_Op<"literal", [Pure]> {
  let summary = "A constant as C++ spells it or, if `quoted`, a string that a print can take";
  let arguments = (ins StrAttr:$text, UnitAttr:$quoted);
  let results = (outs TTL_Argument:$result);
  let assemblyFormat = "$text attr-dict";
}

def TTL_AsFloatOp : TTL_Op<"as_float", [Pure]> {
  let summary = "The float32 that has these bits";
  let arguments = (ins I32:$bits);
  let results = (outs TTL_Argument:$result);
  let assemblyFormat = "$bits attr-dict";
}

def TTL_HandleOp : TTL_Op<"handle", [Pure, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "A buffer's `index` or `descriptor`, or a tensor's `accessor` or `address`";
  let arguments = (ins StrAttr:$kind, FlatSymbolRefAttr:$target);
  let results = (outs TTL_Argument:$result);
  let assemblyFormat = "$kind `of` $target attr-dict";
}

def TTL_Symbols : TypedArrayAttrBase<FlatSymbolRefAttr, "names of symbols"> {
  let constBuilderCall = "$_builder.getArrayAttr($0)";
}

def TTL_CallOp : TTL_Op<"call", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Calls a C++ function that `header` declares";
  let description = [{
    The first `templates` inputs are its template arguments. Slots among the inputs are not passed:
    they are the blocks that the kernel holds for it.

    The function may leave the compute engines in any state. It uses only its `buffers`, or any of
    the user's if it has `unknown_access`. `effects` has three numbers for each thing that it is
    declared to do, in order: a position in `buffers`, a `BufferEffect::Action`, and a count of
    tiles. In a unified kernel, `kernels` are the roles that make the call.
  }];
  let arguments = (ins StrAttr:$header, StrAttr:$callee, Variadic<AnyType>:$inputs,
                       DefaultValuedAttr<I64Attr, "0">:$templates,
                       DefaultValuedAttr<TTL_Symbols, "{}">:$buffers,
                       DefaultValuedAttr<DenseI64ArrayAttr, "{}">:$effects,
                       UnitAttr:$unknown_access,
                       DefaultValuedAttr<StrArrayAttr, "{}">:$include_paths);
  let results = (outs Optional<AnyTypeOf<[I32, I64]>>:$result);
  let assemblyFormat = [{
    $callee `from` $header `(` $inputs `)` attr-dict `:` functional-type($inputs, results)
  }];
}

//===-- Resets and reconfigurations -----------------------------------------------------------===//

def TTL_BarrierOp : TTL_Op<"barrier", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Waits for a node's other kernels to reach the barrier of this `id`";
  let description = [{
    Their transfers and engines have then finished. A reset empties its `buffers` or, if it `spares`
    those, all others of the user's. One that `reconfigures` and `discards` empties those that are
    not used after it.

    PlanBarriers leaves as `buffers` the ones to empty. It adds those that it `installs` in the
    overlay, and the `word` of scratch memory at which the kernels meet. The barrier that it puts at
    the start of each kernel has the id 0.
  }];
  let arguments = (ins I64Attr:$id, DefaultValuedAttr<TTL_Symbols, "{}">:$buffers, UnitAttr:$spares,
                       UnitAttr:$reconfigures, UnitAttr:$discards,
                       DefaultValuedAttr<TTL_Symbols, "{}">:$installs, OptionalAttr<I64Attr>:$word);
  let assemblyFormat = "$id attr-dict";
}

//===-- Looking inside ------------------------------------------------------------------------===//

def TTL_SignpostOp : TTL_Op<"signpost"> {
  let summary = "Begins a region that a profiler times; its `ttl.end_signpost` stands beside it";
  let description = [{
    The pair has no body, so that no pass treats what lies between them otherwise. `tag` is in the
    locations of the expressions that were written there; see TagSignposts.cpp.
  }];
  let arguments = (ins StrAttr:$name, OptionalAttr<I64Attr>:$tag);
  let assemblyFormat = "$name attr-dict";
}

def TTL_EndSignpostOp : TTL_Op<"end_signpost"> {
  let summary = "Ends the latest region that is still open";
  let assemblyFormat = "attr-dict";
}

// In a compute kernel, `thread` is the processor among whose lines a print appears.
defvar Speaker = (ins OptionalAttr<Thread>:$thread);

def TTL_PrintOp : TTL_Op<"print"> {
  let summary = "Prints its inputs by a format of the fmt library";
  let description = "One that is a `caption` stays in the kernel of the print that follows it.";
  let arguments = !con((ins StrAttr:$format, Variadic<AnyType>:$inputs, UnitAttr:$caption), Speaker);
  let assemblyFormat = "$format (`(` $inputs^ `:` type($inputs) `)`)? attr-dict";
}

def TTL_PrintBufferOp : TTL_Op<"print_buffer", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Prints a buffer's size and pointers";
  let arguments = !con((ins FlatSymbolRefAttr:$buffer), Speaker);
  let assemblyFormat = "$buffer attr-dict";
}

def TTL_PrintBlockOp : TTL_Op<"print_block"> {
  let summary = "Prints each tile of a slot, or its first `pages` as they lie in memory";
  let arguments = !con((ins TTL_Slot:$slot, OptionalAttr<I64Attr>:$pages), Speaker);
  let assemblyFormat = "$slot attr-dict `:` type($slot)";
}

def TTL_PrintTensorOp : TTL_Op<"print_tensor", [DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Prints the first `pages` of a tensor, through scratch memory from word `window` on";
  let arguments = (ins FlatSymbolRefAttr:$tensor, I64Attr:$pages, OptionalAttr<I64Attr>:$window);
  let assemblyFormat = "$tensor attr-dict";
}

def TTL_PrintDstOp : TTL_Op<"print_dst"> {
  let summary = "Prints a value's tiles, or `all` that are live, when DST has just received them";
  let description = "`tag` replaces `value` before any pass can count that use; see TagDstPrints.";
  let arguments = (ins Optional<TTL_Block>:$value, StrAttr:$format, UnitAttr:$all,
                       OptionalAttr<I64Attr>:$tag);
  let assemblyFormat = "$format (`of` $value^ `:` type($value))? attr-dict";
}

//===-- Block expressions ---------------------------------------------------------------------===//

class TTL_ExpressionOp<string mnemonic, list<Trait> traits = []>
    : TTL_Op<mnemonic, traits # [Pure]> {
  let results = (outs TTL_Block:$result);
  let hasVerifier = 1;
}

def TTL_LoadOp : TTL_ExpressionOp<"load"> {
  let summary = "The contents of a slot that was waited for; the value outlives the slot";
  let arguments = (ins TTL_Slot:$slot);
  let assemblyFormat = "$slot attr-dict `:` type($slot) `->` type($result)";
}

def TTL_FillOp : TTL_ExpressionOp<"fill"> {
  let summary = "One value in every element";
  let arguments = (ins F64Attr:$value);
  let assemblyFormat = "$value attr-dict `:` type($result)";
  let hasVerifier = 0;
}

def TTL_ApplyOp : TTL_ExpressionOp<"apply"> {
  let summary = "A function of the table of tile functions, element by element";
  let description = [{
    A function of one parameter may have it as a last input instead, which need not be a constant.
    That word is an integer, or the bits of a float32, as the function takes it.
  }];
  let arguments = (ins StrAttr:$function, Variadic<AnyTypeOf<[TTL_Block, I32]>>:$inputs,
                       DefaultValuedAttr<DenseF64ArrayAttr, "{}">:$parameters);
  let assemblyFormat = "$function `(` $inputs `)` attr-dict `:` functional-type($inputs, $result)";
  let extraClassDeclaration = [{
    /// Null unless the last input is a word.
    ::mlir::Value getScalar() {
      const bool has = !getInputs().empty() && getInputs().back().getType().isInteger();
      return has ? getInputs().back() : ::mlir::Value();
    }
    ::mlir::OperandRange getBlocks() { return getInputs().drop_back(getScalar() ? 1 : 0); }
  }];
}

def TTL_TopKOp : TTL_ExpressionOp<"topk"> {
  let summary = "The `largest` or smallest values of each row in order, or else their indices";
  let description = [{
    The result is one or two tiles wide, and all its columns count. If it is `stable`, equal values
    are in the order of their indices. Two ops that differ only in `gives_indices` share their work.
  }];
  let arguments = (ins TTL_Block:$values, TTL_Block:$indices, UnitAttr:$largest, UnitAttr:$stable,
                       UnitAttr:$gives_indices);
  let assemblyFormat = "$values `,` $indices attr-dict `:` functional-type(operands, $result)";
}

def TTL_ConvertOp : TTL_ExpressionOp<"convert"> {
  let summary = "The same tiles under another format, and perhaps another shape";
  let description = "The format applies at once if it `rounds`, and otherwise only when staged.";
  let arguments = (ins TTL_Block:$input, UnitAttr:$rounds);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
}

def TTL_MatmulOp : TTL_ExpressionOp<"matmul"> {
  let summary = "The matrix product over the last two dimensions; leading extents of 1 repeat";
  let arguments = (ins TTL_Block:$lhs, TTL_Block:$rhs, UnitAttr:$transpose_rhs);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` functional-type(operands, $result)";
}

def TTL_ReduceOp : TTL_ExpressionOp<"reduce"> {
  let summary = "The sum, or the `maximum`, over each dimension in which the result has extent 1";
  let description = [{
    Tiles are reduced within themselves too, leaving `part`; the rest of each tile is zero.
    `scaler` is the tile of ones that the hardware multiplies by; staging supplies it.
  }];
  let arguments = (ins TTL_Block:$input, Optional<TTL_Block>:$scaler, Part:$part, UnitAttr:$maximum);
  let assemblyFormat = [{
    $input (`,` $scaler^)? `to` $part attr-dict `:` functional-type(operands, $result)
  }];
}

def TTL_BroadcastOp : TTL_ExpressionOp<"broadcast"> {
  let summary = "Repeats `part` over each tile, and tiles along each dimension of extent 1";
  let arguments = (ins TTL_Block:$input, Part:$part);
  let assemblyFormat = "$part `of` $input attr-dict `:` type($input) `->` type($result)";
}

def TTL_TransposeOp : TTL_ExpressionOp<"transpose"> {
  let summary = "Exchanges the last two dimensions, within tiles too";
  let arguments = (ins TTL_Block:$input);
  let assemblyFormat = "$input attr-dict `:` type($input) `->` type($result)";
}

def TTL_ExtractOp : TTL_ExpressionOp<"extract"> {
  let summary = "One index of each dimension in which the result has extent 1, from tile `first` on";
  let arguments = (ins TTL_Block:$input, I64Attr:$first);
  let assemblyFormat = "$input `at` $first attr-dict `:` type($input) `->` type($result)";
}

def TTL_ReadBackOp : TTL_Op<"read_back"> {
  let summary = "What has been stored to a reserved slot so far; it stands beside the reserve";
  let arguments = (ins TTL_Slot:$slot);
  let results = (outs TTL_Block:$result);
  let assemblyFormat = "$slot attr-dict `:` type($slot) `->` type($result)";
}

def TTL_StoreOp : TTL_Op<"store"> {
  let summary = "Writes a block to a reserved slot, or adds it to the slot if `accumulate`";
  let description = "The slot's tiles may be shorter than the block's, and then get their top rows.";
  let arguments = (ins TTL_Block:$value, TTL_Slot:$slot, UnitAttr:$accumulate);
  let assemblyFormat = "$value `,` $slot attr-dict `:` type($value) `,` type($slot)";
  let hasVerifier = 1;
}

//===-- Tile programs -------------------------------------------------------------------------===//

def TTL_ComputeOp : TTL_Op<"compute", [NoTerminator, SingleBlock, NoRegionArguments]> {
  let summary = "Runs a program on tiles once for each tile of `shape`";
  let description = [{
    Each region is one section: one tenure of DST, which ends by packing. Tiles pass from one
    section to a later one only as spills.

    DST allocation gives each tile a `dst`, and the op its `footprint`, the number of slots that
    one tile's program uses. Sub-blocking chooses the `subblock`, the rows and columns of tiles
    that share a section. With n tiles in a section, tile i keeps `dst` d in slot d * n + i.
  }];
  let arguments = (ins DenseI64ArrayAttr:$shape, OptionalAttr<I64Attr>:$footprint,
                       OptionalAttr<DenseI64ArrayAttr>:$subblock,
                       OptionalAttr<FlatSymbolRefAttr>:$spill_buffer);
  let regions = (region VariadicRegion<SizedRegion<1>>:$sections);
  let assemblyFormat = "$shape attr-dict-with-keyword $sections";
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    int64_t getTiles() { return ::llvm::product_of(getShape()); }
  }];
}

def TTL_SelectOp : TTL_Op<"select"> {
  let summary = "A `ttl.topk` from two slots that were waited for to two that are reserved";
  let description = "It passes sorted runs through the `scratch` buffers, and leaves them empty.";
  let arguments = (ins TTL_Slot:$values, TTL_Slot:$indices, TTL_Slot:$best_values,
                       TTL_Slot:$best_indices, TTL_Symbols:$scratch, UnitAttr:$largest,
                       UnitAttr:$stable);
  let assemblyFormat = [{
    $values `,` $indices `to` $best_values `,` $best_indices attr-dict `:` type(operands)
  }];
}

class TTL_TileOp<string mnemonic, dag inputs, string format, list<Trait> traits = []>
    : TTL_Op<mnemonic, traits # [HasParent<"ComputeOp">]> {
  let arguments = !con(inputs, (ins OptionalAttr<I64Attr>:$dst));
  let results = (outs TTL_Tile:$result);
  let assemblyFormat = format;
}

class TTL_TileSinkOp<string mnemonic, dag inputs, string format>
    : TTL_Op<mnemonic, [HasParent<"ComputeOp">]> {
  let arguments = !con((ins TTL_Tile:$tile), inputs);
  let assemblyFormat = "$tile " # format;
}

def TTL_TileLoadOp : TTL_TileOp<"tile_load", (ins TTL_Slot:$slot, Part:$part),
                                "$part `of` $slot attr-dict `:` type($slot)"> {
  let summary = "This tile of a slot, or `part` of it repeated; extents of 1 repeat too";
  let description = "With `ttl.zeros`, it is fetched by adding it to the tile in that buffer.";
}

def TTL_TileExtractOp : TTL_TileOp<"tile_extract", (ins TTL_Slot:$slot, I64Attr:$first),
                                   "$slot `at` $first attr-dict `:` type($slot)"> {
  let summary = "This tile of a `ttl.extract` of a slot";
}

def TTL_TileTransposeOp : TTL_TileOp<"tile_transpose", (ins TTL_Slot:$slot),
                                     "$slot attr-dict `:` type($slot)"> {
  let summary = "This tile of the transpose of a slot";
}

def TTL_TileFillOp : TTL_TileOp<"tile_fill", (ins F64Attr:$value), "$value attr-dict"> {
  let summary = "One value in every element";
}

def TTL_TileApplyOp : TTL_TileOp<"tile_apply",
    (ins StrAttr:$function, Variadic<TTL_Tile>:$inputs, Optional<I32>:$scalar,
         DefaultValuedAttr<DenseF64ArrayAttr, "{}">:$parameters),
    "$function `(` $inputs `)` (`with` $scalar^)? attr-dict", [AttrSizedOperandSegments]> {
  let summary = "A tile function on the SFPU; one with a single operand overwrites it";
  let builders = [OpBuilder<(ins "::mlir::Type":$type, "::llvm::StringRef":$function,
                                 "::mlir::ValueRange":$inputs,
                                 "::llvm::ArrayRef<double>":$parameters,
                                 "::mlir::IntegerAttr":$dst), [{
    build($_builder, $_state, type, function, inputs, ::mlir::Value(), parameters, dst);
  }]>];
  let hasVerifier = 1;
}

def TTL_TileFpuOp : TTL_TileOp<"tile_fpu",
    (ins FpuKind:$kind, TTL_Slot:$lhs, TTL_Slot:$rhs, Part:$part),
    "$kind $lhs `,` $part `of` $rhs attr-dict `:` type($lhs) `,` type($rhs)"> {
  let summary = "Arithmetic on two loads, on the FPU; it needs a slot that is still empty";
}

def TTL_TileMatmulOp : TTL_TileOp<"tile_matmul",
    (ins TTL_Slot:$lhs, TTL_Slot:$rhs, Optional<TTL_Tile>:$addend, UnitAttr:$transpose_rhs),
    "$lhs `,` $rhs (`onto` $addend^)? attr-dict `:` type($lhs) `,` type($rhs)"> {
  let summary = "This tile of a product, added in place to `addend` or to an empty slot";
}

def TTL_TileReduceOp : TTL_TileOp<"tile_reduce",
    (ins TTL_Slot:$slot, TTL_Slot:$scaler, Part:$part, UnitAttr:$maximum),
    "$slot `,` $scaler `to` $part attr-dict `:` type($slot) `,` type($scaler)"> {
  let summary = "This tile of a reduction, in an empty slot; it can only be stored";
}

def TTL_TileCopyOp : TTL_TileOp<"tile_copy", (ins TTL_Tile:$input), "$input attr-dict"> {
  let summary = "The same tile in another slot";
}

def TTL_TileReloadOp : TTL_TileOp<"tile_reload", (ins I64Attr:$page), "$page attr-dict"> {
  let summary = "A tile that an earlier section spilled";
}

def TTL_TileHeldOp : TTL_TileOp<"tile_held", (ins), "attr-dict"> {
  let summary = "The tile that the previous `ttl.compute` left in DST; first in its section";
}

def TTL_TileStoreOp : TTL_TileSinkOp<"tile_store", (ins TTL_Slot:$slot, UnitAttr:$accumulate),
                                     "`,` $slot attr-dict `:` type($slot)"> {
  let summary = "Packs to this tile of a slot";
}

def TTL_TileSpillOp : TTL_TileSinkOp<"tile_spill", (ins I64Attr:$page), "`,` $page attr-dict"> {
  let summary = "Packs, without loss, to a page of the spill buffer; pages are used in order";
}

def TTL_TileHoldOp : TTL_TileSinkOp<"tile_hold", (ins), "attr-dict"> {
  let summary = "Leaves the section open, with this tile in `dst` 0, for the next `ttl.compute`";
}
