// The operations that split a projection into heads, and join heads again. They differ in the ranks
// of their tensors, in the order of a sharded projection's columns, and in their results' shards.

#include "ops/kits/gather/Rearrange.h"
#include "ops/library/attention/MoveHeads.h"

namespace tw::ops {
namespace {

using namespace attention;
using namespace heads;
using Tensors = std::vector<Tensor>;
using Targets = std::optional<std::vector<OptionalTensor>>;
using Count = std::optional<uint32_t>;

uint32_t headSizeOf(std::string_view argument, const Tensor& wide, uint64_t heads) {
  if (heads == 0 || wide.shape().back() % (heads * kSide) != 0)
    refuse(argument, concat("as wide as ", counted(heads, "head"), " of a multiple of 32 elements"),
           "of shape " + shapeText(wide.shape()));
  return wide.shape().back() / heads;
}

/// A wide tensor of rank 4 has 1 as its second extent.
Tensor wideOf(std::string_view argument, const Tensor& tensor, size_t rank) {
  Tensor wide = tiledFloats(argument, tensor, rank);
  if (rank == 4 && wide.shape()[1] != 1)
    refuse(argument, "of shape (batch, 1, tokens, width)", shapeText(wide.shape()));
  return wide;
}

/// Whole rows, shared out evenly.
MemoryConfig heightShards(const Shape& shape, std::vector<NodeRange> grid,
                          ShardOrientation orientation = ShardOrientation::RowMajor) {
  const Shape tiles = tilesOf(shape);
  const uint32_t height = dividedUp(tiles[0] * tiles[1] * tiles[2],
                                    static_cast<uint32_t>(coresOf(grid, orientation).size()));
  return shardedL1(TensorMemoryLayout::HeightSharded,
                   {std::move(grid), {height * kSide, tiles[3] * kSide}, orientation});
}

/// `count` cores from the one at `first` on, as ranges.
std::vector<NodeRange> someOf(const Cores& cores, size_t first, size_t count,
                              const Device& device) {
  if (first + count > cores.size())
    throw Error(ErrorKind::Value, concat("the results need ", first + count,
                                         " cores, and their grid has ", cores.size()));
  const Cores chosen(cores.begin() + first, cores.begin() + first + count);
  if (chosen == Crew::first(device, count).cores)
    return firstCores(count, device.chip().workers, true);
  std::vector<NodeRange> ranges;
  for (const tensix::Coord core : chosen) {
    if (!ranges.empty() && ranges.back().last == std::array<uint32_t, 2>{core.x - 1U, core.y})
      ++ranges.back().last[0];
    else
      ranges.push_back({{core.x, core.y}, {core.x, core.y}});
  }
  return ranges;
}

Tensors into(Tensors results, const Targets& targets) {
  if (targets && !targets->empty() && targets->size() != results.size())
    refuse("output_tensors", "three tensors", concat(targets->size()));
  for (size_t i = 0; targets && i < targets->size(); ++i)
    results[i] = deliver(results[i], {.output_tensor = (*targets)[i]});
  return results;
}

/// Describes the split of queries, keys and values, from one wide tensor or from two.
struct Split {
  MoveHeads::operation_attributes_t attributes = {};
  MoveHeads::tensor_args_t tensors;

  /// The columns lie in `groups`, each with its share of the queries, of the keys, and of the
  /// values unless those are the keys.
  Split(std::string_view argument, const Tensor& wide, const OptionalTensor& keysAndValues,
        uint32_t heads, uint32_t keyHeads, uint32_t groups, bool transposesKeys, bool tied = false)
      : tensors{{wide}} {
    if (heads == 0)
      refuse("num_heads", "positive", "0");
    if (groups == 0 || heads % groups != 0 || keyHeads % groups != 0)
      refuse("num_heads",
             concat("such that the heads fall into ", counted(groups, "equal group"),
                    " of a sharded input"),
             concat(heads));
    const uint64_t others = uint64_t{keyHeads} * (tied ? 1 : 2);
    const uint32_t size = headSizeOf(argument, wide, heads + (keysAndValues ? 0 : others));
    const uint32_t batch = wide.shape().front();
    const uint32_t tokens = wide.shape().end()[-2];
    if (keysAndValues) {
      Shape shape = wide.shape();
      shape.back() = std::min<uint64_t>(others * size, UINT32_MAX);
      requireShape("the keys and values", *keysAndValues, shape);
      requireDtype("the keys and values", *keysAndValues, {wide.dtype()});
      tensors.input_tensors.push_back(*keysAndValues);
    }
    attributes.features = transposesKeys && keyHeads != 0 ? kTransposesKeys : 0;
    attributes.plan = {tokens, tokens, size / kSide};
    const auto add = [&](uint32_t count, uint32_t source, uint32_t first, bool transposes) {
      const uint32_t all = tensors.input_tensors[source].shape().back() / size;
      attributes.results.push_back(
          {{count, count / groups, first, all / groups, all},
           source,
           transposes ? Shape{batch, count, size, tokens} : Shape{batch, count, tokens, size}});
    };
    const uint32_t firstKey = keysAndValues ? 0 : heads / groups;
    add(heads, 0, 0, false);
    add(keyHeads, keysAndValues.has_value(), firstKey, transposesKeys);
    add(keyHeads, keysAndValues.has_value(), firstKey + (tied ? 0 : keyHeads / groups), false);
  }

