// The operations that write keys or values into a cache, in place: a prompt's tokens at once, or
// one token for each user. See kernels/cache_plan.h.

#include "ops/kits/gather/Rearrange.h"
#include "ops/library/attention/Shared.h"
#include "ops/library/attention/kernels/cache_plan.h"

namespace tw::ops {
namespace {

using namespace attention;
using namespace cache;
using KernelConfig = std::optional<ComputeKernelConfig>;
using Count = std::optional<uint32_t>;
using Positions = std::optional<std::vector<int64_t>>;

/// Its arguments have been checked.
struct WriteCache {
  struct operation_attributes_t {
    Form form;
    Plan plan;
    bool isSerial; ///< Whether different units may patch one tile of block floats.
    Words indices; ///< Unless a tensor has them. They and the offset are no part of the key.
  };
  struct tensor_args_t {
    Tensor cache_tensor;
    Tensor input_tensor;
    OptionalTensor indices;
    OptionalTensor page_table;
    OptionalTensor length;
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  struct MultiCore {
    static Program create(A attributes, T tensors, Tensor& output) {
      const Tensor& input = tensors.input_tensor;
      const uint64_t units = input.pages();
      // Single rows cost a processor more than they cost the NoC, so both processors write them.
      // But many rows on their way to DRAM crowd the reader's NoC, where they share two columns.
      const bool crowds = output.memoryConfig().space == tensix::MemorySpace::Dram &&
                          attributes.form == Form::Users && !isBlockFloat(input.dtype());
      const uint32_t processors =
          attributes.form == Form::Tokens || attributes.isSerial || units == 1 || crowds ? 1 : 2;
      const Crew crew = Crew::first(*input.device(), attributes.isSerial ? 1 : units / processors);
      Program program = crew.program();
      for (uint32_t processor = 0; processor < processors; ++processor) {
        Kernel kernel =
            loadKernel(processor == 0 && !crowds ? KernelRole::Reader : KernelRole::Writer,
                       "attention/cache.cpp",
                       {input, output, tensors.indices.value_or(input),
                        tensors.page_table.value_or(input), tensors.length.value_or(input)});
        kernel.compileTimeArgs = {static_cast<uint32_t>(attributes.form),
                                  (tensors.indices ? kReadsIndices : 0U) |
                                      (tensors.page_table ? kPaged : 0U) |
                                      (tensors.length ? kReadsLength : 0U),
                                  processor};
        crew.add(program, std::move(kernel), [&](uint32_t member) {
          return shareOf(member * processors + processor, crew.size() * processors, units);
        });
        const uint32_t first = processor * kBufferCount;
        program.buffers.push_back(tileBuffer(first + kSource, "tokens", input.dtype(), kBatch));
        if (isBlockFloat(input.dtype()))
          program.buffers.push_back(tileBuffer(first + kPatched, "patched", input.dtype(), kBatch));
        for (const auto& [buffer, tensor] : {std::pair{kIndexRow, &tensors.indices},
                                             {kTableRow, &tensors.page_table},
                                             {kLengthRow, &tensors.length}})
          if (*tensor)
            program.buffers.push_back(indexBuffer(first + buffer, "indices", *tensor));
      }
      override_runtime_arguments(program, attributes, tensors, output);
      return program;
    }

    static void override_runtime_arguments(Program& program, A attributes, T, Tensor&) {
      Plan plan = attributes.plan;
      plan.batch = attributes.isSerial ? 1 : kBatch;
      for (Kernel& kernel : program.kernels)
        kernel.commonRuntimeArgs = wordsOf(plan, attributes.indices);
    }
  };
  using program_factory_t = std::variant<MultiCore>;

  static void validate_on_program_cache_miss(A, T) {}
  static TensorSpec compute_output_specs(A, T tensors) { return tensors.cache_tensor.spec(); }
  static Tensor create_output_tensors(A, T tensors) { return tensors.cache_tensor; }
  static uint64_t compute_program_hash(A attributes, T) {
    return hashOf(attributes.form, attributes.isSerial);
  }

  static OpPerformanceModel create_op_performance_model(A attributes, T tensors, Tensor&) {
    const Tensor& input = tensors.input_tensor;
    const auto inDram = [](const Tensor& tensor) {
      return uint64_t{tensor.memoryConfig().space == tensix::MemorySpace::Dram};
    };
    const uint64_t read = input.pages() * input.pageBytes();
    const uint32_t rows = attributes.plan.rows;
    return {.dram_bytes = inDram(input) * read +
                          inDram(tensors.cache_tensor) * read * rows / (tilesFor(rows) * kSide)};
  }
};

/// A call on its way to the device operation.
struct Call {
  WriteCache::operation_attributes_t attributes = {};
  WriteCache::tensor_args_t tensors;
  Plan& plan = attributes.plan;
  uint32_t capacity;

