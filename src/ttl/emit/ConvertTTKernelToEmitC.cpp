// ConvertTTKernelToEmitC: turns each kernel into the statements of its `kernel_main`.
//
// Buffers and tensors become named constants at the top, calls become `emitc.call_opaque`, and the
// values that loops and branches carry become variables. Integer arithmetic maps to C++'s own, op
// for op; MLIR's stock conversion would wrap each in casts to unsigned and back.
//
// A variable is assigned only at the end of the region that yields to it, after every read in that
// region. The printer relies on that when it writes a load as the variable's name.

#include "support/Text.h"
#include "ttl/emit/Helpers.h"
#include "ttl/emit/Identifiers.h"
#include "ttl/emit/Passes.h"
#include "ttl/emit/Preamble.h"
#include "ttl/lowering/LoopExits.h"

#include <mlir/IR/IRMapping.h>
#include <mlir/IR/Matchers.h>

namespace tw::ttl {

#define GEN_PASS_DEF_CONVERTTTKERNELTOEMITC
#include <EmitPasses.h.inc>

namespace {

using namespace mlir;
namespace k = ttkernel;

class Converter {
public:
  explicit Converter(func::FuncOp kernel)
      : kernel(kernel), b(kernel.getLoc(), kernel.getContext()) {}

  LogicalResult run() {
    Block& original = kernel.front();
    b.createBlock(&kernel.getBody(), kernel.getBody().end());
    const size_t bufferArguments = declareCalls();
    if (failed(declareBuffers()))
      return failure();
    declareTensors(bufferArguments);
    declareRuntimeArgs();
    declareTables();
    const LogicalResult result = convertBlock(original);
    b.setLoc(kernel.getLoc());
    func::ReturnOp::create(b);
    original.dropAllDefinedValueUses();
    original.erase();
    preamble.attachTo(kernel);
    return result;
  }

private:
  Value literal(StringRef text) {
    return emitc::LiteralOp::create(b, emitc::OpaqueType::get(b.getContext(), "auto"), text);
  }
  Value literal(int64_t number) {
    return emitc::LiteralOp::create(b, b.getI32Type(), concat(number));
  }
  void statement(const std::string& text) { emitc::VerbatimOp::create(b, text); }

  LogicalResult declareBuffers() {
    SmallVector<k::BufferOp> buffers = collect<k::BufferOp>(kernel);
    const auto indexOf = [](k::BufferOp op) { return k::declarationOf(op).getIndex(); };
    llvm::sort(buffers, [&](k::BufferOp x, k::BufferOp y) { return indexOf(x) < indexOf(y); });
    for (k::BufferOp op : buffers) {
      const std::optional<uint64_t> index = indexOf(op);
      if (!index)
        return op.emitError("run ttl-finalize-dfb-indices first");
      const std::string name = names.claim(op.getName());
      statement(concat("constexpr uint32_t ", name, " = ", *index, ';'));
      values.map(op.getResult(), literal(name));
    }
    return success();
  }

  /// Headers written for TT-Lang take a buffer's index from the compile-time argument of that
  /// number. Returns how many arguments that takes.
  size_t declareCalls() {
    const SmallVector<CallOp> calls = collect<CallOp>(kernel);
    if (calls.empty())
      return 0;
    for (CallOp op : calls) {
      names.reserveParts(op.getCallee());
      preamble.needHeaderOf(op);
    }
    const size_t buffers = physicalBuffers(kernel->getParentOfType<ModuleOp>()).size();
    kernel->setAttr(attr::kBufferArguments, b.getI64IntegerAttr(static_cast<int64_t>(buffers)));
    return buffers;
  }

