// RunSimulation, which the tests of a kernel library call where they would call the vendor's.
#include "support/Text.h"
#include "tpc/glue/Node.h"
#include "tpc/glue/include/tpc_test_core_api.h"

#include <charconv>
#include <climits>
#include <iostream>

namespace tw::tpc::glue {
namespace {

using tpc_tests::TensorDesc2;

/// The run is one box, as on the vendor's simulator, so what goes wrong only when the index space
/// is cut cannot change its result. The vendor's own samples have such mistakes.
constexpr std::string_view kForOneBox = "race=warning,tpc-access-pattern=warning";

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

uint32_t countIn(const char* name, uint32_t unset) {
  const std::string_view text = variable(name);
  uint32_t count = unset;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  if (!text.empty() && (error != std::errc() || end != text.end() || count == 0))
    throw Error(ErrorKind::Value,
                concat(name, " must be a number of 1 or more, not '", text, '\''));
  return count;
}

sim::RunOptions optionsFor(tpc_tests::TestMode mode) {
  if (variable("TPC_RUNNER") == "1")
    throw Error(ErrorKind::Value, "TPC_RUNNER=1 asks for a card, and Tilewright only simulates",
                "unset TPC_RUNNER");
  sim::RunOptions options{.boxes = countIn("TILEWRIGHT_TPC_BOXES", 1),
                          .threads = countIn("TILEWRIGHT_THREADS", 0)};
  if (options.boxes == 1)
    options.severities.apply(kForOneBox, "RunSimulation");
  options.severities.apply(variable("TILEWRIGHT_CHECKS"), "TILEWRIGHT_CHECKS");
  if (mode == tpc_tests::e_accessPatternIgnoreMode)
    options.severities.apply("tpc-access-pattern=off", "RunSimulation");
  options.print = [](std::string_view text) { std::cout << text << std::flush; };
  options.warn = [](const Diagnostic& warning) { std::cerr << render(warning) << '\n'; };
  return options;
}

/// A descriptor gives only the width of the elements, and the glue's parameters their type.
Type typeOf(const Instance& instance, size_t tensor, unsigned width) {
  const size_t inputs = instance.inputs.size(), given = inputs + instance.outputs.size();
  Type type = Type::None;
  if (tensor < given)
    type = (tensor < inputs ? instance.inputs[tensor] : instance.outputs[tensor - inputs]).type;
  else if (tensor - given < instance.auxiliaries.size())
    type = instance.auxiliaries[tensor - given].type;
  if (type != Type::None && laneBytes(type) == width)
    return type;
  return width == 1 ? Type::U8 : width == 2 ? Type::U16 : Type::U32;
}

sim::Array arrayOf(const Instance& instance, size_t tensor, const TensorDesc2& descriptor) {
  const auto refuse = [&](const std::string& cause) {
    throw Error(ErrorKind::Value,
                concat("descriptor ", tensor, " of '", instance.guid, "' ", cause));
  };
  const uint32_t widthCode = descriptor.configuration & 3;
  if (widthCode == 3)
    refuse("has elements of 8 bytes, which the simulator does not support");
  sim::Array array{.data = reinterpret_cast<std::byte*>(descriptor.baseAddrUnion.baseAddr),
                   .type = typeOf(instance, tensor, 1U << widthCode),
                   .strides = sim::Box{}.size,
                   .padding = descriptor.paddingValue,
                   .writable = true,
                   .checkedDims = static_cast<uint8_t>(descriptor.configuration >> 8 & kAllDims)};
  if (array.checkedDims == 0)
    refuse("has no dimensions: bits 12:8 of its configuration are 0");
  for (size_t dim = 0; dim < kDims; ++dim) {
    if ((array.checkedDims >> dim & 1) == 0)
      continue;
    const auto [size, stride] = descriptor.dimDescriptors[dim];
    if (std::max(size, stride) > INT32_MAX || (dim == 0 && stride != 1))
      refuse(concat("has the size ", size, " and the stride ", stride, " in dimension ", dim,
                    ": each is at most ", INT32_MAX, ", and the stride of dimension 0 is 1"));
    array.sizes[dim] = size;
    (*array.strides)[dim] = stride;
  }
  if (!array.data && array.bytes() != 0)
    refuse("has a null address");
  return array;
}

/// Tests seldom catch anything, and a fault of the kernel should not look like a crash of theirs.
void exitOnUncaughtErrors() {
  static const std::terminate_handler previous = std::set_terminate([] {
    try {
      if (const std::exception_ptr thrown = std::current_exception())
        std::rethrow_exception(thrown);
    } catch (const Error& error) {
      std::cout.flush();
      std::fflush(nullptr);
      std::cerr << error.what() << '\n';
      std::_Exit(1);
    } catch (...) {
      previous();
    }
    previous();
  });
}

template <typename Params, typename Answer>
unsigned simulate(const Params& params, const Answer& answer,
                  const std::vector<TensorDesc2>& descriptors, VPEStats& statistics,
                  tpc_tests::TestMode mode) try {
  const sim::RunOptions options = optionsFor(mode);
  Node node{instanceOf(params, answer)};
  // Tests leave the GUID and the device unset, or set them wrongly, so the object's word counts.
  Object object = readObject(node.instance.object,
                             node.instance.guid.empty() ? "kernelElf" : node.instance.guid);
  if (node.instance.guid.empty())
    node.instance.guid = object.name;
  node.kernel = std::make_shared<sim::Kernel>(std::move(object), node.instance.guid, std::nullopt);
  for (const TensorDesc2& descriptor : descriptors)
    node.arrays.push_back(arrayOf(node.instance, node.arrays.size(), descriptor));

  const sim::Run run = node.run(options);
  statistics = {};
  for (const sim::BoxRun& box : run.boxes)
    statistics.instructionsExecuted += box.bundles;
  return std::min<uint64_t>(run.cycles, UINT_MAX);
} catch (const Error&) {
  exitOnUncaughtErrors();
  throw;
}

} // namespace
} // namespace tw::tpc::glue

namespace tpc_tests {

unsigned RunSimulation(const tpc_lib_api::HabanaKernelParams& params,
                       const tpc_lib_api::HabanaKernelInstantiation& instantiation,
                       const std::vector<TensorDesc2>& descriptors, VPEStats& statistics,
                       TestMode mode) {
  return tw::tpc::glue::simulate(params, instantiation, descriptors, statistics, mode);
}

unsigned RunSimulation(const gcapi::HabanaKernelParams_t& params,
                       const gcapi::HabanaKernelInstantiation_t& instantiation,
                       const std::vector<TensorDesc>& descriptors, VPEStats& statistics,
                       TestMode mode) {
  return tw::tpc::glue::simulate(params, instantiation, descriptors, statistics, mode);
}

} // namespace tpc_tests
