// `launch<Op>` runs a device operation (see Concepts.h). The template only adapts the operation to
// an interface without types; the steps of a launch are compiled once, in Launch.cpp.
#pragma once

#include "ops/framework/Concepts.h"
#include "ops/framework/Output.h"

namespace tw::ops {
namespace detail {

class AnyOperation;

using Runnable = std::variant<Workload, TpcProgram*>;

inline Runnable runnable(Program& program) { return Workload{{&program}}; }
inline Runnable runnable(TpcProgram& program) { return &program; }
Runnable runnable(MeshWorkload& workload);

/// An entry of the program cache.
class AnyProgram {
public:
  virtual ~AnyProgram() = default;
  virtual Runnable program() = 0;
  /// `operation` is of the type that made this program.
  virtual void refresh(AnyOperation& operation, std::vector<Tensor>& outputs) = 0;

  std::string_view factory;
  uint64_t lastUse = 0;
  std::shared_ptr<void> loaded; ///< The TPC kernel, once it has been compiled.
};

/// The programs that `create` makes for the chips of a mesh, as one.
std::shared_ptr<AnyProgram>
forEachChip(const Mesh& mesh,
            const std::function<std::shared_ptr<AnyProgram>(MeshCoordinate)>& create);

/// One call of a device operation.
class AnyOperation {
public:
  virtual ~AnyOperation() = default;
  virtual void validate(bool hit) const = 0;
  virtual std::vector<TensorSpec> specs() const = 0;
  virtual std::optional<std::vector<Tensor>> ownOutputs() const = 0;
  virtual std::optional<MemoryConfig> defaultMemory() const = 0;
  virtual bool canWrite(DataFormat format) const = 0;
  virtual bool worksInPlace() const = 0;
  virtual bool takesSplitRows() const = 0;
  virtual bool takesSmallTiles() const = 0;
  virtual bool skips(std::vector<Tensor>& outputs) const = 0;
  virtual std::shared_ptr<AnyProgram> create(std::vector<Tensor>& outputs) const = 0;
  virtual OpPerformanceModel model(std::vector<Tensor>& outputs) const = 0;

  /// The inputs and then the outputs, as the launch numbers them.
  std::vector<Tensor> tensorsWith(const std::vector<Tensor>& outputs) const {
    std::vector<Tensor> all;
    all.reserve(inputs.size() + outputs.size());
    for (const reflection::NamedTensor& input : inputs)
      all.push_back(*input.tensor);
    all.insert(all.end(), outputs.begin(), outputs.end());
    if (all.empty())
      throw Error(ErrorKind::Value, "the operation has neither an input nor a result");
    return all;
  }

  const void* identity = nullptr; ///< Of the operation's type: names may be equal.
  std::string_view name;
  std::string attributesText;
  std::string key; ///< Of the attributes and the inputs.
  std::vector<reflection::NamedTensor> inputs;
  DevicePtr device; ///< Before the launch, only if an attribute names one.
};

std::vector<Tensor> launch(AnyOperation& operation, const Output& output);

/// An optional member is detected by its name alone, so that a wrong signature is an error rather
/// than a member that is never called.
template <typename Op>
class Adapter final : public AnyOperation {
public:
  using Result = typename Op::tensor_return_value_t;

  Adapter(const typename Op::operation_attributes_t& given, typename Op::tensor_args_t arguments)
      : attributes(given), tensors(std::move(arguments)) {
    using reflection::Purpose;
    static char anchor = 0;
    identity = &anchor;
    name = reflection::typeName<Op>();
    attributesText = reflection::describeMembers(attributes, Purpose::Reading);
    if constexpr (requires { &Op::compute_program_hash; })
      key = std::to_string(Op::compute_program_hash(attributes, tensors));
    else
      key = reflection::describeMembers(attributes, Purpose::Key);
    key.append(";").append(reflection::describeMembers(tensors, Purpose::Key));
    reflection::forEachMember(tensors, [&](std::string_view member, auto& value) {
      reflection::collectTensors(value, std::string(member), inputs);
    });
    reflection::forEachMember(attributes, [&]<typename T>(std::string_view, const T& value) {
      static_assert(!std::same_as<T, Tensor> && !std::same_as<T, std::optional<Tensor>> &&
                        !std::same_as<T, std::vector<Tensor>>,
                    "tensors belong in tensor_args_t, not in operation_attributes_t");
      if constexpr (std::same_as<T, DevicePtr>)
        device = value;
    });
  }

