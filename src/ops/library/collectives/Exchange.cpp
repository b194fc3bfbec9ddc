#include "ops/library/collectives/Exchange.h"

#include "ops/descriptors/Fabric.h"
#include "ops/framework/Records.h"
#include "ops/kits/walk/Walk.h"
#include "ops/library/collectives/Schedule.h"
#include "tensix/chip/EthernetSpec.h"

namespace tw::ops::collectives {
namespace {

using namespace exchange;
using tensix::Direction, tensix::FabricConfig;

constexpr uint32_t kMostHopsOnALine = 32;
constexpr uint32_t kMostPiecesInPacket = 4;
/// A larger batch hides more of DRAM's latency, and a smaller one reaches the next chip sooner.
constexpr uint32_t kMostBatchBytes = 32768;
constexpr uint32_t kMostPiecesInBatch = 32;
constexpr uint32_t kLeastBatchesInStep = 4;

Shape pagesOf(const Tensor& tensor) {
  if (tensor.layout() == Layout::Tile)
    return tilesOf(tensor.shape(), tensor.tile());
  Shape shape = withRank(tensor.shape(), 2);
  shape.back() = 1;
  return shape;
}

Cut cutOf(const Tensor& tensor, std::optional<int32_t> dim, bool isFlat, uint32_t ranks) {
  if (!dim)
    return isFlat ? Cut::flat(tensor.pages(), ranks) : Cut::none(tensor.pages());
  const Shape pages = pagesOf(tensor);
  return Cut::along(pages, std::ssize(pages) + *dim, ranks);
}

/// Each chip has its own run of the pages, and gets the others into the same tensor.
bool fillsIn(const Exchange& exchange) {
  return exchange.pattern == Pattern::AllGather && !exchange.join_dim;
}

NodeSet rowsOf(uint32_t links, uint32_t first, uint32_t last) {
  return {{{{0, first}, {links - 1, last}}}};
}

struct Collective {
  struct operation_attributes_t {
    Exchange exchange;
    FabricConfig fabric;
    bool ring;
    uint32_t num_links;
  };
  struct tensor_args_t {
    Tensor input;
    std::optional<Scratch> inbox;
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  struct OverFabric {
    static MeshWorkload create(A attributes, T tensors, Tensor& output);
  };
  using program_factory_t = std::variant<OverFabric>;

  static void validate_on_program_cache_miss(A, T) {}
  static TensorSpec compute_output_specs(A attributes, T tensors) {
    TensorSpec spec = tensors.input.spec();
    spec.shape = attributes.exchange.shape;
    spec.format = attributes.exchange.sums.value_or(spec.format);
    return spec;
  }
  static MemoryConfig default_memory_config(A attributes, T tensors) {
    const MemoryConfig& own = tensors.input.memoryConfig();
    return own.isSharded() && attributes.exchange.shape != tensors.input.shape() ? MemoryConfig{}
                                                                                 : own;
  }
  static bool supports_output_dtype(A attributes, T, DataFormat format) {
    return attributes.exchange.sums == DataFormat::Float32 && !isInteger(format) &&
           !paddingSpoils(attributes.exchange.shape, format);
  }
  static bool supports_in_place(A attributes, T) {
    return fillsIn(attributes.exchange) || attributes.exchange.pattern == Pattern::PointToPoint;
  }
  static bool supports_small_tiles(A attributes, T) { return !attributes.exchange.sums; }
  static OpPerformanceModel create_op_performance_model(A attributes, T tensors, Tensor& output);
};

/// What the programs of one call are made from.
class Plan {
public:
  Plan(Collective::A attributes, Collective::T tensors, const Tensor& output)
      : exchange(attributes.exchange), input(tensors.input),
        inbox(tensors.inbox ? tensors.inbox->tensor : input), output(output), mesh(*input.device()),
        ranks(mesh.shape()[exchange.cluster_axis]), fabric(mesh.chip(), topologyOf(attributes)),
        source(cutOf(input, exchange.split_dim, isFlat(), ranks)),
        target(cutOf(output, exchange.join_dim, isFlat(), ranks)),
        piecesPerPage(exchange.sums ? 1
                                    : dividedUp<uint32_t>(input.pageBytes(), pieceBytes(input))),
        schedule(ranks, attributes.ring, linksFor(attributes.num_links), piecesPerPage) {
    for (uint32_t rank = 0; rank < ranks; ++rank)
      addCopies(rank);
    if (exchange.sums)
      schedule.reduce(source, target);
    schedule.addHandshakes();
  }

