// ttnn.transformer.scaled_dot_product_attention, with its chunked, decode and paged forms. Each
// checks its call, and describes it to the one device operation.

#include "ops/kits/gather/Rearrange.h"
#include "ops/library/attention/FlashAttention.h"

#include <cmath>

namespace tw::ops {
namespace {

using attention::flash::kUnlimited;
using ProgramConfig = std::optional<SDPAProgramConfig>;
using KernelConfig = std::optional<ComputeKernelConfig>;
using Geometry = std::optional<PagedCacheGeometryOverride>;
using Count = std::optional<uint32_t>;

constexpr ComputeKernelConfig kDefaultConfig = {.math_fidelity = MathFidelity::HiFi2,
                                                .math_approx_mode = true};

Tensor operandOf(std::string_view argument, const Tensor& tensor, size_t rank = 4) {
  Tensor operand = tiledFloats(argument, tensor, rank);
  if (tensor.dtype() == DataFormat::Float32)
    warnCard(concat("'", argument, "' must be bfloat16, bfloat8_b or bfloat4_b"));
  return operand;
}

/// A call on its way to the device operation.
struct Call {
  FlashAttention::operation_attributes_t attributes;
  FlashAttention::tensor_args_t tensors;
  attention::flash::Plan& plan = attributes.plan;

  Call(bool decodes, const Tensor& q, const Tensor& k, const Tensor& v, PageTable table,
       std::optional<float> scale, const ProgramConfig& program, const KernelConfig& kernel)
      : attributes{decodes, {}, {}, program, kernel.value_or(kDefaultConfig)},
        tensors{operandOf("input_tensor_q", q), operandOf("input_tensor_k", k),
                operandOf("input_tensor_v", v)} {
    const Shape& shape = q.shape();
    if (decodes && shape[0] != 1)
      refuse("input_tensor_q", "of shape (1, users, heads, size)", shapeText(shape));
    if (!std::ranges::equal(std::span(k.shape()).first(3), std::span(v.shape()).first(3)))
      refuse("input_tensor_v",
             concat("like the keys, ", shapeText(k.shape()), ", in all but its last axis"),
             "of shape " + shapeText(v.shape()));
    if (!table.geometry && k.shape()[3] != shape[3])
      refuse("input_tensor_k", concat("of the queries' head size, ", shape[3]),
             "of shape " + shapeText(k.shape()));
    if (table.geometry)
      requireShape("input_tensor_v", v, k.shape());
    plan.users = shape[decodes ? 1 : 0];
    plan.queries = shape[2];
    plan.depth = shape[3];
    plan.width = table.geometry ? shape[3] : v.shape()[3];
    if ((plan.depth | plan.width) % kTileSide != 0)
      refuse(plan.depth % kTileSide != 0 ? "input_tensor_q" : "input_tensor_v",
             "of a head size that is a multiple of 32",
             concat(plan.depth % kTileSide != 0 ? plan.depth : plan.width),
             "pad the heads with zeros, and give 'scale'");
    plan.paging = table.pagingOf(k, plan.depth, plan.users);
    tensors.table = table.tensor;
    plan.keys = capacityOf(k, plan.paging);

    const uint32_t heads = shape[decodes ? 2 : 1];
    if (heads % plan.paging.heads != 0)
      refuse("input_tensor_q",
             concat("of a multiple of the keys' ", counted(plan.paging.heads, "head")),
             "of " + counted(heads, "head"));
    plan.group = heads / plan.paging.heads;
    plan.heads = decodes ? plan.paging.heads : heads;
    plan.scale = scale.value_or(1 / std::sqrt(static_cast<float>(plan.depth)));
  }

  void requireCacheOf(uint32_t users) const {
    if (plan.paging.blocks != users)
      refuse("input_tensor_k", concat("of batch ", users),
             "of shape " + shapeText(tensors.input_tensor_k.shape()));
  }

  /// A window that is not causal lies around its query.
  void limitSight(bool isCausal, Count window) {
    const uint32_t size = std::min(window.value_or(0), kUnlimited);
    plan.behind = size == 0 ? kUnlimited : (isCausal ? size - 1 : size / 2);
    plan.ahead = isCausal ? 0 : plan.behind;
  }

