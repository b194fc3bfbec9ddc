// PrintCpp: writes each kernel's C++ to standard output, for `ttlang-opt`. The compiler itself
// calls `printKernel`; see PrintCpp.h.

#include "ttl/emit/PrintCpp.h"

#include "support/Text.h"
#include "ttl/emit/Helpers.h"
#include "ttl/emit/Identifiers.h"
#include "ttl/emit/Passes.h"

#include <llvm/Support/SaveAndRestore.h>

#include <numeric>

namespace tw::ttl {

#define GEN_PASS_DEF_PRINTCPP
#include <EmitPasses.h.inc>

namespace {

using namespace mlir;

/// Loosest first. The bitwise operators share a level, and always get parentheses.
enum class Level : uint8_t {
  Conditional,
  Or,
  And,
  Comparison,
  Bitwise,
  Sum,
  Product,
  Unary,
  Primary
};

struct Expression {
  std::string text;
  Level level = Level::Primary;
  unsigned size = 0; ///< Its number of operators.

  std::string within(Level outer) const {
    const bool open = level >= outer && (level != Level::Bitwise || outer == Level::Conditional);
    return open ? text : '(' + text + ')';
  }
};

/// An expression larger than this gets a name, even if it is used once.
constexpr unsigned kLargestInline = 12;

std::string typeName(Type type) {
  if (auto place = dyn_cast<emitc::LValueType>(type))
    return typeName(place.getValueType());
  if (type.isInteger(1))
    return "bool";
  return concat(type.isUnsignedInteger() ? "uint" : "int", type.isInteger(64) ? 64 : 32, "_t");
}

struct Operator {
  const char* spelling;
  Level level;
};

std::optional<Operator> binaryOperator(Operation* op) {
  // By emitc::CmpPredicate.
  constexpr const char* kComparisons[] = {"==", "!=", "<", "<=", ">", ">=", "<=>"};
  return TypeSwitch<Operation*, std::optional<Operator>>(op)
      .Case([](emitc::AddOp) { return Operator{"+", Level::Sum}; })
      .Case([](emitc::SubOp) { return Operator{"-", Level::Sum}; })
      .Case([](emitc::MulOp) { return Operator{"*", Level::Product}; })
      .Case([](emitc::DivOp) { return Operator{"/", Level::Product}; })
      .Case([](emitc::RemOp) { return Operator{"%", Level::Product}; })
      .Case([](emitc::BitwiseAndOp) { return Operator{"&", Level::Bitwise}; })
      .Case([](emitc::BitwiseOrOp) { return Operator{"|", Level::Bitwise}; })
      .Case([](emitc::BitwiseXorOp) { return Operator{"^", Level::Bitwise}; })
      .Case([](emitc::BitwiseLeftShiftOp) { return Operator{"<<", Level::Bitwise}; })
      .Case([](emitc::BitwiseRightShiftOp) { return Operator{">>", Level::Bitwise}; })
      .Case([](emitc::LogicalAndOp) { return Operator{"&&", Level::And}; })
      .Case([](emitc::LogicalOrOp) { return Operator{"||", Level::Or}; })
      .Case([&](emitc::CmpOp comparison) {
        return Operator{kComparisons[static_cast<size_t>(comparison.getPredicate())],
                        Level::Comparison};
      })
      .Default(std::nullopt);
}

Expression constant(emitc::ConstantOp op) {
  const APInt value = cast<IntegerAttr>(op.getValue()).getValue();
  if (value.getBitWidth() == 1)
    return {value.isOne() ? "true" : "false"};
  if (value.isMinSignedValue())
    return {concat(value.getSExtValue() + 1, " - 1"), Level::Sum};
  if (value.getBitWidth() == 64)
    return {concat("int64_t(", value.getSExtValue(), ')')};
  return {concat(value.getSExtValue()), value.isNegative() ? Level::Unary : Level::Primary};
}

/// A signpost is a pair of these statements, with "{" and "}".
bool isBrace(Operation& op, StringRef brace) {
  auto statement = dyn_cast<emitc::VerbatimOp>(op);
  return statement && statement.getValue() == brace;
}

/// The "}" that goes with each "{" of a block.
DenseMap<Operation*, Operation*> matchBraces(Block& block) {
  DenseMap<Operation*, Operation*> ends;
  SmallVector<Operation*> open;
  for (Operation& op : block) {
    if (isBrace(op, "{"))
      open.push_back(&op);
    else if (isBrace(op, "}") && !open.empty())
      ends[open.pop_back_val()] = &op;
  }
  return ends;
}

/// Whether its result is an argument whose type only C++ knows.
bool isOpaque(Operation* op) {
  return llvm::any_of(op->getResultTypes(), llvm::IsaPred<emitc::OpaqueType>);
}

/// Loads, subscripts and opaque values get no name, so they need their operands wherever they are
/// used.
bool isUsedAfter(Operation* op, Operation* end) {
  return llvm::any_of(op->getUsers(), [&](Operation* user) {
    return end->isBeforeInBlock(end->getBlock()->findAncestorOpInBlock(*user)) ||
           ((isa<emitc::LoadOp, emitc::SubscriptOp>(user) || isOpaque(user)) &&
            isUsedAfter(user, end));
  });
}

class Printer {
public:
  explicit Printer(func::FuncOp function) : function(function) {}

