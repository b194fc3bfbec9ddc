// Builds ttkernel code for one kernel: loops, index arithmetic, and names for buffers and tensors.
#pragma once

#include "ttl/lowering/Passes.h"

#include <mlir/IR/Matchers.h>

namespace tw::ttl {

class KernelBuilder : public mlir::ImplicitLocOpBuilder {
public:
  explicit KernelBuilder(mlir::func::FuncOp kernel)
      : ImplicitLocOpBuilder(kernel.getLoc(), kernel.getContext()), kernel(kernel) {}

  /// Moves to just before `op`, and takes its place in the source.
  void moveTo(mlir::Operation* op) {
    setInsertionPoint(op);
    setLoc(unnamed(op->getLoc()));
  }

  mlir::Value number(int64_t value) { return mlir::arith::ConstantIntOp::create(*this, value, 32); }
  mlir::Value add(mlir::Value a, mlir::Value b) { return createOrFold<mlir::arith::AddIOp>(a, b); }
  mlir::Value add(mlir::Value a, int64_t b) { return add(a, number(b)); }
  mlir::Value times(mlir::Value a, int64_t b) {
    return createOrFold<mlir::arith::MulIOp>(a, number(b));
  }
  mlir::Value quotient(mlir::Value a, int64_t b) {
    return createOrFold<mlir::arith::DivSIOp>(a, number(b));
  }
  mlir::Value remainder(mlir::Value a, int64_t b) {
    return createOrFold<mlir::arith::RemSIOp>(a, number(b));
  }

  /// A loop from 0 to `end`, or no loop if that makes one iteration or none.
  void loop(llvm::StringRef name, int64_t end, int64_t step,
            llvm::function_ref<void(mlir::Value)> body) {
    if (end <= step) {
      if (end > 0)
        body(number(0));
      return;
    }
    auto op = mlir::scf::ForOp::create(*this, number(0), number(end), number(step));
    op.getInductionVar().setLoc(named(name, getLoc()));
    const InsertionGuard guard(*this);
    setInsertionPointToStart(op.getBody());
    body(op.getInductionVar());
  }

  /// Nested loops over `extents`, whose body gets the indices.
  void loops(llvm::ArrayRef<const char*> names, llvm::ArrayRef<int64_t> extents,
             llvm::function_ref<void(llvm::ArrayRef<mlir::Value>)> body,
             llvm::SmallVector<mlir::Value> outer = {}) {
    if (extents.empty()) {
      body(outer);
      return;
    }
    const size_t depth = std::min(extents.size(), names.size());
    loop(names[names.size() - depth], extents.front(), 1, [&](mlir::Value index) {
      outer.push_back(index);
      loops(names, extents.drop_front(), body, outer);
    });
  }

  mlir::Value buffer(mlir::FlatSymbolRefAttr name) {
    return declare<ttkernel::BufferOp, ttkernel::CbType>(name);
  }
  mlir::Value bufferOfSlot(mlir::Value slot) {
    return buffer(slot.getDefiningOp()->getAttrOfType<mlir::FlatSymbolRefAttr>("buffer"));
  }
  mlir::Value accessor(mlir::FlatSymbolRefAttr name) {
    return declare<ttkernel::AccessorOp, ttkernel::AccessorType>(name);
  }
  mlir::Value literal(llvm::StringRef text, bool quoted = false) {
    return LiteralOp::create(*this, getType<ArgumentType>(), text, quoted);
  }

private:
  /// Once, at the top of the kernel.
  template <typename Op, typename Type>
  mlir::Value declare(mlir::FlatSymbolRefAttr name) {
    mlir::Value& value = declared[name];
    if (!value) {
      auto top = OpBuilder::atBlockBegin(&kernel.front());
      value = Op::create(top, kernel.getLoc(), getType<Type>(), name);
    }
    return value;
  }

  mlir::func::FuncOp kernel;
  llvm::DenseMap<mlir::Attribute, mlir::Value> declared;
};

/// The distance between neighbours in each dimension of a row-major array.
inline llvm::SmallVector<int64_t> stridesOf(llvm::ArrayRef<int64_t> shape) {
  llvm::SmallVector<int64_t> strides(shape.size(), 1);
  for (size_t i = shape.size(); i > 1; --i)
    strides[i - 2] = strides[i - 1] * shape[i - 1];
  return strides;
}

} // namespace tw::ttl
