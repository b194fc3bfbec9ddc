// What GCC refuses in C++17 without dynamic initialisation, and Clang's own warnings do not cover.
#pragma once

#include <clang/AST/ASTConsumer.h>

#include <functional>
#include <memory>
#include <string_view>

namespace tw::cc {

/// Warns of concepts, `auto` parameters and statics that are initialised at run time, in the files
/// that `applies` accepts.
std::unique_ptr<clang::ASTConsumer> warnForGcc17(std::function<bool(std::string_view)> applies);

} // namespace tw::cc
