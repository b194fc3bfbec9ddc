// The parts of Restrictions.cpp: one checks declarations and one expressions.
#pragma once

#include "tpc/frontend/parse/Restrictions.h"

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <set>

namespace tw::tpc::frontend {

bool isGlobalPointer(clang::QualType type);

class Check : public clang::DynamicRecursiveASTVisitor {
public:
  explicit Check(clang::ASTContext& context);

  /// Templates are checked as they are instantiated.
  bool TraverseDecl(clang::Decl* declaration) override;

protected:
  /// Once for each place and message.
  void refuse(clang::SourceLocation location, const llvm::Twine& message,
              clang::SourceRange range = {});
  std::string quoted(clang::QualType type) const;

  /// One that fills a vector register, or a predicate; not `int5`.
  bool isFullVector(clang::QualType type) const;
  bool isPredicate(clang::QualType type) const;
  bool isIndex(clang::QualType type) const {
    const auto* vector = type->getAs<clang::VectorType>();
    return vector && vector->getNumElements() <= kMostShortLanes;
  }
  bool holdsVectors(clang::QualType type) const;

  clang::ASTContext& context;

private:
  std::set<std::pair<clang::SourceLocation, std::string>> reported;
};

std::unique_ptr<Check> checkExpressions(clang::ASTContext& context);

/// The 8-bit float that a scalar's or a vector's type stands for; `None` for any other.
inline Type byteFloatOf(clang::QualType type) {
  if (const auto* vector = type->getAs<clang::VectorType>())
    type = vector->getElementType();
  const auto* bits = type->getAs<clang::BitIntType>();
  if (!bits || bits->getNumBits() != 8)
    return Type::None;
  return bits->isSigned() ? Type::F8_143 : Type::F8_152;
}

} // namespace tw::tpc::frontend