  static Result& resultOf(std::vector<Tensor>& outputs) {
    if constexpr (std::same_as<Result, Tensor>)
      return outputs.front();
    else
      return outputs;
  }

  void validate(bool hit) const override {
    if constexpr (requires { &Op::validate_on_program_cache_hit; })
      if (hit)
        return Op::validate_on_program_cache_hit(attributes, tensors);
    Op::validate_on_program_cache_miss(attributes, tensors);
  }
  std::vector<TensorSpec> specs() const override {
    return {Op::compute_output_specs(attributes, tensors)};
  }
  std::optional<std::vector<Tensor>> ownOutputs() const override {
    if constexpr (requires { &Op::create_output_tensors; })
      return std::vector<Tensor>{Op::create_output_tensors(attributes, tensors)};
    return std::nullopt;
  }
  std::optional<MemoryConfig> defaultMemory() const override {
    if constexpr (requires { &Op::default_memory_config; })
      return Op::default_memory_config(attributes, tensors);
    return std::nullopt;
  }
  bool canWrite(DataFormat format) const override {
    if constexpr (requires { &Op::supports_output_dtype; })
      return Op::supports_output_dtype(attributes, tensors, format);
    return false;
  }
  bool worksInPlace() const override {
    if constexpr (requires { &Op::supports_in_place; })
      return Op::supports_in_place(attributes, tensors);
    return false;
  }
  bool takesSplitRows() const override {
    if constexpr (requires { &Op::supports_split_rows; })
      return Op::supports_split_rows(attributes, tensors);
    return false;
  }
  bool takesSmallTiles() const override {
    if constexpr (requires { &Op::supports_small_tiles; })
      return Op::supports_small_tiles(attributes, tensors);
    return false;
  }
  bool skips(std::vector<Tensor>& outputs) const override {
    if constexpr (requires { &Op::skip_launch; })
      return Op::skip_launch(attributes, tensors, resultOf(outputs));
    return false;
  }
  OpPerformanceModel model(std::vector<Tensor>& outputs) const override {
    if constexpr (requires { &Op::create_op_performance_model; })
      return Op::create_op_performance_model(attributes, tensors, resultOf(outputs));
    return {};
  }
  std::shared_ptr<AnyProgram> create(std::vector<Tensor>& outputs) const override {
    auto chosen = firstFactory<Op>();
    if constexpr (requires { &Op::select_program_factory; })
      chosen = Op::select_program_factory(attributes, tensors);
    return std::visit(
        [&]<typename Factory>(const Factory&) -> std::shared_ptr<AnyProgram> {
          static_assert(ProgramFactoryConcept<Factory, Op>);
          const auto createAt = [&](MeshCoordinate place) -> std::shared_ptr<AnyProgram> {
            if constexpr (DescribesProgram<Factory>)
              return std::make_shared<Described<Factory>>(*this, outputs, place);
            else
              return std::make_shared<Cached<Factory>>(*this, outputs, place);
          };
          if constexpr (takesPlace<Factory>())
            return forEachChip(*device, createAt);
          else
            return createAt({});
        },
        chosen);
  }

private:
  template <typename Function>
  static constexpr bool kLacksPlace =
      std::invocable<Function, const typename Op::operation_attributes_t&,
                     const typename Op::tensor_args_t&, Result&>;

  /// Whether the factory makes a program for each chip of a mesh.
  template <typename Factory>
  static constexpr bool takesPlace() {
    if constexpr (has_create_descriptor<Factory>)
      return !kLacksPlace<decltype(&Factory::create_descriptor)>;
    else if constexpr (has_create_program_artifacts<Factory>)
      return !kLacksPlace<decltype(&Factory::create_program_artifacts)>;
    else
      return has_create_at<Factory>;
  }

  /// Calls a factory's function, which may take a last argument for its place in a mesh.
  template <typename Function, typename... First>
  auto callFactory(Function function, std::vector<Tensor>& outputs, MeshCoordinate place,
                   First&... first) const {
    if constexpr (requires { function(first..., attributes, tensors, resultOf(outputs)); })
      return function(first..., attributes, tensors, resultOf(outputs));
    else
      return function(first..., attributes, tensors, resultOf(outputs), place);
  }

