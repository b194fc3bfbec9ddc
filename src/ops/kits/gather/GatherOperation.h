// The device operation behind `gather`: one launch, with sources that are all tiled or all
// row-major.
#pragma once

#include "ops/Operation.h"
#include "ops/kits/gather/Gather.h"

namespace tw::ops {

struct Gather {
  struct operation_attributes_t {
    TensorSpec result;
    /// They have two more leading axes than the result, of extent 1, so that each is a matrix.
    std::vector<Piece> pieces;
    uint32_t fill;
    bool byFaces; ///< Tiles are put together from the rows of other tiles.
    Shape stored; ///< That of the output, in which the result replaces what `box` would take.
    Piece box;
  };
  struct tensor_args_t {
    std::vector<Tensor> sources;
    std::optional<Tensor> indices; ///< Row-major.
  };
  using spec_return_value_t = TensorSpec;
  using tensor_return_value_t = Tensor;

  /// The kernels find their tensors at run time, so that they are compiled only once for all shapes
  /// and placements. The variables say where each address lies among the reader's arguments.
  struct MultiCore {
    using cached_program_t = CachedProgram<std::vector<uint32_t>>;
    static cached_program_t create(const operation_attributes_t&, const tensor_args_t&, Tensor&);
    static void override_runtime_arguments(cached_program_t&, const operation_attributes_t&,
                                           const tensor_args_t&, Tensor&);
  };
  using program_factory_t = std::variant<MultiCore>;

  static void validate_on_program_cache_miss(const operation_attributes_t&, const tensor_args_t&);
  static TensorSpec compute_output_specs(const operation_attributes_t& attributes,
                                         const tensor_args_t&) {
    return {attributes.stored, attributes.result.format, attributes.result.layout};
  }
  /// Each unit is then written where it was read.
  static bool supports_in_place(const operation_attributes_t& attributes,
                                const tensor_args_t& tensors) {
    return attributes.pieces.size() == 1 && attributes.pieces.front().isWhole() &&
           attributes.box.isWhole() && !tensors.indices;
  }
  static bool supports_split_rows(const operation_attributes_t&, const tensor_args_t&) {
    return true;
  }
  static OpPerformanceModel create_op_performance_model(const operation_attributes_t&,
                                                        const tensor_args_t&, Tensor&);
};

/// Whether the piece exchanges the last two axes.
inline bool transposes(const Piece& piece) {
  return piece.axes.back().from == piece.view.size() - 2;
}

bool hasGaps(const Shape& shape, const std::vector<Piece>& pieces);

} // namespace tw::ops
