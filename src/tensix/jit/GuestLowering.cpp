#include "tensix/jit/GuestLowering.h"

#include "support/Text.h"
#include "tensix/jit/AccessModes.h"
#include "tensix/jit/GuestData.h"
#include "tensix/jit/GuestLoops.h"
#include "tensix/jit/Provenance.h"
#include "tensix/jit/Variables.h"
#include "tensix/jit/VectorLoops.h"
#include "tilewright/abi.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/Utils/Local.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ValueHandle.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace tw::tensix {
namespace {

using namespace llvm;
using guest::Context;
using guest::Trap;

/// A call that marks a zone or prints, or the test of whether printing is on.
bool observes(const Value* value) {
  if (const auto* branch = dyn_cast<BranchInst>(value))
    return branch->isConditional() && observes(branch->getCondition());
  if (const auto* comparison = dyn_cast<ICmpInst>(value))
    return observes(comparison->getOperand(0));
  const auto* call = dyn_cast<CallInst>(value);
  const StringRef name = call ? call->getCalledOperand()->getName() : "";
  return name.starts_with("tw.zone") || name.starts_with("tw.print");
}

/// Cycles of an in-order RV32IM core. What a sanitizer added is free, and so is observing.
uint32_t cyclesOf(const Instruction& instruction) {
  if (instruction.hasMetadata(LLVMContext::MD_nosanitize) || instruction.isLifetimeStartOrEnd() ||
      isa<PHINode, CastInst, AllocaInst, ExtractValueInst, FreezeInst, CmpInst>(instruction) ||
      observes(&instruction))
    return 0;
  if (instruction.isIntDivRem())
    return isa<Constant>(instruction.getOperand(1)) ? 4 : 20;
  return instruction.getOpcode() == Instruction::Mul ? 2 : 1;
}

/// The argument of llvm.ubsantrap is a position in Clang's private list of handlers.
Trap sanitizerTrap(uint64_t handler) {
  constexpr uint64_t kDivision = 3;
  constexpr uint64_t kOutOfBounds = 18;
  constexpr uint64_t kShift = 20;
  switch (handler) {
  case kDivision:
    return Trap::DivisionByZero;
  case kOutOfBounds:
    return Trap::ArrayBounds;
  case kShift:
    return Trap::Shift;
  default:
    return Trap::Overflow;
  }
}

#define TW_SYMBOL(result, name, ...) "tw." #name,
// NOLINTNEXTLINE(bugprone-suspicious-missing-comma): each is a prefix and a name.
constexpr StringLiteral kHostCalls[] = {TW_HOST_CALLS(TW_SYMBOL) TW_LOWERING_CALLS(TW_SYMBOL)};
#undef TW_SYMBOL

bool holdsPointer(Type* type) {
  return type->isPointerTy() || any_of(type->subtypes(), holdsPointer);
}

class Lowering {
public:
  Lowering(Module& module, std::string_view apiFolder, CompiledKernel& image)
      : module(module), apiFolder(apiFolder), image(image), builder(module.getContext()),
        word(builder.getInt32Ty()), pointer(builder.getPtrTy()) {}

  void run() {
    main = module.getFunction("_Z11kernel_mainv");
    if (!main || main->isDeclaration())
      throw tw::Error(ErrorKind::Runtime,
                      concat(module.getSourceFileName(), " does not define 'void kernel_main()'"));
    image.sites.emplace_back();
    data = placeGlobals(module);
    image.statics = std::move(data.statics);

    for (Function* function : to_vector(make_pointer_range(module)))
      if (!function->isIntrinsic())
        lowered[function] = addContextParameter(*function);
    for (const auto& [original, function] : lowered)
      if (!function->isDeclaration())
        lowerBody(*function);
    keepVariables(module, apiFolder, image.variables);
    defineEntry();
    for (const auto& [original, function] : lowered)
      original->eraseFromParent();
    StripDebugInfo(module);
  }

private:
  FunctionType* withContext(FunctionType* type) const {
    SmallVector<Type*> parameters = {pointer};
    append_range(parameters, type->params());
    return FunctionType::get(type->getReturnType(), parameters, false);
  }