  void takeMask(const OptionalTensor& mask, bool isCausal) {
    if (mask && isCausal)
      refuse("is_causal", "False with an 'attn_mask'", "True", "it is True by default");
    if (mask)
      tensors.attn_mask = operandOf("attn_mask", *mask);
  }

  void takeSink(const OptionalTensor& sink) {
    if (!sink)
      return;
    tensors.attention_sink = operandOf("attention_sink", *sink, attributes.decodes ? 2 : 4);
    if (!attributes.decodes)
      requireShape("attention_sink", *sink, {1, plan.heads, 1, 1});
    else if (sink->shape()[0] < plan.queries || sink->shape()[1] > kTileSide)
      refuse("attention_sink",
             concat("a column with a row for each of ", counted(plan.queries, "head")),
             "of shape " + shapeText(sink->shape()));
  }

  /// Where a prefill's queries begin among the keys.
  void startAt(std::string_view argument, int64_t start, const OptionalTensor& tensor) {
    tensors.positions = indicesOf(concat(argument, "_tensor"), tensor, 1);
    if (plan.queries > plan.keys)
      refuse("input_tensor_q", concat("of at most the keys' ", counted(plan.keys, "token")),
             "of shape " + shapeText(tensors.input_tensor_q.shape()));
    if (tensor)
      return;
    if (start < 0 || start > plan.keys - plan.queries)
      refuse(argument,
             concat("from 0 to ", plan.keys - plan.queries,
                    ", so that the queries lie among the keys"),
             concat(start));
    attributes.positions.assign(plan.users, start);
  }

