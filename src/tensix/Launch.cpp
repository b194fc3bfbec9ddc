#include "tensix/Launch.h"

#include <algorithm>

namespace tw::tensix {

std::vector<Assignment> assignProcessors(const Program& program) {
  std::vector<Assignment> assignments;
  const auto assign = [&](ProcessorKind processor, const Kernel& kernel) {
    assignments.push_back({processor, &kernel});
  };
  for (const Kernel& kernel : program.kernels) {
    if (kernel.role == KernelRole::Compute) {
      assign(ProcessorKind::Unpack, kernel);
      assign(ProcessorKind::Math, kernel);
      assign(ProcessorKind::Pack, kernel);
    } else {
      assign(kernel.role == KernelRole::Reader ? ProcessorKind::Reader : ProcessorKind::Writer,
             kernel);
    }
  }
  return assignments;
}

KernelRequest requestFor(const Assignment& assignment, const Program& program, const Chip& chip,
                         std::span<Buffer* const> tensors) {
  const Kernel& kernel = *assignment.kernel;
  KernelRequest request = {.path = kernel.path, .source = kernel.source, .defines = kernel.defines};
  auto& defines = request.defines;
  defines[std::string(chip.macro)] = "1";

  std::vector<uint32_t> arguments = kernel.compileTimeArgs;
  for (const uint32_t index : kernel.tensors)
    std::ranges::copy(tensors[index]->accessorWords(), std::back_inserter(arguments));
  defines["KERNEL_COMPILE_TIME_ARGS"] = joined(arguments, ",");

  if (kernel.role != KernelRole::Compute) {
    const bool reads = kernel.role == KernelRole::Reader;
    request.prelude = "api/dataflow/dataflow_api.h";
    defines[reads ? "COMPILE_FOR_NCRISC" : "COMPILE_FOR_BRISC"] = "1";
    defines["NOC_INDEX"] = concat(+kernel.defaultNoc());
    for (uint32_t x = 0; x < chip.workers.x; ++x)
      defines["TW_TRANSLATED_COLUMNS"] +=
          concat(+chip.translated({static_cast<uint8_t>(x), 0}).x, ',');
    for (uint32_t y = 0; y < chip.workers.y; ++y)
      defines["TW_TRANSLATED_ROWS"] +=
          concat(+chip.translated({0, static_cast<uint8_t>(y)}).y, ',');
    return request;
  }
  constexpr const char* kThreads[] = {"TRISC_UNPACK", "TRISC_MATH", "TRISC_PACK"};
  const int thread =
      static_cast<int>(assignment.processor) - static_cast<int>(ProcessorKind::Unpack);
  request.prelude = "tilewright/compute.h";
  defines[kThreads[thread]] = "1";
  defines["COMPILE_FOR_TRISC"] = concat(thread);
  defines["DST_ACCUM_MODE"] = program.configOf(kernel).fp32Dst ? "true" : "false";
  return request;
}

} // namespace tw::tensix