  /// The new function has none of the old one's attributes, which describe another machine.
  Function* addContextParameter(Function& original) {
    Function* function = Function::Create(withContext(original.getFunctionType()),
                                          original.isDeclaration() ? Function::ExternalLinkage
                                                                   : Function::InternalLinkage,
                                          "", module);
    function->takeName(&original);
    original.setName(function->getName() + kReplacedSuffix);
    function->setUWTableKind(UWTableKind::Default); // Faults unwind through it.
    function->splice(function->begin(), &original);
    for (auto [from, to] : zip(original.args(), drop_begin(function->args())))
      from.replaceAllUsesWith(&to);
    return function;
  }

  void defineEntry() {
    Function* entry = Function::Create(FunctionType::get(builder.getVoidTy(), {pointer}, false),
                                       Function::ExternalLinkage, kEntrySymbol, module);
    entry->setUWTableKind(UWTableKind::Default);
    builder.SetInsertPoint(BasicBlock::Create(module.getContext(), "", entry));
    data.constructors.push_back(main);
    for (Function* function : data.constructors)
      builder.CreateCall(lowered[function], {entry->getArg(0)});
    builder.CreateRetVoid();
  }

  std::vector<SourceLocation> linesOf(const Instruction& instruction) const {
    std::vector<SourceLocation> lines;
    for (const DILocation* place = instruction.getDebugLoc(); place; place = place->getInlinedAt())
      if (place->getLine() != 0 && !place->getFilename().starts_with(apiFolder))
        lines.push_back({place->getFilename().str(), place->getLine(), place->getColumn()});
    return lines;
  }

  [[noreturn]] void refuse(const Instruction& instruction, const std::string& what) const {
    const std::vector<SourceLocation> lines = linesOf(instruction);
    throw tw::Error(
        {.location = lines.empty() ? SourceLocation() : lines.front(), .message = what});
  }

  Value* field(size_t offset) {
    return builder.CreateConstGEP1_64(builder.getInt8Ty(), context, offset);
  }
  Value* loadField(Type* type, size_t offset) { return builder.CreateLoad(type, field(offset)); }
  Value* addressOf(Value* guestPointer) { return builder.CreatePtrToInt(guestPointer, word); }

  void recordSite(const Instruction& instruction) {
    const std::vector<SourceLocation> lines = linesOf(instruction);
    if (lines.empty())
      return; // The previous site is the best guess.
    if (image.sites.back() != lines)
      image.sites.push_back(lines);
    builder.CreateStore(builder.getInt32(image.sites.size() - 1), field(offsetof(Context, site)));
  }

  Value* callHost(const Instruction& origin, const char* name, Type* result,
                  ArrayRef<Value*> arguments) {
    recordSite(origin);
    SmallVector<Value*> all = {context};
    append_range(all, arguments);
    const auto types = map_to_vector(all, [](Value* value) { return value->getType(); });
    return builder.CreateCall(
        module.getOrInsertFunction(name, FunctionType::get(result, types, false)), all);
  }

  void trap(const Instruction& origin, Trap cause) {
    callHost(origin, "tw.trap", builder.getVoidTy(),
             {builder.getInt32(static_cast<uint32_t>(cause))});
  }

  /// Emits `if (condition) body()` before `before`, and leaves the builder at `before`.
  void unlikely(Value* condition, Instruction& before, function_ref<void()> body) {
    builder.SetInsertPoint(SplitBlockAndInsertIfThen(condition, before.getIterator(), false));
    body();
    builder.SetInsertPoint(&before);
  }

  void lowerBody(Function& function) {
    context = function.getArg(0);
    const SmallVector<Instruction*> original =
        to_vector(make_pointer_range(instructions(function)));
    loops.emplace(function);
    accessModes = accessModesOf(function, *loops);
    findBases(original);
    for (BasicBlock& block : function)
      chargeCycles(block);
    for (const auto& [exit, latch] : loops->silentExits) {
      builder.SetInsertPoint(exit, exit->getFirstInsertionPt());
      callHost(*latch, "tw.leftLoop", builder.getVoidTy(), {});
    }
    for (const auto& [latch, header] : loops->spins) {
      builder.SetInsertPoint(SplitEdge(latch->getParent(), header)->getTerminator());
      callHost(*latch, "tw.spin", builder.getVoidTy(), {});
    }
    for (Instruction* latch : loops->latches)
      yieldAtDeadline(*latch);
    Value* frame = openFrame(function, original);
    for (Instruction* instruction : original) {
      builder.SetInsertPoint(instruction);
      lower(*instruction, frame);
    }
  }

