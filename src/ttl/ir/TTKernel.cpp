// How each op is spelled in Metalium, and what it needs to have been set up.

#include "ttl/ir/TTKernel.h"

#include "support/Text.h"
#include "support/TileFunctions.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/IR/Builders.h>
#include <mlir/IR/DialectImplementation.h>

#include <charconv>
#include <cmath>

using namespace mlir;

#include <TTKernelDialect.cpp.inc>
#include <TTKernelInterfaces.cpp.inc>

#define GET_TYPEDEF_CLASSES
#include <TTKernelTypes.cpp.inc>

#define GET_OP_CLASSES
#include <TTKernelOps.cpp.inc>

namespace tw::ttkernel {
namespace {

using ttl::Part;

std::string shortestDigits(float value) {
  std::array<char, 32> text = {};
  return {text.data(), std::to_chars(text.begin(), text.end(), value).ptr};
}

/// A scalar as the SFPU takes it, with its value beside it for the reader.
std::string bitsLiteral(double value) {
  const auto narrow = static_cast<float>(value);
  return concat(hex(std::bit_cast<uint32_t>(narrow)), " /* ", shortestDigits(narrow), " */");
}

std::string_view dstFormatName(Operation* op) {
  return info(ttl::computeConfigOf(op).fp32Dst ? DataFormat::Float32 : DataFormat::BFloat16)
      .metaliumName;
}

/// For a call that takes the format of its integers.
std::string integerFormatOf(Operation* op) {
  if (!ttl::computeConfigOf(op).fp32Dst)
    return "DataFormat::UInt16";
  return op->hasAttr(ttl::attr::kUnsigned) ? "DataFormat::UInt32" : "DataFormat::Int32";
}

std::string broadcastType(Part part) {
  return part == Part::Row
             ? "BroadcastType::ROW"
             : (part == Part::Column ? "BroadcastType::COL" : "BroadcastType::SCALAR");
}

const char* broadcastSuffix(Part part) {
  return part == Part::Row ? "rows" : (part == Part::Column ? "cols" : "scalar");
}

/// Metalium names what is reduced, not what is left.
std::string reduceArguments(bool maximum, Part left) {
  return concat(maximum ? "PoolType::MAX" : "PoolType::SUM", ", ReduceDim::REDUCE_",
                left == Part::Row ? "COL" : (left == Part::Column ? "ROW" : "SCALAR"));
}

} // namespace

void TTKernelDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include <TTKernelTypes.cpp.inc>
      >();
  addOperations<
#define GET_OP_LIST
#include <TTKernelOps.cpp.inc>
      >();
}

ttl::BufferOp declarationOf(Value cb) {
  auto name = cb.getDefiningOp<BufferOp>();
  return ttl::lookupBuffer(name, name.getNameAttr());
}

Call SetupOp::getCall() {
  return {.callee = getCallee().str(),
          .templateArguments = getTemplateArguments().str(),
          .arguments = getInputs()};
}

Call HelperOp::getCall() { return {.callee = getCallee().str(), .arguments = getInputs()}; }

Setup CopyTileOp::getSetup() {
  return {.init = Call{.callee = "copy_init", .arguments = {getCb()}}, .srcA = getCb()};
}

Setup TransposeOp::getSetup() {
  return {.init = Call{.callee = "transpose_init", .arguments = {getCb()}}, .srcA = getCb()};
}

Call BroadcastOp::getCall() {
  return {"unary_bcast", "bcast.h", broadcastType(getPart()), {getCb(), getIndex(), getDst()}};
}

Setup BroadcastOp::getSetup() {
  return {.init = Call{"unary_bcast_init", "", broadcastType(getPart()), {getCb()}},
          .srcA = getCb(),
          .srcB = getCb()};
}

Call FpuBinaryOp::getCall() {
  const std::string stem = stringifyEnum(getKind()).str() + "_tiles";
  if (getPart() == Part::Whole)
    return {.callee = stem, .header = "eltwise_binary.h", .arguments = getOperands()};
  return {.callee = concat(stem, "_bcast_", broadcastSuffix(getPart())),
          .header = "bcast.h",
          .arguments = getOperands()};
}

