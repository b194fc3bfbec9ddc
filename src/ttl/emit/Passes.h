// The passes that make C++ of the ttkernel dialect.
#pragma once

#include "ttl/ir/TTKernel.h"
#include "ttl/ir/Walk.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/EmitC/IR/EmitC.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/Builders.h>
#include <mlir/Pass/Pass.h>

namespace tw::ttl {

#define GEN_PASS_DECL
#include <EmitPasses.h.inc>

} // namespace tw::ttl