  /// Before any address has been rewritten.
  void findBases(ArrayRef<Instruction*> original) {
    bases.clear();
    for (Instruction* instruction : original) {
      auto* bulk = dyn_cast<MemIntrinsic>(instruction);
      if (Value* address = bulk ? bulk->getRawDest() : getLoadStorePointerOperand(instruction))
        if (Instruction* base = bufferPointerBehind(address))
          bases[instruction] = base;
    }
  }

  Value* baseOf(Instruction& access) {
    const auto found = bases.find(&access);
    return found == bases.end() ? builder.getInt32(0) : &*found->second;
  }

  /// Each call sees the clock after the instructions before it. Among vector instructions, scalar
  /// ones are taken to be unrolled away, or to run while the vector unit works.
  void chargeCycles(BasicBlock& block) {
    uint64_t cycles = 0;
    uint32_t hidden = count_if(block, isVectorCall);
    for (Instruction& instruction : block) {
      const uint32_t own = isVectorCall(instruction) ? 0 : cyclesOf(instruction);
      cycles += own - std::min(own, hidden);
      hidden -= std::min(own, hidden);
      if (cycles == 0 || !(instruction.isTerminator() || isa<CallInst>(instruction)))
        continue;
      builder.SetInsertPoint(&instruction);
      Value* clock = loadField(builder.getInt64Ty(), offsetof(Context, clock));
      builder.CreateStore(builder.CreateAdd(clock, builder.getInt64(std::exchange(cycles, 0))),
                          field(offsetof(Context, clock)));
    }
  }

  void yieldAtDeadline(Instruction& latch) {
    builder.SetInsertPoint(&latch);
    Value* clock = loadField(builder.getInt64Ty(), offsetof(Context, clock));
    Value* deadline = loadField(builder.getInt64Ty(), offsetof(Context, deadline));
    unlikely(builder.CreateICmpUGT(clock, deadline), latch,
             [&] { callHost(latch, "tw.yield", builder.getVoidTy(), {}); });
  }

  /// Moves the locals to the guest stack and checks both stacks. Returns the frame's address.
  Value* openFrame(Function& function, ArrayRef<Instruction*> original) {
    uint64_t size = 0;
    Align alignment(16);
    for (Instruction* instruction : original) {
      auto* local = dyn_cast<AllocaInst>(instruction);
      if (!local)
        continue;
      const std::optional<TypeSize> bytes = local->getAllocationSize(module.getDataLayout());
      if (!bytes || !local->isStaticAlloca())
        refuse(*local, "a local array whose size is not a constant is not supported");
      alignment = std::max(alignment, local->getAlign());
      frameOffsets[local] = alignTo(size, local->getAlign());
      size = frameOffsets[local] + *bytes;
    }
    // Capped so that the subtraction below cannot wrap.
    size = std::min<uint64_t>(size, uint64_t{2} * guest::kLocalBytes);

    Instruction& first = function.getEntryBlock().front();
    builder.SetInsertPoint(&first);
    savedStackPointer = loadField(word, offsetof(Context, stackPointer));
    Value* frame = builder.CreateAnd(builder.CreateSub(savedStackPointer, builder.getInt32(size)),
                                     builder.getInt32(static_cast<uint32_t>(-alignment.value())));
    builder.CreateStore(frame, field(offsetof(Context, stackPointer)));
    Value* guestFull = builder.CreateICmpULT(frame, loadField(word, offsetof(Context, stackLimit)));
    Value* hostFull = builder.CreateICmpULT(builder.CreateStackSave(),
                                            loadField(pointer, offsetof(Context, hostStackLimit)));
    unlikely(builder.CreateOr(guestFull, hostFull), first,
             [&] { trap(first, Trap::StackOverflow); });
    return frame;
  }

  static void replace(Instruction& instruction, Value* value) {
    if (value)
      instruction.replaceAllUsesWith(value);
    instruction.eraseFromParent();
  }

