// What stands before a kernel's `kernel_main`: the headers and helpers that its calls need.
#pragma once

#include "ttl/ir/TTL.h"

#include <map>
#include <set>

namespace tw::ttl {

class Preamble {
public:
  void needHeader(std::string path) { headers.insert(std::move(path)); }
  /// Fails if device/ttl/ has no such helper.
  mlir::LogicalResult needHelper(llvm::StringRef name);
  void needHeaderOf(CallOp call);
  /// The name of a function that makes the call and is never inlined. A type that is empty is
  /// deduced.
  std::string needSharedCall(const std::string& call, const std::vector<std::string>& types);

  /// As the attributes that the printer reads. The kernel must already have its `ttl.tensors`.
  void attachTo(mlir::func::FuncOp kernel) const;

private:
  std::set<std::string> headers;
  std::set<llvm::StringRef> helperHeaders; ///< Files of device/ttl/.
  llvm::MapVector<mlir::StringAttr, mlir::Location> userHeaders;
  llvm::SetVector<mlir::Attribute> includePaths;
  /// By the call with its template arguments, and the types of its parameters: a function's name.
  std::map<std::pair<std::string, std::vector<std::string>>, std::string> sharedCalls;
};

} // namespace tw::ttl
