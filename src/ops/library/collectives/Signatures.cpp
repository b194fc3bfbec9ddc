// The collectives under ttnn's names. An asynchronous form is given its semaphores and buffers by
// the caller, and otherwise does the same.

#include "ops/library/collectives/Collectives.h"

namespace tw::ops::collectives {
namespace {

using Number = std::optional<int64_t>;
using Way = std::optional<Topology>;
using Buffer = std::optional<Tensor>;
using Config = std::optional<ComputeKernelConfig>;
using Semaphore = std::optional<GlobalSemaphore>;
using Semaphores = std::vector<GlobalSemaphore>;
using OneOrMore = std::variant<GlobalSemaphore, Semaphores>;

enum class ReduceType : uint8_t { Sum, Mean, Max, Min, Std, Var };

/// The parameters, and then keywords that may be left out.
std::vector<Parameter> with(std::vector<Parameter> parameters,
                            std::initializer_list<const char*> keywords) {
  for (const char* name : keywords)
    parameters.emplace_back(name, Value());
  return parameters;
}

/// A function that takes `Count` more arguments of any type before its `Output`, and ignores them.
template <size_t Count, typename Result, typename... Parameters>
auto ignoring(Result (*function)(const Output&, Parameters...)) {
  return [=]<size_t... Index>(std::index_sequence<Index...>) {
    return [=](Parameters... arguments, const std::conditional_t<true, Value, decltype(Index)>&...,
               const Output& output) { return function(output, arguments...); };
  }(std::make_index_sequence<Count>());
}

/// An overload whose last keywords only tune ttnn's own kernels, and have no effect.
template <typename Function, typename... Names>
Overload tunable(Function function, std::vector<Parameter> parameters, Names... inert) {
  return overload(ignoring<sizeof...(inert)>(+function), with(std::move(parameters), {inert...}));
}

Output into(const Buffer& buffer, const Output& output) {
  return buffer ? Output{buffer->dtype(), buffer->memoryConfig(), buffer} : output;
}

bool isWide(const Config& config) { return config && config->fp32_dest_acc_en; }

void requireSum(ReduceType type) {
  if (type != ReduceType::Sum)
    refuse("math_op", "ttnn.ReduceType.Sum", detail::nameOf(type));
}

constexpr OperationTraits kSums = {.spansMesh = true};
constexpr OperationTraits kMoves = {.takesSmallTiles = true, .spansMesh = true};

/// A parameter that many of the operations have. Its default is None or an enumerator.
struct Keyword {
  const char* name;
  const char* enumerator = nullptr;