  /// The launch appends each tensor's words to the compile-time arguments, in this order. Those
  /// whose words the kernel never reads come last.
  void declareTensors(size_t firstArgument) {
    SmallVector<k::AccessorOp> accessors = collect<k::AccessorOp>(kernel);
    const auto positionOf = [](auto op) {
      return static_cast<int64_t>(
          SymbolTable::lookupNearestSymbolFrom<TensorOp>(op, op.getNameAttr()).getPosition());
    };
    llvm::sort(accessors,
               [&](k::AccessorOp x, k::AccessorOp y) { return positionOf(x) < positionOf(y); });
    SmallVector<int64_t> positions;
    const auto addressOf = [&](auto op) {
      if (!llvm::is_contained(positions, positionOf(op)))
        positions.push_back(positionOf(op));
      return concat("get_common_arg_val<uint32_t>(",
                    llvm::find(positions, positionOf(op)) - positions.begin(), ')');
    };
    std::string offset = concat(firstArgument);
    for (k::AccessorOp op : accessors) {
      const std::string name = names.claim(op.getName());
      const std::string arguments = names.claim(name + "_args");
      statement(concat("constexpr auto ", arguments, " = TensorAccessorArgs<", offset, ">();"));
      statement(
          concat("const auto ", name, " = TensorAccessor(", arguments, ", ", addressOf(op), ");"));
      values.map(op.getResult(), literal(name));
      literal(arguments); // Keeps the name from the printer's variables.
      offset = arguments + ".next_compile_time_args_offset()";
    }
    for (k::AddressOp op : collect<k::AddressOp>(kernel))
      values.map(op.getResult(), literal(addressOf(op)));
    kernel->setAttr(attr::kTensors, b.getDenseI64ArrayAttr(positions));
  }

  /// They follow the addresses of the kernel's tensors and, if there is any, of scratch memory.
  void declareRuntimeArgs() {
    const auto module = kernel->getParentOfType<ModuleOp>();
    const auto scratchTables = module->getAttrOfType<DenseI64ArrayAttr>(attr::kScratchTables);
    const bool hasScratch =
        PipeGraph::of(module).scratchWords != 0 || (scratchTables && !scratchTables.empty());
    firstRuntimeArg = kernel->getAttrOfType<DenseI64ArrayAttr>(attr::kTensors).size() + hasScratch;
    const auto declare = [&](uint64_t index) {
      std::string& name = runtimeArgs[index];
      if (name.empty()) {
        name = names.claim(concat("argument_", index));
        statement(concat("const int32_t ", name, " = get_common_arg_val<uint32_t>(",
                         firstRuntimeArg + index, ");"));
      }
      return emitc::LiteralOp::create(b, b.getI32Type(), name);
    };
    for (RuntimeArgOp op : collect<RuntimeArgOp>(kernel))
      values.map(op.getResult(), declare(op.getIndex()).getResult());
    for (const k::ApiOp op : collect<k::ApiOp>(kernel))
      if (const auto indices = op->getAttrOfType<DenseI64ArrayAttr>(attr::kRuntimeArgs))
        llvm::for_each(indices.asArrayRef(), declare);
  }

  /// Puts the launch's words in place of a call's constants, which are then NaNs and so are bits.
  LogicalResult passRuntimeArgs(Operation* op, k::Call& spec) {
    const auto indices = op->getAttrOfType<DenseI64ArrayAttr>(attr::kRuntimeArgs);
    if (!indices)
      return success();
    const bool rounds = op->hasAttr(attr::kRoundsArgs);
    for (auto [text, index] : llvm::zip(spec.literals, indices.asArrayRef()))
      text = rounds ? concat(helperName("nearest_bfloat16"), '(', runtimeArgs.at(index), ')')
                    : runtimeArgs.at(index);
    return rounds ? preamble.needHelper("nearest_bfloat16") : success();
  }

  void declareTables() {
    for (LookupOp lookup : collect<LookupOp>(kernel)) {
      Value& table = tables[lookup.getTableAttr()];
      if (table || lookup->hasAttr(attr::kRuntimeArgs))
        continue;
      const std::string name = names.claim(lookup.getName());
      statement(concat("static constexpr int32_t ", name, "[] = {", joined(lookup.getTable(), ", "),
                       "};"));
      table = literal(name);
    }
  }

  LogicalResult convertBlock(Block& block) {
    for (Operation& op : block.without_terminator()) {
      b.setLoc(op.getLoc());
      if (failed(convert(&op)))
        return failure();
    }
    return success();
  }

  Value operand(Operation* op, unsigned index) const {
    return values.lookup(op->getOperand(index));
  }

  Value call(StringRef callee, TypeRange results, ValueRange arguments,
             StringRef templateArguments = {}) {
    auto op = emitc::CallOpaqueOp::create(b, results, callee, arguments);
    if (!templateArguments.empty())
      op.setTemplateArgsAttr(
          b.getArrayAttr(emitc::OpaqueAttr::get(b.getContext(), templateArguments)));
    return results.empty() ? Value() : op.getResult(0);
  }

