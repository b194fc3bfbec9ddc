// Splits each `int5` into five scalars, in registers and in memory.
//
// A dimension that a loop leaves alone is then invariant, and one that it steps is an induction
// variable. The back end builds index registers anew from what each access needs.
#include "tpc/frontend/optimize/Steps.h"

#include <llvm/ADT/PostOrderIterator.h>

namespace tw::tpc::frontend {
namespace {

using llvm::Value;
using Lanes = llvm::SmallVector<Value*, kDims>;

unsigned shortLanes(const llvm::Type* type) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector && vector->getNumElements() <= kMostShortLanes ? vector->getNumElements() : 0;
}

class Splitter {
public:
  void run(llvm::Function& function) {
    std::vector<llvm::Instruction*> replaced;
    for (llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&function))
      for (llvm::Instruction& instruction : *block)
        if (shortLanes(instruction.getType()) != 0 ||
            llvm::any_of(instruction.operands(),
                         [](Value* in) { return shortLanes(in->getType()); }))
          replaced.push_back(&instruction);
    for (llvm::Instruction* instruction : replaced)
      split(*instruction);
    for (llvm::Instruction* instruction : replaced)
      if (auto* phi = llvm::dyn_cast<llvm::PHINode>(instruction))
        for (auto [index, part] : llvm::enumerate(lanes[phi]))
          for (auto [value, from] : llvm::zip(phi->incoming_values(), phi->blocks()))
            llvm::cast<llvm::PHINode>(part)->addIncoming(lane(value, index), from);
    for (llvm::Instruction* instruction : replaced)
      instruction->dropAllReferences();
    for (llvm::Instruction* instruction : replaced)
      replace(*instruction, instruction->getType()->isVoidTy()
                                ? nullptr
                                : llvm::PoisonValue::get(instruction->getType()));
  }

private:
  /// A scalar stands for itself in every lane.
  Value* lane(Value* value, unsigned index) {
    if (shortLanes(value->getType()) == 0)
      return value;
    if (auto* constant = llvm::dyn_cast<llvm::Constant>(value))
      return constant->getAggregateElement(index);
    return lanes[value][index];
  }

  void split(llvm::Instruction& whole) {
    Builder builder(whole);
    if (auto* store = llvm::dyn_cast<llvm::StoreInst>(&whole)) {
      Value* value = store->getValueOperand();
      for (unsigned index = 0; index < shortLanes(value->getType()); ++index)
        builder.CreateStore(lane(value, index), address(builder, whole, index), whole.isVolatile());
    } else if (llvm::isa<llvm::ExtractElementInst>(whole)) {
      Value* chosen = lane(whole.getOperand(0), 0);
      for (unsigned index = 1; index < shortLanes(whole.getOperand(0)->getType()); ++index)
        chosen = builder.CreateSelect(isLane(builder, whole.getOperand(1), index),
                                      lane(whole.getOperand(0), index), chosen);
      whole.replaceAllUsesWith(chosen);
    } else if (!llvm::isa<llvm::ReturnInst>(whole)) {
      Lanes parts;
      for (unsigned index = 0; index < std::max(1U, shortLanes(whole.getType())); ++index)
        parts.push_back(part(builder, whole, index));
      lanes[&whole] = parts;
    } else {
      builder.CreateUnreachable();
    }
  }

  static Value* isLane(Builder& builder, Value* position, unsigned index) {
    return builder.CreateICmpEQ(position, llvm::ConstantInt::get(position->getType(), index));
  }

  static Value* address(Builder& builder, llvm::Instruction& access, unsigned index) {
    return builder.CreateConstGEP1_32(llvm::getLoadStoreType(&access)->getScalarType(),
                                      llvm::getLoadStorePointerOperand(&access), index);
  }

  Value* part(Builder& builder, llvm::Instruction& whole, unsigned index) {
    llvm::Type* type = whole.getType()->getScalarType();
    const unsigned count = shortLanes(whole.getType());
    const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&whole);
    const unsigned sources = shortLanes(whole.getOperand(0)->getType());
    if (llvm::isa<llvm::LoadInst>(whole))
      return builder.CreateLoad(type, address(builder, whole, index), whole.isVolatile());
    if (llvm::isa<llvm::PHINode>(whole))
      return builder.CreatePHI(type, whole.getNumOperands());
    if (llvm::isa<llvm::InsertElementInst>(whole))
      return builder.CreateSelect(isLane(builder, whole.getOperand(2), index), whole.getOperand(1),
                                  lane(whole.getOperand(0), index));
    if (shuffle && count != 0 && sources != 0) {
      const int from = shuffle->getMaskValue(index);
      return from < 0 ? llvm::UndefValue::get(type)
                      : lane(whole.getOperand(from / sources), from % sources);
    }
    if (!llvm::isa<llvm::BinaryOperator, llvm::UnaryOperator, llvm::CmpInst, llvm::SelectInst>(
            whole) &&
        (!whole.isCast() || sources != count))
      fail(locate(whole), "this operation is not supported on int5 and other short vectors");
    llvm::Instruction* copy = whole.clone();
    copy->mutateType(type);
    for (llvm::Use& operand : copy->operands())
      operand.set(lane(operand, index));
    return builder.Insert(copy);
  }

  llvm::DenseMap<Value*, Lanes> lanes;
};

} // namespace

void splitIndices(llvm::Function& function) { Splitter().run(function); }

} // namespace tw::tpc::frontend
