// Lowers everything in local memory to variables of the entry function, accessed by loads and
// stores of whole words and whole vectors.
#include "tpc/frontend/optimize/Steps.h"

#include <fmt/format.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Transforms/Utils/Local.h>

namespace tw::tpc::frontend {
namespace {

using llvm::Value;

/// Initialisers and copies become a store for each piece. No local memory holds this many.
constexpr uint64_t kMostPieces = 16 * 1024;

void limitPieces(uint64_t pieces, const llvm::Instruction& at, llvm::StringRef what) {
  if (pieces > kMostPieces)
    fail(locate(at), fmt::format("{} is far larger than local memory", what.str()));
}

void store(Builder& builder, llvm::Constant* value, Value* address) {
  llvm::Type* type = value->getType();
  if (llvm::isa<llvm::UndefValue>(value))
    return;
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  if (!type->isAggregateType() && (!vector || holdsVectors(type))) {
    builder.CreateStore(value, address);
    return;
  }
  for (unsigned index = 0; llvm::Constant* member = value->getAggregateElement(index); ++index)
    store(builder, member, builder.CreateConstGEP2_32(type, address, 0, index));
}

/// The variables that a function reaches, each with an instruction that leads to it.
llvm::MapVector<llvm::GlobalVariable*, const llvm::Instruction*>
variablesOf(llvm::Function& function) {
  llvm::MapVector<llvm::GlobalVariable*, const llvm::Instruction*> variables;
  llvm::DenseSet<const Value*> seen;
  for (const llvm::Instruction& instruction : llvm::instructions(function)) {
    llvm::SmallVector<Value*> pending(instruction.operands());
    while (!pending.empty()) {
      auto* constant = llvm::dyn_cast<llvm::Constant>(pending.pop_back_val());
      if (!constant || llvm::isa<llvm::ConstantData, llvm::Function>(constant) ||
          !seen.insert(constant).second)
        continue;
      if (auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(constant))
        variables.insert({variable, &instruction});
      llvm::append_range(pending, constant->operands());
    }
  }
  return variables;
}

/// The scalar or vector that begins at an offset into a type.
llvm::Type* leafAt(llvm::Type* type, uint64_t offset, const llvm::DataLayout& layout) {
  if (type->isArrayTy()) {
    const uint64_t stride = layout.getTypeAllocSize(type->getArrayElementType());
    return leafAt(type->getArrayElementType(), stride == 0 ? 0 : offset % stride, layout);
  }
  auto* record = llvm::dyn_cast<llvm::StructType>(type);
  if (!record || offset >= layout.getTypeAllocSize(record))
    return type;
  const llvm::StructLayout& fields = *layout.getStructLayout(record);
  const unsigned index = fields.getElementContainingOffset(offset);
  return leafAt(record->getElementType(index), offset - fields.getElementOffset(index), layout);
}

/// What a copy moves at an offset: a vector, a predicate, or up to a word.
llvm::Type* pieceAt(Builder& builder, llvm::MemIntrinsic& copy, uint64_t offset, uint64_t left) {
  const llvm::DataLayout& layout = copy.getDataLayout();
  bool isVector = false;
  for (unsigned side = 0; side < (llvm::isa<llvm::MemSetInst>(copy) ? 1 : 2); ++side) {
    Value* pointer = copy.getArgOperand(side);
    int64_t start = 0;
    const Value* object =
        llvm::getUnderlyingObject(llvm::GetPointerBaseWithConstantOffset(pointer, start, layout));
    isVector |= copy.getParamAlign(side).valueOrOne() >= kVectorBytes;
    if (const auto* variable = llvm::dyn_cast<llvm::AllocaInst>(object)) {
      llvm::Type* leaf = leafAt(variable->getAllocatedType(), start + offset, layout);
      isVector = holdsVectors(leaf);
      if (isVector && leaf->isVectorTy() && left >= kVectorBytes)
        return leaf;
      break;
    }
  }
  if (isVector && left >= kVectorBytes)
    return llvm::FixedVectorType::get(builder.getInt32Ty(), kVectorBytes / 4);
  const auto* transfer = llvm::dyn_cast<llvm::MemTransferInst>(&copy);
  const auto isAligned = [&](Value* pointer, llvm::MaybeAlign stated) {
    return std::max(stated.valueOrOne(), llvm::getKnownAlignment(pointer, layout)) >= 4;
  };
  return left >= 4 && isAligned(copy.getDest(), copy.getDestAlign()) &&
                 (!transfer || isAligned(transfer->getSource(), transfer->getSourceAlign()))
             ? builder.getInt32Ty()
             : builder.getInt8Ty();
}

void expandCopy(llvm::MemIntrinsic& copy) {
  const auto* length = llvm::dyn_cast<llvm::ConstantInt>(copy.getLength());
  const auto* fill = llvm::dyn_cast<llvm::MemSetInst>(&copy);
  if (!length || (fill && !llvm::isa<llvm::ConstantInt>(fill->getValue())))
    fail(locate(copy), "memory can be copied or filled only by a constant length and value");
  if (copy.getDestAddressSpace() != 0 ||
      (!fill && llvm::cast<llvm::MemTransferInst>(copy).getSourceAddressSpace() != 0))
    fail(locate(copy), "a global pointer reaches one element of a tensor, not a block of memory");
  Builder builder(copy);
  // All loads come first: the two sides may be the same.
  std::vector<std::pair<uint64_t, Value*>> pieces;
  for (uint64_t offset = 0; offset < length->getZExtValue();) {
    limitPieces(pieces.size(), copy, "what is copied or cleared here");
    llvm::Type* type = pieceAt(builder, copy, offset, length->getZExtValue() - offset);
    Value* value = nullptr;
    if (fill) {
      const llvm::APInt bits = llvm::APInt::getSplat(
          type->getScalarSizeInBits(), llvm::cast<llvm::ConstantInt>(fill->getValue())->getValue());
      value = builder.CreateBitCast(
          llvm::ConstantInt::get(type->getWithNewType(builder.getIntNTy(bits.getBitWidth())), bits),
          type);
    } else {
      value = builder.CreateLoad(
          type, builder.CreatePtrAdd(copy.getArgOperand(1), builder.getInt32(offset)),
          copy.isVolatile());
    }
    pieces.emplace_back(offset, value);
    offset += type->getPrimitiveSizeInBits() / 8;
  }
  for (const auto& [offset, value] : pieces)
    builder.CreateStore(value, builder.CreatePtrAdd(copy.getDest(), builder.getInt32(offset)),
                        copy.isVolatile());
  copy.eraseFromParent();
}

void widen(llvm::Instruction& access) {
  Builder builder(access);
  llvm::Type *type = llvm::getLoadStoreType(&access), *word = builder.getInt32Ty();
  llvm::Type* narrow = builder.getIntNTy(type->getScalarSizeInBits());
  Value* pointer = llvm::getLoadStorePointerOperand(&access);
  // Every variable begins at a word.
  Value* within = llvm::isa<llvm::AllocaInst>(pointer)
                      ? builder.getInt32(0)
                      : builder.CreateAnd(builder.CreatePtrToInt(pointer, word), 3);
  pointer = builder.CreatePtrAdd(pointer, builder.CreateNeg(within));
  Value* shift = builder.CreateShl(within, 3);
  Value* old = builder.CreateLoad(word, pointer, access.isVolatile());
  auto* store = llvm::dyn_cast<llvm::StoreInst>(&access);
  if (!store)
    return replace(access, builder.CreateBitCast(
                               builder.CreateTrunc(builder.CreateLShr(old, shift), narrow), type));
  const auto placed = [&](Value* bits) {
    return builder.CreateShl(builder.CreateZExt(bits, word), shift);
  };
  Value* kept =
      builder.CreateAnd(old, builder.CreateNot(placed(llvm::Constant::getAllOnesValue(narrow))));
  builder.CreateStore(
      builder.CreateOr(kept, placed(builder.CreateBitCast(store->getValueOperand(), narrow))),
      pointer, access.isVolatile());
  access.eraseFromParent();
}

} // namespace

void localizeVariables(llvm::Function& function, bool constantsToo) {
  Builder builder(function.front().front());
  const llvm::DataLayout& layout = function.getDataLayout();
  llvm::SmallVector<llvm::Constant*> moved;
  llvm::SmallVector<llvm::AllocaInst*> homes;
  for (const auto& [variable, user] : variablesOf(function)) {
    const std::string name = '\'' + llvm::demangle(variable->getName()) + '\'';
    if (variable->isDeclaration())
      fail(locate(*user), name + " is declared but not defined",
           "nothing is linked: a kernel is one source and its headers");
    llvm::Constant* value = variable->getInitializer();
    if (variable->isConstant() && !value->needsRelocation() && !constantsToo)
      continue;
    llvm::Type* type = variable->getValueType();
    if (!llvm::isa<llvm::UndefValue>(value))
      limitPieces(layout.getTypeAllocSize(type) / (holdsVectors(type) ? kVectorBytes : 4), *user,
                  name);
    builder.SetCurrentDebugLocation(user->getDebugLoc());
    llvm::AllocaInst* home = builder.CreateAlloca(type, nullptr, variable->getName());
    home->setAlignment(std::max(home->getAlign(), variable->getAlign().valueOrOne()));
    moved.push_back(variable);
    homes.push_back(home);
  }
  for (auto [variable, home] : llvm::zip(moved, homes)) {
    builder.SetCurrentDebugLocation(home->getDebugLoc());
    store(builder, llvm::cast<llvm::GlobalVariable>(variable)->getInitializer(), home);
  }
  llvm::convertUsersOfConstantsToInstructions(moved, &function);
  for (auto [variable, home] : llvm::zip(moved, homes))
    variable->replaceUsesWithIf(
        home, [](const llvm::Use& use) { return llvm::isa<llvm::Instruction>(use.getUser()); });
}

void expandCopies(llvm::Function& function) {
  for (llvm::MemIntrinsic* copy : instructionsOf<llvm::MemIntrinsic>(function))
    expandCopy(*copy);
}

void widenAccesses(llvm::Function& function) {
  for (llvm::Instruction* access : instructionsOf(function)) {
    if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(access))
      continue;
    const uint64_t bits = llvm::getLoadStoreType(access)->getPrimitiveSizeInBits();
    if (bits != 0 && bits < 32)
      widen(*access);
  }
}

} // namespace tw::tpc::frontend
