#include "tpc/frontend/optimize/Optimize.h"
#include "tpc/frontend/select/IntrinsicCalls.h"
#include "tpc/frontend/select/Selector.h"

#include <fmt/format.h>
#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Support/KnownBits.h>

namespace tw::tpc::frontend {
namespace {

/// The scalars and vectors of which a type consists.
llvm::SmallVector<const llvm::Type*> leavesOf(const llvm::Type* type) {
  if (!type->isStructTy())
    return {type};
  return {type->subtype_begin(), type->subtype_end()};
}

/// Whether bit 7 of every byte is known to be set.
bool enablesEveryLane(const llvm::Value* control, const llvm::DataLayout& layout) {
  while (const auto* cast = llvm::dyn_cast<llvm::BitCastInst>(control))
    control = cast->getOperand(0);
  if (!control->getType()->isIntOrIntVectorTy())
    return false;
  const llvm::KnownBits known = llvm::computeKnownBits(control, layout);
  return llvm::APInt::getSplat(known.getBitWidth(), llvm::APInt(8, 0x80)).isSubsetOf(known.One);
}

} // namespace

void Selector::unsupported(const llvm::Twine& what, std::string hint) const {
  fail(emitter.location(), (what + " is not supported on this target").str(), std::move(hint));
}

mir::Place Selector::placeOf(const SourceLocation& location) {
  const auto [entry, isNew] = places.try_emplace({location.line, location.column, location.file});
  if (isNew)
    entry->second = function.newPlace(location);
  return entry->second;
}

Kind Selector::fileOf(const llvm::Type* type) const {
  if (isPredicateVector(type))
    return Kind::VP;
  if (type->isVectorTy() && holdsVectors(type))
    return Kind::V;
  if (type->isPointerTy())
    return type->getPointerAddressSpace() == kGlobalAddressSpace ? Kind::AD : Kind::S;
  if (type->isIntegerTy(1))
    return Kind::SP;
  if (type->isFloatTy() || type->is16bitFPTy() ||
      (type->isIntegerTy() && type->getIntegerBitWidth() <= 32))
    return Kind::S;
  if (type->isIntegerTy())
    unsupported("arithmetic in more than 32 bits",
                "a decimal literal from 2147483648 up has 64, unless it ends in u");
  std::string name;
  llvm::raw_string_ostream(name) << *type;
  unsupported("a value of type " + name);
}

Type Selector::typeOf(const llvm::Type* type, bool withSign) {
  if (type->isIntOrIntVectorTy(1) || isPredicateVector(type))
    return Type::Bool;
  if (type->isFPOrFPVectorTy())
    return type->getScalarType()->isFloatTy()  ? Type::F32
           : type->getScalarType()->isHalfTy() ? Type::F16
                                               : Type::BF16;
  const unsigned bits = type->getScalarSizeInBits();
  return integerOf(bits == 8 || bits == 16 ? bits / 8 : 4, withSign);
}

Source Selector::constant(const llvm::Constant& value) {
  const Kind file = fileOf(value.getType());
  if (llvm::isa<llvm::UndefValue>(value))
    return {file};
  if (value.isNullValue())
    return Source::constant(file, 0);
  if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(value.getType())) {
    // The constant may have been cast from wider lanes, so it may repeat by words and not by lanes.
    const unsigned bits = std::min(32U, vector->getScalarSizeInBits());
    const uint32_t mask = ~0U >> (32 - bits);
    uint32_t word = 0, known = 0;
    for (unsigned index = 0; index < vector->getNumElements(); ++index) {
      const llvm::Constant* lane = value.getAggregateElement(index);
      if (lane && llvm::isa<llvm::UndefValue>(lane))
        continue;
      if (!lane)
        unsupported("this constant vector");
      const unsigned shift = index * bits % 32;
      const uint32_t own = lane->getType()->isIntegerTy(64)
                               ? lane->getUniqueInteger().trunc(32).getZExtValue()
                               : constant(*lane).operand.value & mask;
      if ((known >> shift & 1) != 0 && (word >> shift & mask) != own)
        unsupported("a constant vector whose lanes differ", "compute it from read_lane_id_4b_b()");
      word |= own << shift;
      known |= mask << shift;
    }
    return Source::constant(file, word);
  }
  if (const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&value))
    return Source::constant(file, integer->getSExtValue());
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&value))
    return Source::constant(file, real->getValue().bitcastToAPInt().getZExtValue());
  if (const auto* address = llvm::dyn_cast<llvm::GEPOperator>(&value))
    return selectAddress(*address);
  if (const auto* cast = llvm::dyn_cast<llvm::ConstantExpr>(&value); cast && cast->isCast())
    return sourceOf(cast->getOperand(0));
  unsupported(llvm::isa<llvm::Function>(value) ? "the address of a function" : "this constant");
}

