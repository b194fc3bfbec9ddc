// Start-ups, inits and formats: what the engines are set up for, and the checks against it.

#include "tensix/run/compute/Costs.h"
#include "tensix/run/compute/TileShapes.h"

namespace tw::tensix::api {
namespace {

using abi::Route;

std::string describeOperation(uint32_t operation) {
  constexpr const char* kOps[] = {"nothing",  "copy",     "transpose", "broadcast",  "add",
                                  "subtract", "multiply", "matmul",    "reduce sum", "reduce max"};
  constexpr const char* kParts[] = {"", " (row)", " (column)", " (scalar)"};
  constexpr const char* kReductions[] = {"", " (REDUCE_COL)", " (REDUCE_ROW)", " (REDUCE_SCALAR)"};
  constexpr const char* kRoutes[] = {"", " with DST in SrcA", " with DST in SrcB", "tilize",
                                     "untilize"};
  const auto op = static_cast<size_t>(abi::opOf(operation));
  const auto part = static_cast<size_t>(abi::partOf(operation));
  const auto route = static_cast<size_t>(abi::routeOf(operation));
  if (op >= std::size(kOps) || route >= std::size(kRoutes))
    return "an unknown operation";
  if (abi::routeOf(operation) >= Route::Tilize)
    return kRoutes[route];
  return concat(kOps[op], (abi::opOf(operation) >= abi::FpuOp::Sum ? kReductions : kParts)[part],
                kRoutes[route]);
}

EngineSetup& setupOf(const Processor& self) {
  ComputeUnit& unit = self.core->compute;
  if (self.kind == ProcessorKind::Unpack)
    return unit.unpack;
  return self.kind == ProcessorKind::Math ? unit.math : unit.pack;
}

/// A start-up resets the handshake, and rewrites registers that the engines may still be using.
void warnIfRepeated(const Processor& self, uint32_t kind) {
  ComputeUnit& unit = self.core->compute;
  if (kind == abi::Startup::Once && (unit.committed != 0 || unit.mathHoldsDst))
    self.report(Check::RepeatedStartup,
                "the start-up is repeated after work has begun, and races with that work",
                "start up once; change formats with reconfig_data_format() and "
                "pack_reconfig_data_format()");
  else if (kind == abi::Startup::FullInit && unit.mathHoldsDst &&
           unit.section(unit.committed).slots.written != 0)
    self.report(Check::RepeatedStartup,
                "this full init repeats the start-up while DST holds results, which may be lost",
                "use the operation's short init");
}

} // namespace

void requireStarted(const Processor& self, const EngineSetup& setup) {
  if (!setup.started)
    self.fault(Check::Startup, "the compute engines have not been started",
               "call compute_kernel_hw_startup() before any other compute call");
}

void requireInit(const Processor& self, const EngineSetup& setup, uint32_t operation) {
  requireStarted(self, setup);
  if (setup.operation != operation)
    self.report(Check::Init,
                concat("this operation is ", describeOperation(operation),
                       ", but the latest init was for ", describeOperation(setup.operation)),
                "call this operation's init first",
                self.notesAt(setup.site, "the latest init is here"));
}

void requireFormat(const Processor& self, const CircularBufferSpec& spec,
                   const CircularBufferSpec* configured, std::string_view engine) {
  if (configured->format != spec.format) {
    const ComputeUnit& unit = self.core->compute;
    const char* hint = "call reconfig_data_format() first";
    if (self.kind == ProcessorKind::Pack)
      hint = "call pack_reconfig_data_format() first";
    else if (abi::opOf(unit.unpack.operation) == abi::FpuOp::Matmul)
      hint = "a matmul takes its first operand in SrcB: start up with SrcOrder::Reverse, or call "
             "reconfig_data_format(second, first)";
    else if (unit.unpack.operation == abi::operation(abi::FpuOp::Sum, abi::Part::Column))
      hint = "a row sum takes its scaler in SrcA and its data in SrcB: call "
             "reconfig_data_format(scaler, data) before reduce_init()";
    self.report(Check::Format,
                concat("'", spec.name, "' holds ", info(spec.format).name, ", but the ", engine,
                       " is set up for ", info(configured->format).name),
                hint);
  }
  if ((spec.format == DataFormat::Int32 || spec.format == DataFormat::UInt32) &&
      !self.core->compute.config.fp32Dst)
    self.report(Check::Format,
                concat("'", spec.name, "' holds 32-bit integers, which do not fit a 16-bit DST"),
                "set fp32_dest_acc_en");
}

void faultSmallPages(const Processor& self, const CircularBuffer& buffer) {
  const CircularBufferSpec& spec = *buffer.spec;
  self.fault(Check::Unsupported,
             concat("a page of '", spec.name, "' has ", buffer.pageBytes, " bytes, but a tile of ",
                    info(spec.format).name, " needs ", spec.tileBytes()),
             concat("the buffer's tiles are ", spec.tile.describe(),
                    "; its descriptor's 'tile' chooses another size"));
}

RowMajorTile rowMajorTile(const Processor& self, const CircularBuffer& buffer, uint32_t width,
                          uint32_t column) {
  const CircularBufferSpec& spec = *buffer.spec;
  const FormatInfo& format = info(spec.format);
  if (isBlockFloat(spec.format))
    self.fault(Check::Unsupported,
               concat("'", spec.name, "' holds ", format.name, ", which cannot lie in rows"));
  if (!spec.tile.isFull())
    self.fault(Check::Unsupported,
               concat("'", spec.name,
                      "': tilizing and untilizing small tiles in a kernel are not supported"));
  if (column >= width)
    self.fault(Check::Buffer,
               concat("tile ", column, " lies outside rows of ", counted(width, "tile")));
  if (uint64_t{width} * format.tileBytes > spec.bytes())
    self.fault(Check::Buffer, concat("32 rows of ", counted(width, "tile"), " do not fit the ",
                                     spec.bytes(), " bytes of '", spec.name, "'"));
  const uint32_t run = kTileSide * format.elementBytes;
  return {.pages = (width * format.tileBytes + buffer.pageBytes - 1) / buffer.pageBytes,
          .offset = column * run,
          .rowStride = width * run};
}

void computeStartup(Processor& self, uint32_t srcA, uint32_t srcB, uint32_t out, uint32_t kind) {
  ComputeUnit& unit = self.core->compute;
  if (self.kind == ProcessorKind::Math && unit.math.started)
    warnIfRepeated(self, kind);
  setupOf(self) = {.started = true, .site = self.site};
  startTiles(self, srcA, srcB, out);
  if (self.kind == ProcessorKind::Unpack) {
    unit.unpackLayout = {};
    sourceFormats(self, srcA, srcB);
  } else if (self.kind == ProcessorKind::Pack) {
    unit.packRelu = {};
    unit.packPart = {};
    unit.packRowWidth = {};
    packFormat(self, out);
  }
}

uint32_t formatsDiffer(Processor& self, uint32_t first, uint32_t second) {
  // The chip only compares two entries of a table, so the first need not exist.
  const std::vector<CircularBuffer>& buffers = self.core->buffers;
  const CircularBufferSpec* old = first < buffers.size() ? buffers[first].spec : nullptr;
  const CircularBufferSpec& next = *bufferOf(self, second).spec;
  return !old || old->format != next.format ||
         (self.kind == ProcessorKind::Unpack && old->unpackToDst != next.unpackToDst);
}

void sourceFormats(Processor& self, uint32_t srcA, uint32_t srcB) {
  ComputeUnit& unit = self.core->compute;
  self.clock += costs::init(*self.timing);
  if (srcA != abi::kNoBuffer)
    unit.srcA = bufferOf(self, srcA).spec;
  if (srcB != abi::kNoBuffer)
    unit.srcB = bufferOf(self, srcB).spec;
}

void fpuInit(Processor& self, uint32_t operation, uint32_t options) {
  EngineSetup& setup = setupOf(self);
  requireStarted(self, setup);
  self.clock += costs::init(*self.timing);
  setup = {.started = true, .operation = operation, .options = options, .site = self.site};
  // Only the matching uninit takes the unpacker out of a layout.
  Setting<Route>& layout = self.core->compute.unpackLayout;
  if (self.kind == ProcessorKind::Unpack && abi::routeOf(operation) >= Route::Tilize &&
      layout.value == Route::Plain)
    layout = {abi::routeOf(operation), self.site};
}

void unpackUninit(Processor& self) {
  ComputeUnit& unit = self.core->compute;
  self.clock += costs::init(*self.timing);
  unit.unpackLayout = {};
  if (abi::routeOf(unit.unpack.operation) >= Route::Tilize)
    unit.unpack = {.started = true, .site = self.site};
}

void packFormat(Processor& self, uint32_t cb) {
  self.clock += costs::init(*self.timing);
  self.core->compute.packTarget = bufferOf(self, cb).spec;
}

void packAccumulate(Processor& self, uint32_t enabled) {
  self.clock += costs::init(*self.timing);
  self.core->compute.packAccumulates = {enabled != 0, self.site};
}

void packRelu(Processor& self, uint32_t mode, uint32_t limit) {
  const auto relu = static_cast<abi::Relu>(mode & 3);
  if (relu != abi::Relu::None && limit > INT16_MAX)
    self.fault(Check::Unsupported,
               "the threshold of the packer's ReLU is negative, and the chip does not define what "
               "that does",
               "give the bits of a bfloat16 that is 0 or more");
  self.clock += costs::init(*self.timing);
  self.core->compute.packRelu = {relu, self.site};
  self.core->compute.packReluLimit = limit;
}

void packPart(Processor& self, uint32_t part) {
  self.clock += costs::init(*self.timing);
  self.core->compute.packPart = {abi::partOf(part << 8), self.site};
}

void packRowWidth(Processor& self, uint32_t tiles) {
  self.clock += costs::init(*self.timing);
  self.core->compute.packRowWidth = {tiles, self.site};
}

void packFaces(Processor& self, uint32_t rows, uint32_t faces) {
  if (rows != kFaceSide || faces != 4)
    self.fault(Check::Unsupported,
               concat("untilizing tiles of ", counted(faces, "face"), " with ",
                      counted(rows, "row"), " each is not supported"),
               "a kernel can untilize only tiles of 32 x 32");
}

} // namespace tw::tensix::api