  Kernel print() {
    const auto includes = function->getAttrOfType<ArrayAttr>(attr::kIncludes);
    if (!includes)
      throw tw::Error(ErrorKind::Value, "run convert-ttkernel-to-emitc first");
    kernel.name = function.getName();
    kernel.role = roleOf(function);
    kernel.path = concat("/generated/", identifierFor(function.getName()), ".cpp");
    llvm::append_range(kernel.tensors,
                       function->getAttrOfType<DenseI64ArrayAttr>(attr::kTensors).asArrayRef());

    line(concat("// Kernel '", identifierFor(function.getName()),
                "', generated by Tilewright from TT-Lang."));
    line("");
    line("#include <cstdint>");
    line("");
    for (const StringRef header : includes.getAsValueRange<StringAttr>())
      line(concat("#include \"", header.str(), '"'));
    line("");
    paragraph(attr::kHelpers);
    includeUserHeaders();
    paragraph(attr::kSharedCalls);
    if (function->hasAttr(attr::kHelpers))
      kernel.includePaths.push_back(helperSearchPath());

    Identifiers names;
    function.walk([&](emitc::LiteralOp literal) { names.reserve(literal.getValue()); });
    function.walk([&](emitc::CallOpaqueOp op) { names.reserveParts(op.getCallee()); });
    line("void kernel_main() {", function);
    printBlock(function.front(), names);
    line("}", function);

    for (auto [index, written] : llvm::enumerate(lines)) {
      kernel.source += written.text + '\n';
      if (written.origin)
        kernel.origins[index + 1] = *written.origin;
    }
    return std::move(kernel);
  }

private:
  struct Line {
    std::string text;
    std::optional<LineOrigin> origin;
  };

  /// The signposts that are open in the block being printed.
  struct Braces {
    SmallVector<Operation*> ends;
    size_t firstLine = 0; ///< Of the outermost.
  };

  static Line lineAt(size_t level, const std::string& text, Operation* origin) {
    Line result = {.text = text.empty() ? text : std::string(4 * level, ' ') + text};
    if (origin) {
      const auto failure = origin->getAttrOfType<StringAttr>(attr::kFailure);
      result.origin = {sourceOf(origin->getLoc()), failure ? failure.str() : ""};
    }
    return result;
  }

  void line(const std::string& text, Operation* origin = nullptr) {
    lines.push_back(lineAt(depth, text, origin));
  }

  void paragraph(StringRef attribute) {
    if (const auto text = function->getAttrOfType<StringAttr>(attribute)) {
      for (const StringRef part : llvm::split(text.getValue(), '\n'))
        line(part.str());
      line("");
    }
  }

  void includeUserHeaders() {
    const auto headers = function->getAttrOfType<ArrayAttr>(attr::kUserHeaders);
    if (!headers)
      return;
    for (const NameLoc header : headers.getAsRange<NameLoc>())
      lines.push_back({concat("#include \"", header.getName().str(), '"'), {{sourceOf(header)}}});
    line("");
    for (const StringRef folder :
         function->getAttrOfType<ArrayAttr>(attr::kIncludePaths).getAsValueRange<StringAttr>())
      kernel.includePaths.push_back(folder.str());
    kernel.compileTimeArgs.resize(
        function->getAttrOfType<IntegerAttr>(attr::kBufferArguments).getInt());
    std::iota(kernel.compileTimeArgs.begin(), kernel.compileTimeArgs.end(), 0);
  }