Sources Selector::membersOf(const llvm::Value* value) {
  const auto* known = llvm::dyn_cast<llvm::Constant>(value);
  if (!known)
    return values.at(value);
  if (!known->getType()->isStructTy())
    return {constant(*known)};
  Sources members;
  for (unsigned index = 0; index < known->getType()->getStructNumElements(); ++index)
    members.push_back(constant(*known->getAggregateElement(index)));
  return members;
}

void Selector::takeArguments() {
  const unsigned overflowTensor = kernel.declaredTensors + kernel.prints;
  unsigned scalars = 0;
  for (const auto& [argument, parameter] : llvm::zip(kernel.entry->args(), kernel.parameters)) {
    if (parameter.type == Type::None)
      continue;
    const unsigned number = scalars++;
    if (argument.use_empty())
      continue;
    Source value;
    if (number < kScalarArguments) {
      value =
          emitter.of(function.input(Kind::S, generationOf(function.arch).argumentRegister(number)));
    } else {
      Sources at(kDims, Source::constant(Kind::S, 0));
      at[0] = Source::constant(Kind::S, number - kScalarArguments);
      const Source address = emitter.one(
          {Op::GenAddr, Type::None, Kind::AD, emitter.index(at), Source::field(overflowTensor)});
      value = emitter.one({Op::LdG, Type::None, Kind::S, address});
    }
    if (parameter.type == Type::Bool)
      value = emitter.compare(Op::CmpNeq, Type::U8, value, Source::constant(Kind::S, 0));
    values[&argument] = {value};
  }
}

Source Selector::selectVariable(const llvm::AllocaInst& variable) {
  constexpr uint64_t kMostBytes = 1 << 30;
  const auto size = variable.getAllocationSize(variable.getDataLayout());
  if (!size || !variable.isStaticAlloca())
    unsupported("allocation at run time");
  const bool isVector = holdsVectors(variable.getAllocatedType());
  uint32_t& used = isVector ? function.vectorLocalBytes : function.scalarLocalBytes;
  const uint32_t address = used;
  if (*size > kMostBytes - used)
    fail(kernel.location, fmt::format("a variable of {} bytes is far larger than local memory",
                                      size->getFixedValue()));
  used += llvm::alignTo(*size, isVector ? kVectorBytes : 4);
  variables.try_emplace(&variable, variables.size());
  return Source::constant(Kind::S, address);
}

Source Selector::selectAddress(const llvm::GEPOperator& address) {
  if (fileOf(address.getType()) != Kind::S)
    unsupported("arithmetic on a global pointer");
  llvm::SmallMapVector<llvm::Value*, llvm::APInt, 4> scaled;
  llvm::APInt offset(32, 0);
  address.collectOffset(kernel.module->getDataLayout(), 32, scaled, offset);
  const auto add = [&](const Source& a, const Source& b) {
    return emitter.binary(Op::Add, Type::I32, a, b);
  };
  Source sum =
      add(sourceOf(address.getPointerOperand()), Source::constant(Kind::S, offset.getZExtValue()));
  for (const auto& [index, scale] : scaled)
    sum = add(sum, emitter.binary(Op::Mul, Type::I32, extended(index, true),
                                  static_cast<uint32_t>(scale.getZExtValue())));
  return sum;
}