  void lower(Instruction& instruction, Value* frame) {
    if (auto* local = dyn_cast<AllocaInst>(&instruction)) {
      for (User* user : make_early_inc_range(local->users()))
        if (cast<Instruction>(user)->isLifetimeStartOrEnd())
          user->replaceUsesOfWith(local, PoisonValue::get(pointer));
      Value* address = builder.CreateAdd(frame, builder.getInt32(frameOffsets[local]));
      replace(*local, builder.CreateIntToPtr(address, pointer));
    } else if (auto* step = dyn_cast<GetElementPtrInst>(&instruction)) {
      Value* offset = emitGEPOffset(&builder, module.getDataLayout(), step, true);
      Value* address = builder.CreateAdd(addressOf(step->getPointerOperand()), offset);
      replace(*step, builder.CreateIntToPtr(address, pointer));
    } else if (isa<LoadInst, StoreInst>(instruction)) {
      lowerAccess(instruction);
    } else if (auto* call = dyn_cast<CallInst>(&instruction)) {
      lowerCall(*call);
    } else if (instruction.isIntDivRem()) {
      guardDivision(instruction);
    } else if (isa<ReturnInst>(instruction)) {
      builder.CreateStore(savedStackPointer, field(offsetof(Context, stackPointer)));
    } else if (isa<UnreachableInst>(instruction)) {
      trap(instruction, Trap::Unreachable);
    } else if (isa<FenceInst>(instruction)) {
      replace(instruction, nullptr);
    } else if (isa<AtomicRMWInst, AtomicCmpXchgInst, VAArgInst, IndirectBrInst, CallBase>(
                   instruction)) {
      refuse(instruction,
             concat("'", instruction.getOpcodeName(), "' is not supported in a kernel"));
    }
  }

  void guardDivision(Instruction& division) {
    Value* divisor = division.getOperand(1);
    if (auto* known = dyn_cast<ConstantInt>(divisor);
        known && known->getValue().isStrictlyPositive())
      return;
    unlikely(builder.CreateIsNull(divisor), division,
             [&] { trap(division, Trap::DivisionByZero); });
    if (division.getOpcode() != Instruction::SDiv && division.getOpcode() != Instruction::SRem)
      return;
    Type* type = division.getType();
    Value* lowest = ConstantInt::get(type, APInt::getSignedMinValue(type->getScalarSizeInBits()));
    Value* overflows =
        builder.CreateAnd(builder.CreateICmpEQ(division.getOperand(0), lowest),
                          builder.CreateICmpEQ(divisor, Constant::getAllOnesValue(type)));
    unlikely(overflows, division, [&] { trap(division, Trap::Overflow); });
  }

  /// The host's address for an access, which takes the slow way unless it is to local memory.
  Value* translate(Instruction& access, Value* guestPointer, uint32_t size, bool writes) {
    Value* address = addressOf(guestPointer);
    Value* offset = builder.CreateSub(address, builder.getInt32(guest::kLocalBase));
    Value* local = builder.CreatePtrAdd(loadField(pointer, offsetof(Context, local)),
                                        builder.CreateZExt(offset, builder.getInt64Ty()));
    Value* outside =
        size > guest::kLocalBytes
            ? builder.getTrue()
            : builder.CreateICmpUGT(offset, builder.getInt32(guest::kLocalBytes - size));
    const abi::AccessMode mode = accessModes.lookup_or(&access, writes ? abi::Stores : abi::Loads);
    BasicBlock* fast = builder.GetInsertBlock();
    Value* checked = nullptr;
    unlikely(outside, access, [&] {
      checked = callHost(access, "tw.access", pointer,
                         {address, builder.getInt32(size), builder.getInt32(mode), baseOf(access)});
    });
    PHINode* host = builder.CreatePHI(pointer, 2);
    host->addIncoming(local, fast);
    host->addIncoming(checked, cast<Instruction>(checked)->getParent());
    return host;
  }

  void lowerAccess(Instruction& access) {
    Type* type = getLoadStoreType(&access);
    const bool isPointer = type->isPointerTy();
    if (!isPointer && holdsPointer(type))
      refuse(access, "moving a vector or a whole struct of pointers is not supported");
    auto* store = dyn_cast<StoreInst>(&access);
    Value* host = translate(access, getLoadStorePointerOperand(&access),
                            module.getDataLayout().getTypeStoreSize(type), store != nullptr);
    if (store) {
      Value* value = store->getValueOperand();
      builder.CreateAlignedStore(isPointer ? addressOf(value) : value, host, Align(1));
      replace(access, nullptr);
      return;
    }
    Value* value = builder.CreateAlignedLoad(isPointer ? word : type, host, Align(1));
    replace(access, isPointer ? builder.CreateIntToPtr(value, pointer) : value);
  }

