// The passes within the ttl dialect: checks, synchronisation, fusion, and the use of DST and L1.
#pragma once

#include "ttl/ir/Walk.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/Builders.h>
#include <mlir/Pass/Pass.h>

namespace tw::ttl {

#define GEN_PASS_DECL
#include <TransformsPasses.h.inc>

} // namespace tw::ttl
