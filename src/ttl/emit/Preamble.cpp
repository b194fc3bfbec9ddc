#include "ttl/emit/Preamble.h"

#include "support/Text.h"
#include "ttl/emit/Helpers.h"

#include <mlir/IR/Builders.h>

namespace tw::ttl {
namespace {

using namespace mlir;

std::string sharedCallText(const std::string& name, const std::string& call,
                           ArrayRef<std::string> types) {
  std::vector<std::string> parameters;
  std::vector<std::string> arguments;
  for (const std::string& type : types) {
    arguments.emplace_back(1, static_cast<char>('a' + arguments.size()));
    parameters.push_back(concat(type.empty() ? "const T&" : type, ' ', arguments.back()));
  }
  return concat(llvm::is_contained(types, "") ? "template <typename T> " : "",
                "TTL_OUT_OF_LINE void ", name, '(', joined(parameters, ", "), ") { ", call, '(',
                joined(arguments, ", "), "); }");
}

} // namespace

void Preamble::needHeaderOf(CallOp call) {
  userHeaders.try_emplace(call.getHeaderAttr(), call.getLoc());
  includePaths.insert_range(call.getIncludePaths());
  for (const Value input : call.getInputs())
    if (auto literal = input.getDefiningOp<LiteralOp>();
        literal && literal.getText().starts_with("ttlang::"))
      helperHeaders.insert("dfb_descriptor.h");
}

LogicalResult Preamble::needHelper(StringRef name) {
  const std::optional<StringRef> header = headerOfHelper(name);
  if (header)
    helperHeaders.insert(*header);
  return success(header.has_value());
}

std::string Preamble::needSharedCall(const std::string& call,
                                     const std::vector<std::string>& types) {
  helperHeaders.insert("base.h");
  StringRef stem = StringRef(call).split('<').first;
  stem.consume_front(helperName(""));
  const std::string name = concat("shared_call_", sharedCalls.size(), '_', stem.str());
  return sharedCalls.try_emplace({call, types}, name).first->second;
}

void Preamble::attachTo(func::FuncOp kernel) const {
  Builder b(kernel.getContext());
  const bool movesData = roleOf(kernel) != KernelRole::Compute;
  SmallVector<StringRef> includes = {movesData ? "api/dataflow/dataflow_api.h"
                                               : "api/compute/common.h"};
  llvm::append_range(includes, headers);
  kernel->setAttr(attr::kIncludes, b.getStrArrayAttr(includes));

  const auto attachText = [&](StringRef name, const std::string& text) {
    if (!text.empty())
      kernel->setAttr(name, b.getStringAttr(text));
  };
  attachText(attr::kHelpers,
             includeHelpers(helperHeaders, PipeGraph::of(kernel->getParentOfType<ModuleOp>()),
                            kernel->getAttrOfType<DenseI64ArrayAttr>(attr::kTensors).size()));
  std::string functions;
  if (!sharedCalls.empty())
    functions = "// The kernel is long, so each call of the API is compiled only once.";
  for (const auto& [signature, name] : sharedCalls)
    functions += '\n' + sharedCallText(name, signature.first, signature.second);
  attachText(attr::kSharedCalls, functions);

  if (userHeaders.empty())
    return;
  SmallVector<Attribute> places;
  for (const auto& [header, call] : userHeaders)
    places.push_back(LocationAttr(named(header, call)));
  kernel->setAttr(attr::kUserHeaders, b.getArrayAttr(places));
  kernel->setAttr(attr::kIncludePaths, b.getArrayAttr(includePaths.getArrayRef()));
}

} // namespace tw::ttl
