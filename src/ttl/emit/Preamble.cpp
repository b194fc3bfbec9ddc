#include "ttl/emit/Preamble.h"

#include "support/Text.h"
#include "ttl/emit/Helpers.h"

#include <mlir/IR/Builders.h>

namespace tw::ttl {
namespace {

using namespace mlir;

// Without lines of its own, such a function's faults and cycles count for the line that calls it.
constexpr const char* kOutOfLine =
    R"(// The kernel is long, so each call of the API is compiled only once.
#ifdef __clang__
#define OUT_OF_LINE static __attribute__((noinline, nodebug))
#else
#define OUT_OF_LINE static __attribute__((noinline, noclone))
#endif)";

std::string sharedCallText(const std::string& name, const std::string& call,
                           ArrayRef<std::string> types) {
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  for (const std::string& type : types) {
    arguments.emplace_back(1, static_cast<char>('a' + arguments.size()));
    parameters.push_back(concat(type.empty() ? "const T&" : type, ' ', arguments.back()));
  }
  return concat(llvm::is_contained(types, "") ? "template <typename T> " : "", "OUT_OF_LINE void ",
                name, '(', joined(parameters, ", "), ") { ", call, '(', joined(arguments, ", "),
                "); }");
}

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

std::string Preamble::needSharedCall(const std::string& call,
                                     const std::vector<std::string>& types) {
  const std::string name =
      concat("shared_call_", sharedCalls.size(), '_', StringRef(call).split('<').first.str());
  return sharedCalls.try_emplace({call, types}, name).first->second;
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
  attachText(attr::kDeclarations, describesBuffers ? descriptorText(movesData) : "");
  std::string functions =
      helperText(helpers, PipeGraph::of(kernel->getParentOfType<ModuleOp>()),
                 kernel->getAttrOfType<DenseI64ArrayAttr>(attr::kTensors).size());
  if (!sharedCalls.empty())
    functions += concat(functions.empty() ? "" : "\n\n", kOutOfLine);
  for (const auto& [signature, name] : sharedCalls)
    functions += '\n' + sharedCallText(name, signature.first, signature.second);
  attachText(attr::kHelpers, functions);

  if (userHeaders.empty())
    return;
  SmallVector<Attribute> places;
  for (const auto& [header, call] : userHeaders)
    places.push_back(LocationAttr(named(header, call)));
  kernel->setAttr(attr::kUserHeaders, b.getArrayAttr(places));
  kernel->setAttr(attr::kIncludePaths, b.getArrayAttr(includePaths.getArrayRef()));
}

} // namespace tw::ttl
