// The passes that make Metalium's calls of the ttl dialect, and fit them to a processor.
#pragma once

#include "ttl/ir/TTKernel.h"
#include "ttl/ir/Walk.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/Builders.h>
#include <mlir/Pass/Pass.h>

namespace tw::ttl {

#define GEN_PASS_DECL
#include <LoweringPasses.h.inc>

} // namespace tw::ttl