  /// Nothing if the call stays in place: the kernel is short, or the call gives or prints a value.
  std::optional<std::string> sharedCallFor(k::ApiOp op, const k::Call& spec) {
    if (!kernel->hasAttr(attr::kOutOfLine) || op->getNumResults() != 0 ||
        spec.callee.starts_with(helperName("print")))
      return std::nullopt;
    std::vector<std::string> types;
    for (const Value argument : spec.arguments)
      types.emplace_back(isa<k::AccessorType>(argument.getType()) ? "" : "uint32_t");
    types.resize(types.size() + spec.literals.size(),
                 spec.callee == "fill_tile" ? "float" : "uint32_t");
    return preamble.needSharedCall(spec.templateArguments.empty()
                                       ? spec.callee
                                       : concat(spec.callee, '<', spec.templateArguments, '>'),
                                   types);
  }

  LogicalResult convertCall(k::ApiOp op) {
    k::Call spec = op.getCall();
    auto helper = dyn_cast<k::HelperOp>(*op);
    if (helper) {
      if (failed(preamble.needHelper(spec.callee)))
        return helper.emitOpError("names no function of device/ttl: ") << spec.callee;
      spec.callee = helperName(spec.callee);
    }
    if (failed(passRuntimeArgs(op, spec)))
      return failure();
    if (!spec.header.empty())
      preamble.needHeader("api/compute/" + spec.header);
    SmallVector<Value> arguments = converted(spec.arguments);
    for (const std::string& text : spec.literals)
      arguments.push_back(literal(text));
    SmallVector<Type> results(op->getResultTypes());
    if (isa<k::WritePointerOp, k::ReadPointerOp>(op))
      results = {b.getIntegerType(32, false)};
    else if (llvm::any_of(results, llvm::IsaPred<ArgumentType>))
      results = {emitc::OpaqueType::get(b.getContext(), "auto")};
    if (const std::optional<std::string> shared = sharedCallFor(op, spec))
      call(*shared, {}, arguments);
    else if (const Value result = call(spec.callee, results, arguments, spec.templateArguments))
      values.map(op->getResult(0), result);
    if (helper && !helper.getWaitsFor().empty())
      std::prev(b.getInsertionPoint())->setAttr(attr::kFailure, helper.getWaitsForAttr());
    return success();
  }

  SmallVector<Value> converted(ValueRange originals) const {
    return llvm::map_to_vector(originals, [&](Value value) { return values.lookup(value); });
  }

  LogicalResult convertUserCall(CallOp op) {
    const SmallVector<Value> inputs = converted(op.getInputs());
    SmallVector<std::string> templates;
    for (const Value input : ArrayRef(inputs).take_front(op.getTemplates())) {
      auto constant = input.getDefiningOp<emitc::LiteralOp>();
      if (!constant)
        return op.emitOpError("has a template argument that is no literal or handle");
      templates.push_back(constant.getValue().str());
    }
    if (const Value result =
            call(op.getCallee(), op->getResultTypes(),
                 ArrayRef(inputs).drop_front(templates.size()), joined(templates, ", ")))
      values.map(op.getResult(), result);
    return success();
  }

  void convertPrint(PrintOp op) {
    preamble.needHeader("api/debug/dprint.h");
    SmallVector<Value> arguments = {literal(quotedText(op.getFormat()))};
    llvm::append_range(arguments, converted(op.getInputs()));
    const std::string thread = stringifyEnum(op.getThread().value_or(Thread::Math)).upper();
    call(roleOf(kernel) == KernelRole::Compute ? "DPRINT_" + thread : "DPRINT", {}, arguments);
  }

  void convertSignpost(SignpostOp op) {
    preamble.needHeader("api/debug/kernel_profiler.hpp");
    statement("{");
    call("DeviceZoneScopedN", {}, literal(quotedText("ttl_" + op.getName().str())));
  }

  Value compare(emitc::CmpPredicate predicate, Value x, Value y) {
    return emitc::CmpOp::create(b, b.getI1Type(), predicate, x, y);
  }

  Value asUnsigned(Value value) {
    return emitc::CastOp::create(
        b, b.getIntegerType(value.getType().isInteger(64) ? 64 : 32, false), value);
  }

