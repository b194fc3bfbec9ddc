// What stands before a kernel's `kernel_main`: the headers and helpers that its calls need.
#pragma once

#include "ttl/ir/TTL.h"

#include <set>

namespace tw::ttl {

class Preamble {
public:
  void needHeader(std::string path) { headers.insert(std::move(path)); }
  void needHelper(std::string name) { helpers.insert(std::move(name)); }
  void needProfiler() { profiles = true; }
  void needHeaderOf(CallOp call);

  /// As the attributes that the printer reads. The kernel must already have its `ttl.tensors`.
  void attachTo(mlir::func::FuncOp kernel) const;

private:
  std::set<std::string> headers;
  std::set<std::string> helpers;
  llvm::MapVector<mlir::StringAttr, mlir::Location> userHeaders;
  llvm::SetVector<mlir::Attribute> includePaths;
  bool profiles = false;
  bool describesBuffers = false;
};

} // namespace tw::ttl