  MeshWorkload workload() const {
    const Program shared = sharedPart();
    MeshWorkload all = {.fabric = fabric.topology.config};
    for (uint32_t chip = 0; chip < mesh.size(); ++chip) {
      const MeshCoordinate place = mesh.coordinateOf(chip);
      const uint32_t other = 1 - exchange.cluster_axis;
      const bool isIdle =
          exchange.pattern == Pattern::PointToPoint && place[other] != exchange.sender[other];
      all.programs.push_back(isIdle ? Program{} : programAt(place, shared));
    }
    return all;
  }

  uint64_t linkCycles() const {
    return std::llround(static_cast<double>(schedule.busiestLink() * sent().pageBytes()) /
                        piecesPerPage / mesh.chip().ethernet->bytesPerCycle);
  }

private:
  tensix::Topology topologyOf(Collective::A attributes) const {
    tensix::Topology topology = mesh.topology();
    topology.config = attributes.fabric;
    return topology;
  }

  bool isFlat() const {
    return !exchange.split_dim && !exchange.join_dim && exchange.pattern < Pattern::Broadcast;
  }
  /// The tensor that packets are written to.
  const Tensor& sent() const { return exchange.sums ? inbox : output; }

  /// A piece has room in a buffer, and a tile that is added up is never cut.
  uint32_t pieceBytes(const Tensor& tensor) const {
    const uint32_t alignment = mesh.chip().dramReadAlignment;
    const uint32_t whole = tensix::alignUp(tensor.pageBytes(), alignment);
    return exchange.sums ? whole
                         : std::min(whole, fabric.max_payload_size_bytes() / alignment * alignment);
  }
  /// Pieces share a packet only if nothing lies between them in their buffer.
  uint32_t piecesInPacket() const {
    if (pieceBytes(sent()) != sent().pageBytes())
      return 1;
    return std::clamp(fabric.max_payload_size_bytes() / pieceBytes(sent()), 1U,
                      kMostPiecesInPacket);
  }
  uint32_t piecesInChunk() const { return source.largest * piecesPerPage; }
  uint32_t linksFor(uint32_t wanted) const {
    return std::clamp(piecesInChunk() / piecesInPacket(), 1U, wanted);
  }
  uint32_t batch() const {
    const uint32_t most = std::min(kMostBatchBytes / pieceBytes(sent()), kMostPiecesInBatch);
    const uint32_t pieces = std::min(piecesInChunk() / schedule.links / kLeastBatchesInStep, most);
    return std::max(pieces / piecesInPacket(), 1U) * piecesInPacket();
  }

  void addCopies(uint32_t rank) {
    const uint32_t axis = exchange.cluster_axis;
    const Schedule::Chunk own = {source.first(rank), target.first(rank), source.count(rank)};
    switch (exchange.pattern) {
    case Pattern::Broadcast:
      if (rank != exchange.sender[axis])
        return;
      [[fallthrough]];
    case Pattern::AllGather:
      schedule.copyToOthers(rank, own);
      [[fallthrough]];
    case Pattern::Partition:
      if (!fillsIn(exchange))
        schedule.copy(rank, rank, own);
      return;
    case Pattern::AllToAll:
      for (uint32_t hops = ranks; hops != 0; --hops) {
        const uint32_t to = schedule.next(rank, kForward, hops);
        schedule.copy(rank, to, {source.first(to), own.target, own.pages});
      }
      return;
    case Pattern::PointToPoint:
      if (rank == exchange.sender[axis])
        schedule.copy(rank, exchange.receiver[axis], own);
      return;
    case Pattern::ReduceScatter:
      return;
    }
  }

  void appendPages(Kernel& kernel, const Tensor& tensor, Spacing spacing) const {
    appendRecord(kernel.commonRuntimeArgs,
                 Pages{static_cast<uint32_t>(tensor.pageBytes()), pieceBytes(tensor), batch(),
                       spacing, mesh.signalsAddress()});
  }