  bool outlivesBraces(Operation* op) const {
    return !braces.ends.empty() && isUsedAfter(op, braces.ends.back());
  }

  /// Gives the op's result a variable, which is declared before any braces that it outlives.
  void declareVariable(Operation* op, Identifiers& names, StringRef qualifier,
                       const std::string& initial) {
    const std::string type = typeName(op->getResultTypes()[0]);
    const std::string name = declare(op->getResult(0), names, "value");
    const std::string assignment = initial.empty() ? "" : " = " + initial;
    if (!outlivesBraces(op)) {
      line(concat(qualifier.str(), type, ' ', name, assignment, ';'), op);
      return;
    }
    lines.insert(lines.begin() + static_cast<ptrdiff_t>(braces.firstLine++),
                 lineAt(depth - braces.ends.size(), concat(type, ' ', name, ';'), op));
    if (!initial.empty())
      line(concat(name, assignment, ';'), op);
  }

  const Expression& of(Value value) const { return expressions.at(value); }
  std::string text(Value value) const { return of(value).text; }

  Expression call(emitc::CallOpaqueOp op) const {
    std::string callee = op.getCallee().str();
    if (const std::optional<ArrayAttr> arguments = op.getTemplateArgs())
      callee += concat('<', cast<emitc::OpaqueAttr>((*arguments)[0]).getValue().str(), '>');
    const auto arguments =
        llvm::map_to_vector(op.getOperands(), [&](Value value) { return text(value); });
    return {concat(callee, '(', joined(arguments, ", "), ')')};
  }

  Expression binary(Operation* op, Operator sign) const {
    // Left to right within a level, except that comparisons do not chain.
    const auto tighter = static_cast<Level>(static_cast<uint8_t>(sign.level) + 1);
    const Level left = sign.level == Level::Comparison ? tighter : sign.level;
    if (sign.level == Level::Bitwise)
      return {concat(of(op->getOperand(0)).within(Level::Unary), ' ', sign.spelling, ' ',
                     of(op->getOperand(1)).within(Level::Unary)),
              sign.level};
    return {concat(of(op->getOperand(0)).within(left), ' ', sign.spelling, ' ',
                   of(op->getOperand(1)).within(tighter)),
            sign.level};
  }

  Expression expression(Operation* source) const {
    if (const std::optional<Operator> sign = binaryOperator(source))
      return binary(source, *sign);
    return TypeSwitch<Operation*, Expression>(source)
        .Case(constant)
        .Case([](emitc::LiteralOp op) { return Expression{op.getValue().str()}; })
        .Case([&](emitc::LoadOp op) { return of(op.getOperand()); })
        .Case([&](emitc::SubscriptOp op) {
          return Expression{concat(text(op.getValue()), '[', text(op.getIndices()[0]), ']')};
        })
        .Case([&](emitc::CallOpaqueOp op) { return call(op); })
        .Case([&](emitc::CastOp op) {
          return Expression{concat(typeName(op.getType()), '(', text(op.getSource()), ')')};
        })
        .Case([&](emitc::LogicalNotOp op) {
          return Expression{'!' + of(op.getOperand()).within(Level::Unary), Level::Unary};
        })
        .Case([&](emitc::ConditionalOp op) {
          return Expression{concat(of(op.getCondition()).within(Level::Or), " ? ",
                                   of(op.getTrueValue()).within(Level::Or), " : ",
                                   of(op.getFalseValue()).within(Level::Or)),
                            Level::Conditional};
        })
        .Default([](Operation* op) -> Expression {
          throw tw::Error(ErrorKind::Value,
                          op->getName().getStringRef().str() + " cannot be printed as C++");
        });
  }

  std::string declare(Value value, Identifiers& names, StringRef fallback) {
    const StringRef name = nameOf(value.getLoc());
    return (expressions[value] = {names.claim(name.empty() ? fallback : name)}).text;
  }