  /// `shards` places a result if it is to be sharded.
  Tensors run(const Output& output, const std::function<MemoryConfig(const Shape&)>& shards) {
    const Tensor input = tensors.input_tensors.front();
    const MemoryConfig wanted = output.memory_config.value_or(input.memoryConfig());
    Tensors absent;
    while (attributes.results.back().section.heads == 0) {
      absent.emplace(absent.begin(), TensorSpec{attributes.results.back().shape, input.dtype()},
                     input.device(), wanted.interleaved());
      attributes.results.pop_back();
    }
    for (MoveHeads::Result& result : attributes.results)
      result.memory = wanted.isSharded() ? shards(result.shape) : wanted;
    Tensors results = launch<MoveHeads>(attributes, tensors);
    results.insert(results.end(), absent.begin(), absent.end());
    return results;
  }

  /// On the cores of the input's shards, or else on all.
  Tensors runOnInputGrid(const Output& output) {
    const Tensor input = tensors.input_tensors.front();
    const std::optional<ShardSpec>& shards = input.memoryConfig().shardSpec;
    return run(output, [&](const Shape& shape) {
      if (shards && input.memoryConfig().space == tensix::MemorySpace::L1)
        return heightShards(shape, shards->grid, shards->orientation);
      return heightShards(shape, rangesOf(input.device()->chip().workers));
    });
  }
};

/// ttnn's kernels for shards keep each core's columns on that core, so they expect another order.
bool hasColumnShards(const Tensor& wide) {
  if (wide.memoryConfig().layout == TensorMemoryLayout::HeightSharded)
    warnCard("a sharded projection must have block or width shards");
  return wide.memoryConfig().shardSpec.has_value() &&
         wide.memoryConfig().layout != TensorMemoryLayout::HeightSharded;
}

Tensors splitHeads(const Tensor& input, const OptionalTensor& others, uint32_t heads,
                   Count givenKeyHeads, bool transposesKeys, bool, const Output& output) {
  const uint32_t keyHeads = givenKeyHeads.value_or(heads);
  const uint32_t groups = hasColumnShards(input) && !others ? keyHeads : 1;
  return Split("input_tensor", wideOf("input_tensor", input, 3),
               others ? OptionalTensor(wideOf("kv_input_tensor", *others, 3)) : std::nullopt, heads,
               keyHeads, groups, transposesKeys)
      .runOnInputGrid(output);
}

Tensors splitByCores(const Tensor& input, GridSize, uint32_t heads, const Targets& targets,
                     const Output& output) {
  const Tensor wide = wideOf("input_tensor", input, 4);
  const uint32_t groups =
      hasColumnShards(input) ? dividedUp(input.shape()[3], input.memoryConfig().shardSpec->shape[1])
                             : 1;
  return into(
      Split("input_tensor", wide, std::nullopt, heads, heads, groups, true).runOnInputGrid(output),
      targets);
}

Tensors createHeads(const Tensor& input, const OptionalTensor& others, uint32_t heads,
                    Count givenKeyHeads, bool transposesKeys, bool tied, const Targets& targets,
                    const Output& output) {
  const uint32_t keyHeads = givenKeyHeads.value_or(heads);
  const Grid workers = input.device()->chip().workers;
  Split split("input", wideOf("input", input, 4),
              others ? OptionalTensor(wideOf("input_kv", *others, 4)) : std::nullopt, heads,
              keyHeads, hasColumnShards(input) ? std::max(1U, keyHeads) : 1, transposesKeys, tied);
  return into(split.run(output,
                        [&](const Shape& shape) {
                          return heightShards(
                              shape, firstCores(std::min(shape[1], workers.size()), workers, true));
                        }),
              targets);
}

Tensor wholeElements(const Tensor& input) {
  requireDtype("input_tensor", input, {DataFormat::BFloat16, DataFormat::Float32});
  if (input.shape().empty() || input.shape().front() != 1)
    refuse("input_tensor", "of 1 along its first axis", "of shape " + shapeText(input.shape()));
  return tiledFloats("input_tensor", input);
}

/// Each user's heads lie on a core of their own, whatever `memory_config` says but for its grid.
Tensors createHeadsDecode(const Tensor& input, uint32_t heads, Count keyHeads,
                          const Targets& targets, std::optional<bool> overlaps,
                          const OptionalTensor& offset, Count users, const Output& output) {
  Split split("input_tensor", wideOf("input_tensor", wholeElements(input), 4), std::nullopt, heads,
              keyHeads.value_or(heads), 1, false);
  if (keyHeads == 0U)
    refuse("num_kv_heads", "positive", "0");
  if (offset.has_value() != users.has_value())
    refuse("slice_size", "given if and only if 'batch_offset' is", Value(users).text());
  Plan& plan = split.attributes.plan;
  plan.tokens = users.value_or(plan.tokens);
  if (plan.tokens == 0 || plan.tokens > plan.wideTokens)
    refuse("slice_size", concat("from 1 to the input's ", counted(plan.wideTokens, "user")),
           concat(plan.tokens));
  split.attributes.features = offset ? kDecodes | kReadsOffset : kDecodes;
  split.tensors.batch_offset = indicesOf("batch_offset", offset, 1);

  const Device& device = *input.device();
  const bool hasGrid = output.memory_config && output.memory_config->shardSpec;
  const Cores cores =
      coresOf(hasGrid ? output.memory_config->shardSpec->grid : rangesOf(device.chip().workers),
              ShardOrientation::RowMajor);
  const bool keysApart = input.memoryConfig().isSharded() && !overlaps.value_or(true);
  for (size_t i = 0; MoveHeads::Result& result : split.attributes.results) {
    result.shape = {1, plan.tokens, result.section.heads, plan.size * kSide};
    const size_t first = i++ == kKeySection && keysApart ? plan.tokens : 0;
    result.memory = heightShards(result.shape, someOf(cores, first, plan.tokens, device));
  }
  return into(launch<MoveHeads>(split.attributes, split.tensors), targets);
}

/// A core that had some heads of a batch has their columns.
MemoryConfig joinedShards(const Tensor& input, const TensorSpec& joined, const Output& output) {
  MemoryConfig memory = output.memory_config.value_or(input.memoryConfig());
  const std::optional<ShardSpec>& shards = input.memoryConfig().shardSpec;
  const uint32_t height = tilesFor(input.shape()[2]) * kSide;
  if (!memory.isSharded())
    return memory;
  if (shards && shards->shape[0] % height == 0) {
    MemoryConfig kept =
        shardedL1(output.memory_config ? memory.layout : TensorMemoryLayout::BlockSharded,
                  {shards->grid,
                   {height, shards->shape[0] / height * shards->shape[1]},
                   shards->orientation});
    if (canHold(kept, joined))
      return kept;
  }
  return output.memory_config ? completed(memory, joined, input.device()->chip())
                              : memory.interleaved();
}

template <size_t Rank>
Tensor joinHeads(const Tensor& given, const Output& output) {
  const Tensor input = tiledFloats("input_tensor", given);
  const Shape& from = input.shape();
  const uint32_t size = headSizeOf("input_tensor", input, 1);
  Shape shape = {from[0], from[2], from[1] * size};
  shape.insert(shape.begin() + 1, Rank - shape.size(), 1);
  const MoveHeads::Result result = {{from[1], from[1], 0, 0, from[1]},
                                    0,
                                    shape,
                                    joinedShards(input, {shape, input.dtype()}, output)};
  return launch<MoveHeads>({kJoins, {from[2], from[2], size / kSide}, {result}}, {{input}}).front();
}

Tensor joinHeadsOnGrid(const Tensor& input, GridSize, const Output& output) {
  return joinHeads<4>(input, output);
}

/// Each head's columns lie on a core of their own, and there are rows for 32 users.
Tensor joinHeadsDecode(const Tensor& given, uint32_t heads, const std::optional<Cores>& grid,
                       const Output&) {
  const Tensor input = wholeElements(given);
  const Shape& from = input.shape();
  const uint32_t size = headSizeOf("input_tensor", input, 1);
  if (heads == 0 || heads > from[2])
    refuse("num_heads", concat("from 1 to the input's ", counted(from[2], "head")), concat(heads));
  if (input.memoryConfig().layout != TensorMemoryLayout::HeightSharded)
    warnCard("'input_tensor' must have a height shard for each user");
  const Device& device = *input.device();
  Cores cores = grid.value_or(Crew::first(device, UINT32_MAX).cores);
  if (const auto& shards = input.memoryConfig().shardSpec; grid && shards)
    if (const auto start = std::ranges::find(cores, shards->cores().front()); start != cores.end())
      cores.erase(cores.begin(), start);
  const uint32_t users = std::max(from[1], kSide);
  const MoveHeads::Result result = {
      {heads, heads, 0, 0, from[2]},
      0,
      {1, 1, users, heads * size},
      shardedL1(TensorMemoryLayout::WidthSharded,
                {someOf(cores, 0, heads, device), {tilesFor(users) * kSide, size}})};
  return launch<MoveHeads>({kJoins | kDecodes, {users, from[1], size / kSide}, {result}}, {{input}})
      .front();
}

void registerAll() {
  const auto optional = [](const char* name) { return Parameter(name, std::nullopt); };
  const auto add = [](const char* name, const char* doc, Overload form) {
    // As in ttnn, `memory_config` may name shards other than those that the results get.
    form.invoke = [run = form.invoke](std::span<const Value> values, const Output& output) {
      const Value result = run(values, output);
      if (const auto* tensor = result.get<Tensor>())
        return Value(
            deliver(*tensor, {.dtype = output.dtype, .output_tensor = output.output_tensor}));
      Tensors all = Argument<Tensors>::from(result).value();
      for (Tensor& each : all)
        each = deliver(each, {.dtype = output.dtype});
      return Value(all);
    };
    register_operation(name, doc, {std::move(form)}, {.deliversItself = true});
  };
  add("ttnn.transformer.split_query_key_value_and_split_heads",
      "From [batch, tokens, width] to the queries, keys and values as [batch, heads, tokens, "
      "size].",
      overload(splitHeads, {"input_tensor",
                            optional("kv_input_tensor"),
                            kKeywordsOnly,
                            "num_heads",
                            optional("num_kv_heads"),
                            {"transpose_key", true},
                            {"use_falcon7b_backend", false}}));
  add("ttnn.experimental.split_query_key_value_and_split_heads",
      "From [batch, 1, tokens, width] to the heads of the queries, transposed keys and values.",
      overload(splitByCores, {"input_tensor",
                              "compute_with_storage_grid_size",
                              kKeywordsOnly,
                              {"num_heads", 16},
                              optional("output_tensors")}));
  add("ttnn.experimental.nlp_create_qkv_heads",
      "From [batch, 1, tokens, width] to the queries, keys and values as [batch, heads, tokens, "
      "size].",
      overload(createHeads, {"input",
                             optional("input_kv"),
                             kKeywordsOnly,
                             "num_heads",
                             optional("num_kv_heads"),
                             {"transpose_k_heads", true},
                             {"kv_tied", false},
                             optional("output_tensors")}));
  add("ttnn.experimental.nlp_create_qkv_heads_decode",
      "From [1, 1, users, width] to the queries, keys and values as [1, users, heads, size].",
      overload(createHeadsDecode, {"input_tensor",
                                   kKeywordsOnly,
                                   "num_heads",
                                   optional("num_kv_heads"),
                                   optional("output_tensors"),
                                   {"overlap_qk_coregrid", true},
                                   optional("batch_offset"),
                                   optional("slice_size")}));
  add("ttnn.transformer.concatenate_heads",
      "From [batch, heads, tokens, size] to [batch, tokens, heads * size].",
      overload(joinHeads<3>, {"input_tensor"}));
  add("ttnn.experimental.nlp_concat_heads",
      "From [batch, heads, tokens, size] to [batch, 1, tokens, heads * size].",
      overload(joinHeads<4>, {"input_tensor"}));
  add("ttnn.experimental.concatenate_heads", "As `nlp_concat_heads`.",
      overload(joinHeadsOnGrid, {"input_tensor", "compute_with_storage_grid_size"}));
  add("ttnn.experimental.nlp_concat_heads_decode",
      "From [1, users, heads, size] to [1, 1, 32, heads * size], with zeros after the last user.",
      overload(joinHeadsDecode,
               {"input_tensor", kKeywordsOnly, "num_heads", optional("sub_core_grids")}));
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
