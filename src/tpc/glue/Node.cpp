#include "tpc/glue/Node.h"

#include "support/Text.h"

#include <cstring>

namespace tw::tpc::glue {
namespace {

uint64_t rowsOf(const sim::Array& array) {
  return uint64_t{array.sizes[1]} * array.sizes[2] * array.sizes[3] * array.sizes[4];
}

std::span<std::byte> rowOf(const sim::Array& array, uint64_t row) {
  const sim::Coordinates strides = array.elementStrides();
  uint64_t offset = 0;
  for (size_t dim = 1; dim < kDims; row /= array.sizes[dim++])
    offset += row % array.sizes[dim] * strides[dim];
  const size_t width = laneBytes(array.type);
  return {array.data + offset * width, array.sizes[0] * width};
}

void fill(const sim::Array& array, uint32_t value) {
  const size_t width = laneBytes(array.type);
  for (uint64_t row = 0; row < rowsOf(array); ++row) {
    const std::span bytes = rowOf(array, row);
    for (size_t at = 0; at < bytes.size(); at += width)
      std::memcpy(&bytes[at], &value, width);
  }
}

class Launch {
public:
  Launch(const Node& node, const sim::RunOptions& options)
      : instance(node.instance), object(node.kernel->code.object), options(options),
        arrays(node.arrays) {}

  sim::Bound prepare() && {
    nameArrays();
    fitCount();
    for (sim::Array& array : arrays)
      array.isFromGlue = true;
    std::vector<uint32_t> words = scalars();
    const size_t inputs = instance.inputs.size();
    for (size_t i = 0; i < std::min(arrays.size(), inputs + instance.outputs.size()); ++i) {
      const Declaration& declared = i < inputs ? instance.inputs[i] : instance.outputs[i - inputs];
      arrays[i].pattern = declared.pattern;
      warnOfBlanks(declared, arrays[i]);
      if (declared.fill)
        fill(arrays[i], *declared.fill);
    }
    return {std::move(arrays), std::move(words)};
  }

private:
  void warn(const std::string& cause, std::string hint) const {
    const std::optional<Diagnostic> warning = options.severities.judge(
        Check::Card,
        {.message = concat("the glue of '", instance.guid, "' ", cause), .hint = std::move(hint)});
    if (warning && options.warn)
      options.warn(*warning);
  }

  std::vector<std::string> tensorParameters() const {
    std::vector<std::string> names;
    for (const Parameter& parameter : object.parameters.value_or(std::vector<Parameter>{}))
      if (parameter.type == Type::None)
        names.push_back(parameter.name);
    return names;
  }

  void nameArrays() {
    const std::vector<std::string> names = tensorParameters();
    const size_t inputs = instance.inputs.size(), given = inputs + instance.outputs.size();
    for (size_t i = 0; i < arrays.size(); ++i) {
      arrays[i].name = i < inputs  ? concat("input ", i)
                       : i < given ? concat("output ", i - inputs)
                                   : concat("auxiliary tensor ", i - given);
      if (i < names.size())
        arrays[i].name += concat(" ('", names[i], "')");
    }
  }

  /// The kernel never sees tensors beyond its own, and printf's must come right after those.
  void fitCount() {
    const bool prints = object.metadata && object.metadata->printfUsed;
    if (!prints && !object.parameters)
      return;
    const size_t wanted = prints ? object.metadata->printfTensorID : tensorParameters().size();
    if (arrays.size() < wanted)
      instance.refuse(concat("gives a kernel that takes ", counted(wanted, "tensor"),
                             ", and the node has ", arrays.size()),
                      "a kernel takes the inputs, the outputs and then the auxiliary tensors");
    arrays.resize(wanted);
  }

  /// The vendor's simulator loads every word whatever the count, and glue in use relies on that.
  std::vector<uint32_t> scalars() const {
    const size_t most = instance.scalars.size();
    const size_t wanted = object.metadata ? object.metadata->paramsNum : 0;
    if (wanted > most)
      instance.refuse(
          concat("gives a kernel that takes ", wanted, " scalars, and glue can pass ", most));
    if (instance.scalarCount < wanted)
      warn(concat("sets paramsNr to ", instance.scalarCount, ", and the kernel takes ",
                  counted(wanted, "scalar")),
           "a card's runtime passes only as many as paramsNr says");
    // Code that was written by hand may use scalars without declaring any.
    const size_t count = wanted != 0 ? wanted : std::min<size_t>(instance.scalarCount, most - 1);
    return {instance.scalars.begin(), instance.scalars.begin() + count};
  }

  /// The graph compiler never slices such a dimension, so accesses along it are not held to element
  /// 0. But it does take the zeros at their word when it lets one node start before another ends.
  void warnOfBlanks(const Declaration& declared, const sim::Array& array) const {
    std::vector<size_t> dims;
    for (size_t dim = 0; dim < kDims; ++dim)
      if ((declared.blankDims >> dim & 1) != 0 && array.sizes[dim] > 1)
        dims.push_back(dim);
    if (!dims.empty() && options.severities[Check::TpcAccessPattern] != Severity::Off)
      warn(concat("declares no access pattern for dimension", dims.size() == 1 ? " " : "s ",
                  joined(dims, ", "), " of ", array.name),
           "fill in the mapping, or set allRequired: a card's runtime reads zeros as element 0 "
           "alone");
  }

  const Instance& instance;
  const Object& object;
  const sim::RunOptions& options;
  std::vector<sim::Array> arrays;
};

} // namespace

void copyElements(const sim::Array& from, const sim::Array& to) {
  for (uint64_t row = 0; row < rowsOf(from); ++row)
    std::memmove(rowOf(to, row).data(), rowOf(from, row).data(), rowOf(from, row).size());
}

sim::Run Node::run(sim::RunOptions options) const {
  options.indexSpace = instance.indexSpace;
  if (const std::optional<uint32_t> dim = instance.splitDim) {
    options.cuts = options.cuts.value_or(sim::Box{}.size);
    (*options.cuts)[*dim] = std::max(instance.indexSpace[*dim], 1U);
  }
  return kernel->run(Launch(*this, options).prepare(), options);
}

} // namespace tw::tpc::glue