  void addSums(Program& program, const NodeSet& nodes, Buffer outcome, const Tensor& tensor) const {
    Kernel kernel = loadKernel(KernelRole::Compute, "collectives/add.cpp");
    kernel.compileTimeArgs = {outcome, batch()};
    kernel.defines = {{"ROWS_ADDED_TO_ZEROS", "0"},
                      {"UINT16_OPERANDS", "0"},
                      {"NUMBER_FORMAT", std::string(info(inbox.dtype()).metaliumName)},
                      {"RESULT_FORMAT", std::string(info(tensor.dtype()).metaliumName)}};
    kernel.nodes = nodes;
    program.kernels.push_back(std::move(kernel));
    program.buffers.push_back(
        tileBuffer(outcome, outcome == kSent ? "sent" : "kept", tensor.dtype(), 2, batch()));
    program.buffers.back().nodes = nodes;
  }

  /// All but the runtime arguments of each core. The sender is the first kernel.
  Program sharedPart() const {
    const NodeSet senders = rowsOf(schedule.links, kForward, kBackward);
    const NodeSet keepers = rowsOf(schedule.links, kKeeper, kKeeper);
    const bool adds = exchange.sums.has_value();

    Kernel send = loadKernel(KernelRole::Writer, "collectives/send.cpp", {sent()});
    send.compileTimeArgs = {adds ? kSent : kOwn, fabric.max_payload_size_bytes(), piecesInPacket()};
    for (const auto& [name, value] : fabric.kernel_defines())
      send.defines[name] = value;
    appendPages(send, sent(), adds ? Spacing{1, 1} : target.spacing);
    send.nodes = senders;
    Kernel keep = loadKernel(KernelRole::Writer, "collectives/keep.cpp", {output});
    keep.compileTimeArgs = {adds ? kKept : kOwn};
    appendPages(keep, output, target.spacing);
    keep.nodes = keepers;
    Kernel read = loadKernel(KernelRole::Reader, "collectives/read.cpp", {input, inbox});
    appendPages(read, input, source.spacing);
    appendPages(read, inbox, {1, 1});

    Program program = {.grid = {schedule.links, Schedule::kRoles}, .kernels = {send, keep, read}};
    if (!adds) {
      program.buffers = {byteBuffer(kOwn, "pages", pieceBytes(input), 2 * batch())};
      return program;
    }
    program.compute.fp32Dst = info(inbox.dtype()).elementBytes == 4 && !isBlockFloat(inbox.dtype());
    program.buffers = {exactBuffer(kOwn, "own", input.dtype(), 2 * batch()),
                       exactBuffer(kPartial, "from_behind", inbox.dtype(), 2 * batch()),
                       exactBuffer(kPartial + 1, "from_ahead", inbox.dtype(), 2 * batch())};
    addSums(program, senders, kSent, inbox);
    addSums(program, keepers, kKept, output);
    return program;
  }

  Program programAt(MeshCoordinate place, Program program) const {
    const bool alongRow = exchange.cluster_axis == 1;
    const uint32_t rank = place[exchange.cluster_axis];
    const auto nodeOf = [&](uint32_t other) {
      return mesh.nodeOf(mesh.indexOf(alongRow ? MeshCoordinate{place.row, other}
                                               : MeshCoordinate{other, place.column}));
    };
    const std::array directions = alongRow ? std::array{Direction::East, Direction::West}
                                           : std::array{Direction::South, Direction::North};
    for (uint32_t role = 0; role < Schedule::kRoles; ++role) {
      for (uint32_t link = 0; link < schedule.links; ++link) {
        auto [duties, steps] = schedule.worker(rank, link, role);
        duties.steps = steps.size();
        duties.direction = static_cast<uint32_t>(directions[role % kWays]);
        for (uint32_t row = 0; row < Schedule::kRoles; ++row) {
          const tensix::Coord core =
              mesh.worker_core_from_logical_core(metal::CoreCoord{link, row});
          duties.column = core.x;
          duties.rows[row] = core.y;
        }
        duties.senders.firstChip = nodeOf(duties.senders.firstChip);
        std::vector<uint32_t> words;
        appendRecord(words, duties);
        for (Step& step : steps) {
          step.receivers.firstChip = nodeOf(step.receivers.firstChip);
          appendRecord(words, step);
        }
        if (role != kKeeper && duties.steps + duties.senders.count + duties.readies != 0)
          metal::append_fabric_connection_rt_args(fabric, {0, nodeOf(rank)},
                                                  {0, nodeOf(schedule.next(rank, role))}, link,
                                                  program, {link, role}, words);
        for (Kernel& kernel : program.kernels)
          kernel.runtimeArgs.push_back(words);
      }
    }
    return program;
  }