  Call(Form form, const Tensor& cache, const Tensor& input, PageTable table, uint32_t users)
      : tensors{cache, tiledFloats("input", input)} {
    requireRank("cache", cache, 4, 4);
    requireFloat("cache", cache);
    requireLayout("cache", cache, Layout::Tile);
    const Shape& shape = input.shape();
    if (form != Form::Tokens && shape[0] != 1)
      refuse("input", "of 1 along its first axis", "of shape " + shapeText(shape));
    attributes.form = form;
    plan = {.rows = shape[2], .width = tilesFor(shape[3])};
    plan.paging = table.pagingOf(cache, shape[3], users);
    plan.users = table.tensor ? table.tensor->shape()[0] : plan.paging.blocks;
    tensors.page_table = table.tensor;
    capacity = plan.paging.ringTiles != 0 ? INT32_MAX : capacityOf(cache, plan.paging);
    // A decode step's heads may have been padded.
    if (form == Form::Heads ? shape[2] < plan.paging.heads : shape[1] != plan.paging.heads)
      refuse("input", concat("of the cache's ", counted(plan.paging.heads, "head")),
             "of shape " + shapeText(shape));
  }

  Tensor run() {
    const DataFormat format = tensors.cache_tensor.dtype();
    if (attributes.form == Form::Tokens && tensors.input_tensor.dtype() != format)
      warnCard("the input and the cache must have the same dtype");
    tensors.input_tensor = deliver(tensors.input_tensor, {.dtype = format});
    attributes.isSerial = attributes.isSerial && isBlockFloat(format);
    return launch<WriteCache>(attributes, tensors);
  }
};

void requireBelow(std::string_view argument, uint64_t index, uint64_t end, std::string_view what) {
  if (index >= end)
    refuse(argument, concat("below ", end, what), concat(index));
}

Tensor fillCache(const Tensor& cache, const Tensor& input, uint32_t user, uint32_t position,
                 const Output&) {
  Call call(Form::Tokens, cache, input, {}, 1);
  if (input.shape()[0] != 1)
    refuse("input", "of batch 1", "of shape " + shapeText(input.shape()));
  requireBelow("batch_idx", user, call.plan.users, ", the cache's batch");
  if (position % kSide != 0)
    refuse("update_idx", "a multiple of 32", concat(position));
  if (uint64_t{position} + call.plan.rows > call.capacity)
    refuse("input",
           concat("of tokens that fit a cache of ", call.capacity, " from position ", position),
           "of shape " + shapeText(input.shape()));
  call.plan.offset = position;
  call.attributes.indices = {user};
  return call.run();
}

Tensor updateCache(const Tensor& cache, const Tensor& input, uint32_t position, uint32_t firstUser,
                   const KernelConfig&, const Output&) {
  Call call(Form::Users, cache, input, {}, 1);
  requireBelow("update_idx", position, call.capacity, ", the length of the cache");
  if (uint64_t{firstUser} + call.plan.users > call.plan.rows)
    refuse("input",
           concat("of a row for each of the cache's ", counted(call.plan.users, "user"),
                  ", from row ", firstUser),
           "of shape " + shapeText(input.shape()));
  call.plan.offset = firstUser;
  call.attributes.indices = {position};
  return call.run();
}

Tensor pagedUpdate(const Tensor& cache, const Tensor& input, const Positions& positions,
                   const OptionalTensor& positionTensor, std::optional<bool> sharesCache,
                   const OptionalTensor& table, uint32_t firstUser, const KernelConfig&,
                   const Value& meshCoordinates, Count blockSize, Count heads, Count modulo,
                   const Output&) {
  if (!meshCoordinates.isNone())
    lacks("'mesh_coords'");
  if (firstUser != 0)
    refuse("batch_offset", "0", concat(firstUser));
  const uint32_t users = withRank(input.shape(), 4)[1];
  Call call(Form::Heads, cache, input,
            {"page_table", table, {{blockSize.value_or(0), heads.value_or(0)}}, modulo}, users);
  const bool shares = sharesCache.value_or(false);
  if (table && shares)
    refuse("share_cache", "False with a page table", "True");
  if (const uint32_t batch = shares ? 1 : users; !table && call.plan.users != batch)
    refuse("cache_tensor", concat("of batch ", batch), "of shape " + shapeText(cache.shape()));
  if (positionTensor && positions && !positions->empty())
    refuse("update_idxs", "empty with 'update_idxs_tensor'", shapeText(*positions));
  call.tensors.indices = indicesOf("update_idxs_tensor", positionTensor, users);
  if (!positionTensor)
    call.attributes.indices = checkedPositions(
        "update_idxs", positions.value_or(std::vector<int64_t>{}), users, call.capacity);
  if (!input.memoryConfig().isSharded())
    warnCard("'input_tensor' must have a height shard for each user");
  call.attributes.isSerial = shares;
  return call.run();
}

std::vector<Tensor> pagedUpdateBoth(const Tensor& keyCache, const Tensor& keys,
                                    const Tensor& valueCache, const Tensor& values,
                                    const Positions& positions,
                                    const OptionalTensor& positionTensor,
                                    std::optional<bool> sharesCache, const OptionalTensor& table,
                                    uint32_t firstUser, const KernelConfig& config,
                                    const Value& meshCoordinates, const Output&) {
  const auto update = [&](const Tensor& cache, const Tensor& input) {
    return pagedUpdate(cache, tiled(input), positions, positionTensor, sharesCache, table,
                       firstUser, config, meshCoordinates, {}, {}, {}, {});
  };
  return {update(keyCache, keys), update(valueCache, values)};
}

Tensor pagedFill(const Tensor& cache, const Tensor& input, const Tensor& table,
                 const OptionalTensor& userTensor, uint32_t user, const KernelConfig&,
                 const Value& meshCoordinates, Count blockSize, Count modulo,
                 const OptionalTensor& length, const Output&) {
  if (!meshCoordinates.isNone())
    lacks("'mesh_coords'");
  requireRank("input_tensor", input, 4, 4);
  const Shape& shape = input.shape();
  Call call(Form::Tokens, cache, input,
            {"page_table", table, {{blockSize.value_or(0), blockSize ? shape[1] : 0}}, modulo}, 1);
  if (shape[2] > call.capacity)
    refuse("input_tensor", concat("of at most the ", call.capacity, " tokens of a user's blocks"),
           "of shape " + shapeText(shape));
  call.tensors.indices = indicesOf("batch_idx_tensor", userTensor, shape[0]);
  call.tensors.length = indicesOf("valid_seq_len_tensor", length, 1);
  if (!userTensor) {
    if (shape[0] != 1)
      refuse("batch_idx_tensor", "given for an input of several users", "None");
    requireBelow("batch_idx", user, call.plan.users, ", the rows of the page table");
    call.attributes.indices = {user};
  }
  call.attributes.isSerial = modulo && shape[2] > *modulo && shape[2] % kSide != 0;
  return call.run();
}

void registerAll() {
  const auto optional = [](const char* name) { return Parameter(name, std::nullopt); };
  const Parameter config = optional("compute_kernel_config");
  const Parameter start = {"update_idx", 0};
  const Parameter firstUser = {"batch_offset", 0};
  constexpr const char* kFills = "Writes [1, heads, tokens, size] into one user's part of a cache.";
  constexpr const char* kUpdates =
      "Writes [1, heads, users, size] into a cache, at one position for all users.";
  register_operation("ttnn.fill_cache", kFills,
                     {inPlace(overload(fillCache, {"cache_tensor", "input_tensor", "batch_idx",
                                                   kKeywordsOnly, start}))});
  register_operation(
      "ttnn.kv_cache.fill_cache_for_user_", kFills,
      {inPlace(overload(fillCache, {"cache", "input", "batch_index", kKeywordsOnly, start}))});
  register_operation("ttnn.update_cache", kUpdates,
                     {inPlace(overload(updateCache, {"cache", "input", "update_idx", kKeywordsOnly,
                                                     firstUser, config}))});
  register_operation(
      "ttnn.kv_cache.update_cache_for_token_", kUpdates,
      {inPlace(overload(updateCache, {"cache", "input", "update_index", firstUser, config}))});

  const auto updating = [&](std::vector<Parameter> parameters, const std::vector<Parameter>& last) {
    parameters.insert(parameters.end(),
                      {kKeywordsOnly, optional("update_idxs"), optional("update_idxs_tensor"),
                       optional("share_cache"), optional("page_table"), firstUser, config,
                       optional("mesh_coords")});
    parameters.insert(parameters.end(), last.begin(), last.end());
    return parameters;
  };
  register_operation(
      "ttnn.experimental.paged_update_cache",
      "Writes [1, users, heads, size] into a cache, which may be paged, at each user's position.",
      {inPlace(overload(pagedUpdate, updating({"cache_tensor", "input_tensor"},
                                              {optional("block_size"), optional("num_kv_heads"),
                                               optional("cache_position_modulo")})))});
  register_operation(
      "ttnn.experimental.paged_fused_update_cache", "As `paged_update_cache`, for two caches.",
      {overload(
          pagedUpdateBoth,
          updating({"cache_tensor1", "input_tensor1", "cache_tensor2", "input_tensor2"}, {}))});
  register_operation("ttnn.experimental.paged_fill_cache",
                     "Writes [users, heads, tokens, size] into the blocks that a page table lists "
                     "for those users.",
                     {inPlace(overload(pagedFill, {"cache_tensor",
                                                   "input_tensor",
                                                   "page_table",
                                                   kKeywordsOnly,
                                                   optional("batch_idx_tensor"),
                                                   {"batch_idx", 0},
                                                   config,
                                                   optional("mesh_coords"),
                                                   optional("block_size"),
                                                   optional("cache_position_modulo"),
                                                   optional("valid_seq_len_tensor")}))});
}

const Registration kRegistration(registerAll);

} // namespace
} // namespace tw::ops
