#include "ttl/Import.h"

#include "ttl/ir/TTL.h"

#include <mlir/IR/Builders.h>

namespace tw::ttl {
namespace {

using namespace mlir;

class Importer {
public:
  explicit Importer(MLIRContext& context) : builder(&context) {}

  Operation* import(const OpSpec& spec) {
    const Location place = locationOf(spec.location);
    OperationState state(spec.results.size() == 1 ? nameAt(spec.results[0], place) : place,
                         spec.name);
    for (const uint64_t id : spec.operands)
      state.operands.push_back(values.at(id));
    for (const ValueSpec& result : spec.results)
      state.types.push_back(typeOf(result.type));
    for (const auto& [name, value] : spec.attributes)
      state.addAttribute(name,
                         std::visit([&](const auto& held) { return attribute(held); }, value));

    if (spec.name == "arith.constant")
      state.attributes.set(
          "value",
          builder.getIntegerAttr(state.types[0], std::get<int64_t>(spec.attributes.at("value"))));
    if (spec.name == "func.func")
      state.addAttribute("function_type", TypeAttr::get(builder.getFunctionType({}, {})));

    for (const RegionSpec& region : spec.regions) {
      Block& block = state.addRegion()->emplaceBlock();
      for (const ValueSpec& argument : region.arguments)
        values[argument.id] = block.addArgument(typeOf(argument.type), nameAt(argument, place));
      for (const OpSpec& op : region.ops)
        block.push_back(import(op));
    }
    Operation* op = Operation::create(state);
    for (auto [result, value] : llvm::zip(spec.results, op->getResults()))
      values[result.id] = value;
    return op;
  }

private:
  Location locationOf(const SourceLocation& place) {
    if (!place.known())
      return builder.getUnknownLoc();
    return FileLineColRange::get(builder.getStringAttr(place.file), place.line, place.column,
                                 std::max(place.endColumn, place.column));
  }

  static Location nameAt(const ValueSpec& value, Location place) {
    return value.name.empty() ? place : named(value.name, place);
  }

  Type typeOf(const TypeSpec& type) {
    switch (type.kind) {
    case TypeSpec::Kind::Int:
      return builder.getI32Type();
    case TypeSpec::Kind::Wide:
      return builder.getI64Type();
    case TypeSpec::Kind::Argument:
      return builder.getType<ArgumentType>();
    case TypeSpec::Kind::Bool:
      return builder.getI1Type();
    case TypeSpec::Kind::Block:
      return builder.getType<BlockType>(type.shape, type.format, type.tile);
    case TypeSpec::Kind::Slot:
      return builder.getType<SlotType>(type.shape, type.format, type.tile);
    case TypeSpec::Kind::Transfer:
      break;
    }
    return builder.getType<TransferType>();
  }

  Attribute attribute(std::monostate) { return builder.getUnitAttr(); }
  Attribute attribute(bool value) { return builder.getBoolAttr(value); }
  Attribute attribute(int64_t value) { return builder.getI64IntegerAttr(value); }
  Attribute attribute(double value) { return builder.getF64FloatAttr(value); }
  Attribute attribute(const std::string& value) { return builder.getStringAttr(value); }
  Attribute attribute(const TypeSpec& value) { return TypeAttr::get(typeOf(value)); }
  Attribute attribute(const SymbolSpec& value) {
    return FlatSymbolRefAttr::get(builder.getContext(), value.name);
  }
  Attribute attribute(const std::vector<int64_t>& value) {
    return builder.getDenseI64ArrayAttr(value);
  }
  Attribute attribute(const std::vector<double>& value) {
    return builder.getDenseF64ArrayAttr(value);
  }
  template <typename Element>
  Attribute attribute(const std::vector<Element>& values) {
    return builder.getArrayAttr(
        llvm::map_to_vector(values, [&](const Element& value) { return attribute(value); }));
  }

  Builder builder;
  std::unordered_map<uint64_t, Value> values;
};

} // namespace

OwningOpRef<ModuleOp> importModule(const OpSpec& module, MLIRContext& context) {
  return cast<ModuleOp>(Importer(context).import(module));
}

} // namespace tw::ttl
