#include "ttl/ir/TTL.h"

#include "support/TileFunctions.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/IR/Builders.h>
#include <mlir/IR/DialectImplementation.h>

using namespace mlir;

namespace tw::ttl {
namespace {

/// `2x4xbf16`, or with small tiles `2x4xbf16, 16x32`.
ParseResult parseTiles(AsmParser& parser, SmallVector<int64_t>& shape, DataFormat& format,
                       TileShape& tile) {
  StringRef name;
  if (parser.parseDimensionList(shape, false) || parser.parseKeyword(&name))
    return failure();
  const std::optional<DataFormat> known = formatFromIrName(name);
  if (!known)
    return parser.emitError(parser.getCurrentLocation()) << "unknown format '" << name << "'";
  format = *known;
  if (parser.parseOptionalComma())
    return success();
  SmallVector<int64_t> sides;
  if (parser.parseDimensionList(sides, false, false))
    return failure();
  const auto size = sides.size() == 2 ? TileShape::of(sides[0], sides[1]) : std::nullopt;
  if (!size)
    return parser.emitError(parser.getCurrentLocation()) << "there is no tile of this size";
  tile = *size;
  return success();
}

void printTiles(AsmPrinter& printer, ArrayRef<int64_t> shape, DataFormat format, TileShape tile) {
  for (const int64_t extent : shape)
    printer << extent << 'x';
  printer << info(format).irName;
  if (!tile.isFull())
    printer << ", " << int{tile.height} << 'x' << int{tile.width};
}

LogicalResult verifyTiles(function_ref<InFlightDiagnostic()> emitError, ArrayRef<int64_t> shape) {
  if (shape.size() < 2 || llvm::any_of(shape, [](int64_t extent) { return extent < 1; }))
    return emitError() << "a shape needs at least two extents, all positive";
  return success();
}

ArrayRef<int64_t> shapeOf(Value block) { return cast<BlockType>(block.getType()).getShape(); }

/// Whether each extent of `small` is that of `large`, or 1.
bool repeatsTo(ArrayRef<int64_t> small, ArrayRef<int64_t> large) {
  return small.size() == large.size() &&
         llvm::all_of_zip(small, large, [](int64_t a, int64_t b) { return a == 1 || a == b; });
}

LogicalResult requireShapes(Operation* op, bool agree) {
  return agree ? success() : op->emitOpError("has shapes that do not agree");
}

LogicalResult verifyAcquire(Operation* op, FlatSymbolRefAttr name, SymbolTableCollection& symbols) {
  auto buffer = symbols.lookupNearestSymbolFrom<BufferOp>(op, name);
  if (!buffer || buffer.getType() != op->getResult(0).getType())
    return op->emitOpError("needs a buffer of its own type named ") << name;
  return success();
}

template <typename Declaration>
LogicalResult verifyNames(Operation* op, FlatSymbolRefAttr name, SymbolTableCollection& symbols) {
  if (!symbols.lookupNearestSymbolFrom<Declaration>(op, name))
    return op->emitOpError("needs a ") << Declaration::getOperationName() << " named " << name;
  return success();
}

/// The numbers of one effect of a call.
constexpr size_t kEffectWords = 3;

StringRef keyOf(TagKind kind) { return kind == TagKind::Signpost ? "signposts" : "prints"; }

LogicalResult verifyFunction(Operation* op, StringRef name, size_t operands, size_t parameters) {
  const TileFunction* function = findTileFunction(name);
  if (!function)
    return op->emitOpError("names no tile function: ") << name;
  if (operands != function->operands || parameters != function->parameterCount())
    return op->emitOpError("needs ")
           << function->operands << " operands and " << function->parameterCount() << " parameters";
  return success();
}

} // namespace
} // namespace tw::ttl

#include <Enums.cpp.inc>
#include <TTLDialect.cpp.inc>

#define GET_TYPEDEF_CLASSES
#include <TTLTypes.cpp.inc>

#define GET_OP_CLASSES
#include <TTLOps.cpp.inc>

namespace tw::ttl {

void TTLDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include <TTLTypes.cpp.inc>
      >();
  addOperations<
#define GET_OP_LIST
#include <TTLOps.cpp.inc>
      >();
}

LogicalResult BlockType::verify(function_ref<InFlightDiagnostic()> emitError,
                                ArrayRef<int64_t> shape, DataFormat, TileShape) {
  return verifyTiles(emitError, shape);
}

LogicalResult SlotType::verify(function_ref<InFlightDiagnostic()> emitError,
                               ArrayRef<int64_t> shape, DataFormat, TileShape) {
  return verifyTiles(emitError, shape);
}