Setup FpuBinaryOp::getSetup() {
  std::string callee = stringifyEnum(getKind()).str();
  if (getPart() != Part::Whole)
    callee += concat("_bcast_", broadcastSuffix(getPart()));
  return {.init = Call{.callee = callee + "_init", .arguments = {getA(), getB()}},
          .srcA = getA(),
          .srcB = getB()};
}

Call MatmulTilesOp::getCall() {
  return {.callee = "matmul_tiles", .header = "matmul.h", .arguments = getOperands().drop_back()};
}

Setup MatmulTilesOp::getSetup() {
  const Call init = {.callee = "matmul_init", .arguments = {getA(), getB(), getTranspose()}};
  return {.init = init, .srcA = getB(), .srcB = getA()};
}

Setup MatmulBlockOp::getSetup() {
  const Call init = {
      .callee = "matmul_block_init",
      .arguments = {getA(), getB(), getTranspose(), getColumns(), getRows(), getStride()}};
  return {.init = init, .srcA = getB(), .srcB = getA()};
}

Call ReduceInitOp::getCall() {
  return {"reduce_init", "reduce.h", reduceArguments(getMaximum(), getPart()), getOperands()};
}

/// A row sum is a matrix product of the data with the scaler, and so has the data in SrcB.
Setup ReduceInitOp::getSetup() {
  if (getPart() == Part::Column && !getMaximum())
    return {.srcA = getScaler(), .srcB = getIn(), .pack = getOut()};
  return {.srcA = getIn(), .srcB = getScaler(), .pack = getOut()};
}

Call ReduceTileOp::getCall() {
  return {"reduce_tile", "reduce.h", reduceArguments(getMaximum(), getPart()), getOperands()};
}

Call SfpuOp::getCall() {
  const TileFunction& function = *findTileFunction(getFunction());
  Call call = {.callee = std::string(function.call),
               .header = std::string(function.header),
               .templateArguments = std::string(function.templateArguments),
               .arguments = getSlots()};
  if (const size_t hole = call.templateArguments.find("{}"); hole != std::string::npos)
    call.templateArguments.replace(hole, 2, dstFormatName(*this));
  if (function.form == TileFunction::Form::OfIntegerFormat)
    call.templateArguments = integerFormatOf(*this);
  for (const double parameter : getParameters())
    call.literals.push_back(function.integerParameters ? concat(static_cast<int32_t>(parameter))
                                                       : bitsLiteral(parameter));
  return call;
}

Setup SfpuOp::getSetup() {
  const TileFunction& function = *findTileFunction(getFunction());
  return {.init = Call{.callee = function.init(),
                       .templateArguments =
                           function.initIsTemplate ? getCall().templateArguments : ""}};
}

Call SortOp::getCall() {
  return {getCallee().str(), "topk.h", getTemplateArguments().str(), getInputs()};
}

Setup SortOp::getSetup() {
  return {.init = Call{.callee = "topk_tile_init", .templateArguments = getFused() ? "true" : ""}};
}

Call FillTileOp::getCall() {
  const auto value = static_cast<float>(getValue().convertToDouble());
  Call call = {.callee = "fill_tile", .header = "eltwise_unary/fill.h", .arguments = {getDst()}};
  if (std::isfinite(value)) {
    const std::string digits = shortestDigits(value);
    call.literals = {digits + (digits.find_first_of(".e") == std::string::npos ? ".0f" : "f")};
  } else {
    call.callee = "fill_tile_bitcast";
    call.literals = {bitsLiteral(value)};
  }
  return call;
}

Setup FillTileOp::getSetup() { return {.init = Call{"fill_tile_init"}}; }

Call CopyDstOp::getCall() {
  // A store of floats would flush small integers, which look like denormals.
  return {"copy_dest_values", "copy_dest_values.h",
          (*this)->hasAttr(ttl::attr::kIntegers) ? integerFormatOf(*this)
                                                 : concat("DataFormat::", dstFormatName(*this)),
          getOperands()};
}

Setup CopyDstOp::getSetup() { return {.init = Call{"copy_dest_values_init"}}; }

Call PackTileOp::getCall() { return {"pack_tile", "", "true", getOperands()}; }

Setup PackTileOp::getSetup() { return {.pack = getCb(), .packAccumulates = getAccumulate()}; }

} // namespace tw::ttkernel
