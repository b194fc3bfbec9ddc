// What a device operation is: a stateless struct with ttnn's members. Below, A is
// `const operation_attributes_t&`, T is `const tensor_args_t&` and R is `tensor_return_value_t&`.
//
// Required:
//   operation_attributes_t     a plain struct of all that is not a tensor; hashed and printed
//   tensor_args_t              a plain struct of Tensors, Scratch and GlobalSemaphores, and
//                              optionals and vectors of them
//   spec_return_value_t        TensorSpec, or a vector of them
//   tensor_return_value_t      Tensor, or a vector of them
//   program_factory_t          a variant of factories, unless the struct is its own factory
//   void validate_on_program_cache_miss(A, T)
//   spec_return_value_t compute_output_specs(A, T)     called only for arguments that are valid
//   program_factory_t select_program_factory(A, T)     if there are several factories
// Optional:
//   void validate_on_program_cache_hit(A, T)           by default, the checks of a miss
//   tensor_return_value_t create_output_tensors(A, T)  by default, as the shared keywords ask
//   MemoryConfig default_memory_config(A, T)           by default, that of the first input
//   bool supports_output_dtype(A, T, DataFormat)       whether the factories can write that type in
//                                                      place of the spec's; if not, it is converted
//   bool supports_in_place(A, T)                       whether the output may be an input of the
//                                                      same spec; if not, it is copied there
//   bool supports_split_rows(A, T)                     whether a row may take several pages, as in
//                                                      width shards; if not, such tensors are
//                                                      copied
//   bool supports_small_tiles(A, T)                    whether tiles need not be 32 x 32; if not,
//                                                      such tensors are refused
//   uint64_t compute_program_hash(A, T)                stands for the attributes in the key
//   OpPerformanceModel create_op_performance_model(A, T, R)
//   bool skip_launch(A, T, R)
//
// A factory has one of four forms. ops/Factories.h has the types of the first two.
//   ProgramArtifacts create_program_artifacts(A, T, R)
//     with ProgramRunArgs override_runtime_arguments(A, T, R)
//   ProgramDescriptor create_descriptor(A, T, R)
//     with void override_runtime_arguments(Program&, A, T, R)
//   a Program, a MeshWorkload, a TpcProgram or a CachedProgram from create(A, T, R)
//     with void override_runtime_arguments(that, A, T, R)
//   a Program or a CachedProgram from create_at(A, MeshCoordinate, T, R)
//     with void override_runtime_arguments(that, A, MeshCoordinate, T, R)
// On a mesh, one program runs on each chip apart. But `create_at` is called for each chip, as is
// one of the first two forms if it takes a MeshCoordinate last, and those programs run together. On
// a hit the framework binds the new addresses, and calls `override_runtime_arguments` if there is
// one: for whatever `compute_program_hash` leaves out. Without it, one of the first two forms is
// called again if anything could be stale.
#pragma once

#include "ops/framework/Programs.h"
#include "ops/framework/Reflection.h"