  void convertAssert(AssertOp op) {
    using emitc::CmpPredicate;
    const auto check = [&](CmpPredicate predicate, Value value, uint64_t bound) {
      emitc::CallOpaqueOp::create(b, TypeRange(), "ASSERT",
                                  compare(predicate, value, literal(static_cast<int64_t>(bound))))
          ->setAttr(attr::kFailure, op.getFailureAttr());
    };
    const Value value = operand(op, 0);
    if (op.getLow() == op.getHigh()) {
      check(CmpPredicate::eq, value, op.getLow());
    } else if (op.getLow() == 0 && op.getHigh() < INT32_MAX) {
      check(CmpPredicate::le, asUnsigned(value), op.getHigh());
    } else {
      check(CmpPredicate::ge, value, op.getLow());
      if (op.getHigh() != INT32_MAX)
        check(CmpPredicate::le, value, op.getHigh());
    }
  }

  Value convertComparison(arith::CmpIOp op) {
    using emitc::CmpPredicate;
    // By arith::CmpIPredicate: equality, the signed orders, then the unsigned ones.
    constexpr CmpPredicate kPredicates[] = {
        CmpPredicate::eq, CmpPredicate::ne, CmpPredicate::lt, CmpPredicate::le, CmpPredicate::gt,
        CmpPredicate::ge, CmpPredicate::lt, CmpPredicate::le, CmpPredicate::gt, CmpPredicate::ge};
    const CmpPredicate predicate = kPredicates[static_cast<size_t>(op.getPredicate())];
    if (op.getPredicate() >= arith::CmpIPredicate::ult)
      return compare(predicate, asUnsigned(operand(op, 0)), asUnsigned(operand(op, 1)));
    return compare(predicate, operand(op, 0), operand(op, 1));
  }

  template <typename Op>
  Value binary(Operation* op) {
    // A sum that includes an address is one too.
    const Type type = operand(op, 0).getType().isUnsignedInteger() ? operand(op, 0).getType()
                                                                   : op->getResultTypes()[0];
    return Op::create(b, type, operand(op, 0), operand(op, 1));
  }

  Value choose(emitc::CmpPredicate predicate, Operation* op) {
    const Location at = b.getLoc();
    b.setLoc(unnamed(at));
    const Value condition = compare(predicate, operand(op, 0), operand(op, 1));
    return emitc::ConditionalOp::create(b, at, op->getResultTypes()[0], condition, operand(op, 0),
                                        operand(op, 1));
  }

  Value convertLogic(Operation* op) {
    if (isa<arith::AndIOp>(op))
      return binary<emitc::LogicalAndOp>(op);
    if (isa<arith::OrIOp>(op))
      return binary<emitc::LogicalOrOp>(op);
    if (matchPattern(op->getOperand(1), m_One()))
      return emitc::LogicalNotOp::create(b, b.getI1Type(), operand(op, 0));
    return compare(emitc::CmpPredicate::ne, operand(op, 0), operand(op, 1));
  }

