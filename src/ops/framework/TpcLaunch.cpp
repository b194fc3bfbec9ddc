// Launches a TPC kernel on an operation's tensors. They lie in pages, and a TPC sees dense arrays,
// so the elements are copied out before the run and those of the outputs back after it.

#include "ops/framework/Checks.h"
#include "ops/framework/Session.h"
#include "tpc/sim/Profile.h"

namespace tw::ops::detail {
namespace {

namespace sim = tpc::sim;

tpc::Type typeOf(DataFormat format) {
  switch (format) {
  case DataFormat::BFloat16:
    return tpc::Type::BF16;
  case DataFormat::Int32:
    return tpc::Type::I32;
  case DataFormat::UInt32:
    return tpc::Type::U32;
  case DataFormat::UInt16:
    return tpc::Type::U16;
  case DataFormat::UInt8:
    return tpc::Type::U8;
  default:
    return tpc::Type::F32;
  }
}

template <typename Range>
sim::Coordinates coordinatesOf(const Range& extents, std::string_view what) {
  sim::Coordinates result = {1, 1, 1, 1, 1};
  if (extents.size() > result.size())
    throw Error(ErrorKind::Value, concat(what, " of a TPC kernel has at most ", result.size(),
                                         " dimensions, not ", extents.size()));
  std::ranges::copy(extents, result.begin());
  return result;
}

sim::Kernel& kernelOf(const TpcProgram& program, std::shared_ptr<void>& loaded,
                      const Session& session) {
  if (!loaded) {
    TpcProgram found = program;
    found.path = kernelPath(program.path);
    const bool isObject = found.path.ends_with(".o");
    if (!isObject && !session.compileTpc)
      throw Error(ErrorKind::Runtime, concat("there is no compiler here for '", found.path, "'"));
    const std::string object = isObject ? tpc::readFile(found.path) : session.compileTpc(found);
    loaded = std::make_shared<sim::Kernel>(tpc::readObject(object, found.path), found.path,
                                           tpc::parseArch(program.march));
  }
  return *static_cast<sim::Kernel*>(loaded.get());
}

} // namespace

trace::Report runOnTpc(const TpcProgram& program, std::shared_ptr<void>& loaded,
                       std::span<Tensor> tensors, size_t inputs, const Session& session) {
  sim::Kernel& kernel = kernelOf(program, loaded, session);
  std::vector<std::vector<std::byte>> elements(tensors.size());
  std::vector<sim::Argument> arguments;
  for (const auto& argument : program.arguments) {
    if (const auto* whole = std::get_if<int32_t>(&argument)) {
      arguments.emplace_back(sim::Number{static_cast<double>(*whole), tpc::Type::I32});
    } else if (const auto* real = std::get_if<float>(&argument)) {
      arguments.emplace_back(sim::Number{*real, tpc::Type::F32});
    } else {
      const uint32_t index = std::get<TpcProgram::TensorArgument>(argument).index;
      const Tensor& tensor = tensors[index];
      elements[index].resize(tensor.spec().elements() * info(tensor.dtype()).elementBytes);
      tensor.read(elements[index]);
      arguments.emplace_back(sim::TensorArgument{
          {.data = elements[index].data(),
           .type = typeOf(tensor.dtype()),
           .sizes = coordinatesOf(tensor.shape() | std::views::reverse, "a tensor"),
           .writable = index >= inputs}});
    }
  }

  const tensix::LaunchOptions& shared = session.options;
  const sim::RunOptions options = {.indexSpace =
                                       coordinatesOf(program.indexSpace, "the index space"),
                                   .threads = shared.threads,
                                   .keepEvents = shared.keepEvents,
                                   .severities = shared.severities,
                                   .poll = shared.poll,
                                   .print = shared.print,
                                   .warn = shared.warn};
  trace::Report report = sim::profile(kernel.code, kernel.run(arguments, options));
  for (size_t index = inputs; index < tensors.size(); ++index)
    if (!elements[index].empty())
      tensors[index].write(elements[index]);
  if (activeCall())
    report.name = activeCall()->name;
  return report;
}

} // namespace tw::ops::detail