  template <typename Factory>
  auto make(std::vector<Tensor>& outputs, MeshCoordinate place) const {
    static_assert(!has_create_descriptor<Factory> || !has_create_program_artifacts<Factory>,
                  "a factory has either create_descriptor or create_program_artifacts");
    if constexpr (has_create_descriptor<Factory>)
      return callFactory(&Factory::create_descriptor, outputs, place);
    else if constexpr (has_create_program_artifacts<Factory>)
      return callFactory(&Factory::create_program_artifacts, outputs, place);
    else if constexpr (has_create_at<Factory>)
      return Factory::create_at(attributes, place, tensors, resultOf(outputs));
    else
      return Factory::create(attributes, tensors, resultOf(outputs));
  }

  template <typename Factory, typename Call = Adapter>
  using MadeBy = decltype(std::declval<Call>().template make<Factory>(
      std::declval<std::vector<Tensor>&>(), MeshCoordinate()));

  template <typename Factory>
  class Cached final : public AnyProgram {
  public:
    Cached(const Adapter& call, std::vector<Tensor>& outputs, MeshCoordinate place)
        : cached(call.template make<Factory>(outputs, place)), place(place) {
      factory = reflection::typeName<Factory>();
    }
    Runnable program() override {
      if constexpr (requires { cached.program; })
        return runnable(cached.program);
      else
        return runnable(cached);
    }
    void refresh(AnyOperation& operation, std::vector<Tensor>& outputs) override {
      if constexpr (requires { &Factory::override_runtime_arguments; }) {
        const auto& call = static_cast<const Adapter&>(operation);
        if constexpr (has_create_at<Factory>)
          Factory::override_runtime_arguments(cached, call.attributes, place, call.tensors,
                                              resultOf(outputs));
        else
          Factory::override_runtime_arguments(cached, call.attributes, call.tensors,
                                              resultOf(outputs));
      }
    }

  private:
    MadeBy<Factory> cached;
    MeshCoordinate place;
  };

  /// A program that was made from a description, whose type says how.
  template <typename Factory>
  class Described final : public AnyProgram {
  public:
    Described(const Adapter& call, std::vector<Tensor>& outputs, MeshCoordinate place)
        : bound(call.template make<Factory>(outputs, place), call.tensorsWith(outputs)),
          place(place) {
      factory = reflection::typeName<Factory>();
    }
    Runnable program() override { return runnable(bound.program()); }
    void refresh(AnyOperation& operation, std::vector<Tensor>& outputs) override {
      const auto& call = static_cast<const Adapter&>(operation);
      const std::vector<Tensor> all = call.tensorsWith(outputs);
      if constexpr (!requires { &Factory::override_runtime_arguments; }) {
        // A descriptor may have an address as a plain number.
        if (has_create_descriptor<Factory> || requires { &Op::compute_program_hash; })
          bound = {call.template make<Factory>(outputs, place), all};
      } else if constexpr (has_create_program_artifacts<Factory>) {
        bound.update(call.callFactory(&Factory::override_runtime_arguments, outputs, place), all);
      } else if (bound.rebind(all)) {
        call.callFactory(&Factory::override_runtime_arguments, outputs, place, bound.described());
      } else {
        bound = {call.template make<Factory>(outputs, place), all};
      }
    }

  private:
    typename MadeBy<Factory>::Bound bound;
    MeshCoordinate place;
  };

  const typename Op::operation_attributes_t& attributes;
  typename Op::tensor_args_t tensors;
};

} // namespace detail

/// Validates, makes the outputs, finds or creates the program, and runs it. The device is that of
/// the tensors or, without any, an attribute of type `DevicePtr`.
template <DeviceOperationConcept Op>
typename Op::tensor_return_value_t launch(const typename Op::operation_attributes_t& attributes,
                                          typename Op::tensor_args_t tensors,
                                          const Output& output = {}) {
  detail::Adapter<Op> call(attributes, std::move(tensors));
  std::vector<Tensor> outputs = detail::launch(call, output);
  return detail::Adapter<Op>::resultOf(outputs);
}

} // namespace tw::ops