Sources Selector::selectAccess(const llvm::Instruction& access) {
  const llvm::Value* pointer = llvm::getLoadStorePointerOperand(&access);
  const Kind file = fileOf(llvm::getLoadStoreType(&access));
  if (file == Kind::AD)
    unsupported("keeping a global pointer in memory");
  if (access.isAtomic() || fileOf(pointer->getType()) != Kind::S)
    unsupported("this access to memory");
  const bool isVector = file == Kind::V || file == Kind::VP;
  Operation operation{isVector ? Op::LdLV : Op::LdL, Type::None, file, sourceOf(pointer)};
  if (const auto* store = llvm::dyn_cast<llvm::StoreInst>(&access)) {
    operation.op = isVector ? Op::StLV : Op::StL;
    operation.result = Kind::None;
    operation.c = sourceOf(store->getValueOperand());
  }
  operation.details.access.isVolatile = access.isVolatile();
  if (const auto* variable =
          llvm::dyn_cast<llvm::AllocaInst>(llvm::getUnderlyingObject(pointer, 0))) {
    if (holdsVectors(variable->getAllocatedType()) != isVector)
      fail(emitter.location(),
           isVector ? "a scalar variable is accessed as a vector"
                    : "a vector is accessed as a scalar",
           "vectors and scalars live in different memories");
    operation.details.access.object = variables.at(variable);
  }
  // A pointer that a loop advances still has one variable.
  llvm::SmallVector<const llvm::Value*> objects;
  llvm::getUnderlyingObjects(pointer, objects, nullptr, 0);
  if (const auto* variable =
          objects.size() == 1 ? llvm::dyn_cast<llvm::AllocaInst>(objects[0]) : nullptr;
      variable && holdsVectors(variable->getAllocatedType()) == isVector) {
    operation.details.facts.variable = sourceOf(variable).operand.value;
    operation.details.facts.variableBytes = llvm::alignTo(
        *variable->getAllocationSize(access.getDataLayout()), isVector ? kVectorBytes : 4);
  }
  return emitter.emit(operation);
}

Sources Selector::selectCall(const llvm::CallInst& call) {
  if (const Intrinsic* intrinsic = intrinsicOf(&call)) {
    Call selected{.intrinsic = *intrinsic,
                  .isVolatile = call.hasFnAttr(kVolatile),
                  .divides = call.hasFnAttr(kDivides)};
    for (const llvm::Value* argument : call.args())
      selected.arguments.push_back(sourceOf(argument));
    selected.writesEveryLane = intrinsic->op == Op::Shuffle &&
                               enablesEveryLane(call.getArgOperand(1), call.getDataLayout());
    return frontend::selectCall(emitter, job, selected);
  }
  if (callsNamed(&call, kBroadcastPrefix)) {
    const Source scalar = sourceOf(call.getArgOperand(0));
    return {Source::broadcast(scalar, typeOf(call.getType()))};
  }
  if (const auto* builtin = llvm::dyn_cast<llvm::IntrinsicInst>(&call)) {
    if (builtin->isAssumeLikeIntrinsic() && call.getType()->isVoidTy())
      return {};
    return {selectBuiltin(*builtin)};
  }
  if (call.isInlineAsm())
    return selectAssembly(call);
  if (!call.getCalledFunction())
    unsupported("a call through a pointer");
  fail(emitter.location(),
       fmt::format("function '{}' is declared but not defined",
                   llvm::demangle(call.getCalledFunction()->getName())),
       "nothing is linked: a kernel is one source and its headers");
}

Sources Selector::selectInstruction(const llvm::Instruction& instruction) {
  using namespace llvm;
  if (const auto* call = dyn_cast<CallInst>(&instruction))
    return selectCall(*call);
  if (isa<LoadInst, StoreInst>(instruction))
    return selectAccess(instruction);
  if (const auto* choice = dyn_cast<SelectInst>(&instruction))
    return selectChoice(*choice);
  if (const auto* part = dyn_cast<ExtractValueInst>(&instruction);
      part && part->getNumIndices() == 1)
    return {membersOf(part->getAggregateOperand())[*part->idx_begin()]};
  if (const auto* part = dyn_cast<InsertValueInst>(&instruction);
      part && part->getNumIndices() == 1) {
    Sources members = membersOf(part->getAggregateOperand());
    members[*part->idx_begin()] = sourceOf(part->getInsertedValueOperand());
    return members;
  }
  if (isa<FreezeInst>(instruction))
    return membersOf(instruction.getOperand(0));
  if (const auto* variable = dyn_cast<AllocaInst>(&instruction))
    return {selectVariable(*variable)};
  if (const auto* address = dyn_cast<GEPOperator>(&instruction))
    return {selectAddress(*address)};
  if (const auto* operation = dyn_cast<BinaryOperator>(&instruction))
    return {selectBinary(*operation)};
  if (const auto* cast = dyn_cast<CastInst>(&instruction))
    return {selectCast(*cast)};
  if (const auto* compare = dyn_cast<CmpInst>(&instruction))
    return {selectCompare(*compare)};
  if (isa<UnaryOperator>(instruction)) {
    const Type bits = integerOf(laneBytes(typeOf(instruction.getType())), false);
    return {emitter.binary(Op::Xor, bits, sourceOf(instruction.getOperand(0)),
                           1U << (8 * laneBytes(bits) - 1))};
  }
  if (isa<ExtractElementInst, InsertElementInst, ShuffleVectorInst>(instruction))
    unsupported("access to single lanes of a vector");
  unsupported(Twine("the operation '") + instruction.getOpcodeName() + "'");
}

