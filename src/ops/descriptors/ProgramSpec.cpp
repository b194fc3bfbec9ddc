// Writes a launch's named arguments and tensors into the program, where Bindings.cpp says.

#include "ops/descriptors/Lowering.h"
#include "ops/descriptors/Parts.h"

namespace tw::metal {
namespace {

size_t placeAmong(const Group<std::string>& names, const std::string& name,
                  const KernelSpec& kernel, const char* list) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    fail("{}: it is given '{}', which is not among its '{}'", ownerOf(kernel), name, list);
  return found - names.begin();
}

void writeVarargs(std::vector<uint32_t>& words, const std::vector<uint32_t>& varargs, size_t count,
                  const KernelSpec& kernel) {
  if (varargs.size() != count)
    fail("{}: it is given {}, and takes {}", ownerOf(kernel), counted(varargs.size(), "vararg"),
         count);
  std::ranges::copy_backward(varargs, words.end());
}

void write(Kernel& kernel, const KernelSpec& described, const KernelRunArgs& given, Grid grid) {
  const auto& [own, common] = described.runtime_arg_schema;
  for (const auto& [name, values] : given.runtime_arg_values) {
    const size_t place = placeAmong(own, name, described, "runtime_arg_names");
    for (const auto& [core, value] : values)
      kernel.runtimeArgs[nodeOf(core, kernel, grid)][place] = value;
  }
  for (const auto& [name, value] : given.common_runtime_arg_values)
    kernel.commonRuntimeArgs[placeAmong(common, name, described, "common_runtime_arg_names")] =
        value;
  for (const auto& [core, words] : given.advanced_options.runtime_varargs)
    writeVarargs(kernel.runtimeArgs[nodeOf(core, kernel, grid)], words,
                 described.advanced_options.num_runtime_varargs, described);
  if (const auto& words = given.advanced_options.common_runtime_varargs; !words.empty())
    writeVarargs(kernel.commonRuntimeArgs, words,
                 described.advanced_options.num_common_runtime_varargs, described);
}

/// Gives the kernel's lists their lengths, and refuses values that leave a part of them unset.
void makeRoom(Kernel& kernel, const KernelSpec& described, KernelRunArgs given, Grid grid) {
  const std::string owner = ownerOf(described);
  const auto& [own, common] = described.runtime_arg_schema;
  const auto [varargs, commonVarargs] = described.advanced_options;
  kernel.runtimeArgs.resize(grid.size());
  for (const CoreCoord core : corerange_to_cores(kernel.nodes.ranges)) {
    kernel.runtimeArgs[nodeOf(core, kernel, grid)].resize(own.size() + varargs);
    for (const std::string& name : own)
      if (!given.runtime_arg_values[name].contains(core))
        fail("{}: it is not given '{}' for core {}", owner, name, core);
    if (varargs != 0 && !given.advanced_options.runtime_varargs.contains(core))
      fail("{}: it is not given its varargs for core {}", owner, core);
  }
  kernel.commonRuntimeArgs.resize(common.size() + commonVarargs);
  for (const std::string& name : common)
    if (!given.common_runtime_arg_values.contains(name))
      fail("{}: it is not given '{}'", owner, name);
  if (commonVarargs != 0 && given.advanced_options.common_runtime_varargs.empty())
    fail("{}: it is not given its common varargs", owner);
}

} // namespace

void AddRuntimeArgsForNode(KernelRunArgs::RuntimeArgValues& values, CoreCoord core,
                           NamedValues named) {
  for (const auto& each : named)
    values[each.first].insert_or_assign(core, each.second);
}

KernelRunArgs::RuntimeArgValues MakeRuntimeArgsForSingleNode(CoreCoord core, NamedValues named) {
  KernelRunArgs::RuntimeArgValues values;
  AddRuntimeArgsForNode(values, core, named);
  return values;
}

ProgramArtifacts::Bound::Bound(ProgramArtifacts artifacts, std::span<const Tensor> tensors)
    : spec(std::move(artifacts.spec)), lowered(lower(spec, tensors.front().device()->chip())) {
  const Group<KernelRunArgs>& all = artifacts.run_params.kernel_run_args;
  for (size_t index = 0; index < spec.kernels.size(); ++index) {
    const KernelSpec& kernel = spec.kernels[index];
    if (std::ranges::count(all, kernel.unique_id, &KernelRunArgs::kernel) > 1)
      fail("{}: it has more than one KernelRunArgs", ownerOf(kernel));
    const auto given = std::ranges::find(all, kernel.unique_id, &KernelRunArgs::kernel);
    makeRoom(lowered.kernels[index], kernel, given == all.end() ? KernelRunArgs() : *given,
             lowered.grid);
  }
  update(artifacts.run_params, tensors);
}

void ProgramArtifacts::Bound::update(const ProgramRunArgs& arguments,
                                     std::span<const Tensor> tensors) {
  for (const KernelRunArgs& given : arguments.kernel_run_args) {
    const size_t index = placeOf(given.kernel, spec.kernels, "KernelRunArgs");
    write(lowered.kernels[index], spec.kernels[index], given, lowered.grid);
  }
  bindTensors(arguments, tensors);
}

void ProgramArtifacts::Bound::bindTensors(const ProgramRunArgs& arguments,
                                          std::span<const Tensor> tensors) {
  for (const auto& [name, argument] : arguments.tensor_args) {
    const TensorSpec& wanted =
        spec.tensor_parameters[placeOf(name, spec.tensor_parameters, "tensor_args")].spec;
    if (!argument.index || *argument.index >= tensors.size())
      fail("TensorParameter {}: its argument is none of the launch's tensors", name);
    if (const TensorSpec& got = tensors[*argument.index].spec(); got != wanted)
      fail("TensorParameter {}: its spec is {}, and that of its argument {}", name, wanted, got);
    tensorIndices[name] = *argument.index;
  }

  std::set<TensorParamName> used;
  const auto indexOf = [&](const TensorParamName& name, const std::string& owner) {
    placeOf(name, spec.tensor_parameters, owner);
    if (!tensorIndices.contains(name))
      fail("TensorParameter {}: 'tensor_args' has no tensor for it", name);
    used.insert(name);
    return tensorIndices[name];
  };
  for (size_t index = 0; index < spec.kernels.size(); ++index) {
    lowered.kernels[index].tensors.clear();
    for (const TensorBinding& binding : spec.kernels[index].tensor_bindings)
      lowered.kernels[index].tensors.push_back(
          indexOf(binding.tensor_parameter_name, ownerOf(spec.kernels[index])));
  }
  for (size_t index = 0; index < spec.dataflow_buffers.size(); ++index)
    if (const auto& lender = spec.dataflow_buffers[index].borrowed_from)
      lowered.buffers[index].backing = {indexOf(*lender, ""), 0};
  for (const TensorParameter& parameter : spec.tensor_parameters)
    if (!used.contains(parameter.unique_id))
      fail("TensorParameter {}: no kernel binds it, and no buffer borrows it", parameter.unique_id);
}

} // namespace tw::metal
