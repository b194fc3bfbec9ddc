#include "ttl/emit/Preamble.h"

#include "support/Text.h"
#include "ttl/emit/Helpers.h"

#include <mlir/IR/Builders.h>

namespace tw::ttl {
namespace {

using namespace mlir;

// Metalium has moved this header, and where it has, its firmware includes it.
constexpr const char* kProfiler = R"(#ifndef DeviceZoneScopedN
#include "tools/profiler/kernel_profiler.hpp"
#endif)";

std::string descriptorText(bool movesData) {
  return concat(R"(namespace ttlang {
// What ttl.dfb_descriptor() stands for.
template <uint32_t... Facts>
struct DFBDescriptor {
    static constexpr uint32_t facts[] = {Facts...};
    static constexpr uint32_t index = facts[0], pages_per_block = facts[1], block_count = facts[2], page_size_bytes = facts[3];
)",
                movesData ? "    static auto bind() { return CircularBuffer(index); }\n" : "",
                "};\n}  // namespace ttlang");
}

} // namespace

void Preamble::needHeaderOf(CallOp call) {
  userHeaders.try_emplace(call.getHeaderAttr(), call.getLoc());
  includePaths.insert_range(call.getIncludePaths());
  describesBuffers |= llvm::any_of(call.getInputs(), [](Value input) {
    auto literal = input.getDefiningOp<LiteralOp>();
    return literal && literal.getText().starts_with("ttlang::");
  });
}

void Preamble::attachTo(func::FuncOp kernel) const {
  Builder b(kernel.getContext());
  const bool movesData = roleOf(kernel) != KernelRole::Compute;
  SmallVector<StringRef> includes = {movesData ? "api/dataflow/dataflow_api.h"
                                               : "api/compute/common.h"};
  if (movesData && describesBuffers)
    includes.push_back("api/dataflow/circular_buffer.h");
  llvm::append_range(includes, headers);
  kernel->setAttr(attr::kIncludes, b.getStrArrayAttr(includes));

  const auto attachText = [&](StringRef name, const std::string& text) {
    if (!text.empty())
      kernel->setAttr(name, b.getStringAttr(text));
  };
  std::vector<std::string> declarations;
  if (profiles)
    declarations.emplace_back(kProfiler);
  if (describesBuffers)
    declarations.push_back(descriptorText(movesData));
  attachText(attr::kDeclarations, joined(declarations, "\n\n"));
  attachText(attr::kHelpers,
             helperText(helpers, PipeGraph::of(kernel->getParentOfType<ModuleOp>()),
                        kernel->getAttrOfType<DenseI64ArrayAttr>(attr::kTensors).size()));

  if (userHeaders.empty())
    return;
  SmallVector<Attribute> places;
  for (const auto& [header, call] : userHeaders)
    places.push_back(LocationAttr(named(header, call)));
  kernel->setAttr(attr::kUserHeaders, b.getArrayAttr(places));
  kernel->setAttr(attr::kIncludePaths, b.getArrayAttr(includePaths.getArrayRef()));
}

} // namespace tw::ttl