LogicalResult PipeOp::verify() {
  Operation* previous = (*this)->getPrevNode();
  while (previous && !isa<PipeOp>(previous))
    previous = previous->getPrevNode();
  if (const uint64_t next = previous ? cast<PipeOp>(previous).getId() + 1 : 0; getId() != next)
    return emitOpError("must have the id ") << next << ", its position among the module's pipes";

  constexpr int64_t kLargestGrid[] = {256, 256}; // A kernel keeps each coordinate in a byte.
  const auto stated = (*this)->getParentOp()->getAttrOfType<DenseI64ArrayAttr>(attr::kGrid);
  const ArrayRef<int64_t> grid =
      stated && stated.size() == 2 ? stated.asArrayRef() : ArrayRef<int64_t>(kLargestGrid);
  for (const ArrayRef<int64_t> node : {getSource(), getFirst(), getLast()})
    if (node[0] < 0 || node[0] >= grid[0] || node[1] < 0 || node[1] >= grid[1])
      return emitOpError("has the node (")
             << node << "), which lies outside the grid of " << grid[0] << " x " << grid[1];
  if (getFirst()[0] > getLast()[0] || getFirst()[1] > getLast()[1])
    return emitOpError("has no destinations: its last lies before its first");
  return success();
}

LogicalResult MeshNetOp::verify() {
  const auto nets = (*this)->getBlock()->getOps<MeshNetOp>();
  if (const uint64_t position = std::distance(nets.begin(), llvm::find(nets, *this));
      getId() != position)
    return emitOpError("must have the id ") << position << ", its position among the module's nets";
  if (getPipes().size() % 6 != 0 ||
      llvm::any_of(getPipes(), [](int64_t number) { return number < 0 || number > 255; }))
    return emitOpError("needs six numbers from 0 to 255 for each pipe");
  return success();
}

LogicalResult ReceiveSliceOp::verifySymbolUses(SymbolTableCollection& symbols) {
  auto tensor = symbols.lookupNearestSymbolFrom<TensorOp>(*this, getTensorAttr());
  if (!tensor || tensor.getRowMajor())
    return emitOpError("needs a tiled tensor named ") << getTensorAttr();
  const size_t rank = tensor.getType().getShape().size();
  if (getStarts().size() != rank || getExtents().size() != rank)
    return emitOpError("needs a start and an extent for each dimension of its tensor");
  return success();
}

PipeSpec PipeOp::getSpec() {
  const auto node = [](ArrayRef<int64_t> xy) {
    return std::array{static_cast<uint32_t>(xy[0]), static_cast<uint32_t>(xy[1])};
  };
  PipeSpec spec = {.source = node(getSource()),
                   .destinations = {node(getFirst()), node(getLast())},
                   .mailbox = static_cast<uint32_t>(getMailbox().value_or(0))};
  for (const StringRef name : getBuffers().getAsValueRange<StringAttr>())
    spec.receivingBuffers.push_back(name.str());
  llvm::append_range(spec.semaphores, getSemaphores());
  return spec;
}

LogicalResult ReserveOp::verifySymbolUses(SymbolTableCollection& symbols) {
  return verifyAcquire(*this, getBufferAttr(), symbols);
}

LogicalResult WaitOp::verifySymbolUses(SymbolTableCollection& symbols) {
  return verifyAcquire(*this, getBufferAttr(), symbols);
}

LogicalResult CopyOp::verifySymbolUses(SymbolTableCollection& symbols) {
  auto tensor = symbols.lookupNearestSymbolFrom<TensorOp>(*this, getTensorAttr());
  const SlotType slot = getSlot().getType();
  if (!tensor || tensor.getType().getFormat() != slot.getFormat())
    return emitOpError("needs a tensor of its slot's format named ") << getTensorAttr();
  const size_t rank = tensor.getType().getShape().size();
  const std::optional<ArrayRef<int64_t>> pitches = getPitches();
  if (getIndices().size() != rank + pitches.has_value() || getExtents().size() != rank ||
      tensor.getType().getTile() != slot.getTile())
    return requireShapes(*this, false);
  const int64_t pages = llvm::product_of(getExtents().drop_back(tensor.getRowMajor()));
  return requireShapes(*this, pitches ? pitches->size() == rank && pages <= slot.getTiles()
                                      : pages == slot.getTiles());
}

LogicalResult BarrierOp::verifySymbolUses(SymbolTableCollection& symbols) {
  for (const ArrayAttr names : {getBuffers(), getInstalls()})
    for (const FlatSymbolRefAttr name : names.getAsRange<FlatSymbolRefAttr>())
      if (!symbols.lookupNearestSymbolFrom<BufferOp>(*this, name))
        return emitOpError("needs a buffer named ") << name;
  return success();
}