  /// Null if the op is not one that the pipeline makes.
  Value convertArithmetic(Operation* op) {
    const Type type = isa<ArgumentType>(op->getResultTypes()[0])
                          ? emitc::OpaqueType::get(b.getContext(), "auto")
                          : op->getResultTypes()[0];
    if (isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op) && type.isInteger(1))
      return convertLogic(op);
    return TypeSwitch<Operation*, Value>(op)
        .Case([&](arith::ConstantOp constant) {
          return emitc::ConstantOp::create(b, type, constant.getValue());
        })
        .Case([&](arith::AddIOp) { return binary<emitc::AddOp>(op); })
        .Case([&](arith::SubIOp) { return binary<emitc::SubOp>(op); })
        .Case([&](arith::MulIOp) { return binary<emitc::MulOp>(op); })
        .Case([&](arith::DivSIOp) { return binary<emitc::DivOp>(op); })
        .Case([&](arith::RemSIOp) { return binary<emitc::RemOp>(op); })
        .Case([&](arith::AndIOp) { return binary<emitc::BitwiseAndOp>(op); })
        .Case([&](arith::OrIOp) { return binary<emitc::BitwiseOrOp>(op); })
        .Case([&](arith::XOrIOp) { return binary<emitc::BitwiseXorOp>(op); })
        .Case([&](arith::ShLIOp) { return binary<emitc::BitwiseLeftShiftOp>(op); })
        .Case([&](arith::ShRSIOp) { return binary<emitc::BitwiseRightShiftOp>(op); })
        .Case([&](arith::MinSIOp) { return choose(emitc::CmpPredicate::lt, op); })
        .Case([&](arith::MaxSIOp) { return choose(emitc::CmpPredicate::gt, op); })
        .Case([&](arith::CmpIOp comparison) { return convertComparison(comparison); })
        .Case([&](arith::ShRUIOp) {
          const Value bits = asUnsigned(operand(op, 0));
          return emitc::CastOp::create(
              b, type, emitc::BitwiseRightShiftOp::create(b, bits.getType(), bits, operand(op, 1)));
        })
        .Case<arith::ExtUIOp, arith::ExtSIOp, arith::TruncIOp>(
            [&](auto) { return emitc::CastOp::create(b, type, operand(op, 0)); })
        .Case([&](LiteralOp constant) {
          const StringRef text = constant.getText();
          return literal(constant.getQuoted() ? concat("CTSTR(", quotedText(text), ')')
                                              : text.str());
        })
        .Case([&](AsFloatOp) {
          return call("__builtin_bit_cast", type, {literal("float"), operand(op, 0)});
        })
        .Case([&](arith::SelectOp) {
          return emitc::ConditionalOp::create(b, type, operand(op, 0), operand(op, 1),
                                              operand(op, 2));
        })
        .Case([&](LookupOp lookup) -> Value {
          if (const auto words = op->getAttrOfType<DenseI64ArrayAttr>(attr::kRuntimeArgs)) {
            const Value start = literal(static_cast<int64_t>(firstRuntimeArg) + words[0]);
            const Value word = emitc::AddOp::create(b, type, operand(op, 0), start);
            return call("get_common_arg_val", type, word, "int32_t");
          }
          const Value entry = emitc::SubscriptOp::create(
              b, emitc::LValueType::get(type), tables.at(lookup.getTableAttr()), operand(op, 0));
          return emitc::LoadOp::create(b, type, entry);
        })
        .Case([&](arith::FloorDivSIOp) {
          return succeeded(preamble.needHelper("floor_div"))
                     ? call(helperName("floor_div"), type, {operand(op, 0), operand(op, 1)})
                     : Value();
        })
        .Default(Value());
  }

  Value variable(Type type, Location at) {
    return emitc::VariableOp::create(b, at, emitc::LValueType::get(type),
                                     emitc::OpaqueAttr::get(b.getContext(), ""));
  }

  static Block& addArm(Region& region) {
    auto end = OpBuilder::atBlockEnd(&region.emplaceBlock());
    emitc::YieldOp::create(end, region.getLoc());
    return region.front();
  }

  /// The value as it is now, whatever is assigned afterwards.
  Value snapshot(Value value, StringRef name) {
    const Value copy = variable(value.getType(), named(name, b.getLoc()));
    emitc::AssignOp::create(b, copy, value);
    return emitc::LoadOp::create(b, value.getType(), copy);
  }

  void read(ValueRange variables, ValueRange replaced) {
    for (auto [from, to] : llvm::zip(variables, replaced))
      values.map(to, emitc::LoadOp::create(b, unnamed(b.getLoc()), to.getType(), from).getResult());
  }

  /// Converts a region's one block into `to`, and assigns what it yields.
  LogicalResult convertRegion(Block& from, Block& to, ArrayRef<Value> variables, bool carried) {
    const OpBuilder::InsertionGuard guard(b);
    b.setInsertionPoint(to.getTerminator());
    if (carried)
      read(variables, from.getArguments().drop_front());
    if (failed(convertBlock(from)))
      return failure();

    b.setLoc(unnamed(from.getParentOp()->getLoc()));
    SmallVector<Value> next;
    for (auto [target, value] : llvm::zip(variables, from.getTerminator()->getOperands())) {
      next.push_back(values.lookup(value));
      if (carried && variables.size() > 1) // They may be computed from one another.
        next.back() = snapshot(next.back(), "next_" + nameOf(target.getLoc()).str());
    }
    SmallVector<Value> exits;
    for (ExitIfOp exit : llvm::make_filter_range(from.getOps<ExitIfOp>(), isInItsLoop))
      exits.push_back(snapshot(operand(exit, 0), "done"));
    for (auto [target, value] : llvm::zip(variables, next))
      emitc::AssignOp::create(b, target, value);
    for (const Value done : exits) {
      OpBuilder arm(&addArm(emitc::IfOp::create(b, done, false, false).getThenRegion()).back());
      emitc::VerbatimOp::create(arm, b.getLoc(), "break;");
    }
    return success();
  }