  const Exchange& exchange;
  const Tensor& input;
  const Tensor& inbox;
  const Tensor& output;
  const Mesh& mesh;
  const uint32_t ranks;
  const metal::Fabric fabric;
  const Cut source;
  const Cut target;
  const uint32_t piecesPerPage;
  Schedule schedule;
};

MeshWorkload Collective::OverFabric::create(A attributes, T tensors, Tensor& output) {
  return Plan(attributes, tensors, output).workload();
}

OpPerformanceModel Collective::create_op_performance_model(A attributes, T tensors,
                                                           Tensor& output) {
  return {.ideal_link_cycles = Plan(attributes, tensors, output).linkCycles()};
}

/// The mesh's own fabric or, if it has none, one that suits the call.
tensix::Topology fabricFor(const Mesh& mesh, const Routing& routing, Pattern pattern) {
  tensix::Topology topology = mesh.topology();
  if (topology.config != FabricConfig::Disabled)
    return topology;
  if (pattern != Pattern::Partition)
    warnCard("the mesh has no fabric", "call ttnn.set_fabric_config before opening it");
  const bool ring = routing.topology == Topology::Ring || routing.topology == Topology::Torus;
  if (std::max(topology.rows, topology.columns) > kMostHopsOnALine)
    topology.config = ring ? FabricConfig::TorusXY : FabricConfig::Mesh;
  else
    topology.config = ring ? FabricConfig::Ring : FabricConfig::Line;
  return topology;
}

bool isRing(const Exchange& exchange, const Mesh& mesh, const tensix::Topology& fabric,
            const Routing& routing) {
  const bool alongRow = exchange.cluster_axis == 1;
  if (!fabric.wraps(alongRow ? Direction::East : Direction::South) ||
      mesh.shape()[exchange.cluster_axis] != (alongRow ? fabric.columns : fabric.rows))
    return false;
  // In two dimensions the routers choose the way to a far chip, and take the shortest.
  const bool namesFarChips =
      exchange.pattern == Pattern::AllToAll || exchange.pattern == Pattern::PointToPoint;
  return (routing.topology != Topology::Linear && routing.topology != Topology::Mesh) ||
         (namesFarChips && fabric.isTwoDimensional());
}

/// Whether a packet may have to go farther than to a neighbour.
bool forwards(const Exchange& exchange) {
  if (exchange.pattern != Pattern::PointToPoint)
    return !exchange.sums && exchange.pattern != Pattern::Partition;
  const uint32_t axis = exchange.cluster_axis;
  return std::abs(int64_t{exchange.sender[axis]} - exchange.receiver[axis]) > 1;
}

uint32_t linksFor(const Routing& routing, uint32_t available) {
  const int64_t wanted = routing.num_links.value_or(available);
  if (wanted < 1)
    refuse("num_links", "at least 1", concat(wanted));
  if (wanted > available)
    warnCard(concat("neighbours have only ", counted(available, "link"), " between them"));
  return std::min<int64_t>(wanted, available);
}

} // namespace

bool keepsPagesWhole(const Tensor& tensor, int32_t dim, uint32_t extent) {
  if (tensor.layout() != Layout::Tile)
    return dim != -1;
  return dim < -2 || extent % (dim == -1 ? tensor.tile().width : tensor.tile().height) == 0;
}

Tensor run(const Exchange& exchange, const Tensor& input, const Routing& routing,
           const Output& output) {
  const Mesh& mesh = *input.device();
  const uint32_t ranks = mesh.shape()[exchange.cluster_axis];
  const tensix::Topology fabric = fabricFor(mesh, routing, exchange.pattern);
  if (fabric.config == FabricConfig::Neighbours && ranks > 2 && forwards(exchange))
    refuse("the fabric", "one whose routers forward packets", "FABRIC_1D_NEIGHBOR_EXCHANGE");

  std::optional<Scratch> inbox;
  if (exchange.sums) {
    const Cut cut = cutOf(input, exchange.split_dim, true, ranks);
    inbox = {Tensor({{(ranks + 1) * cut.largest * kTileSide, kTileSide}, *exchange.sums},
                    input.device())};
  }
  return launch<Collective>({exchange, fabric.config, isRing(exchange, mesh, fabric, routing),
                             linksFor(routing, metal::Fabric(mesh.chip(), fabric).links())},
                            {input, inbox}, output);
}

} // namespace tw::ops::collectives