void Selector::selectExit(const llvm::Instruction& exit) {
  mir::Exit selected{.place = emitter.place};
  if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&exit)) {
    mir::BlockId first = blocks.at(branch->getSuccessor(0));
    selected = mir::Exit::jump(first, emitter.place);
    if (branch->isConditional() && branch->getSuccessor(0) != branch->getSuccessor(1)) {
      mir::BlockId second = blocks.at(branch->getSuccessor(1));
      Source condition = sourceOf(branch->getCondition());
      if (std::exchange(condition.inverted, false))
        std::swap(first, second);
      selected = mir::Exit::branch(emitter.inRegister(condition), first, second, emitter.place);
    }
  } else if (!llvm::isa<llvm::ReturnInst, llvm::UnreachableInst>(exit)) {
    unsupported(llvm::Twine("the operation '") + exit.getOpcodeName() + "'");
  }
  function.blocks[emitter.block].exit = selected;
}

void Selector::selectBlock(const llvm::BasicBlock& block) {
  emitter.block = blocks.at(&block);
  for (const llvm::Instruction& instruction : block) {
    emitter.place = placeOf(locate(instruction));
    Sources members;
    if (llvm::isa<llvm::PHINode>(instruction)) {
      for (const llvm::Type* type : leavesOf(instruction.getType())) {
        members.push_back(emitter.of(function.newValue(fileOf(type))));
        function.blocks[emitter.block].phis.push_back({members.back().operand.value});
      }
    } else if (instruction.isTerminator()) {
      selectExit(instruction);
    } else {
      members = selectInstruction(instruction);
    }
    values[&instruction] = std::move(members);
  }
}

void Selector::connectPhis(const llvm::BasicBlock& block) {
  llvm::SmallPtrSet<const llvm::BasicBlock*, 4> seen;
  for (const llvm::BasicBlock* from : llvm::predecessors(&block)) {
    if (!blocks.contains(from) || !seen.insert(from).second)
      continue;
    emitter.block = blocks.at(from);
    emitter.place = function.blocks[emitter.block].exit.place;
    size_t index = 0;
    for (const llvm::PHINode& phi : block.phis())
      for (const Source& member : membersOf(phi.getIncomingValueForBlock(from)))
        function.blocks[blocks.at(&block)].phis[index++].inputs.push_back(
            {emitter.block, emitter.inRegister(member)});
  }
}

void Selector::run() {
  const llvm::ReversePostOrderTraversal order(kernel.entry);
  for (const llvm::BasicBlock* block : order)
    blocks[block] = function.newBlock();
  function.place = emitter.place = placeOf(kernel.location);
  takeArguments();
  for (const llvm::BasicBlock* block : order)
    selectBlock(*block);
  for (const llvm::BasicBlock* block : order)
    connectPhis(*block);

  const llvm::DominatorTree dominators(*kernel.entry);
  const llvm::LoopInfo nest(dominators);
  for (const llvm::Loop* loop : nest.getLoopsInPreorder()) {
    const LoopPragmas pragmas = pragmasOf(*loop);
    function.blocks[blocks.at(loop->getHeader())].hints = {
        placeOf(pragmas.location), std::max(pragmas.count, pragmas.machineCount), pragmas.pipelined,
        pragmas.taken, pragmas.copies};
  }
}

mir::Function selectInstructions(const Kernel& kernel, Job& job) {
  mir::Function function{.arch = job.options.arch};
  Selector(kernel, job, function).run();
  return function;
}

} // namespace tw::tpc::frontend