  LogicalResult convertLoop(scf::ForOp loop) {
    SmallVector<Value> variables;
    for (auto [argument, initial] : llvm::zip(loop.getRegionIterArgs(), loop.getInitArgs())) {
      variables.push_back(variable(argument.getType(), argument.getLoc()));
      emitc::AssignOp::create(b, variables.back(), values.lookup(initial));
    }
    auto converted = emitc::ForOp::create(b, operand(loop, 0), operand(loop, 1), operand(loop, 2));
    converted.getInductionVar().setLoc(loop.getInductionVar().getLoc());
    values.map(loop.getInductionVar(), converted.getInductionVar());
    const LogicalResult result =
        convertRegion(*loop.getBody(), *converted.getBody(), variables, true);
    read(variables, loop.getResults());
    return result;
  }

  LogicalResult convertBranch(scf::IfOp branch) {
    const auto variables = llvm::map_to_vector(
        branch.getResultTypes(), [&](Type type) { return variable(type, branch.getLoc()); });
    auto converted = emitc::IfOp::create(b, operand(branch, 0), false, false);
    for (auto [from, to] : llvm::zip(branch->getRegions(), converted->getRegions())) {
      if (!from.empty() && failed(convertRegion(from.front(), addArm(to), variables, false)))
        return failure();
    }
    read(variables, branch.getResults());
    return success();
  }

  LogicalResult convert(Operation* op) {
    if (auto loop = dyn_cast<scf::ForOp>(op))
      return convertLoop(loop);
    if (auto branch = dyn_cast<scf::IfOp>(op))
      return convertBranch(branch);
    if (isa<ForeignOp>(op))
      return emitError(op->getLoc(), "this value is known only to the thread that reads it, but it "
                                     "decides the work of another");
    if (auto user = dyn_cast<CallOp>(op))
      return convertUserCall(user);
    if (auto api = dyn_cast<k::ApiOp>(op))
      return convertCall(api);
    if (auto print = dyn_cast<PrintOp>(op)) {
      convertPrint(print);
    } else if (auto signpost = dyn_cast<SignpostOp>(op)) {
      convertSignpost(signpost);
    } else if (isa<EndSignpostOp>(op)) {
      statement("}");
    } else if (isa<FlagOp>(op)) {
      const Value zero = literal(int64_t{0});
      values.map(op->getResult(0), variable(b.getI32Type(), op->getLoc()));
      emitc::AssignOp::create(b, values.lookup(op->getResult(0)), zero);
    } else if (isa<SetFlagOp>(op)) {
      emitc::AssignOp::create(b, operand(op, 0), literal(1));
    } else if (isa<ReadFlagOp>(op)) {
      read(operand(op, 0), op->getResults());
    } else if (auto check = dyn_cast<AssertOp>(op)) {
      convertAssert(check);
    } else if (!isa<k::BufferOp, k::AccessorOp, k::AddressOp, RuntimeArgOp, ExitIfOp>(op)) {
      const Value result = op->getNumResults() == 1 ? convertArithmetic(op) : Value();
      if (!result)
        return op->emitError() << op->getName() << " has no translation to C++";
      values.map(op->getResult(0), result);
    }
    return success();
  }

  func::FuncOp kernel;
  ImplicitLocOpBuilder b;
  IRMapping values;
  Identifiers names;
  Preamble preamble;
  DenseMap<Attribute, Value> tables;
  size_t firstRuntimeArg = 0;                  ///< Among the common arguments.
  std::map<uint64_t, std::string> runtimeArgs; ///< Their variables, by index.
};

struct ConvertTTKernelToEmitC : impl::ConvertTTKernelToEmitCBase<ConvertTTKernelToEmitC> {
  void runOnOperation() override {
    forEachKernel(getOperation(), [&](func::FuncOp kernel) {
      if (failed(Converter(kernel).run()))
        signalPassFailure();
    });
  }
};

} // namespace
} // namespace tw::ttl