  operator Parameter() const { return {name, enumerator ? Value(enumerator) : Value()}; }
};

constexpr Keyword kAxis = {"cluster_axis"};
constexpr Keyword kLinks = {"num_links"};
constexpr Keyword kTopology = {"topology"};
constexpr Keyword kLinear = {"topology", "Linear"};
constexpr Keyword kRing = {"topology", "Ring"};
constexpr Keyword kBarrier = {"barrier_semaphore"};
constexpr Keyword kConfig = {"compute_kernel_config"};
constexpr const char* kSemaphore = "multi_device_global_semaphore";
constexpr const char* kSubdevice = "subdevice_id";
constexpr const char* kChunks = "chunks_per_sync";
constexpr const char* kWorkers = "num_workers_per_link";
constexpr const char* kBuffers = "num_buffers_per_channel";
constexpr const char* kSmall = "use_l1_small_for_semaphores";
constexpr const char* kLlama = "use_optimal_ccl_for_llama";

void registerGathers() {
  register_operation(
      "ttnn.all_gather",
      "Gives every chip all the shards, joined along `dim`. With `cluster_axis`, those of its "
      "column (0) or its row (1) of the mesh.",
      {tunable([](const Output& output, const Tensor& input, int64_t dim, Number axis, Number links,
                  Way way) { return allGather(input, dim, {axis, links, way}, output); },
               {"input_tensor", "dim", kKeywordsOnly, kAxis, kLinks, kTopology}, kSubdevice,
               kChunks, kWorkers, kBuffers, kSmall)},
      kMoves);

  const auto gather = [](const Output& output, const Tensor& input, const Buffer& buffer,
                         int64_t dim, const OneOrMore&, Number axis, Number links, Way way,
                         const Semaphore&) {
    return allGather(input, dim, {axis, links, way}, into(buffer, output));
  };
  const auto unbuffered = [](const Output& output, const Tensor& input, int64_t dim,
                             const OneOrMore&, const Buffer& buffer, Number axis, Number links,
                             Way way, const Semaphore&) {
    return allGather(input, dim, {axis, links, way}, into(buffer, output));
  };
  const auto alongAxis = [](const Output& output, const Tensor& input, int64_t dim, int64_t axis,
                            const DevicePtr&, Topology way, const OneOrMore&, const Buffer& buffer,
                            Number links, const Semaphore&) {
    return allGather(input, dim, {axis, links, way}, into(buffer, output));
  };
  register_operation("ttnn.experimental.all_gather_async", "As `all_gather`.",
                     {tunable(unbuffered,
                              {"input_tensor",
                               "dim",
                               kSemaphore,
                               kKeywordsOnly,
                               {"persistent_output_buffer", Value()},
                               kAxis,
                               kLinks,
                               kRing,
                               kBarrier},
                              kSubdevice, kLlama, "use_broadcast", kChunks, kWorkers, kBuffers),
                      tunable(gather,
                              {"input_tensor", "persistent_output_buffer", "dim", kSemaphore,
                               kKeywordsOnly, kAxis, kLinks, kRing, kBarrier},
                              kSubdevice, kLlama, "use_broadcast", kChunks, kWorkers, kBuffers),
                      tunable(alongAxis,
                              {"input_tensor",
                               "dim",
                               "cluster_axis",
                               "mesh_device",
                               "topology",
                               kSemaphore,
                               kKeywordsOnly,
                               {"persistent_output_tensor", Value()},
                               kLinks,
                               kBarrier},
                              kSubdevice, kLlama, "use_broadcast", kWorkers, kBuffers)},
                     kMoves);

  register_operation(
      "ttnn.all_broadcast", "Gives every chip a list of all the shards.",
      {tunable([](const Output& output, const Tensor& input, Number axis, Number links,
                  Way way) { return allBroadcast(input, {axis, links, way}, output); },
               {"input_tensor", kKeywordsOnly, kAxis, {"num_links", 1}, kLinear}, kSubdevice,
               kSmall)},
      {.deliversItself = true, .spansMesh = true});
}

void registerSums() {
  register_operation(
      "ttnn.reduce_scatter",
      "Adds up the shards, and gives each chip its part of the sum along `dim`. Partial sums are "
      "rounded to the input's type, unless `fp32_dest_acc_en` is set.",
      {tunable(
          [](const Output& output, const Tensor& input, int64_t dim, Number axis, Number links,
             Way way, const Config& config) {
            return reduceScatter(input, dim, isWide(config), {axis, links, way}, output);
          },
          {"input_tensor", "dim", kKeywordsOnly, kAxis, kLinks, kTopology, kConfig}, kSubdevice,
          "intermediate_memory_config", kChunks, kWorkers, kBuffers, kSmall)},
      kSums);

  using Buffers = std::optional<std::vector<Tensor>>;
  const auto scatter = [](const Output& output, const Tensor& input, const Buffers& buffers,
                          int64_t dim, const Semaphores&, Number axis, Number links, Way way,
                          const Semaphore&, const Config& config) {
    // The first is for partial sums.
    const Buffer buffer = buffers && buffers->size() > 1 ? Buffer((*buffers)[1]) : std::nullopt;
    return reduceScatter(input, dim, isWide(config), {axis, links, way}, into(buffer, output));
  };
  register_operation(
      "ttnn.experimental.reduce_scatter_minimal_async", "As `reduce_scatter`.",
      {tunable(scatter,
               {"input_tensor",
                {"persistent_output_buffers", Value()},
                "dim",
                kSemaphore,
                kKeywordsOnly,
                kAxis,
                kLinks,
                kRing,
                kBarrier,
                kConfig},
               kSubdevice, "intermediate_memory_config", kChunks, kWorkers, kBuffers)},
      kSums);

  register_operation(
      "ttnn.all_reduce",
      "Gives every chip the sum of the shards, which is added in 32 bits and rounded once. With "
      "`cluster_axis`, of those in its column (0) or its row (1) of the mesh.",
      {tunable([](const Output& output, const Tensor& input, Number axis, Number links,
                  Way way) { return allReduce(input, true, {axis, links, way}, output); },
               {"input_tensor", kKeywordsOnly, kAxis, kLinks, kTopology}, kSubdevice)},
      kSums);

  using Some = std::optional<Semaphores>;
  const auto counted = [](const Output& output, const Tensor& input, uint32_t chips,
                          const Semaphores&, const Semaphores&, const Semaphores&, ReduceType type,
                          Number links, Way way) {
    requireSum(type);
    if (chips != ranksOf(input, {}))
      refuse("num_devices", concat(ranksOf(input, {})), concat(chips));
    return allReduce(input, false, {std::nullopt, links, way}, output);
  };
  const auto alongAxis = [](const Output& output, const Tensor& input, Number axis,
                            const DevicePtr&, const Some&, const Some&, const Some&,
                            ReduceType type, Number links, Way way) {
    requireSum(type);
    return allReduce(input, false, {axis, links, way}, output);
  };
  const auto buffered = [](const Output& output, const Tensor& input, const Tensor&, int64_t axis,
                           const DevicePtr&, const GlobalSemaphore&, Number links, Way way,
                           bool wide) {
    return allReduce(input, wide, {axis, links, way}, output);
  };
  register_operation(
      "ttnn.experimental.all_reduce_async",
      "As `all_reduce`, but partial sums are rounded to the input's type.",
      {tunable(counted,
               {"input_tensor", "num_devices", "barrier_semaphores", "rs_global_semaphores",
                "ag_global_semaphores", "math_op", kKeywordsOnly, kLinks, kLinear},
               kSubdevice),
       tunable(alongAxis,
               {"input_tensor",
                kAxis,
                "mesh_device",
                {"barrier_semaphores", Value()},
                {"rs_global_semaphores", Value()},
                {"ag_global_semaphores", Value()},
                "math_op",
                kKeywordsOnly,
                kLinks,
                kLinear},
               kSubdevice),
       tunable(buffered,
               {"input_tensor",
                "buffer_tensor",
                "cluster_axis",
                "mesh_device",
                kSemaphore,
                kKeywordsOnly,
                kLinks,
                kLinear,
                {"fp32_dest_acc", false}},
               kSubdevice, "use_noc1_only", kLlama)},
      kSums);
}

void registerMoves() {
  const auto generic = [](const Output& output, const Tensor& input, int64_t join, int64_t split,
                          const Buffer& buffer, Number axis, Number links, Way way) {
    return allToAll(input, split, join, {axis, links, way}, into(buffer, output));
  };
  register_operation(
      "ttnn.experimental.all_to_all_async_generic|all_to_all",
      "Of a tensor that is sharded along `in_dim`, makes one that is sharded along `out_dim`.",
      {tunable(generic,
               {"input_tensor",
                "in_dim",
                "out_dim",
                kKeywordsOnly,
                {"persistent_output_buffer", Value()},
                kAxis,
                kLinks,
                kTopology},
               kSubdevice)},
      kMoves);
  const auto buffered = [](const Output& output, const Tensor& input, const Tensor&,
                           const Tensor& buffer, int64_t join, int64_t split,
                           const GlobalSemaphore&, Number links, Way way) {
    return allToAll(input, split, join, {std::nullopt, links, way}, into(buffer, output));
  };
  register_operation("ttnn.experimental.all_to_all_async", "As `all_to_all_async_generic`.",
                     {tunable(buffered,
                              {"input_tensor",
                               "persistent_intermediate_buffer",
                               "persistent_output_buffer",
                               "in_dim",
                               "out_dim",
                               kSemaphore,
                               kKeywordsOnly,
                               {"num_links", 1},
                               kRing},
                              kSubdevice)},
                     kMoves);

  register_operation(
      "ttnn.point_to_point",
      "Sends one chip's shard to another. The other shards of the result are not written.",
      {tunable(
          [](const Output& output, const Tensor& input, MeshCoordinate sender,
             MeshCoordinate receiver,
             Way way) { return pointToPoint(input, sender, receiver, {.topology = way}, output); },
          {"input_tensor", "sender_coord", "receiver_coord", kKeywordsOnly, kLinear},
          "intermediate_tensor")},
      kMoves);
  register_operation(
      "ttnn.broadcast",
      "Gives every chip the sender's shard. With `cluster_axis`, each column (0) or row (1) gets "
      "that of its own chip in the sender's row or column.",
      {tunable([](const Output& output, const Tensor& input, MeshCoordinate sender, Number axis,
                  Number links,
                  Way way) { return broadcast(input, sender, {axis, links, way}, output); },
               {"input_tensor", "sender_coord", kKeywordsOnly, kAxis, kLinks, kLinear},
               kSubdevice)},
      kMoves);
  register_operation(
      "ttnn.mesh_partition", "Each chip keeps its own part of its shard along `dim`.",
      {overload([](const Tensor& input, int64_t dim, Number axis,
                   const Output& output) { return partition(input, dim, {axis}, output); },
                {"input_tensor", "dim", kAxis})},
      kMoves);
}

void registerAll() {
  register_enum<Topology>("ttnn.Topology");
  register_enum<ReduceType>("ttnn.ReduceType");
  registerGathers();
  registerSums();
  registerMoves();
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops::collectives