LogicalResult HandleOp::verifySymbolUses(SymbolTableCollection& symbols) {
  if (getKind() == "index" || getKind() == "descriptor")
    return verifyNames<BufferOp>(*this, getTargetAttr(), symbols);
  if (getKind() == "accessor" || getKind() == "address")
    return verifyNames<TensorOp>(*this, getTargetAttr(), symbols);
  return emitOpError("has no kind ") << getKind();
}

LogicalResult CallOp::verifySymbolUses(SymbolTableCollection& symbols) {
  for (const FlatSymbolRefAttr name : getBuffers().getAsRange<FlatSymbolRefAttr>())
    if (failed(verifyNames<BufferOp>(*this, name, symbols)))
      return failure();
  if (getTemplates() > getInputs().size() || getEffects().size() % kEffectWords != 0)
    return emitOpError("counts template arguments or effects that it does not have");
  for (ArrayRef<int64_t> rest = getEffects(); !rest.empty(); rest = rest.drop_front(kEffectWords))
    if (static_cast<size_t>(rest[0]) >= getBuffers().size())
      return emitOpError("has an effect on none of its buffers");
  return success();
}

LogicalResult PrintBufferOp::verifySymbolUses(SymbolTableCollection& symbols) {
  return verifyNames<BufferOp>(*this, getBufferAttr(), symbols);
}

LogicalResult PrintTensorOp::verifySymbolUses(SymbolTableCollection& symbols) {
  return verifyNames<TensorOp>(*this, getTensorAttr(), symbols);
}

LogicalResult LoadOp::verify() {
  return requireShapes(*this, getSlot().getType().getShape() == getType().getShape());
}

LogicalResult ApplyOp::verify() {
  if (failed(verifyFunction(*this, getFunction(), getBlocks().size(),
                            getParameters().size() + (getScalar() ? 1 : 0))))
    return failure();
  return requireShapes(*this, llvm::all_of(getBlocks(), [&](Value input) {
    return isBlock(input) && shapeOf(input) == getType().getShape();
  }));
}

LogicalResult TopKOp::verify() {
  const ArrayRef<int64_t> from = shapeOf(getValues());
  const ArrayRef<int64_t> to = getType().getShape();
  return requireShapes(*this, from == shapeOf(getIndices()) && from.back() % 2 == 0 &&
                                  from.drop_back() == to.drop_back() && to.back() <= 2);
}

LogicalResult ExtractOp::verify() {
  return requireShapes(*this, repeatsTo(getType().getShape(), shapeOf(getInput())));
}

LogicalResult ConvertOp::verify() {
  return requireShapes(*this, getInput().getType().getTiles() == getType().getTiles());
}

LogicalResult MatmulOp::verify() {
  const ArrayRef<int64_t> a = shapeOf(getLhs());
  const ArrayRef<int64_t> b = shapeOf(getRhs());
  const ArrayRef<int64_t> c = getType().getShape();
  const int64_t depth = b.end()[getTransposeRhs() ? -1 : -2];
  const int64_t columns = b.end()[getTransposeRhs() ? -2 : -1];
  return requireShapes(*this, repeatsTo(a.drop_back(2), c.drop_back(2)) &&
                                  repeatsTo(b.drop_back(2), c.drop_back(2)) && a.back() == depth &&
                                  a.end()[-2] == c.end()[-2] && columns == c.back());
}

LogicalResult ReduceOp::verify() {
  if (getPart() == Part::Whole)
    return emitOpError("must reduce within tiles");
  return requireShapes(*this, repeatsTo(getType().getShape(), shapeOf(getInput())));
}

LogicalResult BroadcastOp::verify() {
  return requireShapes(*this, repeatsTo(shapeOf(getInput()), getType().getShape()));
}

LogicalResult TransposeOp::verify() {
  SmallVector<int64_t> shape(shapeOf(getInput()));
  std::swap(shape.end()[-1], shape.end()[-2]);
  return requireShapes(*this, ArrayRef(shape) == getType().getShape());
}

LogicalResult StoreOp::verify() {
  return requireShapes(*this, getValue().getType().getTiles() == getSlot().getType().getTiles());
}

LogicalResult ComputeOp::verify() {
  if (failed(verifyTiles([&] { return emitOpError(); }, getShape())))
    return failure();
  if (getSections().empty() || llvm::any_of(getSections(), [](Region& section) {
        return section.front().empty() ||
               !isa<TileStoreOp, TileSpillOp, TileHoldOp>(section.front().back());
      }))
    return emitOpError("needs sections that each end in a store, a spill or a hold");
  return success();
}