namespace tw::ops {

template <typename SharedVariables, typename ProgramType = Program>
struct CachedProgram {
  ProgramType program;
  SharedVariables shared_variables;
};

/// A roofline: the ideal is the longer of the time to compute and the time to move the bytes.
struct OpPerformanceModel {
  uint64_t ideal_compute_cycles = 0; ///< With every core of the chip at work.
  /// Through DRAM. By default each input and output that lies there, once.
  std::optional<uint64_t> dram_bytes;
  uint64_t ideal_link_cycles = 0; ///< Of the busiest link between chips.
};

// One concept for each member, so that the compiler's "does not satisfy" names it.

template <typename Op>
concept has_operation_attributes_t = std::is_aggregate_v<typename Op::operation_attributes_t>;

template <typename Op>
concept has_tensor_args_t = std::is_aggregate_v<typename Op::tensor_args_t>;

template <typename T, typename Item>
concept OneOrVectorOf = std::same_as<T, Item> || std::same_as<T, std::vector<Item>>;

template <typename Op>
concept has_spec_return_value_t = OneOrVectorOf<typename Op::spec_return_value_t, TensorSpec>;

template <typename Op>
concept has_tensor_return_value_t = OneOrVectorOf<typename Op::tensor_return_value_t, Tensor>;

template <typename Factory>
concept has_create_descriptor = requires { &Factory::create_descriptor; };

template <typename Factory>
concept has_create_program_artifacts = requires { &Factory::create_program_artifacts; };

template <typename Factory>
concept DescribesProgram = has_create_descriptor<Factory> || has_create_program_artifacts<Factory>;

template <typename Factory>
concept has_create_at = requires { &Factory::create_at; };

template <typename Op>
concept IsItsOwnFactory = !requires { typename Op::program_factory_t; } &&
                          (DescribesProgram<Op> || has_create_at<Op> || requires { &Op::create; });

template <typename Op>
concept has_program_factory_t =
    reflection::kIs<typename Op::program_factory_t, std::variant> || IsItsOwnFactory<Op>;

namespace detail {

template <typename Op>
auto firstFactory() {
  if constexpr (IsItsOwnFactory<Op>)
    return std::variant<Op>();
  else
    return typename Op::program_factory_t();
}

template <typename Op>
const typename Op::operation_attributes_t& attributes();
template <typename Op>
const typename Op::tensor_args_t& tensorArgs();
template <typename Op>
typename Op::tensor_return_value_t& returnValue();

} // namespace detail

template <typename Op>
concept has_validate_on_program_cache_miss = requires {
  Op::validate_on_program_cache_miss(detail::attributes<Op>(), detail::tensorArgs<Op>());
};

template <typename Op>
concept has_compute_output_specs = requires {
  {
    Op::compute_output_specs(detail::attributes<Op>(), detail::tensorArgs<Op>())
  } -> std::same_as<typename Op::spec_return_value_t>;
};

template <typename Op>
concept has_select_program_factory =
    IsItsOwnFactory<Op> || std::variant_size_v<typename Op::program_factory_t> == 1 || requires {
      {
        Op::select_program_factory(detail::attributes<Op>(), detail::tensorArgs<Op>())
      } -> std::same_as<typename Op::program_factory_t>;
    };

template <typename T>
concept Launchable = std::same_as<T, Program> || std::same_as<T, MeshWorkload> ||
                     std::same_as<T, TpcProgram> || reflection::kIs<T, CachedProgram>;

template <typename Factory, typename Op>
concept has_create = requires {
  {
    Factory::create(detail::attributes<Op>(), detail::tensorArgs<Op>(), detail::returnValue<Op>())
  } -> Launchable;
};

template <typename Factory, typename Op>
using CachedProgramOf = decltype(Factory::create(detail::attributes<Op>(), detail::tensorArgs<Op>(),
                                                 detail::returnValue<Op>()));

/// Needed only if the operation keeps attributes out of the key.
template <typename Factory, typename Op>
concept has_override_runtime_arguments =
    !requires { &Op::compute_program_hash; } || requires(CachedProgramOf<Factory, Op>& cached) {
      Factory::override_runtime_arguments(cached, detail::attributes<Op>(),
                                          detail::tensorArgs<Op>(), detail::returnValue<Op>());
    };

template <typename Factory, typename Op>
concept ProgramFactoryConcept =
    (has_create<Factory, Op> && has_override_runtime_arguments<Factory, Op>) ||
    (has_create_at<Factory> && (!requires { &Op::compute_program_hash; } ||
                                requires { &Factory::override_runtime_arguments; })) ||
    DescribesProgram<Factory>;

template <typename Op>
concept DeviceOperationConcept =
    has_operation_attributes_t<Op> && has_tensor_args_t<Op> && has_spec_return_value_t<Op> &&
    has_tensor_return_value_t<Op> && has_program_factory_t<Op> &&
    has_validate_on_program_cache_miss<Op> && has_compute_output_specs<Op> &&
    has_select_program_factory<Op>;

} // namespace tw::ops