  void lowerIntrinsic(IntrinsicInst& call) {
    const auto narrow = [&](Value* value) { return builder.CreateZExtOrTrunc(value, word); };
    if (auto* move = dyn_cast<MemTransferInst>(&call)) {
      callHost(call, "tw.moveBytes", builder.getVoidTy(),
               {addressOf(move->getRawDest()), addressOf(move->getRawSource()),
                narrow(move->getLength()), baseOf(call)});
    } else if (auto* set = dyn_cast<MemSetInst>(&call)) {
      callHost(call, "tw.setBytes", builder.getVoidTy(),
               {addressOf(set->getRawDest()), narrow(set->getValue()), narrow(set->getLength()),
                baseOf(call)});
    } else if (call.getIntrinsicID() == Intrinsic::ubsantrap) {
      trap(call, sanitizerTrap(cast<ConstantInt>(call.getArgOperand(0))->getZExtValue()));
    } else if (is_contained({Intrinsic::trap, Intrinsic::debugtrap}, call.getIntrinsicID())) {
      trap(call, Trap::Explicit);
    } else if (!call.isAssumeLikeIntrinsic() || !call.use_empty()) {
      if (holdsPointer(call.getFunctionType()) || call.getCalledFunction()->isTargetIntrinsic())
        refuse(call, concat("'", call.getCalledFunction()->getName().str(),
                            "' is not supported in a kernel"));
      return;
    }
    replace(call, nullptr);
  }

  /// The host's function for a guest's function pointer; faults unless its type is the call's.
  Value* resolveCallee(CallInst& call) {
    Value* address = addressOf(call.getCalledOperand());
    Value* callee = ConstantPointerNull::get(pointer);
    for (auto [index, function] : enumerate(data.addressed))
      if (function->getFunctionType() == call.getFunctionType())
        callee = builder.CreateSelect(
            builder.CreateICmpEQ(address, builder.getInt32(guest::kFunctionBase + index)),
            lowered[function], callee);
    unlikely(builder.CreateIsNull(callee), call, [&] { trap(call, Trap::BadFunctionPointer); });
    return callee;
  }

  void lowerCall(CallInst& call) {
    if (auto* intrinsic = dyn_cast<IntrinsicInst>(&call)) {
      lowerIntrinsic(*intrinsic);
      return;
    }
    if (auto* assembly = dyn_cast<InlineAsm>(call.getCalledOperand())) {
      const StringRef text = assembly->getAsmString().trim();
      if (!call.use_empty() || !(text.empty() || text == "nop" || text == "fence"))
        refuse(call, "inline assembly is not supported, other than 'nop' and 'fence'");
      replace(call, nullptr);
      return;
    }
    if (call.getFunctionType()->isVarArg())
      refuse(call, "a call with variable arguments is not supported in a kernel");

    Function* callee = lowered.lookup(call.getCalledFunction());
    if (callee && callee->isDeclaration() && !is_contained(kHostCalls, callee->getName()))
      refuse(call, concat("'", demangle(callee->getName()), "' is called but not defined"));
    // A fault in a function that was not inlined also shows where the kernel calls it.
    const bool leavesMain =
        call.getFunction() == lowered[main] && !(callee && callee->isDeclaration());
    if (leavesMain)
      callHost(call, "tw.calls", builder.getVoidTy(), {builder.getInt32(true)});
    recordSite(call);
    SmallVector<Value*> arguments = {context};
    append_range(arguments, call.args());
    Value* target = callee ? callee : resolveCallee(call);
    Value* result = builder.CreateCall(withContext(call.getFunctionType()), target, arguments);
    if (leavesMain)
      callHost(call, "tw.calls", builder.getVoidTy(), {builder.getInt32(false)});
    replace(call, result);
  }

  Module& module;
  StringRef apiFolder;
  CompiledKernel& image;
  IRBuilder<> builder;
  IntegerType* word;
  PointerType* pointer;
  GuestData data;
  Function* main = nullptr;
  MapVector<Function*, Function*> lowered;

  // Of the function being lowered.
  Value* context = nullptr;
  std::optional<GuestLoops> loops;
  DenseMap<const Instruction*, abi::AccessMode> accessModes;
  Value* savedStackPointer = nullptr;
  DenseMap<AllocaInst*, uint64_t> frameOffsets;
  DenseMap<Instruction*, WeakTrackingVH> bases; ///< By access; see Provenance.h.
};

} // namespace

void lowerGuestModule(Module& module, std::string_view apiFolder, CompiledKernel& image) {
  Lowering(module, apiFolder, image).run();
}

} // namespace tw::tensix