  /// Writes a declaration, or keeps the expression for where it is used.
  void define(Operation* op, Identifiers& names) {
    const Value value = op->getResult(0);
    Expression result = expression(op);
    const bool readsVariable =
        isa<emitc::LoadOp>(op) && op->getOperand(0).getDefiningOp<emitc::VariableOp>();
    const bool atom = readsVariable || isOpaque(op) ||
                      isa<emitc::ConstantOp, emitc::LiteralOp, emitc::SubscriptOp>(op);
    if (!atom) {
      result.size = 1;
      for (const Value operand : op->getOperands())
        result.size += of(operand).size;
    }
    // A division stays on its own line, so that a fault in it is reported there.
    const bool mayFault = isa<emitc::DivOp, emitc::RemOp>(op) &&
                          !op->getOperand(1).getDefiningOp<emitc::ConstantOp>();
    const bool inlined = nameOf(op->getLoc()).empty() && !isa<emitc::CallOpaqueOp>(op) &&
                         !mayFault && result.size <= (value.hasOneUse() ? kLargestInline : 2);
    if (atom || (inlined && !outlivesBraces(op)))
      expressions[value] = std::move(result);
    else
      declareVariable(op, names, "const ", result.text);
  }

  void printLoop(emitc::ForOp loop, Identifiers names) {
    const std::string index = declare(loop.getInductionVar(), names, "step");
    const std::string step = text(loop.getStep());
    line(concat("for (int32_t ", index, " = ", text(loop.getLowerBound()), "; ", index, " < ",
                of(loop.getUpperBound()).within(Level::Sum), "; ",
                step == "1" ? "++" + index : concat(index, " += ", step), ") {"),
         loop);
    printBlock(*loop.getBody(), names);
    line("}", loop);
  }

  void printBranch(emitc::IfOp branch, const Identifiers& names) {
    line(concat("if (", text(branch.getCondition()), ") {"), branch);
    printBlock(branch.getThenRegion().front(), names);
    if (!branch.getElseRegion().empty()) {
      line("} else {", branch);
      printBlock(branch.getElseRegion().front(), names);
    }
    line("}", branch);
  }

  void printVariable(emitc::VariableOp variable, Identifiers& names) {
    auto first = dyn_cast<emitc::AssignOp>(variable->getNextNode());
    const bool initialised = first && first.getVar() == variable.getResult();
    declareVariable(variable, names, "", initialised ? text(first.getValue()) : "");
  }

  void printVerbatim(emitc::VerbatimOp op, Operation* closingBrace) {
    if (!braces.ends.empty() && braces.ends.back() == op) {
      braces.ends.pop_back();
      --depth;
    }
    if (closingBrace && braces.ends.empty())
      braces.firstLine = lines.size();
    line(op.getValue().str(), op);
    if (closingBrace) {
      braces.ends.push_back(closingBrace);
      ++depth;
    }
  }

  void printBlock(Block& block, Identifiers names) {
    ++depth;
    const llvm::SaveAndRestore outer(braces, Braces());
    const DenseMap<Operation*, Operation*> closing = matchBraces(block);
    bool inDeclarations = false;
    for (Operation& statement : block.without_terminator()) {
      const bool declares =
          isa<emitc::VerbatimOp>(statement) && !isBrace(statement, "{") && !isBrace(statement, "}");
      if (inDeclarations && !declares && !isa<emitc::LiteralOp>(statement))
        line("");
      inDeclarations = declares || (inDeclarations && isa<emitc::LiteralOp>(statement));
      TypeSwitch<Operation*>(&statement)
          .Case([&](emitc::ForOp op) { printLoop(op, names); })
          .Case([&](emitc::IfOp op) { printBranch(op, names); })
          .Case([&](emitc::VerbatimOp op) { printVerbatim(op, closing.lookup(op)); })
          .Case([&](emitc::VariableOp op) { printVariable(op, names); })
          .Case([&](emitc::AssignOp op) {
            if (op->getPrevNode() != op.getVar().getDefiningOp())
              line(concat(text(op.getVar()), " = ", text(op.getValue()), ';'), op);
          })
          .Default([&](Operation* op) {
            if (op->getNumResults() == 0)
              line(expression(op).text + ';', op);
            else
              define(op, names);
          });
    }
    --depth;
  }

  func::FuncOp function;
  Kernel kernel;
  DenseMap<Value, Expression> expressions;
  size_t depth = 0;
  std::vector<Line> lines;
  Braces braces;
};

struct PrintCpp : impl::PrintCppBase<PrintCpp> {
  void runOnOperation() override {
    forEachKernel(getOperation(), [&](func::FuncOp kernel) {
      try {
        llvm::outs() << printKernel(kernel).source << '\n';
      } catch (const tw::Error& error) {
        kernel.emitError(error.diagnostic().message);
        signalPassFailure();
      }
    });
  }
};

} // namespace

Kernel printKernel(func::FuncOp kernel) { return Printer(kernel).print(); }

} // namespace tw::ttl