LogicalResult TileApplyOp::verify() {
  return verifyFunction(*this, getFunction(), getInputs().size(),
                        getParameters().size() + (getScalar() ? 1 : 0));
}

KernelRole roleOf(func::FuncOp kernel) {
  const auto role = kernel->getAttrOfType<StringAttr>(attr::kRole);
  if (!role || role == "compute")
    return KernelRole::Compute;
  return role == "reader" ? KernelRole::Reader : KernelRole::Writer;
}

ComputeConfig computeConfigOf(Operation* op) {
  Operation* kernel = isa<func::FuncOp>(op) ? op : op->getParentOfType<func::FuncOp>();
  const auto flag = [&](StringRef name) {
    const auto value = kernel->getAttrOfType<BoolAttr>(name);
    return value && value.getValue();
  };
  ComputeConfig config = {.fp32Dst = flag(attr::kFp32Dst),
                          .fullSync = flag(attr::kFullSync),
                          .avoidsFault = kernel->hasAttr(attr::kAvoidsFault)};
  if (const auto phases = kernel->getAttrOfType<IntegerAttr>(attr::kFidelity))
    config.fidelity = static_cast<MathFidelity>(std::clamp<int64_t>(phases.getInt(), 1, 4));
  return config;
}

BufferOp lookupBuffer(Operation* from, FlatSymbolRefAttr name) {
  return SymbolTable::lookupNearestSymbolFrom<BufferOp>(from, name);
}

SmallVector<BufferOp> physicalBuffers(ModuleOp module) {
  return llvm::filter_to_vector(module.getOps<BufferOp>(),
                                [](BufferOp buffer) { return !buffer.getShares(); });
}

BufferOp bufferOf(Value slot) {
  Operation* acquire = slot.getDefiningOp();
  return lookupBuffer(acquire, acquire->getAttrOfType<FlatSymbolRefAttr>("buffer"));
}

bool mayUse(CallOp call, BufferOp buffer) {
  return (call.getUnknownAccess() && !buffer.getHidden()) ||
         llvm::is_contained(call.getBuffers(), FlatSymbolRefAttr::get(buffer.getSymNameAttr()));
}

SmallVector<BufferEffect> effectsOn(CallOp call, BufferOp buffer) {
  SmallVector<BufferEffect> effects;
  for (ArrayRef<int64_t> rest = call.getEffects(); !rest.empty();
       rest = rest.drop_front(kEffectWords))
    if (cast<FlatSymbolRefAttr>(call.getBuffers()[rest[0]]).getAttr() == buffer.getSymNameAttr())
      effects.push_back({static_cast<BufferEffect::Action>(rest[1]), rest[2]});
  return effects;
}

ArrayRef<int64_t> tagsOf(Location location, TagKind kind) {
  const auto fused = dyn_cast<FusedLocWith<DictionaryAttr>>(unnamed(location));
  const auto tags = fused ? fused.getMetadata().getAs<DenseI64ArrayAttr>(keyOf(kind)) : nullptr;
  return tags ? tags.asArrayRef() : ArrayRef<int64_t>();
}

Location tagged(Location location, TagKind kind, ArrayRef<int64_t> tags) {
  if (tags == tagsOf(location, kind))
    return location;
  MLIRContext* context = location.getContext();
  const auto fused = dyn_cast<FusedLocWith<DictionaryAttr>>(unnamed(location));
  NamedAttrList all(fused ? fused.getMetadata() : DictionaryAttr());
  all.set(keyOf(kind), DenseI64ArrayAttr::get(context, tags));
  const Location result = FusedLoc::get(
      context, fused ? fused.getLocations()[0] : unnamed(location), all.getDictionary(context));
  return nameOf(location).empty() ? result : named(nameOf(location), result);
}

StringRef nameOf(Location location) {
  const auto name = dyn_cast<NameLoc>(location);
  return name ? name.getName().getValue() : StringRef();
}

Location unnamed(Location location) {
  const auto name = dyn_cast<NameLoc>(location);
  return name ? name.getChildLoc() : location;
}

Location named(StringRef name, Location location) {
  return NameLoc::get(StringAttr::get(location.getContext(), name), unnamed(location));
}

SourceLocation sourceOf(Location location) {
  const auto range = location->findInstanceOf<FileLineColRange>();
  if (!range)
    return {};
  return {.file = range.getFilename().str(),
          .line = range.getStartLine(),
          .column = range.getStartColumn(),
          .endColumn = range.getEndColumn()};
}

} // namespace tw::ttl
