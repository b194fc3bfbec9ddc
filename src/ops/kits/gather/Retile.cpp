#include "ops/kits/gather/Retile.h"

namespace tw::ops {
namespace {

struct Retile {
  struct operation_attributes_t {
    TileShape tile;
  };
  struct tensor_args_t {
    Tensor input_tensor;
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;
  using A = const operation_attributes_t&;
  using T = const tensor_args_t&;

  /// Squares of 32 x 32 elements hold whole tiles of every size, so they are the units of work.
  struct BySquares {
    static Program create(A, T tensors, Tensor& output) {
      const Tensor& input = tensors.input_tensor;
      const Shape squares = tilesOf(input.shape());
      const WorkSplit split = split_work_to_cores(*output.device(), TensorSpec{squares}.elements());
      const DataFormat format = input.dtype();
      constexpr TileShape kFull;
      const uint32_t exponents = isBlockFloat(format) ? kFull.exponentBytes() : 0;

      Program program = {.grid = split.grid};
      Kernel kernel = loadKernel(KernelRole::Reader, "gather/retile.cpp", {input, output});
      kernel.compileTimeArgs = {(kFull.bytes(format) - exponents) * kFaceSide / kTileElements};
      kernel.commonRuntimeArgs = {squares.end()[-2], squares.back()};
      kernel.runtimeArgs = split.ranges();
      for (const Tensor* side : {&input, &std::as_const(output)}) {
        const TileShape tile = side->tile();
        const Shape tiles = tilesOf(side->shape(), tile);
        const CircularBufferSpec& square = program.buffers.emplace_back(
            byteBuffer(program.buffers.size(), side == &input ? "from" : "to", side->pageBytes(),
                       kTileElements / tile.elements()));
        kernel.compileTimeArgs.insert(kernel.compileTimeArgs.end(),
                                      {tile.height, tile.width,
                                       exponents != 0 ? tile.exponentBytes() : 0,
                                       square.pageBytes()});
        kernel.commonRuntimeArgs.insert(kernel.commonRuntimeArgs.end(),
                                        {tiles.end()[-2], tiles.back()});
      }
      program.kernels = {std::move(kernel)};
      return program;
    }
  };
  using program_factory_t = std::variant<BySquares>;

  static void validate_on_program_cache_miss(A, T) {}
  static TensorSpec compute_output_specs(A attributes, T tensors) {
    TensorSpec spec = tensors.input_tensor.spec();
    spec.tile = attributes.tile;
    return spec;
  }
  static MemoryConfig default_memory_config(A, T) { return {}; }
  static bool supports_small_tiles(A, T) { return true; }
};

} // namespace

Tensor retile(const Tensor& input, TileShape tile, const Output& output) {
  if (input.layout() != Layout::Tile || input.tile() == tile)
    return input;
  return launch<Retile>({tile}, {input}, output);
}

std::optional<TileShape> tileOf(std::string_view argument, const Value& value) {
  if (value.isNone())
    return std::nullopt;
  // It arrives as a list of its members, of which the first is its shape.
  const auto* members = value.get<Value::List>();
  const auto sides = members && !members->empty()
                         ? Argument<std::array<int64_t, 2>>::from(members->front())
                         : std::nullopt;
  const std::optional<TileShape> tile =
      sides ? TileShape::of((*sides)[0], (*sides)[1]) : std::nullopt;
  if (!tile)
    refuse(argument, "a ttnn.Tile", value.description());
  return tile;
}

} // namespace tw::ops
