#include "tensix/jit/Variables.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

namespace tw::tensix {
namespace {

using namespace llvm;

constexpr unsigned kWordBits = 32;

/// Whether the variable is signed, if it is an integer of one word at most.
std::optional<bool> signednessOf(const DILocalVariable& variable) {
  const DIType* type = variable.getType();
  while (const auto* alias = dyn_cast_or_null<DIDerivedType>(type)) {
    if (!is_contained({dwarf::DW_TAG_typedef, dwarf::DW_TAG_const_type}, alias->getTag()))
      return std::nullopt;
    type = alias->getBaseType();
  }
  const auto* basic = dyn_cast_or_null<DIBasicType>(type);
  if (!basic || !basic->getSignedness() || basic->getSizeInBits() > kWordBits)
    return std::nullopt;
  return basic->getSignedness() == DIBasicType::Signedness::Signed;
}

/// Null unless the record gives the variable's whole value, as it is, before `place`.
Value* valueOf(const DbgVariableRecord& record, const Instruction& place,
               const DominatorTree& dominators) {
  if (!record.isDbgValue() || record.isKillLocation() || record.hasArgList() ||
      record.getExpression()->getNumElements() != 0)
    return nullptr;
  Value* value = record.getValue();
  return value->getType()->isIntegerTy() && dominators.dominates(value, &place) ? value : nullptr;
}

void store(Value* value, bool isSigned, size_t slot, Instruction& place) {
  IRBuilder<> builder(&place);
  const auto at = [&](Value* base, size_t offset) {
    return builder.CreateConstGEP1_64(builder.getInt8Ty(), base, offset);
  };
  Value* context = place.getFunction()->getArg(0);
  Value* values =
      builder.CreateLoad(builder.getPtrTy(), at(context, offsetof(guest::Context, variables)));
  Value* entry = at(values, slot * sizeof(guest::VariableValue));
  builder.CreateStore(builder.getInt32(value != nullptr),
                      at(entry, offsetof(guest::VariableValue, isKnown)));
  if (value)
    builder.CreateStore(builder.CreateIntCast(value, builder.getInt32Ty(), isSigned),
                        at(entry, offsetof(guest::VariableValue, bits)));
}

} // namespace

void keepVariables(Module& module, std::string_view apiFolder, std::vector<Variable>& variables) {
  DenseMap<const DILocalVariable*, size_t> slots;
  for (Function& function : module) {
    SmallVector<std::pair<const DbgVariableRecord*, Instruction*>> records;
    for (Instruction& place : instructions(function))
      for (const DbgVariableRecord& record : filterDbgVars(place.getDbgRecordRange()))
        if (!record.getVariable()->getFilename().starts_with(apiFolder))
          records.emplace_back(&record, &place);
    if (records.empty())
      continue;

    const DominatorTree dominators(function);
    for (const auto& [record, place] : records) {
      const DILocalVariable& variable = *record->getVariable();
      const std::optional<bool> isSigned = signednessOf(variable);
      if (!isSigned)
        continue;
      const auto [slot, isNew] = slots.try_emplace(&variable, variables.size());
      if (isNew)
        variables.push_back({variable.getName().str(),
                             {variable.getFilename().str(), variable.getLine()},
                             *isSigned});
      store(valueOf(*record, *place, dominators), *isSigned, slot->second, *place);
    }
  }
}

} // namespace tw::tensix