  Tensor run(Output output) const {
    const Tensor& q = tensors.input_tensor_q;
    if (!attributes.decodes)
      for (const Tensor* each : {&q, &tensors.input_tensor_k, &tensors.input_tensor_v})
        if (each->memoryConfig().isSharded())
          warnCard("the operands of a prefill must be interleaved");
    output.dtype = output.dtype.value_or(q.dtype());
    return launch<FlashAttention>(attributes, tensors, output);
  }
};

Tensor prefill(const Tensor& q, const Tensor& k, const Tensor& v, const OptionalTensor& mask,
               bool isCausal, std::optional<float> scale, Count window,
               const ProgramConfig& program, const KernelConfig& kernel, const OptionalTensor& sink,
               const OptionalTensor& boundaries, int64_t offset, const OptionalTensor& offsetTensor,
               bool joinsHeads, const OptionalTensor& blockMap, const Output& output) {
  if (blockMap)
    lacks("'attn_mask_block_map'", "the result is the same without it");
  Call call(false, q, k, v, {}, scale, program, kernel);
  auto& plan = call.plan;
  call.requireCacheOf(plan.users);
  call.limitSight(isCausal, window);
  call.takeMask(mask, isCausal);
  call.takeSink(sink);
  plan.joinsHeads = joinsHeads;
  if (const Shape scores = {plan.users, plan.heads, plan.queries, plan.keys};
      mask && (broadcast(mask->shape(), scores) != scores || mask->shape()[2] != plan.queries ||
               mask->shape()[3] != plan.keys))
    refuse("attn_mask", concat("of shape ", shapeText(scores), ", or with 1 in its first two axes"),
           shapeText(mask->shape()));

  if (boundaries) {
    if (mask || window.value_or(0) != 0)
      refuse("cu_window_seqlens", "None with a mask or a sliding window", "a tensor");
    call.tensors.table = indicesOf("cu_window_seqlens", boundaries, 2);
    plan.boundaries = boundaries->shape().back();
    call.startAt("windowed_q_token_offset", offset, offsetTensor);
    return call.run(output);
  }
  if (offset != 0 || offsetTensor)
    refuse("cu_window_seqlens", "given with an offset of the queries", "None");
  if (isCausal && plan.queries != plan.keys)
    refuse("input_tensor_k",
           concat("of the queries' ", counted(plan.queries, "token"), " in causal attention"),
           "of shape " + shapeText(k.shape()), "pass is_causal=False, or use the chunked form");
  call.attributes.positions.assign(plan.users, 0);
  return call.run(output);
}

Tensor chunked(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& table,
               std::optional<int64_t> start, const OptionalTensor& startTensor,
               std::optional<float> scale, const ProgramConfig& program, const KernelConfig& kernel,
               const Geometry& geometry, Count window, const OptionalTensor& sink,
               const Output& output) {
  if (!start && !startTensor)
    refuse("chunk_start_idx", "an int, unless 'chunk_start_idx_tensor' is given", "None");
  Call call(false, q, k, v, {"page_table_tensor", table, geometry}, scale, program, kernel);
  call.limitSight(true, window);
  call.takeSink(sink);
  call.startAt("chunk_start_idx", start.value_or(0), startTensor);
  for (const uint32_t chunk :
       {program ? program->q_chunk_size : kTileSide, program ? program->k_chunk_size : kTileSide})
    if (!startTensor && chunk != 0 && *start % chunk != 0)
      warnCard("'chunk_start_idx' must be a multiple of the sizes of both chunks");
  return call.run(output);
}

Tensor decodeStep(Call& call, bool isCausal, const OptionalTensor& mask,
                  const std::vector<int64_t>& positions, const OptionalTensor& positionTensor,
                  const OptionalTensor& sink, Count window, const Output& output) {
  auto& plan = call.plan;
  call.limitSight(true, window);
  call.takeMask(mask, isCausal);
  call.takeSink(sink);
  if (mask) {
    const Shape& shape = mask->shape();
    if (call.tensors.table) // The table may have more blocks than are in use.
      plan.keys = std::min(plan.keys, shape[3]);
    const uint32_t users = shape[0] * shape[1];
    if ((users != 1 && users != plan.users) || std::min(shape[0], shape[1]) != 1 ||
        shape[2] != plan.queries || shape[3] != plan.keys)
      refuse("attn_mask", "of shape " + shapeText(Shape{1, plan.users, plan.queries, plan.keys}),
             shapeText(shape));
  }
  if (!isCausal || (!positionTensor && positions.empty() && !call.tensors.table)) {
    call.attributes.positions.assign(plan.users, plan.keys - 1);
  } else if (positionTensor) {
    call.tensors.positions = indicesOf("cur_pos_tensor", positionTensor, plan.users);
  } else if (call.tensors.table) {
    refuse("cur_pos_tensor", "a tensor in causal attention", "None");
  } else {
    call.attributes.positions = checkedPositions("cur_pos", positions, plan.users, plan.keys);
  }
  if (const uint32_t ring = plan.paging.ringTiles * kTileSide; ring != 0 && isCausal) {
    plan.keys = kUnlimited;
    plan.behind = std::min(plan.behind, ring - 1);
  }
  if (plan.heads > 1 && call.tensors.input_tensor_q.dtype() != DataFormat::BFloat16)
    warnCard("with several heads of keys, the queries must be bfloat16");
  if (plan.heads > 1 && output.memory_config && output.memory_config->isSharded())
    warnCard("with several heads of keys, the result cannot be sharded");
  return call.run(output);
}

/// ttnn takes a decode step's queries in rows too, and gives rows, with the heads padded to tiles.
template <typename Run>
Tensor withQueryLayout(const Tensor& q, const Output& output, Run run) {
  if (q.layout() == Layout::Tile)
    return run(q, output);
  const Tensor result = run(tiled(q), Output{output.dtype, MemoryConfig{}});
  Shape shape = result.shape();
  shape[2] = attention::tilesFor(shape[2]) * kTileSide;
  return gather({result}, {shape, {Piece::whole(result.shape())}, Layout::RowMajor},
                {output.dtype, output.memory_config.value_or(MemoryConfig{})});
}

Tensor decode(const Tensor& queries, const Tensor& k, const Tensor& v, bool isCausal,
              const OptionalTensor& mask, const std::optional<std::vector<int64_t>>& positions,
              const OptionalTensor& positionTensor, const OptionalTensor& sink,
              std::optional<float> scale, Count window, const ProgramConfig& program,
              const KernelConfig& kernel, std::optional<bool> sharesCache, const Output& output) {
  return withQueryLayout(queries, output, [&](const Tensor& q, const Output& target) {
    Call call(true, q, k, v, {}, scale, program, kernel);
    call.requireCacheOf(sharesCache.value_or(false) ? 1 : call.plan.users);
    return decodeStep(call, isCausal, mask, positions.value_or(std::vector<int64_t>{}),
                      positionTensor, sink, window, target);
  });
}

Tensor pagedDecode(const Tensor& queries, const Tensor& k, const Tensor& v, const Tensor& table,
                   bool isCausal, const OptionalTensor& mask, const OptionalTensor& positions,
                   const OptionalTensor& sink, std::optional<float> scale, Count window,
                   const ProgramConfig& program, const KernelConfig& kernel,
                   const Geometry& geometry, Count modulo, uint32_t speculativeTiles,
                   const Output& output) {
  if (speculativeTiles != 0)
    lacks("speculative decoding with 'spec_multi_pos_tiles'");
  return withQueryLayout(queries, output, [&](const Tensor& q, const Output& target) {
    Call call(true, q, k, v, {"page_table_tensor", table, geometry, modulo}, scale, program,
              kernel);
    return decodeStep(call, isCausal, mask, {}, positions, sink, window, target);
  });
}

void registerAll() {
  register_config<SDPAProgramConfig>(
      "ttnn.SDPAProgramConfig|ttnn.operations.transformer.SDPAProgramConfig",
      "The cores of attention, and the chunks of queries and keys that each holds at once.",
      {"compute_with_storage_grid_size", "q_chunk_size", "k_chunk_size"});
  register_config<PagedCacheGeometryOverride>("ttnn.PagedCacheGeometryOverride",
                                              "Another view of the blocks of a paged cache.");
  const auto optional = [](const char* name) { return Parameter(name, std::nullopt); };
  const Parameter causal = {"is_causal", true};
  const Parameter mask = optional("attn_mask");
  const Parameter scale = optional("scale");
  const Parameter window = optional("sliding_window_size");
  const Parameter program = optional("program_config");
  const Parameter kernel = optional("compute_kernel_config");
  const Parameter sink = optional("attention_sink");
  const Parameter geometry = optional("paged_cache_geometry");
  const auto after = [](std::vector<Parameter> rest) {
    rest.insert(rest.begin(), {"input_tensor_q", "input_tensor_k", "input_tensor_v"});
    return rest;
  };
  register_operation(
      "ttnn.transformer.scaled_dot_product_attention",
      "softmax(q @ k^T * scale + mask) @ v for [batch, heads, tokens, size], as a flash kernel.",
      {overload(prefill, after({kKeywordsOnly,
                                mask,
                                causal,
                                scale,
                                window,
                                program,
                                kernel,
                                sink,
                                optional("cu_window_seqlens"),
                                {"windowed_q_token_offset", 0},
                                optional("windowed_q_token_offset_tensor"),
                                {"output_concat_heads", false},
                                optional("attn_mask_block_map")}))});
  register_operation(
      "ttnn.transformer.chunked_scaled_dot_product_attention",
      "Causal attention of a chunk of queries, from token `chunk_start_idx` on, to a paged cache.",
      {overload(chunked, after({"page_table_tensor", optional("chunk_start_idx"), kKeywordsOnly,
                                optional("chunk_start_idx_tensor"), scale, program, kernel,
                                geometry, window, sink}))});
  register_operation("ttnn.transformer.scaled_dot_product_attention_decode",
                     "Attention of one token for each user, [1, users, heads, size], to a cache up "
                     "to its position.",
                     {overload(decode, after({kKeywordsOnly, causal, mask, optional("cur_pos"),
                                              optional("cur_pos_tensor"), sink, scale, window,
                                              program, kernel, optional("share_cache")}))});
  register_operation(
      "ttnn.transformer.paged_scaled_dot_product_attention_decode",
      "As `scaled_dot_product_attention_decode`, with the cache in blocks that a table lists.",
      {overload(pagedDecode, after({"page_table_tensor",
                                    kKeywordsOnly,
                                    causal,
                                    mask,
                                    optional("cur_pos_tensor"),
                                    sink,
                                    scale,
                                    window,
                                    program,
                                    kernel,
                                    geometry,
                                    optional("cache_position_modulo"),
                                    {"spec_multi_pos_tiles", 0}}))});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
